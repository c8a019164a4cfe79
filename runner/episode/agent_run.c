#include "runner/episode/agent_run.h"

#include "common/file.h"
#include "common/text.h"
#include "runner/episode/kind.h"
#include "runner/episode/mounts.h"
#include "runner/episode/routes.h"
#include "runner/record/stored.h"

#include <event2/event.h>
#include <math.h>
#include <sys/wait.h>
#include <unistd.h>

#define CLOCK_EVERY_SEC 1.5

/* What the worker holds for the agent while it runs. */
struct serving {
    const struct episode_context *context;
    const struct world *world;
    struct recording *recording;
    struct watch *watch;
    struct workspace workspace;
    struct recorder recorder;
    struct routes routes;
    struct listener *listener;
    cJSON *script;
    int model_log_fd;
    struct ending verdict; /* the gateway has the last word on blame */
};

static bool is_builtin(const struct prepared_scenario *prepared)
{
    return agent_kind(prepared->plan->agent) == AGENT_BUILTIN;
}

static void on_ended(void *serving, enum end end, const char *detail)
{
    ending_set(&((struct serving *)serving)->verdict, end, "%s", detail);
}

static double withheld_seconds(void *serving)
{
    return watch_withheld_seconds(((struct serving *)serving)->watch);
}

static int open_log(const struct episode_context *context, const char *name, struct error *err)
{
    int fd =
        openat(context->dir_fd, name, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);

    return fd < 0 ? error_errno(err, "cannot write %s", name) : fd;
}

static int install_agent(struct jail_session *session, const struct serving *serving,
                         struct error *err)
{
    const struct agent_brief brief = {
        .pack_files = serving->workspace.from_pack,
        .scenario_files = serving->world->workspace,
        .instruction = json_get_string(serving->workspace.all, "INSTRUCTION.md"),
        .tools = &serving->recorder.tools,
    };

    return agent_install(session->context->prepared->plan->agent, session, &brief, err);
}

static int open_gateway_and_tools(struct serving *serving, struct error *err)
{
    const struct episode_context *context = serving->context;
    const struct plan *plan = context->prepared->plan;
    const struct world *world = serving->world;
    struct gateway_config gateway = {
        .settings = &plan->model,
        .meter = plan->meter,
        .seed = context->seed,
        .pack_has_key =
            plan->pack && plan->model.api_key && strstr(plan->pack->canonical, plan->model.api_key),
        .pack_bytes = plan->pack ? strlen(plan->pack->canonical) : 0,
        .script = serving->script,
        .recording = serving->recording,
        .ended = on_ended,
        .withheld_seconds = withheld_seconds,
        .owner = serving,
    };
    int tool_log_fd = open_log(context, "tool_calls.jsonl", err);

    if (tool_log_fd < 0 ||
        recorder_open(&serving->recorder, world, plan, serving->workspace.all, context->seed,
                      tool_log_fd, err) < 0 ||
        (serving->recorder.first_state && json_write_file(context->dir_fd, STORED_FIRST_STATE,
                                                          serving->recorder.first_state, err) < 0))
        return -1;
    serving->model_log_fd = gateway.log_fd = open_log(context, "model_calls.jsonl", err);
    if (gateway.log_fd < 0)
        return -1;
    serving->routes = (struct routes){ gateway_new(context->base, &gateway), &serving->recorder };
    return 0;
}

static int start(struct jail_session *session, struct serving *serving, struct error *err)
{
    const struct world *world = serving->world;

    if (mounts_add_for_agent(session, world, &serving->workspace, err) < 0)
        return -1;
    if (session->context->prepared->plan->plays_reference &&
        !(serving->script = session->context->prepared->kind->script(session, world, err)))
        return -1;
    if (open_gateway_and_tools(serving, err) < 0 || install_agent(session, serving, err) < 0 ||
        jail_session_open(session, NULL, err) < 0)
        return -1;
    serving->listener = listener_new(session->context->base,
                                     &(struct listener_config){ jail_session_take_listener(session),
                                                                routes_handle, &serving->routes },
                                     err);
    return serving->listener
               ? jail_session_start(session, jail_session_command(session), "agent.log", err)
               : -1;
}

static void stop_serving(struct serving *serving)
{
    gateway_free(serving->routes.gateway);
    listener_free(serving->listener);
    recorder_close(&serving->recorder);
    close_fd(&serving->model_log_fd);
    json_free(&serving->script);
    workspace_free(&serving->workspace);
}

/* A pack acts only through the model's replies, and in a workplace our own agent runs nothing for
 * it. A failure that it cannot have caused is not its score. */
static bool failed_by_itself(const struct jail_session *session, const struct serving *serving)
{
    const struct prepared_scenario *prepared = session->context->prepared;
    int status = session->watch.status;
    bool has_acted = gateway_requests(serving->routes.gateway) || serving->recorder.count;

    if (session->watch.ending.end != END_AGENT_ERROR)
        return false;
    if (is_builtin(prepared))
        return !has_acted || (prepared->kind->has_mock_tools && WIFSIGNALED(status));
    /* These two are the shell's "cannot execute" and "not found". */
    return !has_acted && WIFEXITED(status) &&
           (WEXITSTATUS(status) == 126 || WEXITSTATUS(status) == 127);
}

/* Why the agent has stopped or must, as far as can be told without the gateway. */
static struct ending own_ending(const struct jail_session *session, const struct serving *serving)
{
    struct ending ending = { 0 };

    ending_merge(&ending, &serving->recorder.ending);
    if (session->watch.ending.end == END_AGENT_ERROR) {
        AUTO_FREE char *last_words = watch_last_words(&session->watch);
        bool is_ours = failed_by_itself(session, serving);

        ending_set(&ending, is_ours ? END_SANDBOX : END_AGENT_ERROR, "%s%s%s%s",
                   is_ours ? "the agent could not run: " : "", session->watch.ending.why.message,
                   *last_words ? ": " : "", last_words);
    }
    ending_merge(&ending, &session->watch.ending);
    return ending;
}

static void publish_clock(const struct serving *serving)
{
    AUTO_JSON cJSON *clock = json_object();

    json_add(clock, "seconds_left",
             json_number(round(gateway_seconds_left(serving->routes.gateway))));
    json_add(clock, "is_retrying", json_bool(gateway_is_retrying(serving->routes.gateway)));
    json_write_file(serving->context->dir_fd, STORED_CLOCK, clock, &(struct error){ 0 });
}

static void serve(struct jail_session *session, struct serving *serving,
                  struct worker_status *worker_status)
{
    struct gateway *gateway = serving->routes.gateway;
    struct watch *watch = &session->watch;
    bool has_stopped = false;
    double published_at = monotonic_seconds();

    gateway_start_clock(gateway, session->context->prepared->limits.seconds);
    while (!serving->verdict.end) {
        event_base_loop(session->context->base, EVLOOP_ONCE);
        worker_status->turns = (unsigned)gateway_turns(gateway);
        worker_status->is_retrying = gateway_is_retrying(gateway);
        /* The listener's own timer wakes the loop twice a second. */
        if (monotonic_seconds() > published_at + CLOCK_EVERY_SEC) {
            published_at = monotonic_seconds();
            publish_clock(serving);
        }
        if (!has_stopped && (watch->ending.end || serving->recorder.ending.end)) {
            struct ending ending = own_ending(session, serving);

            has_stopped = true;
            gateway_finish(gateway, ending.end, ending.why.message);
            ending_merge(&serving->recorder.ending, &ending);
            watch_stop(watch);
        }
        if (ending_is_fault(&watch->ending))
            ending_merge(&serving->verdict, &watch->ending);
    }
    unlinkat(session->context->dir_fd, STORED_CLOCK, 0);
    ending_merge(&serving->recorder.ending, &serving->verdict);
    watch_stop(watch);
    ending_merge(&serving->verdict, &watch->ending);
    jail_session_add_faults(session, &serving->verdict);
}

/* A mock tool that the first request did not offer the model, though the profile promises to. The
 * caller frees it. */
static char *find_lost_tool(const struct episode_context *context, const struct serving *serving)
{
    const char *prefix = agent_tool_prefix(context->prepared->plan->agent, context->prepared);
    const struct strlist *offered = &serving->recorder.offered;
    const struct strlist *names = gateway_first_tools(serving->routes.gateway);

    for (size_t i = 0; prefix && names && i < offered->count; i++) {
        AUTO_FREE char *name = xasprintf("%s%s", prefix, offered->items[i]);

        if (!strlist_has(names, name))
            return TAKE_PTR(name);
    }
    return NULL;
}

/* Up to its first request, nothing that an agent does is the pack's doing. Only a command of the
 * user's own may have no use for the model. */
static void judge_start(const struct jail_session *session, struct serving *serving)
{
    struct ending ending = serving->verdict;
    AUTO_FREE char *lost_tool = find_lost_tool(session->context, serving);
    const struct prepared_scenario *prepared = session->context->prepared;
    const struct strlist *offered = gateway_first_tools(serving->routes.gateway);
    const char *lost_server =
        offered ? agent_lost_server(prepared->plan->agent, prepared, offered) : NULL;

    if (!gateway_requests(serving->routes.gateway) && !serving->recorder.count)
        ending_set(&serving->verdict, END_SANDBOX, "the agent never called the model: %s",
                   *ending.why.message ? ending.why.message : "see its agent.log and answer.txt");
    else if (lost_tool)
        ending_set(&serving->verdict, END_SANDBOX,
                   "the agent did not offer the model the tool %s (see docs/reference/agents.md)",
                   lost_tool);
    else if (lost_server)
        ending_set(&serving->verdict, END_SANDBOX,
                   "the agent offered the model no tool of the MCP server %s (see its agent.log)",
                   lost_server);
}

/* The built-in agent may run out of time while it waits for an MCP server. */
static bool must_call_model(const struct prepared_scenario *prepared)
{
    return agent_kind(prepared->plan->agent) == AGENT_PROFILE ||
           (is_builtin(prepared) && prepared->mcp_servers);
}

static void add_remark(struct ending *ending, const struct gateway *gateway)
{
    const char *remark = gateway ? gateway_remark(gateway) : "";
    struct error why = ending->why;

    if (*remark)
        error_format(&ending->why, "%s%s%s", why.message, *why.message ? "; " : "", remark);
}

static char *take_answer(const struct jail_session *session, const struct serving *serving)
{
    /* Our own agent's answer is the model's last text, which is on record however it ended. */
    if (is_builtin(session->context->prepared) && serving->routes.gateway)
        return xstrdup(gateway_last_text(serving->routes.gateway));
    return text_from_bytes(buf_string(&session->watch.answer), session->watch.answer.len);
}

/* A task's tools run inside the jail, so there we count the calls that the model asked for. */
static size_t count_tool_calls(const struct episode_context *context, const struct serving *serving)
{
    size_t count =
        context->prepared->kind->has_mock_tools ? 0 : gateway_tool_calls(serving->routes.gateway);

    JSON_EACH(call, serving->recorder.calls)
        count += !json_get_bool(call, "refused");
    return count;
}

static struct episode_usage take_usage(const struct jail_session *session,
                                       const struct serving *serving)
{
    const struct gateway *gateway = serving->routes.gateway;
    AUTO_JSON cJSON *counted = gateway ? gateway_usage(gateway) : NULL;
    struct episode_usage usage = episode_usage_from_json(counted);

    if (counted)
        usage.tool_calls = (double)count_tool_calls(session->context, serving);
    return usage;
}

/* As in Harbor, an agent that fails or runs out of time in one step still gets the next. */
static bool lets_go_on(enum end end)
{
    return end == END_FINISHED || end == END_AGENT_ERROR || end == END_TIMEOUT ||
           end == END_CONTEXT || end == END_MEMORY;
}

static bool may_go_on(const struct jail_session *session, const struct serving *serving)
{
    return session->context->prepared->next && jail_is_alive(session->jail) &&
           lets_go_on(serving->verdict.end);
}

static int extend_script(struct jail_session *session, struct serving *serving, struct error *err)
{
    AUTO_JSON cJSON *turns = session->context->prepared->kind->script(session, serving->world, err);

    JSON_EACH(turn, turns)
        json_push(serving->script, json_copy(turn));
    return turns ? 0 : -1;
}

static int start_step(struct jail_session *session, struct serving *serving, struct error *err)
{
    jail_session_replan(session);
    mounts_add_for_step(session);
    json_set(serving->workspace.all, "INSTRUCTION.md", json_string(serving->world->prompt));
    if ((serving->script && extend_script(session, serving, err) < 0) ||
        install_agent(session, serving, err) < 0 || jail_session_update(session, err) < 0 ||
        session->context->prepared->kind->enter(session, err) < 0)
        return -1;
    gateway_begin_step(serving->routes.gateway);
    serving->recorder.ending = (struct ending){ 0 };
    return jail_session_start(session, jail_session_command(session), "agent.log", err);
}

/* The control has shown that every step can start after sound work. */
static void judge_lost_step(const struct jail_session *session, const struct error *err,
                            struct ending *ending)
{
    const struct prepared_scenario *first = session->context->prepared->first;
    enum breach breach = jail_host_fault(session->jail);
    /* Files that are kept in memory have only the room that the agent has left. */
    bool disk_is_full = (err->errnum == ENOSPC || err->errnum == EDQUOT) &&
                        limits_need_disk(&first->limits, first->container->image);
    bool is_ours = breach || err->errnum == JAIL_HOST_FAULT || disk_is_full;

    ending_set(ending, is_ours ? END_SANDBOX : END_AGENT_ERROR, "step %s could not start: %s",
               session->context->prepared->task->step_name, err->message);
    jail_session_add_faults(session, ending);
}

/* The episode's end is its last step's, unless that one finished and an earlier one did not. Nor
 * does an end that no replay can repeat give way to a mild one. Returns whether a step was lost. */
static bool play_later_steps(const struct agent_job *job, struct serving *serving)
{
    struct jail_session *session = job->session;
    struct error err = { 0 };
    bool is_lost = false;

    while (!is_lost && may_go_on(session, serving) &&
           (serving->world =
                session->context->prepared->kind->next_step(job->episode, &serving->verdict))) {
        struct ending earlier = serving->verdict;

        serving->verdict = (struct ending){ 0 };
        is_lost = start_step(session, serving, &err) < 0;
        if (is_lost)
            judge_lost_step(session, &err, &serving->verdict);
        else
            serve(session, serving, job->worker_status);
        if (serving->verdict.end == END_FINISHED ||
            (lets_go_on(serving->verdict.end) &&
             (earlier.end == END_TIMEOUT || earlier.end == END_MEMORY)))
            serving->verdict = earlier;
    }
    return is_lost;
}

void agent_run(const struct agent_job *job, struct agent_outcome *outcome)
{
    struct jail_session *session = job->session;
    struct serving serving = { session->context, job->world, job->recording, &session->watch,
                               .model_log_fd = -1 };
    struct error err = { 0 };
    bool lost_step;

    if (start(session, &serving, &err) < 0)
        ending_set(&serving.verdict, END_SANDBOX, "%s", err.message);
    else
        serve(session, &serving, job->worker_status);
    if (must_call_model(session->context->prepared) && end_is_scored(serving.verdict.end))
        judge_start(session, &serving);
    lost_step = end_is_scored(serving.verdict.end) && play_later_steps(job, &serving);
    add_remark(&serving.verdict, serving.routes.gateway);
    *outcome = (struct agent_outcome){
        .ending = serving.verdict,
        .answer = take_answer(session, &serving),
        .usage = take_usage(session, &serving),
        .lost_step = lost_step,
    };
    outcome->tool_calls = TAKE_PTR(serving.recorder.calls);
    outcome->first_state = TAKE_PTR(serving.recorder.first_state);
    stop_serving(&serving);
    jail_session_close_proxy(session, NULL);
}

void agent_outcome_free(struct agent_outcome *outcome)
{
    free(TAKE_PTR(outcome->answer));
    json_free(&outcome->tool_calls);
    json_free(&outcome->first_state);
}
