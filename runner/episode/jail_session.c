#include "runner/episode/jail_session.h"

#include "common/file.h"
#include "runner/episode/kind.h"
#include "runner/episode/services.h"
#include "runner/episode/task_setup.h"
#include "runner/guard/origin.h"

#include <math.h>

static const struct account *account_of(const struct jail_session *session)
{
    const struct prepared_scenario *prepared = session->context->prepared;

    if (session->role == ROLE_SERVICE)
        return &session->container->account;
    return session->role == ROLE_VERIFIER ? &prepared->verifier : &prepared->agent;
}

struct jail_session jail_session_plan(const struct episode_context *context, enum role role)
{
    const struct prepared_scenario *prepared = context->prepared;
    const struct environment *environment =
        role == ROLE_VERIFIER ? prepared->verifier_environment : prepared->environment;
    struct jail_session session = { context, role, environment, environment->main };
    struct strlist *env = &session.blueprint.env;

    container_set_variables(session.container, account_of(&session), env);
    if (role == ROLE_VERIFIER) {
        strlist_set_variables(env, &prepared->verifier_env);
        task_setup_set_seed(env, context->seed);
    }
    /* The reference is the task author's own code, as the verifier is, and gets its hosts too. */
    if (role != ROLE_VERIFIER)
        strlist_add_all(&session.hosts, prepared->plan->agent_hosts);
    if (role != ROLE_AGENT)
        strlist_add_all(&session.hosts, prepared->plan->verifier_hosts);
    return session;
}

struct jail_session jail_session_plan_service(const struct jail_session *main,
                                              const struct container *container)
{
    struct jail_session session = { main->context, ROLE_SERVICE, main->environment, container };

    container_set_variables(container, &container->account, &session.blueprint.env);
    strlist_add_all(&session.hosts, main->context->prepared->plan->service_hosts);
    blueprint_add_folder(&session.blueprint, JAIL_COPY, container->workdir);
    return session;
}

static void stop_watching(struct watch *watch)
{
    if (watch->base)
        close_fd(&watch->log_fd);
    watch_free(watch);
}

static int start_watch(struct jail_session *session, struct watch *watch,
                       struct jail_command command, const char *log_name, bool is_agent,
                       struct error *err)
{
    const struct episode_context *context = session->context;
    int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC;
    bool has_log = log_name && context->dir_fd >= 0;
    bool is_background = watch == &session->program;

    stop_watching(watch);
    *watch = (struct watch){
        .base = context->base,
        .jail = session->jail,
        .log_fd = has_log ? openat(context->dir_fd, log_name, flags, 0666) : -1,
        .log_name = log_name,
        .is_agent = is_agent,
        .is_background = is_background,
        .ends_others = is_background && session->role == ROLE_SERVICE,
        .seconds = is_background ? 0 : context->prepared->limits.seconds,
    };
    if (has_log && watch->log_fd < 0)
        return error_errno(err, "cannot write %s", log_name);
    return watch_start(watch, command, err);
}

int jail_session_start(struct jail_session *session, struct jail_command command,
                       const char *log_name, struct error *err)
{
    if (session->role != ROLE_VERIFIER && !session->worked_at.tv_sec &&
        prepared_is_guarded(session->context->prepared))
        session->worked_at = period_mark();
    return start_watch(session, &session->watch, command, log_name, session->role == ROLE_AGENT,
                       err);
}

int jail_session_start_program(struct jail_session *session, struct jail_command command,
                               struct error *err)
{
    free(session->program_log);
    session->program_log = xasprintf("service-%s.log", session->container->service->name);
    return start_watch(session, &session->program, command, session->program_log, false, err);
}

int jail_session_run(struct jail_session *session, struct jail_command command, double seconds,
                     struct error *err)
{
    AUTO_FREE char *last_words = NULL;

    if (start_watch(session, &session->watch, command, NULL, false, err) < 0)
        return -1;
    watch_wait(&session->watch, seconds);
    if (session->watch.ending.end == END_FINISHED)
        return 0;
    last_words = watch_last_words(&session->watch);
    return error_set(err, "%s%s%s", session->watch.ending.why.message, *last_words ? ": " : "",
                     last_words);
}

static void set_proxy_variables(struct jail_session *session)
{
    if (session->proxy)
        proxy_set_variables(session->proxy, &session->local_names, &session->blueprint.env);
}

/* Only an agent with no hosts goes without: for the others, a refusal tells which flag is missing.
 */
static int open_proxy(struct jail_session *session, bool is_shared, struct error *err)
{
    static const char *const phases[] = { "agent", "reference", "verifier", "service" };
    struct proxy_config config = {
        .fd = jail_take_listener(session->jail, session->role == ROLE_AGENT),
        .rules = &session->hosts,
        .is_private = is_shared,
        .dir_fd = session->context->dir_fd,
        .phase = phases[session->role],
    };

    if (config.fd < 0)
        return 0;
    session->proxy = proxy_new(session->context->base, &config, err);
    set_proxy_variables(session);
    return session->proxy ? 0 : -1;
}

/* One jail serves all steps, and a short --timeout is not meant for the reference. */
static double longest_command_seconds(const struct jail_session *session)
{
    double seconds = 0;

    for (const struct prepared_scenario *step = session->context->prepared; step;
         step = step->next) {
        seconds = fmax(seconds, step->limits.seconds);
        if (session->role == ROLE_REFERENCE)
            seconds = fmax(seconds, step->task->agent_timeout_sec);
    }
    return seconds;
}

static int start_jail(struct jail_session *session, const struct jail_session *beside,
                      struct error *err)
{
    const struct prepared_scenario *prepared = session->context->prepared;
    const struct container *container = session->container;
    AUTO_FREE char *hosts = services_list_hosts(session->environment, container);
    struct jail_spec spec = {
        .rootfs = container->image && !beside ? container->image->rootfs : NULL,
        .beside = beside ? beside->jail : NULL,
        .mounts = session->blueprint.mounts,
        .mount_count = session->blueprint.mount_count,
        .hidden = prepared->plan->hidden,
        .ports = { AGENT_PROXY_PORT },
        .limits = prepared->limits,
        .hosts = hosts,
        .shared_memory_mb = container->service->shared_memory_mb,
        .pins_cpus = container->image,
        .allow_debuggers = prepared->allows_debuggers,
        .witness = session->witness,
    };

    spec.limits.seconds = longest_command_seconds(session);
    if (session->role == ROLE_AGENT) {
        spec.ports[0] = RUNNER_PORT;
        spec.ports[1] = session->hosts.count ? AGENT_PROXY_PORT : 0;
    } else if (session->role == ROLE_VERIFIER) {
        spec.ports[0] = VERIFIER_PROXY_PORT;
        spec.limits = prepared->verifier_limits;
    } else if (session->role == ROLE_SERVICE) {
        spec.limits = container->limits;
        spec.pins_cpus = container->service->cpus > 0;
    }
    session->opened_at = period_now();
    session->jail = jail_start(&spec, err);
    return session->jail ? 0 : -1;
}

static int add_late_files(const struct jail_session *session, const struct tree *files,
                          struct error *err)
{
    return files->count ? jail_add_files(session->jail, BLUEPRINT_WORKSPACE, files, err) : 0;
}

/* What an entrypoint has made in /workspace goes before the pack's files of the same names. */
static int add_first_late_files(const struct jail_session *session, struct error *err)
{
    const struct tree *late = &session->blueprint.late_workspace;
    AUTO_TREE struct tree files = { 0 };

    for (const struct tree_entry *at = late->entries; at < late->entries + late->count; at++) {
        AUTO_FREE char *top =
            xasprintf(BLUEPRINT_WORKSPACE "/%.*s", (int)strcspn(at->path, "/"), at->path);
        AUTO_CLOSE int fd = open_in_root(jail_root_fd(session->jail), top, O_PATH | O_NOFOLLOW, 0);

        if (fd < 0 || streq(at->path, BLUEPRINT_INSTRUCTION))
            tree_add(&files, at->path, at->mode, at->bytes, at->len);
    }
    return add_late_files(session, &files, err);
}

/* An entrypoint may have added names to /etc/hosts. They are read before the agent can add any. */
static int bring_up(struct jail_session *session, struct error *err)
{
    const struct scenario_kind *kind = session->context->prepared->kind;

    if (services_start(session, err) < 0)
        return -1;
    services_list_local_names(session, &session->local_names);
    set_proxy_variables(session);
    if (add_first_late_files(session, err) < 0)
        return -1;
    return session->role != ROLE_VERIFIER && kind->enter ? kind->enter(session, err) : 0;
}

int jail_session_open(struct jail_session *session, const struct jail_session *beside,
                      struct error *err)
{
    bool is_main = !beside && session->role != ROLE_SERVICE;

    if (start_jail(session, beside, err) < 0 || (is_main && task_setup_run(session, err) < 0))
        return -1;
    if (beside)
        strlist_add_all(&session->local_names, &beside->local_names);
    (beside ? services_list_agents_names : services_list_local_names)(session,
                                                                      &session->local_names);
    if (open_proxy(session, beside, err) < 0)
        return -1;
    return is_main ? bring_up(session, err) : 0;
}

void jail_session_replan(struct jail_session *session)
{
    blueprint_free(&session->blueprint);
    container_set_variables(session->container, account_of(session), &session->blueprint.env);
    set_proxy_variables(session);
}

static int write_files(int root_fd, void *argument, struct error *err)
{
    const struct blueprint *blueprint = argument;

    for (const struct jail_mount *at = blueprint->mounts;
         at < blueprint->mounts + blueprint->mount_count; at++)
        if ((at->kind == JAIL_WRITABLE || at->kind == JAIL_COPY) &&
            tree_write(at->files, root_fd, at->path, err) < 0)
            return -1;
    return 0;
}

int jail_session_update(struct jail_session *session, struct error *err)
{
    return jail_visit(session->jail, write_files, &session->blueprint, err) < 0
               ? -1
               : add_late_files(session, &session->blueprint.late_workspace, err);
}

int jail_session_take_listener(struct jail_session *session)
{
    return jail_take_listener(session->jail, 0);
}

struct jail_command jail_session_command(const struct jail_session *session)
{
    return (struct jail_command){
        .argv = &session->blueprint.argv,
        .env = &session->blueprint.env,
        .cwd = session->blueprint.cwd ?: session->container->workdir,
        .user = account_of(session)->user,
        .stdio = { -1, -1, -1 },
    };
}

void jail_session_add_faults(const struct jail_session *session, struct ending *ending)
{
    if (ending_is_fault(&session->watch.ending))
        ending_merge(ending, &session->watch.ending);
    if (ending_is_fault(&session->program.ending))
        ending_merge(ending, &session->program.ending);
    for (size_t i = 0; session->services && i < session->environment->compose.count; i++)
        jail_session_add_faults(&session->services[i], ending);
}

void jail_session_close_proxy(struct jail_session *session, struct strlist *refused)
{
    const struct strlist *hosts = session->proxy ? proxy_refused(session->proxy) : NULL;

    for (size_t i = 0; refused && hosts && i < hosts->count; i++)
        strlist_add_unique(refused, hosts->items[i]);
    proxy_free(TAKE_PTR(session->proxy));
}

void jail_session_close(struct jail_session *session)
{
    stop_watching(&session->watch);
    stop_watching(&session->program);
    free(TAKE_PTR(session->program_log));
    jail_session_close_proxy(session, NULL);
    jail_free(TAKE_PTR(session->jail));
    for (size_t i = 0; session->services && i < session->environment->compose.count; i++)
        jail_session_close(&session->services[i]);
    free(TAKE_PTR(session->services));
    blueprint_free(&session->blueprint);
    strlist_free(&session->hosts);
    strlist_free(&session->local_names);
}
