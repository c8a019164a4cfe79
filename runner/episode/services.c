#include "runner/episode/services.h"

#include "common/file.h"
#include "runner/episode/readiness.h"
#include "runner/net/hosts.h"

#define RESTART_SEC 0.5

enum { MAX_LOCAL_NAMES = 500, HTTPS_PORT = 443, MAX_RESTARTS = 30 };

/* The caller frees it. */
static char *address_of(size_t index)
{
    return xasprintf("172.30.0.%zu", index + 2);
}

static bool can_reach(const struct container *from, const struct container *to)
{
    return from == to || compose_are_neighbours(from->service, to->service);
}

char *services_list_hosts(const struct environment *environment, const struct container *container)
{
    const struct strlist *extra = &container->service->extra_hosts;
    struct buf hosts = { 0 };

    for (size_t i = 0; i < extra->count; i++)
        buf_printf(&hosts, "%s\n", extra->items[i]);
    for (size_t i = 0;
         environment->source && environment->source->compose_file && i < environment->compose.count;
         i++) {
        AUTO_FREE char *names = strlist_join(&environment->containers[i].service->aliases, " ");
        AUTO_FREE char *address = address_of(i);

        if (can_reach(container, &environment->containers[i]))
            buf_printf(&hosts, "%s %s\n", address, names);
    }
    return buf_take(&hosts);
}

/* A link would let the agent have us read, with our own rights, a file of /proc or a device. */
void services_list_local_names(const struct jail_session *session, struct strlist *names)
{
    AUTO_CLOSE int fd = open_in_root(jail_root_fd(session->jail), "/etc/hosts",
                                     O_RDONLY | O_NONBLOCK | O_NOFOLLOW, 0);
    AUTO_BUF struct buf hosts = { 0 };
    struct error ignored;

    fd_read_all(fd, MIB, &hosts, &ignored);
    for (char *lines = hosts.data, *line; (line = strsep(&lines, "\n"));) {
        line[strcspn(line, "#")] = '\0';
        for (char *word; names->count < MAX_LOCAL_NAMES && (word = strsep(&line, " \t"));)
            if (*word && !strchr(word, ':') && !starts_with(word, "127.") &&
                !starts_with(word, "ip6-") && !streq(word, "localhost") &&
                !streq(word, JAIL_HOSTNAME))
                strlist_add_unique(names, word);
    }
}

/* A name that the verifier may fetch from is not the agent's to redirect. */
void services_list_agents_names(const struct jail_session *session, struct strlist *names)
{
    AUTO_STRLIST struct strlist all = { 0 };

    services_list_local_names(session, &all);
    for (size_t i = 0; i < all.count && names->count < MAX_LOCAL_NAMES; i++) {
        struct endpoint endpoint;

        if (!hosts_parse(all.items[i], &endpoint) ||
            hosts_name_exactly(&session->hosts, endpoint.host))
            continue;
        endpoint.port = HTTPS_PORT;
        if (!strchr(endpoint.host, '.') || !hosts_allow_name(&session->hosts, &endpoint))
            strlist_add_unique(names, all.items[i]);
    }
}

static int add_volume(struct blueprint *blueprint, const struct volume *volume, struct error *err)
{
    AUTO_FREE char *parent = path_dir(volume->target);
    AUTO_BUF struct buf bytes = { 0 };
    struct stat st;

    if (volume->is_named) {
        blueprint_add_folder(blueprint, volume->is_empty ? JAIL_WRITABLE : JAIL_COPY,
                             volume->target);
        return 0;
    }
    if (dir_exists(AT_FDCWD, volume->source))
        return tree_load(volume->source, TASK_MAX_FOLDER_SIZE,
                         blueprint_add_folder(blueprint,
                                              volume->is_read_only ? JAIL_FILES : JAIL_WRITABLE,
                                              volume->target),
                         err);
    if (file_read(AT_FDCWD, volume->source, TASK_MAX_FOLDER_SIZE, &bytes, err) < 0)
        return -1;
    tree_add(blueprint_add_folder(blueprint, volume->is_read_only ? JAIL_FILES_AMONG : JAIL_COPY,
                                  parent),
             path_base(volume->target),
             S_IFREG | (stat(volume->source, &st) == 0 && (st.st_mode & S_IXUSR) ? 0755 : 0644),
             bytes.data, bytes.len);
    return 0;
}

int services_add_volumes(struct jail_session *session, struct error *err)
{
    const struct service *service = session->container->service;

    for (size_t i = 0; i < service->volume_count; i++)
        if (add_volume(&session->blueprint, &service->volumes[i], err) < 0)
            return -1;
    return 0;
}

static struct jail_session *session_of(struct jail_session *main, size_t index)
{
    return &main->environment->containers[index] == main->container ? main : &main->services[index];
}

/* Returns -1, with the service's name and any flag that it lacks. */
static int blame(const struct jail_session *session, struct error *err)
{
    const struct strlist *refused = session->proxy ? proxy_refused(session->proxy) : NULL;
    const char *flag = session->role == ROLE_SERVICE    ? "--service-host"
                       : session->role == ROLE_VERIFIER ? "--verifier-host"
                                                        : "--agent-host";
    const char *name = session->context->prepared->scenario->name;
    int errnum = err->errnum;

    for (size_t i = 0; refused && i < refused->count; i++)
        error_format(err, "%s%s %s %s", err->message,
                     i ? "" : ". It was refused the network; to allow that, add:", flag,
                     refused->items[i]);
    err->errnum = errnum;
    if (session->role == ROLE_SERVICE)
        return error_wrap(err, "the service %s of %s cannot start",
                          session->container->service->name, name);
    return error_wrap(err, "the environment of %s cannot start", name);
}

static int open_jail(struct jail_session *main, size_t index, struct error *err)
{
    struct jail_session *session = session_of(main, index);
    AUTO_FREE char *address = address_of(index);

    if (session != main) {
        *session = jail_session_plan_service(main, &main->environment->containers[index]);
        if (services_add_volumes(session, err) < 0 || jail_session_open(session, NULL, err) < 0)
            return blame(session, err);
    }
    if (jail_set_address(session->jail, address, err) < 0)
        return -1;
    for (size_t i = 0; i < index; i++)
        if (can_reach(session->container, session_of(main, i)->container) &&
            jail_link(session->jail, session_of(main, i)->jail, err) < 0)
            return -1;
    return 0;
}

/* As the container's own user, with none of the variables that are the agent's or the verifier's.
 */
static struct jail_command own_command(const struct jail_session *session, struct strlist *env)
{
    const struct container *container = session->container;

    container_set_variables(container, &container->account, env);
    if (session->proxy)
        proxy_set_variables(session->proxy, &session->local_names, env);
    return (struct jail_command){ &container->argv, env, container->workdir,
                                  container->account.user, .stdio = { -1, -1, -1 } };
}

static int await_ready(struct jail_session *session, struct error *err)
{
    const struct health_check *check = &session->container->health_check;
    AUTO_STRLIST struct strlist env = { 0 };

    if (check->argv.count)
        return readiness_await_health(session, check, own_command(session, &env), err);
    return session->program.base ? readiness_await_quiet(session, err) : 0;
}

/* One that fails until another is up may count on being started again. */
static bool restart(struct jail_session *session, size_t tries)
{
    enum end end = session->program.ending.end;
    AUTO_STRLIST struct strlist env = { 0 };
    struct error ignored;

    if (!session->container->service->restarts || end != END_AGENT_ERROR || tries > MAX_RESTARTS)
        return false;
    readiness_pause(session, RESTART_SEC);
    return jail_session_start_program(session, own_command(session, &env), &ignored) == 0;
}

/* is_ready has an item for each container. */
static int await(struct jail_session *main, size_t index, enum awaited awaited, bool *is_ready,
                 struct error *err)
{
    struct jail_session *session = session_of(main, index);

    for (size_t tries = 1;
         awaited == AWAIT_COMPLETED ? readiness_await_exit(session, err) < 0
                                    : !is_ready[index] && await_ready(session, err) < 0;
         tries++)
        if (!restart(session, tries))
            return blame(session, err);
    is_ready[index] = true;
    return 0;
}

/* The subnet's validators start the tests themselves through the entrypoint. */
static bool has_program(const struct jail_session *session)
{
    return session->container->argv.count &&
           !(session->role == ROLE_VERIFIER && session->context->prepared->plan->is_subnet);
}

static int start_program(struct jail_session *main, size_t index, bool *is_ready, struct error *err)
{
    struct jail_session *session = session_of(main, index);
    const struct service *service = session->container->service;
    AUTO_STRLIST struct strlist env = { 0 };

    for (size_t i = 0; i < service->dependency_count; i++) {
        const struct dependency *dependency = &service->dependencies[i];

        if (await(main, (size_t)compose_find(&main->environment->compose, dependency->name),
                  dependency->awaited, is_ready, err) < 0)
            return -1;
    }
    if (has_program(session) &&
        jail_session_start_program(session, own_command(session, &env), err) < 0)
        return blame(session, err);
    return 0;
}

int services_start(struct jail_session *main, struct error *err)
{
    const struct task_environment *source = main->environment->source;
    size_t count = main->environment->compose.count;
    bool is_ready[COMPOSE_MAX_SERVICES + 1] = { 0 };
    struct jail_command command = jail_session_command(main);
    int result = 0;

    if (source && source->compose_file)
        main->services = xcalloc(count, sizeof(*main));
    for (size_t i = 0; main->services && result == 0 && i < count; i++)
        result = open_jail(main, i, err);
    for (size_t i = 0; result == 0 && i < count; i++)
        result = start_program(main, i, is_ready, err);
    for (size_t i = 0; result == 0 && i < count; i++)
        result = await(main, i, AWAIT_STARTED, is_ready, err);
    command.cwd = main->container->workdir;
    if (result == 0 && source &&
        readiness_await_health(main, &source->health_check, command, err) < 0)
        return blame(main, err);
    for (size_t i = 0; result == 0 && i < count; i++)
        if (readiness_check_alive(session_of(main, i), err) < 0)
            return blame(session_of(main, i), err);
    return result;
}
