#include "runner/gateway/vetting.h"

#include "runner/gateway/usage.h"

#include <math.h>

enum { SHORT_BYTES = 196, LONGER_BYTES = 980, MAX_TRIES = 3, MAX_REDRAWS = 5 };

/* Prose takes about this many bytes a token, and JSON or code fewer. */
#define BYTES_PER_TOKEN 4.5
/* A smaller request is cut only by a window that is a power of two. */
#define SMALL_REQUEST_BYTES 8192
/* A server that gives a count below this, and always the same one, is not counting. */
#define FEW_TOKENS 256

const struct call_failure vetting_no_call = {
    .why = { "it answers a request for a trivial tool call without one. Choose a model and back "
             "end "
             "with tool calling, or give --model-calls-no-tools" }
};

/* A run of one character counts as four at most, since it may take very few tokens. */
static double text_size(const cJSON *value)
{
    const char *text = cJSON_GetStringValue(value) ?: "";
    double size = value->string ? (double)strlen(value->string) : 0;
    size_t run = 0;

    if (starts_with(text, "data:image/") || starts_with(value->string ?: "", "reasoning"))
        return 0;
    for (const char *c = text; *c; c++) {
        run = c > text && c[-1] == *c ? run + 1 : 1;
        size += run <= 4;
    }
    JSON_EACH(item, value)
        size += text_size(item);
    return size;
}

static bool is_near(double tokens, double step)
{
    return fabs(remainder(tokens, step)) <= 2;
}

/* How many tokens the prompt should have taken, if the count is well short of that, is a round
 * number, or has stopped growing with the conversation. Otherwise NAN. */
static double expect_more_tokens(const struct vetting *vetting)
{
    double tokens = vetting->tokens;
    double growth = (vetting->size - vetting->last_size) / BYTES_PER_TOKEN;
    double gain = tokens - vetting->last_tokens;
    double expected = fmax(vetting->size / BYTES_PER_TOKEN, tokens);
    bool has_last = vetting->last_tokens > 0;
    bool is_power = tokens >= 126 && tokens <= 8194 && is_near(tokens, exp2(round(log2(tokens))));

    if (isnan(tokens) || (!is_power && (vetting->size < SMALL_REQUEST_BYTES ||
                                        (tokens < FEW_TOKENS && !(has_last && gain != 0)))))
        return NAN;
    if (has_last && growth >= (gain == 0 ? 5 : 100) && gain < growth / 3)
        return fmax(expected, vetting->last_tokens + growth);
    return tokens < 0.8 * expected || is_power || is_near(tokens, 1000) || is_near(tokens, 1024)
               ? expected
               : NAN;
}

static double tokens_per_byte(const struct vetting *vetting)
{
    return (vetting->counts[1] - vetting->counts[0]) / (LONGER_BYTES - SHORT_BYTES);
}

/* Half as much again as the prompt, so that one probe clears the next few turns as well. */
static double full_tokens(const struct vetting *vetting)
{
    return 1.5 * vetting->expected;
}

size_t vetting_prose_bytes(const struct vetting *vetting)
{
    double more = (full_tokens(vetting) - vetting->counts[1]) / tokens_per_byte(vetting);

    if (vetting->stage != VET_FULL)
        return vetting->stage == VET_SHORT ? SHORT_BYTES : LONGER_BYTES;
    return (size_t)fmin(LONGER_BYTES + fmax(more, 0), 4 * fmax(vetting->size, SMALL_REQUEST_BYTES));
}

/* Goes to that stage, or to the first after it that is needed. */
static struct step enter(struct vetting *vetting, enum vet_stage stage)
{
    vetting->tries = 0;
    vetting->backoff_sec = 0;
    vetting->stage = stage;
    if (stage == VET_TOOLS)
        return vetting->needs_tool_check ? step_call(CALL_TOOL_CHECK, 0)
                                         : enter(vetting, VET_SHORT);
    if (stage == VET_SHORT && !(vetting->expected > meter_window_tokens(vetting->meter)))
        return enter(vetting, VET_PRICE);
    if (stage < VET_PRICE)
        return step_call(CALL_COUNT, 0);
    if (stage == VET_PRICE && vetting->needs_price && isnan(meter_usd_per_token(vetting->meter)))
        return step_call(CALL_GREETING, 0);
    if (vetting->tokens != vetting->last_tokens)
        vetting->last_size = vetting->size;
    vetting->last_tokens = vetting->tokens;
    return (struct step){ ACTION_ACCEPT };
}

bool vetting_expects_calls(const struct vetting *vetting, const cJSON *request)
{
    return json_get(request, "tools") && !streq(json_get_string(request, "tool_choice"), "none") &&
           !vetting->settings->calls_no_tools;
}

struct step vetting_begin(struct vetting *vetting, const cJSON *request, const struct reply *reply,
                          bool needs_price)
{
    vetting->tools_work |= reply->has_call;
    vetting->needs_tool_check = vetting_expects_calls(vetting, request) && !vetting->tools_work;
    vetting->needs_price = needs_price;
    vetting->no_call_since = 0;
    vetting->size = text_size(request);
    vetting->tokens = usage_tokens(reply->usage).input;
    vetting->expected = expect_more_tokens(vetting);
    return enter(vetting, VET_TOOLS);
}

static struct step try_again(struct vetting *vetting, enum call call, const char *purpose,
                             const struct call_failure *failure, const struct situation *situation)
{
    if (situation->patience_sec <= 0 || situation->agent_has_left)
        return step_end(END_PROVIDER, purpose, &failure->why);
    return step_call(call, blame_back_off(&vetting->backoff_sec, failure, situation));
}

/* The check is a trivial tool call. A router may ignore tools only now and then. Once a check in
 * this run has shown that, checks that pass say little of the reply, which stands only if it keeps
 * coming. */
static struct step accept_tool_check(struct vetting *vetting, const struct situation *situation)
{
    if (vetting->no_call_since > 0)
        return step_call(CALL_REQUEST, 0);
    if (meter_tools_ignored_at(vetting->meter) > situation->now - BLAME_SPAN_SEC &&
        vetting->redraws++ < MAX_REDRAWS)
        return step_call(CALL_REQUEST, 0);
    if (++vetting->tries < MAX_TRIES)
        return step_call(CALL_TOOL_CHECK, 0);
    vetting->tools_work = true;
    return enter(vetting, VET_SHORT);
}

static struct step check_tools(struct vetting *vetting, const struct reply *probe,
                               const struct call_failure *outcome,
                               const struct situation *situation)
{
    static const char purpose[] = "the model called no tool, and fails the check that it can";
    bool lacks_call = outcome->kind == FAILURE_NONE || outcome->reached_cap;
    const struct call_failure *cause = lacks_call ? &vetting_no_call : outcome;
    double span = blame_span(situation, !situation->provider_has_answered);

    if (outcome->kind == FAILURE_NONE && probe->has_call)
        return accept_tool_check(vetting, situation);
    if (lacks_call)
        meter_note_tools_ignored(vetting->meter, situation->now);
    if (lacks_call || outcome->is_refusal) {
        if (vetting->no_call_since == 0)
            vetting->no_call_since = situation->now;
        if (situation->now >= vetting->no_call_since + span)
            return step_end(END_PROVIDER, purpose, &cause->why);
        vetting->backoff_sec = fmax(vetting->backoff_sec, BLAME_BRIEF_SPAN_SEC / 62);
    }
    return try_again(vetting, CALL_TOOL_CHECK, purpose, cause, situation);
}

/* The full prose was counted as that many tokens. If it was cut, that count is the window. */
static struct step judge_count(struct vetting *vetting, double counted)
{
    double sent = vetting->counts[1] +
                  tokens_per_byte(vetting) * (double)(vetting_prose_bytes(vetting) - LONGER_BYTES);
    struct error why;

    if (counted < 0.9 * sent && vetting->expected >= 0.95 * counted) {
        error_format(
            &why,
            "it counted %.0f tokens in the agent's, and %.0f in one of ours that has about "
            "%.0f. Raise the server's context length",
            vetting->tokens, counted, sent);
        return step_end(END_PROVIDER, "the server cuts long prompts without saying so", &why);
    }
    meter_note_window(vetting->meter, isnan(counted) ? sent : 0.95 * counted);
    return enter(vetting, VET_PRICE);
}

/* A server that refuses long text, or that counts every text alike, shows no silent cut. */
static struct step check_count(struct vetting *vetting, const struct reply *probe,
                               const struct call_failure *outcome,
                               const struct situation *situation)
{
    double counted = outcome->kind == FAILURE_NONE || outcome->kind == FAILURE_FLAWED
                         ? usage_tokens(probe->usage).input
                         : NAN;

    vetting->tries += !failure_never_convicts(outcome);
    if (vetting->stage == VET_FULL && (!isnan(counted) || outcome->kind == FAILURE_OVERFLOW))
        return judge_count(vetting, counted);
    if (isnan(counted) && vetting->tries >= MAX_TRIES &&
        (vetting->stage == VET_FULL || !outcome->kind))
        return enter(vetting, VET_PRICE);
    if (isnan(counted))
        return outcome->kind
                   ? try_again(vetting, CALL_COUNT, "cannot tell whether the prompt was cut",
                               outcome, situation)
                   : step_call(CALL_COUNT, 0);
    vetting->counts[vetting->stage != VET_SHORT] = counted;
    if (vetting->stage == VET_SHORT || tokens_per_byte(vetting) > 0)
        return enter(vetting, vetting->stage + 1);
    meter_note_window(vetting->meter, INFINITY);
    return enter(vetting, VET_PRICE);
}

static struct step check_price(struct vetting *vetting, const struct call_failure *outcome,
                               const struct situation *situation)
{
    static const struct error no_cost = { "the provider does not say what a reply costs, so "
                                          "--max-cost and --budget cannot be kept: give --price "
                                          "IN,OUT" };
    struct step step = step_end(END_PROVIDER, "", &no_cost);

    if (!isnan(meter_usd_per_token(vetting->meter)))
        return enter(vetting, VET_DONE);
    if (outcome->kind && !outcome->reached_cap)
        return try_again(vetting, CALL_GREETING, "cannot learn what a reply costs", outcome,
                         situation);
    if (++vetting->tries < MAX_TRIES)
        return step_call(CALL_GREETING, blame_span(situation, true) * vetting->tries / MAX_TRIES);
    step.stops_run = true;
    return step;
}

struct step vetting_next(struct vetting *vetting, const struct reply *probe,
                         const struct call_failure *outcome, const struct situation *situation)
{
    if (vetting->stage == VET_TOOLS)
        return check_tools(vetting, probe, outcome, situation);
    if (vetting->stage == VET_PRICE)
        return check_price(vetting, outcome, situation);
    return check_count(vetting, probe, outcome, situation);
}
