#include "runner/gateway/upstream.h"

#include "runner/gateway/inquiry.h"
#include "runner/net/timer.h"
#include "runner/record/redact.h"

#include <math.h>

#define TICK_SECONDS 0.1 /* how often the meter and the clocks are looked at */
/* No request is called silent, or cut off for it, in less than this. */
#define MIN_PATIENCE_SECONDS 1.0
#define MIN_CONTROL_SECONDS 5.0
/* Keep-alives restart every timer but --request-timeout. So that they cannot hold a slot that long,
 * a call gets the agent's remaining time, the rest of --retry-for, and a grace that this sets. */
#define LATE_CALL_SECONDS 60.0
/* An agent that leaves after this share of --first-byte-timeout in silence was let down. */
#define LONG_SILENCE_SHARE (1.0 / 6)

/* A reply to the request that the agent does not have yet: it is being vetted, or may come to
 * stand. */
struct held {
    struct reply reply;
    struct call_failure flaw;
    bool is_logged; /* as a failed attempt, with its bill */
    struct bill bill;
    struct call_size size;
    double seconds;
};

/* All that is known about the request in hand. */
struct exchange {
    bool is_open;
    double clock_sec;
    double asked_at;
    bool has_failed;
    bool was_let_down;          /* the agent left after a long silence */
    bool was_paused;            /* by the run's rate limit */
    struct ending agent_ending; /* once the agent has stopped */
    struct held held;

    enum call call; /* in flight, or next */
    bool in_flight;
    double cap_tokens;
    double call_at;    /* when it was sent, or may be */
    double overdue_at; /* when the agent stops waiting for it */
    double cut_at;     /* when we do */
    size_t progress;
    double progress_at;
    unsigned overdue_progress; /* ticks on which more came, since it was overdue */
};

struct upstream {
    struct event_base *base;
    struct upstream_config config;
    const struct model_settings *settings;
    struct meter *meter;
    struct event *tick;
    struct transport *transport; /* NULL until it is needed */
    struct inquiry inquiry;
    size_t retries;
    bool reply_has_stood;
    double lost_sec; /* before the request in hand */
    struct exchange now;
};

/* Time given back: all since the agent asked, but for an attempt that may yet be its turn. */
double upstream_lost_on_request(const struct upstream *upstream)
{
    const struct exchange *now = &upstream->now;

    if (!now->is_open)
        return 0;
    if (now->in_flight && now->call == CALL_REQUEST)
        return now->call_at - now->asked_at;
    return monotonic_seconds() - now->asked_at -
           (upstream->inquiry.is_vetting ? now->held.seconds : 0);
}

/* What is left of --retry-for. */
static double patience(const struct upstream *upstream)
{
    return fmax(upstream->settings->retry_for_sec - upstream->lost_sec -
                    upstream_lost_on_request(upstream),
                0);
}

static struct situation situation_of(const struct upstream *upstream)
{
    return (struct situation){
        .now = monotonic_seconds(),
        .retry_for_sec = upstream->settings->retry_for_sec,
        .patience_sec = patience(upstream),
        .is_past_cap = ledger_is_past_cap(upstream->config.ledger),
        .agent_has_left = upstream->now.agent_ending.end,
        .reply_has_stood = upstream->reply_has_stood,
        .provider_has_answered = meter_has_answered(upstream->meter),
        .provider_is_flaky =
            meter_trouble_at(upstream->meter) > upstream->now.asked_at - BLAME_SPAN_SEC,
    };
}

static const char *kind_of_record(enum call call, const struct call_failure *failure)
{
    if (call == CALL_REQUEST)
        return failure->kind ? "failure" : "late";
    return call <= CALL_SMALL_CONTROL ? "control" : "probe";
}

/* Bills and logs a call that is no turn. ending gets any failure to log it. */
static struct bill account(struct upstream *upstream, enum call call, const struct held *result,
                           struct ending *ending)
{
    const struct call_failure *failure = &result->flaw;
    struct bill bill = ledger_bill(upstream->config.ledger, result->reply.usage, result->size);
    cJSON *record = call_log_record(kind_of_record(call, failure));

    ledger_add_overhead(upstream->config.ledger, bill);
    json_add(record, "status",
             json_number(failure->status ? (double)failure->status : (double)NAN));
    json_add(record, "error", json_string(failure->kind ? failure->why.message : NULL));
    json_add(record, "finish_reason", json_string(result->reply.finish_reason));
    json_add(record, "request_bytes", json_number((double)result->size.request_bytes));
    json_add(record, "usage", json_copy(result->reply.usage));
    ledger_add_to_record(bill, record);
    json_add(record, "seconds", json_number(round(result->seconds * 1e3) / 1e3));
    ending->end = call_log_write(upstream->config.log, record, call == CALL_REQUEST, &ending->why);
    return bill;
}

/* The call in flight, as far as it has come. The caller ends its reply. */
static struct held read_result(const struct upstream *upstream)
{
    const struct transfer *transfer = transport_transfer(upstream->transport);
    struct held result = { reply_read(buf_string(&transfer->body), transfer->body.len,
                                      model_api(upstream->settings)) };

    result.size = (struct call_size){ transfer->sent_bytes, result.reply.output_bytes };
    result.seconds = monotonic_seconds() - upstream->now.call_at;
    return result;
}

/* The provider bills for a reply whether or not the agent gets it. why is NULL if it was sound. */
static void drop_held(struct upstream *upstream, const char *why)
{
    struct held *held = &upstream->now.held;
    struct ending ignored;

    if (held->reply.completion && !held->is_logged) {
        held->flaw.kind = why ? FAILURE_FLAWED : FAILURE_NONE;
        error_format(&held->flaw.why, "%s", why ?: "");
        account(upstream, CALL_REQUEST, held, &ignored);
    }
    reply_free(&held->reply);
    *held = (struct held){ 0 };
}

static void drop_call_in_flight(struct upstream *upstream)
{
    struct held result = read_result(upstream);
    struct ending ignored;

    transport_cancel(upstream->transport);
    if (result.size.output_bytes)
        account(upstream, upstream->now.call, &result, &ignored);
    reply_free(&result.reply);
}

void upstream_cancel(struct upstream *upstream)
{
    upstream->lost_sec = upstream_lost_seconds(upstream);
    if (upstream->now.in_flight && transport_is_busy(upstream->transport))
        drop_call_in_flight(upstream);
    drop_held(upstream, NULL);
    evtimer_del(upstream->tick);
    upstream->now = (struct exchange){ 0 };
}

static void conclude(struct upstream *upstream, struct outcome *outcome)
{
    outcome->lost_sec = upstream_lost_on_request(upstream);
    upstream_cancel(upstream);
    upstream->config.done(upstream->config.owner, outcome);
}

static void end_episode(struct upstream *upstream, struct ending ending)
{
    conclude(upstream, &(struct outcome){ .ending = ending });
}

/* The provider is answering, but the agent is no longer there to hear it. A request that failed
 * and now succeeds was not to blame for that. */
static void end_unheard(struct upstream *upstream, bool has_recovered)
{
    const struct exchange *now = &upstream->now;
    const char *cause = upstream->inquiry.blame.last[CALL_REQUEST].why.message;
    struct ending ending = { 0 };

    if (!now->agent_ending.end)
        ending_set(&ending, END_TIMEOUT, "the agent's time ran out");
    else if (has_recovered || now->was_paused || now->was_let_down)
        ending_set(&ending, END_PROVIDER, "the agent gave up during an outage: %s",
                   *cause ? cause : "the provider kept it waiting");
    ending_merge(&ending, &now->agent_ending);
    end_episode(upstream, ending);
}

/* A reply that stands was billed as a failed attempt. */
static void deliver(struct upstream *upstream)
{
    struct ledger *ledger = upstream->config.ledger;
    struct held *held = &upstream->now.held;
    struct error flaw = held->flaw.why;
    struct outcome outcome = {
        .completion = TAKE_PTR(held->reply.completion),
        .stands = held->is_logged ? flaw.message : NULL,
        .has_inline_reasoning = held->reply.has_inline_reasoning,
        .bill = held->is_logged ? (struct bill){ isnan(held->bill.cost_usd) ? NAN : 0 }
                                : ledger_bill(ledger, held->reply.usage, held->size),
        .seconds = held->seconds,
    };

    outcome.charged_usd =
        outcome.bill.counted_usd + ledger_settle(ledger, upstream->inquiry.blame.saw_outage);
    redact_json(outcome.completion, upstream->settings->api_key);
    upstream->reply_has_stood |= held->is_logged;
    upstream->inquiry.quirks.inline_reasoning |= outcome.has_inline_reasoning;
    meter_note_answer(upstream->meter);
    conclude(upstream, &outcome);
}

static void follow(struct upstream *upstream, struct step step)
{
    struct exchange *now = &upstream->now;

    if (step.action == ACTION_END) {
        drop_held(upstream, step.ending.why.message);
        if (step.stops_run)
            meter_stop(upstream->meter, END_PROVIDER, step.ending.why.message);
        conclude(upstream, &(struct outcome){ .ending = step.ending,
                                              .is_verdict = end_is_scored(step.ending.end) });
    } else if (step.action == ACTION_CALL) {
        if (step.call == CALL_REQUEST)
            drop_held(upstream, "the back end was ignoring tools when this reply came");
        now->call = step.call;
        now->call_at = monotonic_seconds() + step.delay_sec;
        if (step.pauses_run)
            meter_pause(upstream->meter, now->call_at);
        timer_set(upstream->tick, 0);
    } else if (!upstream->inquiry.is_vetting) {
        follow(upstream,
               inquiry_vet(&upstream->inquiry, &now->held.reply,
                           ledger_needs_price(upstream->config.ledger, now->held.reply.usage)));
    } else if (now->agent_ending.end) {
        end_unheard(upstream, upstream->inquiry.blame.saw_outage);
    } else {
        deliver(upstream);
    }
}

/* Only the machine can have made it early, by holding the agent up. */
static bool is_overdue(struct upstream *upstream)
{
    struct exchange *now = &upstream->now;

    if (now->call == CALL_REQUEST && !now->agent_ending.end &&
        monotonic_seconds() >= now->overdue_at) {
        double more = upstream->config.more_time(upstream->config.owner);

        now->clock_sec += more;
        now->overdue_at += more;
        now->cut_at += more;
    }
    return monotonic_seconds() >= now->overdue_at;
}

/* Takes over result's reply. */
static void request_succeeded(struct upstream *upstream, const struct held *result)
{
    struct exchange *now = &upstream->now;

    now->held = *result;
    if (upstream->inquiry.blame.failures)
        meter_note_trouble(upstream->meter, monotonic_seconds());
    if (is_overdue(upstream)) {
        end_unheard(upstream, now->has_failed);
        return;
    }
    now->in_flight = false;
    follow(upstream, (struct step){ ACTION_ACCEPT });
}

/* What the other episodes, and the supervisor, can learn from this call. */
static void share_outcome(struct upstream *upstream, const struct call_failure *outcome)
{
    enum call call = upstream->now.call;

    if (call == CALL_SMALL_CONTROL && outcome->kind && !outcome->is_refusal)
        meter_note_trouble(upstream->meter, monotonic_seconds());
    if (!outcome->kind || call == CALL_GREETING || outcome->kind == FAILURE_UNREACHABLE)
        meter_set_down(upstream->meter, outcome->kind && !outcome->reached_cap);
}

static void on_transfer(void *argument, const struct transfer *transfer)
{
    struct upstream *upstream = argument;
    struct exchange *now = &upstream->now;
    struct held result = read_result(upstream);
    struct situation situation;
    struct ending unlogged;
    struct step step;

    result.flaw = failure_of(transfer, &result.reply, now->cap_tokens, upstream->settings->api_key);
    share_outcome(upstream, &result.flaw);
    if (now->call == CALL_REQUEST && !result.flaw.kind) {
        request_succeeded(upstream, &result);
        return;
    }
    now->in_flight = false;
    now->has_failed |= result.flaw.kind != FAILURE_NONE;
    result.bill = account(upstream, now->call, &result, &unlogged);
    result.is_logged = true;
    situation = situation_of(upstream);
    step = inquiry_next(&upstream->inquiry, now->call, &result.reply, &result.flaw, &situation);
    if (now->call == CALL_REQUEST && result.flaw.kind == FAILURE_FLAWED)
        now->held = result;
    else
        reply_free(&result.reply);
    if (unlogged.end)
        end_episode(upstream, unlogged);
    else
        follow(upstream, step);
}

/* How long a call may take even when nothing is left of --retry-for. A short --retry-for is no
 * reason to cut short a call that follows no failure. */
static double least_wait(const struct upstream *upstream)
{
    double retry_for = fmin(upstream->settings->retry_for_sec, LATE_CALL_SECONDS);

    if (upstream->now.call == CALL_REQUEST)
        return fmax(retry_for, MIN_PATIENCE_SECONDS);
    return upstream->inquiry.is_vetting || retry_for <= 0 ? LATE_CALL_SECONDS
                                                          : fmax(retry_for, MIN_CONTROL_SECONDS);
}

/* From then on, waiting for the call in flight counts against --retry-for. */
static void set_overdue(struct upstream *upstream, double overdue_at)
{
    upstream->now.overdue_at = overdue_at;
    upstream->now.cut_at = overdue_at + fmax(patience(upstream), least_wait(upstream));
}

static double cap_of(const cJSON *body)
{
    return json_get_number(
        body, "max_output_tokens",
        json_get_number(body, "max_completion_tokens", json_get_number(body, "max_tokens", 0)));
}

static void send_call(struct upstream *upstream)
{
    struct exchange *now = &upstream->now;
    bool is_request = now->call == CALL_REQUEST;
    AUTO_JSON cJSON *body = inquiry_body(&upstream->inquiry, now->call);

    if (!upstream->transport)
        upstream->transport =
            transport_new(upstream->base, upstream->settings, on_transfer, upstream);
    upstream->retries += is_request && now->has_failed;
    if (model_api(upstream->settings)->ask)
        model_api(upstream->settings)->ask(body);
    now->cap_tokens = cap_of(body);
    now->in_flight = true;
    now->progress_at = now->call_at = monotonic_seconds();
    now->progress = now->overdue_progress = 0;
    set_overdue(upstream,
                now->call_at + (is_request && !now->agent_ending.end ? now->clock_sec : 0));
    transport_send(upstream->transport, body);
}

/* An overdue request is the agent's own loss if the reply is flowing. One burst does not show that,
 * as an error or a stall may follow it. If the agent has left a request that failed before, this
 * attempt must end first, as it may fail again. */
static void watch_call(struct upstream *upstream)
{
    struct exchange *now = &upstream->now;
    size_t progress = transport_progress(upstream->transport);
    bool is_late = is_overdue(upstream);

    if (progress != now->progress) {
        now->progress = progress;
        now->progress_at = monotonic_seconds();
        now->overdue_progress += is_late;
    }
    if (now->call == CALL_REQUEST && now->overdue_progress >= 2 &&
        !(now->agent_ending.end && now->has_failed))
        end_unheard(upstream, false);
    else if (monotonic_seconds() >= now->cut_at)
        transport_time_out(upstream->transport, "the provider stayed silent");
}

static void wait_to_send(struct upstream *upstream)
{
    struct exchange *now = &upstream->now;
    double time = monotonic_seconds();
    double pause = fmin(meter_paused_until(upstream->meter) - time, patience(upstream));
    double wait = fmax(now->call_at - time, pause);

    now->was_paused |= pause > 0;
    if (now->agent_ending.end && (now->was_paused || upstream->inquiry.blame.saw_outage))
        end_unheard(upstream, true);
    else if (wait > 0)
        timer_set(upstream->tick, fmin(wait, TICK_SECONDS));
    else if (meter_grant(upstream->meter))
        send_call(upstream);
    else
        timer_set(upstream->tick, 0);
}

static void on_tick(evutil_socket_t fd, short what, void *argument)
{
    struct upstream *upstream = argument;
    struct ending stop = { 0 };

    (void)fd;
    (void)what;
    stop.end = meter_stopped(upstream->meter, &stop.why);
    timer_set(upstream->tick, TICK_SECONDS);
    /* A call in flight is paid for, so a spent budget lets it finish. */
    if (stop.end && !(stop.end == END_RUN_BUDGET && upstream->now.in_flight))
        end_episode(upstream, stop);
    else if (upstream->now.in_flight)
        watch_call(upstream);
    else
        wait_to_send(upstream);
}

struct upstream *upstream_new(struct event_base *base, const struct upstream_config *config)
{
    struct upstream *upstream = xcalloc(1, sizeof(*upstream));

    upstream->base = base;
    upstream->config = *config;
    upstream->settings = config->gateway->settings;
    upstream->meter = config->gateway->meter;
    upstream->tick = timer_new(base, on_tick, upstream);
    upstream->inquiry = inquiry_start(config->gateway);
    return upstream;
}

void upstream_ask(struct upstream *upstream, const cJSON *request, double clock_sec)
{
    upstream->now = (struct exchange){ .is_open = true,
                                       .clock_sec = clock_sec,
                                       .asked_at = monotonic_seconds() };
    inquiry_begin(&upstream->inquiry, request);
    follow(upstream, step_call(CALL_REQUEST, 0));
}

void upstream_note_turn(struct upstream *upstream, const cJSON *request,
                        const struct outcome *outcome)
{
    struct inquiry *inquiry = &upstream->inquiry;

    inquiry_begin(inquiry, request);
    inquiry->vetting.tools_work |=
        json_get(completion_message(outcome->completion), "tool_calls") != NULL;
    inquiry->quirks.inline_reasoning |= outcome->has_inline_reasoning;
}

bool upstream_settle(struct upstream *upstream, enum end end, const char *detail)
{
    struct exchange *now = &upstream->now;
    double time = monotonic_seconds();
    double quiet_since = now->in_flight ? now->progress_at : now->asked_at;

    if (!now->is_open || (!now->has_failed && time - quiet_since < MIN_PATIENCE_SECONDS))
        return false;
    now->was_let_down =
        now->in_flight && now->call == CALL_REQUEST &&
        time - quiet_since >= upstream->settings->first_byte_sec * LONG_SILENCE_SHARE;
    ending_set(&now->agent_ending, end, "%s", detail);
    if (now->in_flight && time < now->overdue_at)
        set_overdue(upstream, time);
    return true;
}

bool upstream_is_retrying(const struct upstream *upstream)
{
    return upstream->now.has_failed;
}

size_t upstream_retries(const struct upstream *upstream)
{
    return upstream->retries;
}

double upstream_lost_seconds(const struct upstream *upstream)
{
    const struct exchange *now = &upstream->now;
    bool has_lost = now->has_failed || now->was_paused || upstream->inquiry.blame.saw_outage;

    return upstream->lost_sec + (has_lost ? upstream_lost_on_request(upstream) : 0);
}

void upstream_free(struct upstream *upstream)
{
    if (!upstream)
        return;
    transport_free(upstream->transport);
    event_free(upstream->tick);
    inquiry_free(&upstream->inquiry);
    free(upstream);
}
