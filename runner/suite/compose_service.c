#include "runner/suite/compose_service.h"

#include "common/file.h"
#include "common/suggest.h"
#include "runner/suite/compose_values.h"

#include "runner/suite/env_file.h"
#include <math.h>

#define HOST_NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-"
#define DEFAULT_NETWORK "default"

typedef int service_reader(const struct service_reading *reading, const cJSON *value);

static int take_string(const struct service_reading *reading, const cJSON *value, char **string)
{
    if (value && shape_expect(reading->report, value, NULL, SHAPE_SCALAR) < 0)
        return -1;
    if (value && *value->valuestring)
        *string = xstrdup(value->valuestring);
    return 0;
}

/* The path of something in the file's folder, which the caller frees. */
static char *find_inside(const struct service_reading *reading, const cJSON *at, const char *dir,
                         const char *relative)
{
    AUTO_FREE char *path = *relative == '/' || *relative == '~' ? NULL : path_join(dir, relative);
    AUTO_FREE char *real = path ? realpath(path, NULL) : NULL;
    AUTO_FREE char *root = realpath(reading->dir, NULL);

    if (path && !real && !strstr(relative, ".."))
        shape_error(reading->report, at, "%s is missing", path);
    else if (!real || !root || !path_is_within(real, root))
        shape_error(reading->report, at,
                    "\"%.200s\" is outside %s: a host mount or path would reach the host", relative,
                    reading->dir);
    else
        return TAKE_PTR(path);
    return NULL;
}

static int read_image(const struct service_reading *reading, const cJSON *value)
{
    return take_string(reading, value, &reading->service->image);
}

static int read_user(const struct service_reading *reading, const cJSON *value)
{
    return take_string(reading, value, &reading->service->user);
}

static int read_workdir(const struct service_reading *reading, const cJSON *value)
{
    if (!starts_with(compose_text(value) ?: "", "/"))
        return shape_fail(reading->report, value, "working_dir must be an absolute path");
    return take_string(reading, value, &reading->service->workdir);
}

static int read_build(const struct service_reading *reading, const cJSON *value)
{
    static const struct shape_key keys[] = {
        { "context", cJSON_String },
        { "dockerfile", cJSON_String },
        { "target", cJSON_String },
        { "args", cJSON_Object | cJSON_Array },
        { 0 },
    };
    const char *context = cJSON_GetStringValue(value) ?: json_get_string(value, "context");
    const cJSON *arguments = shape_get(value, "args");
    struct service *service = reading->service;

    if (shape_expect(reading->report, value, NULL, cJSON_String | cJSON_Object) < 0 ||
        (cJSON_IsObject(value) && shape_expect_keys(reading->report, value, keys) < 0) ||
        (arguments && compose_variables(reading->report, arguments, reading->variables,
                                        &service->build_arguments) < 0) ||
        !(service->context_dir = find_inside(reading, value, reading->dir, context ?: ".")))
        return -1;
    service->dockerfile = find_inside(reading, value, service->context_dir,
                                      json_get_string(value, "dockerfile") ?: "Dockerfile");
    return service->dockerfile
               ? take_string(reading, shape_get(value, "target"), &service->build_target)
               : -1;
}

static int read_entrypoint(const struct service_reading *reading, const cJSON *value)
{
    reading->service->has_entrypoint = true;
    return compose_words(reading->report, value, &reading->service->entrypoint);
}

static int read_command(const struct service_reading *reading, const cJSON *value)
{
    reading->service->has_command = true;
    return compose_words(reading->report, value, &reading->service->command);
}

static int read_environment(const struct service_reading *reading, const cJSON *value)
{
    return compose_variables(reading->report, value, reading->variables, &reading->service->env);
}

/* "environment" wins, whichever comes first. */
static int read_env_files(const struct service_reading *reading, const cJSON *value)
{
    AUTO_STRLIST struct strlist variables = { 0 };

    for (const cJSON *item = cJSON_IsArray(value) ? json_first(value) : value; item;
         item = item == value ? NULL : item->next) {
        const char *name = compose_text(item) ?: json_get_string(item, "path");
        AUTO_FREE char *path = NULL;

        if (!name)
            return shape_fail(reading->report, item, "an env_file is a path");
        path = find_inside(reading, item, reading->dir, name);
        if (path ? env_file_read(path, &variables, reading->report->err) < 0
                 : !cJSON_IsFalse(json_get(item, "required")))
            return -1;
    }
    strlist_set_variables(&variables, &reading->service->env);
    strlist_set_variables(&reading->service->env, &variables);
    return 0;
}

static int read_restart(const struct service_reading *reading, const cJSON *value)
{
    reading->service->restarts = cJSON_IsString(value) && !streq(value->valuestring, "no");
    return 0;
}

static int read_shared_memory(const struct service_reading *reading, const cJSON *value)
{
    return compose_megabytes(reading->report, value, &reading->service->shared_memory_mb);
}

static int warn_of_ignoring(const struct service_reading *reading, const cJSON *value)
{
    strlist_adopt(reading->report->warnings,
                  xasprintf("line %d: \"%s\" is ignored", json_line(value), value->string));
    return 0;
}

static int read_dependencies(const struct service_reading *reading, const cJSON *value)
{
    static const char *const conditions[] = { "service_started", "service_healthy",
                                              "service_completed_successfully", NULL };
    struct service *service = reading->service;

    if (shape_expect(reading->report, value, NULL, cJSON_Array | cJSON_Object) < 0 ||
        shape_expect_each(reading->report, value,
                          cJSON_IsArray(value) ? cJSON_String : cJSON_Object | cJSON_NULL) < 0)
        return -1;
    JSON_EACH(item, value) {
        const cJSON *condition = shape_get(item, "condition");
        struct dependency *dependency =
            ARRAY_PUSH(service->dependencies, service->dependency_count);

        dependency->name = xstrdup(cJSON_GetStringValue(item) ?: item->string);
        if (condition &&
            (shape_expect(reading->report, condition, NULL, cJSON_String) < 0 ||
             shape_expect_name(reading->report, condition, "condition", conditions) < 0))
            return -1;
        while (condition && !streq(conditions[dependency->awaited], condition->valuestring))
            dependency->awaited++;
    }
    return 0;
}

static int read_test(const struct service_reading *reading, const cJSON *test)
{
    struct strlist *argv = &reading->service->health_check.argv;
    const char *form = cJSON_IsString(test) ? "CMD-SHELL" : compose_text(json_first(test));

    reading->service->disables_health_check |= streq(form, "NONE");
    if (shape_expect_each(reading->report, test, SHAPE_SCALAR | SHAPE_BOOL) < 0)
        return -1;
    if (streq(form, "CMD-SHELL")) {
        strlist_add(argv, "/bin/sh");
        strlist_add(argv, "-c");
    } else if (!streq(form, "CMD") && !streq(form, "NONE")) {
        return shape_fail(
            reading->report, test,
            "\"test\" must be a string, or a list that starts with CMD, CMD-SHELL or NONE");
    }
    for (const cJSON *word = cJSON_IsString(test) ? test : test->child->next; word;
         word = word == test ? NULL : word->next)
        strlist_add(argv, compose_text(word));
    return 0;
}

static int read_health_check(const struct service_reading *reading, const cJSON *value)
{
    static const struct shape_key keys[] = {
        { "test", cJSON_String | cJSON_Array },
        { "interval", SHAPE_SCALAR },
        { "timeout", SHAPE_SCALAR },
        { "start_period", SHAPE_SCALAR },
        { "start_interval", SHAPE_SCALAR },
        { "retries", SHAPE_SCALAR },
        { "disable", SHAPE_BOOL },
        { 0 },
    };
    struct health_check *check = &reading->service->health_check;
    double *times[] = { &check->interval_sec, &check->timeout_sec, &check->start_period_sec };
    const cJSON *retries = shape_get(value, "retries");

    if (shape_expect(reading->report, value, NULL, cJSON_Object) < 0 ||
        shape_expect_keys(reading->report, value, keys) < 0 ||
        (retries && compose_positive(reading->report, retries, &check->retries) < 0))
        return -1;
    for (size_t i = 0; i < ARRAY_LEN(times); i++) {
        const cJSON *time = shape_get(value, keys[1 + i].name);

        if (time && compose_seconds(reading->report, time, times[i]) < 0)
            return -1;
    }
    reading->service->disables_health_check = json_get_bool(value, "disable");
    return shape_get(value, "test") ? read_test(reading, shape_get(value, "test")) : 0;
}

static int read_memory(const struct service_reading *reading, const cJSON *value)
{
    return compose_megabytes(reading->report, value, &reading->service->memory_mb);
}

static int read_cpus(const struct service_reading *reading, const cJSON *value)
{
    return compose_positive(reading->report, value, &reading->service->cpus);
}

static int refuse_for_host(const struct service_reading *reading, const cJSON *value)
{
    if (cJSON_IsFalse(value) || (cJSON_IsArray(value) && !json_first(value)))
        return 0;
    return shape_fail(reading->report, value, "\"%s\" is refused, since it would reach the host",
                      value->string);
}

static int refuse(const struct service_reading *reading, const cJSON *value)
{
    return shape_fail(reading->report, value, "trajrun cannot run a service with \"%s\"",
                      value->string);
}

static int read_deploy(const struct service_reading *reading, const cJSON *value)
{
    const cJSON *resources = json_get(value, "resources");
    const cJSON *devices = shape_get(json_get(resources, "reservations"), "devices");
    const cJSON *memory = shape_get(json_get(resources, "limits"), "memory");
    const cJSON *cpus = shape_get(json_get(resources, "limits"), "cpus");

    if (json_get_number(value, "replicas", 1) != 1)
        return refuse(reading, json_get(value, "replicas"));
    if ((devices && refuse_for_host(reading, devices) < 0) ||
        (memory && read_memory(reading, memory) < 0))
        return -1;
    return cpus ? read_cpus(reading, cpus) : 0;
}

static int read_capabilities(const struct service_reading *reading, const cJSON *value)
{
    static const char given[] =
        " AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD "
        "NET_BIND_SERVICE NET_RAW SETFCAP SETGID SETPCAP SETUID SYS_CHROOT ";

    JSON_EACH(item, value) {
        const char *name = compose_text(item) ?: "";
        AUTO_FREE char *word = xasprintf(" %s ", name + (starts_with(name, "CAP_") ? 4 : 0));

        if (!strcasestr(given, word))
            return shape_fail(reading->report, item,
                              "cap_add: a jail never has %.40s, which could reach the host", name);
    }
    return 0;
}

static int read_alias(const struct service_reading *reading, const cJSON *value)
{
    const char *name = compose_text(value);

    if (!name || !*name || name[strspn(name, HOST_NAME_CHARACTERS)])
        return shape_fail(reading->report, value, "\"%.100s\" is no name for a host", name ?: "");
    strlist_add_unique(&reading->service->aliases, name);
    return 0;
}

static int read_networks(const struct service_reading *reading, const cJSON *value)
{
    if (shape_expect(reading->report, value, NULL, cJSON_Array | cJSON_Object) < 0 ||
        (cJSON_IsArray(value) && shape_expect_each(reading->report, value, cJSON_String) < 0))
        return -1;
    if (json_first(value))
        strlist_free(&reading->service->networks);
    JSON_EACH(network, value) {
        if (json_get(network, "ipv4_address"))
            return refuse(reading, json_get(network, "ipv4_address"));
        strlist_add(&reading->service->networks,
                    cJSON_IsArray(value) ? network->valuestring : network->string);
        JSON_EACH(alias, json_get(network, "aliases"))
            if (read_alias(reading, alias) < 0)
                return -1;
    }
    return 0;
}

static int read_network_mode(const struct service_reading *reading, const cJSON *value)
{
    const char *mode = compose_text(value) ?: "";

    if (streq(mode, "none"))
        strlist_free(&reading->service->networks);
    else if (*mode && !streq(mode, "bridge"))
        return streq(mode, "host") ? refuse_for_host(reading, value) : refuse(reading, value);
    return 0;
}

/* "NAME:ADDRESS", "NAME=ADDRESS", or a map. */
static int read_extra_hosts(const struct service_reading *reading, const cJSON *value)
{
    JSON_EACH(item, value) {
        AUTO_FREE char *name = xasprintf("%s%s%s", item->string ?: "", item->string ? "=" : "",
                                         compose_text(item) ?: "");
        char *address = name;

        strsep(&address, ":=");
        if (streq(address, "host-gateway"))
            return refuse_for_host(reading, value);
        if (!address || !*address || address[strspn(address, "0123456789abcdefABCDEF.:")] ||
            !*name || name[strspn(name, HOST_NAME_CHARACTERS)])
            return shape_fail(reading->report, item, "an extra host is NAME:ADDRESS");
        strlist_adopt(&reading->service->extra_hosts, xasprintf("%s %s", address, name));
    }
    return 0;
}

/* source is NULL for a volume with no name, and for a tmpfs. A jail has its own /logs. */
static int add_volume(const struct service_reading *reading, const cJSON *at, const char *source,
                      const char *target, bool is_read_only)
{
    struct service *service = reading->service;
    bool is_named = !source || (*source && !strchr("./~", *source));
    char *found;

    if (!target || *target != '/')
        return shape_fail(reading->report, at, "a volume needs an absolute path in the container");
    if (streq(source, target) && path_is_within(target, "/logs"))
        return 0;
    found = !source    ? xasprintf("%s:%s", service->name, target)
            : is_named ? xstrdup(source)
                       : find_inside(reading, at, reading->dir, source);
    if (!found)
        return -1;
    *ARRAY_PUSH(service->volumes, service->volume_count) =
        (struct volume){ found, xstrdup(target), is_named, is_read_only };
    return 0;
}

static int read_volume(const struct service_reading *reading, const cJSON *item)
{
    AUTO_FREE char *text = xstrdup(cJSON_GetStringValue(item) ?: "");
    char *rest = text;
    const char *first = strsep(&rest, ":");
    const char *second = strsep(&rest, ":");
    AUTO_FREE char *options = xasprintf(",%s,", rest ?: "");
    const char *source = json_get_string(item, "source");
    AUTO_FREE char *bound =
        source && *source != '/' && *source != '~' && streq(json_get_string(item, "type"), "bind")
            ? path_join(".", source)
            : NULL;

    if (cJSON_IsObject(item))
        return add_volume(reading, item, bound ?: source, json_get_string(item, "target"),
                          json_get_bool(item, "read_only"));
    return add_volume(reading, item, second ? first : NULL, second ?: first,
                      strstr(options, ",ro,"));
}

static int read_volumes(const struct service_reading *reading, const cJSON *value)
{
    if (shape_expect(reading->report, value, NULL, cJSON_Array) < 0)
        return -1;
    JSON_EACH(item, value)
        if (read_volume(reading, item) < 0)
            return -1;
    return 0;
}

static int read_tmpfs(const struct service_reading *reading, const cJSON *value)
{
    for (const cJSON *item = cJSON_IsArray(value) ? json_first(value) : value; item;
         item = item == value ? NULL : item->next) {
        const char *text = compose_text(item) ?: "";
        AUTO_FREE char *target = xstrndup(text, strcspn(text, ":"));

        if (add_volume(reading, item, NULL, target, false) < 0)
            return -1;
        if (reading->service->volume_count)
            reading->service->volumes[reading->service->volume_count - 1].is_empty = true;
    }
    return 0;
}

/* Each row's names are separated by spaces. Those with no reader change nothing in a jail. */
static const struct {
    const char *names;
    service_reader *read;
} rows[] = {
    { "image", read_image },
    { "build", read_build },
    { "entrypoint", read_entrypoint },
    { "command", read_command },
    { "environment", read_environment },
    { "env_file", read_env_files },
    { "restart", read_restart },
    { "shm_size", read_shared_memory },
    { "tmpfs", read_tmpfs },
    { "cap_drop pids_limit read_only ulimits", warn_of_ignoring },
    { "user", read_user },
    { "working_dir", read_workdir },
    { "depends_on", read_dependencies },
    { "healthcheck", read_health_check },
    { "mem_limit", read_memory },
    { "cpus", read_cpus },
    { "deploy", read_deploy },
    { "cap_add", read_capabilities },
    { "container_name hostname", read_alias },
    { "networks", read_networks },
    { "network_mode", read_network_mode },
    { "extra_hosts", read_extra_hosts },
    { "volumes", read_volumes },
    { "privileged devices device_cgroup_rules gpus runtime pid ipc uts cgroup cgroup_parent "
      "userns_mode security_opt sysctls use_api_socket",
      refuse_for_host },
    { "configs extends links post_start pre_stop scale secrets volumes_from", refuse },
    { "annotations attach cpu_shares develop dns dns_opt dns_search domainname expose "
      "init labels logging mem_reservation memswap_limit "
      "platform ports profiles pull_policy stdin_open "
      "stop_grace_period stop_signal tty" },
};

static int read_key(const struct service_reading *reading, const cJSON *value)
{
    AUTO_STRLIST struct strlist known = { 0 };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        AUTO_FREE char *names = xstrdup(rows[i].names);

        for (char *rest = names, *name; (name = strsep(&rest, " ")); strlist_add(&known, name))
            if (streq(name, value->string))
                return rows[i].read && !cJSON_IsNull(value) ? rows[i].read(reading, value) : 0;
    }
    if (starts_with(value->string, "x-"))
        return 0;
    return shape_fail(reading->report, value, "unknown key \"%.100s\"%s", value->string,
                      suggest(value->string, (const char *const *)known.items).hint);
}

int service_read(const struct service_reading *reading, const cJSON *settings)
{
    const char *name = reading->service->name;

    reading->service->line = json_line(settings);
    if (!*name || strlen(name) > 100 || name[strspn(name, HOST_NAME_CHARACTERS)])
        return shape_fail(reading->report, settings, "its name is no name for a host");
    if (shape_expect(reading->report, settings, "a service", cJSON_Object | cJSON_NULL) < 0)
        return -1;
    JSON_EACH(value, settings)
        if (read_key(reading, value) < 0)
            return -1;
    return 0;
}

void service_init(struct service *service, const char *name)
{
    *service = (struct service){ xstrdup(name), .health_check = { { 0 }, NAN, NAN, NAN, NAN } };
    strlist_add(&service->aliases, name);
    strlist_add(&service->networks, DEFAULT_NETWORK);
}

void service_free(struct service *service)
{
    char *strings[] = { service->name,       service->image,        service->context_dir,
                        service->dockerfile, service->build_target, service->user,
                        service->workdir };
    struct strlist *lists[] = { &service->aliases,     &service->networks,
                                &service->extra_hosts, &service->build_arguments,
                                &service->entrypoint,  &service->command,
                                &service->env,         &service->health_check.argv };

    for (size_t i = 0; i < ARRAY_LEN(strings); i++)
        free(strings[i]);
    for (size_t i = 0; i < ARRAY_LEN(lists); i++)
        strlist_free(lists[i]);
    for (size_t i = 0; i < service->dependency_count; i++)
        free(service->dependencies[i].name);
    free(service->dependencies);
    for (size_t i = 0; i < service->volume_count; i++) {
        free(service->volumes[i].source);
        free(service->volumes[i].target);
    }
    free(service->volumes);
}
