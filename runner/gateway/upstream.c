#include "runner/gateway/upstream.h"

#include "runner/gateway/control.h"
#include "runner/gateway/dialect.h"
#include "runner/gateway/redact.h"
#include "runner/gateway/request.h"
#include "runner/gateway/timer.h"
#include "runner/gateway/usage.h"

#include <math.h>

#define TICK_SECONDS 0.05 /* how often the meter and the clocks are looked at */
#define FIRST_BACKOFF_SECONDS 0.05
#define MAX_BACKOFF_SECONDS 20.0
/* No request is called silent, or cut off for it, in less than this. */
#define MIN_PATIENCE_SECONDS 1.0
/* What a control may take once --retry-for has run out, if that is no shorter. */
#define LATE_CONTROL_SECONDS 60.0

enum call {
    CALL_REQUEST,
    CALL_CONTROL,
    CALL_PROBE, /* a few words of our own, to see whether an error's wording holds for them too */
};

/* All that is known about the request in hand. */
struct exchange {
    const cJSON *request; /* NULL between requests */
    double clock_sec;
    double asked_at;
    struct control control;
    struct call_failure failure; /* its last */
    bool failed;
    bool outage_seen; /* something went wrong that it cannot have caused */
    bool probe_passed;
    double backoff_sec;
    enum end agent_end; /* once the agent has stopped */
    struct error agent_why;

    enum call call; /* in flight, or next */
    bool in_flight;
    double call_at;    /* when it was sent, or may be */
    double overdue_at; /* when the agent stops waiting for it */
    double cut_at;     /* when we do */
    size_t progress;
    double progress_at;
    unsigned overdue_progress; /* ticks on which more came, since it was overdue */
};

struct upstream {
    struct event_base *base;
    const struct gateway_config *config;
    struct call_log *log;
    void (*done)(void *owner, struct outcome *outcome);
    void *owner;
    struct event *tick;
    struct transport *transport; /* NULL until it is needed */
    struct dialect dialect;
    cJSON *sent;
    cJSON *last_good; /* as it was sent */
    size_t retries;
    double lost_sec; /* before the request in hand */
    struct exchange now;
};

/* Time given back: all since the agent asked, but for an attempt that may yet succeed. */
static double lost_on_request(const struct exchange *now)
{
    if (!now->request)
        return 0;
    return (now->in_flight && now->call == CALL_REQUEST ? now->call_at : monotonic_seconds()) -
           now->asked_at;
}

/* What is left of --retry-for. */
static double patience(const struct upstream *upstream)
{
    return fmax(upstream->config->settings->retry_for_sec - upstream->lost_sec -
                    lost_on_request(&upstream->now),
                0);
}

void upstream_cancel(struct upstream *upstream)
{
    if (upstream->transport)
        transport_cancel(upstream->transport);
    evtimer_del(upstream->tick);
    upstream->lost_sec = upstream_lost_seconds(upstream);
    upstream->now = (struct exchange){ 0 };
}

static void conclude(struct upstream *upstream, struct outcome *outcome)
{
    double lost_before = upstream->lost_sec;

    upstream_cancel(upstream);
    outcome->lost_sec = upstream->lost_sec - lost_before;
    upstream->done(upstream->owner, outcome);
}

/* The detail is the preface, if there is one, and then the cause. */
static void end_episode(struct upstream *upstream, enum end end, const char *preface,
                        const struct error *cause)
{
    struct outcome outcome = { .end = end, .why = *cause };

    if (preface)
        error_prefix(&outcome.why, "%s", preface);
    conclude(upstream, &outcome);
}

/* But for a 403: a firewall gives that for certain text, which one pack can put in a request. */
static void stop_run(struct upstream *upstream, const struct call_failure *failure)
{
    if (failure->status != 403)
        meter_stop(upstream->config->meter, END_PROVIDER, failure->why.message);
    end_episode(upstream, END_PROVIDER, NULL, &failure->why);
}

/* The provider is answering, but the agent is no longer there to hear it. */
static void end_unheard(struct upstream *upstream)
{
    const struct exchange *now = &upstream->now;

    if (!now->agent_end)
        end_episode(upstream, END_TIMEOUT, NULL, &(struct error){ "the agent's time ran out" });
    else if (now->outage_seen)
        end_episode(upstream, END_PROVIDER, "the agent gave up during an outage",
                    &now->failure.why);
    else
        end_episode(upstream, now->agent_end, NULL, &now->agent_why);
}

static void schedule(struct upstream *upstream, enum call call, double delay_sec)
{
    upstream->now.call = call;
    upstream->now.call_at = monotonic_seconds() + delay_sec;
    timer_set(upstream->tick, 0);
}

/* Gives up instead if --retry-for has run out. */
static void back_off(struct upstream *upstream, enum call call, const struct call_failure *failure,
                     double retry_after_sec)
{
    struct exchange *now = &upstream->now;
    /* The clock's low digits spread out the episodes that failed together. */
    double jitter = 1 + fmod(monotonic_seconds() * 1e5, 1) / 4;
    double delay;

    now->backoff_sec = fmin(fmax(now->backoff_sec * 2, FIRST_BACKOFF_SECONDS), MAX_BACKOFF_SECONDS);
    delay = fmin(fmax(now->backoff_sec * jitter, retry_after_sec), patience(upstream));
    if (delay <= 0) {
        end_episode(upstream, END_PROVIDER, "no reply within --retry-for", &failure->why);
        return;
    }
    if (failure->kind == FAILURE_RATE_LIMIT)
        meter_pause(upstream->config->meter, monotonic_seconds() + delay);
    schedule(upstream, call, delay);
}

/* Running out of --retry-for is not enough to end an episode unscored, since a request can be made
 * to fail slowly: a control must fail too. */
static void retry_unclear(struct upstream *upstream, double retry_after_sec)
{
    struct exchange *now = &upstream->now;
    bool may_retry = upstream->config->settings->retry_for_sec > 0;

    if (control_convicts(&now->control))
        end_episode(upstream, END_AGENT_ERROR,
                    "the agent's request kept failing while a control passed", &now->failure.why);
    else if (may_retry &&
             (control_is_due(&now->control) || now->agent_end || patience(upstream) <= 0))
        schedule(upstream, CALL_CONTROL,
                 now->control.rounds ? 0 : fmin(retry_after_sec, patience(upstream)));
    else
        back_off(upstream, CALL_REQUEST, &now->failure, retry_after_sec);
}

static void request_failed(struct upstream *upstream, const struct call_failure *failure,
                           double retry_after_sec)
{
    struct exchange *now = &upstream->now;

    now->failure = *failure;
    now->failed = true;
    if (dialect_adapt_request(&upstream->dialect, upstream->sent, failure)) {
        schedule(upstream, CALL_REQUEST, 0);
    } else if (failure->kind == FAILURE_CONTEXT) {
        end_episode(upstream, END_CONTEXT, NULL, &failure->why);
    } else if (failure->kind == FAILURE_LASTING) {
        stop_run(upstream, failure);
    } else if (failure->kind != FAILURE_UNCLEAR) {
        now->outage_seen = true;
        back_off(upstream, CALL_REQUEST, failure, retry_after_sec);
    } else {
        control_note_failure(&now->control, failure);
        if (!now->probe_passed &&
            (failure->sounds_lasting ||
             dialect_is_in_doubt(&upstream->dialect, upstream->sent, failure)))
            schedule(upstream, CALL_PROBE, 0);
        else
            retry_unclear(upstream, retry_after_sec);
    }
}

static void probe_ended(struct upstream *upstream, const struct call_failure *failure,
                        double retry_after_sec)
{
    if (dialect_adapt_probe(&upstream->dialect, upstream->sent, failure)) {
        upstream->now.control = (struct control){ 0 };
        schedule(upstream, CALL_REQUEST, 0);
    } else if (failure->sounds_lasting) {
        stop_run(upstream, failure);
    } else {
        upstream->now.probe_passed = failure->kind == FAILURE_NONE;
        retry_unclear(upstream, retry_after_sec);
    }
}

static void control_ended(struct upstream *upstream, const struct call_failure *failure,
                          double retry_after_sec)
{
    struct exchange *now = &upstream->now;

    control_note_outcome(&now->control, failure);
    if (failure->kind == FAILURE_NONE) {
        now->backoff_sec = 0;
        schedule(upstream, CALL_REQUEST, 0);
    } else if (failure->kind == FAILURE_CONTEXT && !upstream->last_good) {
        end_episode(upstream, END_CONTEXT, "filler of the request's size", &failure->why);
    } else if (control_blames_setup(&now->control)) {
        end_episode(upstream, END_PROVIDER, "a control is refused as the request is",
                    &failure->why);
    } else {
        now->outage_seen = true;
        back_off(upstream, CALL_REQUEST, failure, retry_after_sec);
    }
}

/* For a call that is no turn. Returns false if that ended the episode. */
static bool account(struct upstream *upstream, const struct reply *reply,
                    const struct call_failure *failure)
{
    static const char *const kinds[] = { "failure", "control", "probe" };
    const struct exchange *now = &upstream->now;
    bool is_request = now->call == CALL_REQUEST;
    cJSON *record = call_log_record(is_request && !failure->kind ? "late" : kinds[now->call]);
    double cost = usage_cost(reply->usage, upstream->config->settings);
    struct error why = { 0 };
    enum end end;

    meter_spend(upstream->config->meter, cost);
    json_add(record, "status",
             json_number(failure->status ? (double)failure->status : (double)NAN));
    json_add(record, "error", json_string(failure->kind ? failure->why.message : NULL));
    json_add(record, "usage", json_copy(reply->usage));
    json_add(record, "cost_usd", json_number(cost));
    json_add(record, "seconds",
             json_number(round((monotonic_seconds() - now->call_at) * 1e3) / 1e3));
    end = call_log_write(upstream->log, record, is_request, &why);
    if (end)
        end_episode(upstream, end, NULL, &why);
    return !end;
}

static void deliver(struct upstream *upstream, struct reply *reply)
{
    struct outcome outcome = {
        .completion = TAKE_PTR(reply->completion),
        .cost_usd = usage_cost(reply->usage, upstream->config->settings),
        .seconds = monotonic_seconds() - upstream->now.call_at,
    };

    redact_json(outcome.completion, upstream->config->settings->api_key);
    json_free(&upstream->last_good);
    upstream->last_good = TAKE_PTR(upstream->sent);
    conclude(upstream, &outcome);
}

static void on_transfer(void *argument, const struct transfer *transfer)
{
    struct upstream *upstream = argument;
    struct exchange *now = &upstream->now;
    AUTO_REPLY struct reply reply = reply_read(buf_string(&transfer->body), transfer->body.len);
    struct call_failure failure = failure_of(transfer, &reply, upstream->config->settings->api_key);
    bool answered = now->call == CALL_REQUEST && failure.kind == FAILURE_NONE;

    if (answered && monotonic_seconds() < now->overdue_at) {
        deliver(upstream, &reply);
        return;
    }
    now->in_flight = answered;
    if (!account(upstream, &reply, &failure))
        return;
    if (answered)
        end_unheard(upstream);
    else if (now->call == CALL_REQUEST)
        request_failed(upstream, &failure, transfer->retry_after_sec);
    else if (failure.kind == FAILURE_LASTING)
        stop_run(upstream, &failure);
    else if (failure.kind == FAILURE_RATE_LIMIT)
        back_off(upstream, now->call, &failure, transfer->retry_after_sec);
    else if (dialect_adapt_cap(&upstream->dialect, &failure))
        schedule(upstream, now->call, 0);
    else if (now->call == CALL_PROBE)
        probe_ended(upstream, &failure, transfer->retry_after_sec);
    else
        control_ended(upstream, &failure, transfer->retry_after_sec);
}

static cJSON *control_body(const struct upstream *upstream)
{
    bool is_control = upstream->now.call == CALL_CONTROL;
    cJSON *body;

    if (is_control && upstream->last_good) {
        body = json_copy(upstream->last_good);
    } else {
        AUTO_JSON cJSON *filler = control_filler(upstream->now.request, is_control);

        request_pin(filler, upstream->config->settings, upstream->config->seed);
        body = dialect_body(&upstream->dialect, filler);
    }
    dialect_cap(&upstream->dialect, body);
    return body;
}

/* From then on, waiting for the call in flight counts against --retry-for. */
static void set_overdue(struct upstream *upstream, double overdue_at)
{
    double least = fmin(upstream->config->settings->retry_for_sec, LATE_CONTROL_SECONDS);

    upstream->now.overdue_at = overdue_at;
    upstream->now.cut_at = overdue_at + fmax(patience(upstream), fmax(least, MIN_PATIENCE_SECONDS));
}

static void send_call(struct upstream *upstream)
{
    struct exchange *now = &upstream->now;
    bool is_request = now->call == CALL_REQUEST;

    if (!upstream->transport)
        upstream->transport =
            transport_new(upstream->base, upstream->config->settings, on_transfer, upstream);
    json_free(&upstream->sent);
    upstream->sent =
        is_request ? dialect_body(&upstream->dialect, now->request) : control_body(upstream);
    upstream->retries += is_request && now->failed;
    now->in_flight = true;
    now->progress_at = now->call_at = monotonic_seconds();
    now->progress = now->overdue_progress = 0;
    set_overdue(upstream, now->call_at + (is_request && !now->agent_end ? now->clock_sec : 0));
    transport_send(upstream->transport, upstream->sent);
}

/* An overdue request is the agent's own loss if the reply is flowing. One burst does not show that,
 * as an error or a stall may follow it. */
static void watch_call(struct upstream *upstream)
{
    struct exchange *now = &upstream->now;
    size_t progress = transport_progress(upstream->transport);
    double time = monotonic_seconds();

    if (progress != now->progress) {
        now->progress = progress;
        now->progress_at = time;
        now->overdue_progress += time >= now->overdue_at;
    }
    if (now->call == CALL_REQUEST && now->overdue_progress >= 2)
        end_unheard(upstream);
    else if (time >= now->cut_at)
        transport_time_out(upstream->transport, "the provider stayed silent");
}

static void wait_to_send(struct upstream *upstream)
{
    struct exchange *now = &upstream->now;
    struct meter *meter = upstream->config->meter;
    double time = monotonic_seconds();
    double pause = fmin(meter_paused_until(meter) - time, patience(upstream));
    double wait = fmax(now->call_at - time, pause);

    if (pause > 0 && !now->failed) {
        now->outage_seen = true;
        error_format(&now->failure.why, "the run was waiting out the provider's rate limit");
    }
    if (now->agent_end && now->outage_seen && !now->control.failures)
        end_unheard(upstream);
    else if (wait > 0)
        timer_set(upstream->tick, fmin(wait, TICK_SECONDS));
    else if (meter_grant(meter))
        send_call(upstream);
    else
        timer_set(upstream->tick, 0);
}

static void on_tick(evutil_socket_t fd, short what, void *argument)
{
    struct upstream *upstream = argument;
    struct error why = { 0 };
    enum end stop = meter_stopped(upstream->config->meter, &why);

    (void)fd;
    (void)what;
    timer_set(upstream->tick, TICK_SECONDS);
    /* A call in flight is paid for, so a spent budget lets it finish. */
    if (stop && !(stop == END_RUN_BUDGET && upstream->now.in_flight))
        end_episode(upstream, stop, NULL, &why);
    else if (upstream->now.in_flight)
        watch_call(upstream);
    else
        wait_to_send(upstream);
}

struct upstream *upstream_new(struct event_base *base, const struct gateway_config *config,
                              struct call_log *log, void (*done)(void *owner, struct outcome *),
                              void *owner)
{
    struct upstream *upstream = xcalloc(1, sizeof(*upstream));

    upstream->base = base;
    upstream->config = config;
    upstream->log = log;
    upstream->done = done;
    upstream->owner = owner;
    upstream->tick = timer_new(base, on_tick, upstream);
    upstream->dialect.extra_body = config->settings->extra_body;
    return upstream;
}

void upstream_ask(struct upstream *upstream, const cJSON *request, double clock_sec)
{
    upstream->now = (struct exchange){
        .request = request,
        .clock_sec = clock_sec,
        .asked_at = monotonic_seconds(),
    };
    schedule(upstream, CALL_REQUEST, 0);
}

void upstream_note_good(struct upstream *upstream, const cJSON *request)
{
    json_free(&upstream->last_good);
    upstream->last_good = dialect_body(&upstream->dialect, request);
}

bool upstream_settle(struct upstream *upstream, enum end end, const char *detail)
{
    struct exchange *now = &upstream->now;
    double time = monotonic_seconds();
    double quiet_since = now->in_flight ? now->progress_at : now->asked_at;

    if (!now->request || (!now->failed && time - quiet_since < MIN_PATIENCE_SECONDS))
        return false;
    now->agent_end = end;
    error_format(&now->agent_why, "%s", detail);
    if (now->in_flight && time < now->overdue_at)
        set_overdue(upstream, time);
    return true;
}

bool upstream_is_retrying(const struct upstream *upstream)
{
    return upstream->now.failed;
}

size_t upstream_retries(const struct upstream *upstream)
{
    return upstream->retries;
}

double upstream_lost_seconds(const struct upstream *upstream)
{
    const struct exchange *now = &upstream->now;

    return upstream->lost_sec + (now->failed || now->outage_seen ? lost_on_request(now) : 0);
}

void upstream_free(struct upstream *upstream)
{
    if (!upstream)
        return;
    transport_free(upstream->transport);
    event_free(upstream->tick);
    json_free(&upstream->sent);
    json_free(&upstream->last_good);
    free(upstream);
}
