#include "runner/gateway/blame.h"

#include <math.h>

enum { QUICK_RETRIES = 2, ROUNDS = 6, BRIEF_ROUNDS = 3 };

#define FIRST_BACKOFF_SEC 0.05
#define MAX_BACKOFF_SEC 20.0
/* A request is bloated once it is both this large and this many times the episode's first. */
#define BLOATED_BYTES 65536.0
#define BLOATED_TIMES 4

double blame_back_off(double *backoff_sec, const struct call_failure *failure,
                      const struct situation *situation)
{
    /* The clock's low digits spread out the episodes that failed together. */
    double jitter = 1 + fmod(situation->now * 1e5, 1) / 4;

    *backoff_sec = fmin(fmax(*backoff_sec * 2, FIRST_BACKOFF_SEC), MAX_BACKOFF_SEC);
    return fmin(fmax(*backoff_sec * jitter, failure->retry_after_sec), situation->patience_sec);
}

double blame_span(const struct situation *situation, bool is_brief)
{
    return fmin(situation->retry_for_sec, is_brief ? BLAME_BRIEF_SPAN_SEC : BLAME_SPAN_SEC);
}

/* A control that runs into the agent's own cap on tokens has been generated in full. */
static bool passed(const struct call_failure *control)
{
    return control->kind == FAILURE_NONE || control->reached_cap;
}

static bool blames_pack(enum finding finding)
{
    return finding == FINDING_REQUEST || finding == FINDING_SIZE || finding == FINDING_OVERFLOW;
}

/* A pack can draw a failure, so only calls without its text may pause or stop other episodes.
 *
 * The episode goes unscored. A last greeting, in which the pack has no part, shows whether the
 * provider would fail the other packs too. */
static struct step give_up(struct blame *blame, const char *preface,
                           const struct call_failure *cause, const struct situation *situation)
{
    blame->saw_outage = true;
    if (situation->agent_has_left)
        preface = "the agent gave up during an outage";
    else if (situation->is_past_cap)
        preface = "failed attempts in an outage used up --max-cost";
    blame->giving_up = step_end(END_PROVIDER, preface, &cause->why);
    if (situation->retry_for_sec <= 0 || situation->agent_has_left ||
        cause->kind == FAILURE_UNREACHABLE)
        return blame->giving_up;
    return step_call(CALL_GREETING, 0);
}

static bool can_wait(const struct situation *situation)
{
    return situation->patience_sec > 0 && !situation->agent_has_left && !situation->is_past_cap;
}

static struct step wait_or_give_up(struct blame *blame, enum call next,
                                   const struct call_failure *cause,
                                   const struct situation *situation)
{
    blame->saw_outage = true;
    if (!can_wait(situation))
        return give_up(blame, "no reply within --retry-for", cause, situation);
    return step_call(next, blame_back_off(&blame->backoff_sec, cause, situation));
}

/* Returns false if the round is complete. The request goes first in every other round. */
static bool find_next_call(const struct blame *blame, const struct situation *situation,
                           enum call *call)
{
    bool overflows = blame->last[CALL_REQUEST].kind == FAILURE_OVERFLOW;
    bool needs_request = !blame->is_done[CALL_REQUEST] && !situation->is_past_cap;
    bool needs_control = !blame->is_done[CALL_CONTROL] && !overflows;

    if (needs_request && (blame->rounds % 2 == 0 || !needs_control))
        *call = CALL_REQUEST;
    else if (needs_control)
        *call = CALL_CONTROL;
    else if (!blame->is_done[CALL_SMALL_CONTROL] &&
             (overflows || !passed(&blame->last[CALL_CONTROL])))
        *call = CALL_SMALL_CONTROL;
    else
        return false;
    return true;
}

/* For a round in which the request and the control failed, and the small control passed. */
static enum finding judge_size(const struct blame *blame)
{
    const struct call_failure *request = &blame->last[CALL_REQUEST];
    const struct call_failure *control = &blame->last[CALL_CONTROL];
    bool is_bloated = blame->first_size > 0 &&
                      blame->size >= fmax(BLOATED_BYTES, BLOATED_TIMES * blame->first_size);

    if (control->lacks_credit)
        return FINDING_REFUSED;
    if (failure_never_convicts(request) || failure_never_convicts(control))
        return is_bloated && request->is_rate_limit && control->is_rate_limit ? FINDING_RATE
                                                                              : FINDING_OUTAGE;
    if (blame->first_size > 0 || control->kind == FAILURE_OVERFLOW || control->status == 413)
        return FINDING_SIZE;
    return control->is_refusal ? FINDING_REFUSED : FINDING_OUTAGE;
}

static enum finding judge_round(const struct blame *blame)
{
    const struct call_failure *request = &blame->last[CALL_REQUEST];
    const struct call_failure *small = &blame->last[CALL_SMALL_CONTROL];

    if (blame->is_done[CALL_SMALL_CONTROL] && !passed(small))
        return small->is_refusal ? FINDING_REFUSED : FINDING_OUTAGE;
    if (request->kind == FAILURE_OVERFLOW)
        return FINDING_OVERFLOW;
    if (!passed(&blame->last[CALL_CONTROL]))
        return judge_size(blame);
    return failure_never_convicts(request) ? FINDING_OUTAGE : FINDING_REQUEST;
}

/* The failure that says most about the provider: that of the easiest call that failed. */
static const struct call_failure *cause_of_round(const struct blame *blame)
{
    for (enum call call = CALL_SMALL_CONTROL; call > CALL_REQUEST; call--)
        if (blame->is_done[call] && !passed(&blame->last[call]))
            return &blame->last[call];
    return &blame->last[CALL_REQUEST];
}

/* Returns whether that broke a streak. An overflow agrees with the other findings against the
 * pack, since the back ends of one router word it differently. */
static bool add_finding(struct blame *blame, enum finding finding, double now)
{
    bool agrees = finding == blame->finding ||
                  (blames_pack(finding) && blames_pack(blame->finding) &&
                   (finding == FINDING_OVERFLOW || blame->finding == FINDING_OVERFLOW));
    bool breaks = blame->streak && !agrees;

    if (!blame->streak || breaks) {
        blame->streak = 0;
        blame->streak_began = now;
    }
    if (!blame->streak || finding != FINDING_OVERFLOW)
        blame->finding = finding;
    blame->is_in_doubt |= breaks;
    blame->saw_outage |= !blames_pack(finding);
    blame->streak++;
    blame->rounds++;
    return breaks;
}

static bool is_brief(const struct blame *blame, const struct situation *situation)
{
    const struct call_failure *control = &blame->last[CALL_CONTROL];

    if (blame->finding != FINDING_REFUSED)
        return blame->finding == FINDING_OVERFLOW && !situation->provider_is_flaky;
    return !situation->provider_has_answered || control->lacks_credit || control->status == 401;
}

static unsigned rounds_needed(const struct blame *blame, const struct situation *situation)
{
    bool doubts =
        blames_pack(blame->finding) && (blame->is_in_doubt || situation->provider_is_flaky);
    unsigned rounds = is_brief(blame, situation) || situation->is_past_cap ? BRIEF_ROUNDS : ROUNDS;

    if (situation->retry_for_sec <= 0)
        return 1;
    return doubts ? 2 * rounds : rounds;
}

/* The gaps grow, so that a short outage costs little time and the last round ends the span. A
 * reply that stands does not end the episode, so later ones wait only while --retry-for lasts. */
static double delay_to_next_round(const struct blame *blame, const struct situation *situation)
{
    double share = (double)blame->streak / (rounds_needed(blame, situation) - 1);
    double due = blame->streak_began +
                 blame_span(situation, is_brief(blame, situation)) * (exp2(5 * share) - 1) / 31;
    double delay = fmax(due - situation->now, 0);

    if (situation->reply_has_stood && blame->last[CALL_REQUEST].kind == FAILURE_FLAWED)
        return fmin(delay, situation->patience_sec);
    return delay;
}

static struct step convict(const struct blame *blame, const struct situation *situation)
{
    const struct call_failure *request = &blame->last[CALL_REQUEST];

    if (blame->finding == FINDING_OVERFLOW)
        return step_end(END_CONTEXT, "", &request->why);
    if (blame->finding != FINDING_REQUEST && blame->size > blame->first_size)
        return step_end(END_CONTEXT, "no request of this size passes, though a small one does",
                        &request->why);
    if (situation->is_past_cap)
        return step_end(END_BUDGET, "failed attempts used up --max-cost while a control passed",
                        &request->why);
    if (request->kind == FAILURE_FLAWED)
        return (struct step){ ACTION_ACCEPT };
    return step_end(END_AGENT_ERROR, "the agent's request kept failing while a control passed",
                    &request->why);
}

static struct step end_round(struct blame *blame, const struct situation *situation)
{
    const struct call_failure *cause = cause_of_round(blame);
    bool limits_all = cause == &blame->last[CALL_SMALL_CONTROL] && cause->is_rate_limit;
    bool broke = add_finding(blame, judge_round(blame), situation->now);
    bool is_long_enough = blame->streak >= rounds_needed(blame, situation);
    enum call next = CALL_REQUEST;
    struct step step;

    memset(blame->is_done, 0, sizeof(blame->is_done));
    find_next_call(blame, situation, &next);
    if (blame->finding == FINDING_RATE && blame->streak == blame->rounds &&
        blame->streak >= BRIEF_ROUNDS && situation->patience_sec <= 0)
        return convict(blame, situation);
    if (blame->finding == FINDING_OUTAGE || blame->finding == FINDING_RATE ||
        (broke && !can_wait(situation))) {
        step = wait_or_give_up(blame, next, cause, situation);
        step.pauses_run = limits_all;
        return step;
    }
    if (blame->finding == FINDING_REFUSED && (is_long_enough || situation->agent_has_left))
        return give_up(blame, "our own text is refused too", cause, situation);
    /* The rounds go on past --retry-for, or a request could escape by failing slowly. */
    return is_long_enough ? convict(blame, situation)
                          : step_call(next, delay_to_next_round(blame, situation));
}

static struct step go_on_with_round(struct blame *blame, const struct call_failure *outcome,
                                    const struct situation *situation)
{
    enum call next;

    if (!find_next_call(blame, situation, &next))
        return end_round(blame, situation);
    return step_call(next, fmin(outcome->retry_after_sec, situation->patience_sec));
}

struct step blame_overrule(struct blame *blame, const struct call_failure *cause,
                           const struct situation *situation)
{
    memset(blame->is_done, 0, sizeof(blame->is_done));
    blame->streak = 0;
    blame->is_in_doubt = true;
    return wait_or_give_up(blame, CALL_REQUEST, cause, situation);
}

/* A rate limit goes through the rounds until a control passes, as they show whether it holds for
 * the whole run or only for large requests. */
static bool tests_rate_limit(const struct blame *blame, const struct situation *situation)
{
    return blame->last[CALL_REQUEST].is_rate_limit &&
           (blame->finding == FINDING_RATE ||
            (can_wait(situation) && (!blame->rounds || !passed(&blame->last[CALL_CONTROL]))));
}

static struct step request_failed(struct blame *blame, const struct situation *situation)
{
    const struct call_failure *failure = &blame->last[CALL_REQUEST];
    bool overflows = failure->kind == FAILURE_OVERFLOW;

    if (failure_never_convicts(failure) && !tests_rate_limit(blame, situation))
        return blame_overrule(blame, failure, situation);
    if (situation->retry_for_sec <= 0 && !overflows)
        return give_up(blame, "no reply within --retry-for", failure, situation);
    if (!blame->rounds && blame->failures <= QUICK_RETRIES && !overflows && can_wait(situation))
        return step_call(CALL_REQUEST, blame_back_off(&blame->backoff_sec, failure, situation));
    return go_on_with_round(blame, failure, situation);
}

struct step blame_next(struct blame *blame, enum call call, const struct call_failure *outcome,
                       const struct situation *situation)
{
    struct step step = blame->giving_up;

    if (outcome->kind == FAILURE_IMPOSSIBLE) {
        step = step_end(END_PROVIDER, "", &outcome->why);
        step.stops_run = true;
        return step;
    }
    if (call == CALL_GREETING) {
        step.stops_run = blame->finding == FINDING_REFUSED && outcome->is_refusal;
        return step;
    }
    if (call == CALL_REQUEST) {
        blame->is_in_doubt |= blame->failures && outcome->signature != blame->last[call].signature;
        blame->saw_outage |= failure_never_convicts(outcome);
        blame->failures++;
    }
    blame->last[call] = *outcome;
    blame->is_done[call] = true;
    return call == CALL_REQUEST ? request_failed(blame, situation)
                                : go_on_with_round(blame, outcome, situation);
}
