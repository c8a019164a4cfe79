#include "runner/suite/task_config.h"

#include "common/file.h"
#include "common/suggest.h"
#include "common/text.h"
#include "common/toml.h"
#include "runner/suite/warning.h"

#include <strings.h>

#define DEFAULT_TIMEOUT_SEC 600
#define LARGEST_NUMBER 1e9
/* Harbor hands this folder to a separate verifier whether or not the task lists it. */
#define PUBLISHED_DIR "/logs/artifacts"

#define FIELD(name) offsetof(struct task, name)
/* Yields -1. */
#define fail_at(value, err, ...) \
    (error_format(err, __VA_ARGS__), error_wrap(err, "line %d", json_line(value)))

struct reading {
    const char *path;
    struct task *task;
};

struct key {
    const char *name;
    /* NULL for a key that is known and changes nothing here. */
    int (*read)(const struct reading *reading, const struct key *key, const cJSON *value,
                struct error *err);
    size_t offset;           /* of its value in struct task */
    const struct key *table; /* for read_table(); ends with { 0 } */
    const char *feature;     /* for refuse() */
};

static void *field(const struct reading *reading, const struct key *key)
{
    return (char *)reading->task + key->offset;
}

static int expect(const cJSON *value, const char *name, enum toml_type type, struct error *err)
{
    enum toml_type found = toml_type(value);

    if (found != type && !(type == TOML_FLOAT && found == TOML_INTEGER))
        return fail_at(value, err, "%s must be %s, not %s", name, toml_type_name(type),
                       toml_type_name(found));
    if (type == TOML_STRING && strstr(value->valuestring, "\xC0\x80"))
        return fail_at(value, err, "%s holds a NUL character", name);
    return 0;
}

static int expect_choice(const cJSON *value, const char *const *choices, struct error *err)
{
    AUTO_BUF struct buf list = { 0 };

    if (expect(value, value->string, TOML_STRING, err) < 0)
        return -1;
    for (const char *const *choice = choices; *choice; choice++) {
        if (streq(*choice, value->valuestring))
            return 0;
        buf_printf(&list, "%s\"%s\"", list.len ? " or " : "", *choice);
    }
    return fail_at(value, err, "%s must be %s, not \"%.80s\"%s", value->string, list.data,
                   value->valuestring, suggest(value->valuestring, choices).hint);
}

static int read_table(const struct reading *reading, const struct key *key, const cJSON *table,
                      struct error *err)
{
    if (expect(table, key->name, TOML_TABLE, err) < 0)
        return -1;
    JSON_EACH(value, table) {
        struct suggestion suggestion = { .typed = value->string };
        AUTO_FREE char *with_unit = xasprintf("%s_sec", value->string);
        const struct key *known = key->table;

        for (; known->name && !streq(known->name, value->string); known++) {
            suggestion_consider(&suggestion, known->name);
            if (streq(known->name, with_unit))
                suggestion = suggest(with_unit, (const char *[]){ known->name, NULL });
        }
        if (known->read && known->read(reading, known, value, err) < 0)
            return -1;
        if (!known->name && suggestion.best)
            suite_warn("%s: line %d: the unknown key \"%s\" is ignored%s", reading->path,
                       json_line(value), value->string, suggestion.hint);
    }
    return 0;
}

/* Zero, false and what is empty ask for nothing. */
static int refuse(const struct reading *reading, const struct key *key, const cJSON *value,
                  struct error *err)
{
    bool is_container = cJSON_IsArray(value) || cJSON_IsObject(value);

    (void)reading;
    if (is_container ? !value->child
                     : cJSON_IsFalse(value) || streq(value->valuestring, "0") ||
                           streq(value->valuestring, ""))
        return 0;
    return fail_at(value, err, "%s: trajrun cannot run a task with %s", key->name, key->feature);
}

/* A key of the top level that was written after a table's header, and so landed in the table. */
static int warn_misplaced(const struct reading *reading, const struct key *key, const cJSON *value,
                          struct error *err)
{
    (void)err;
    suite_warn("%s: line %d: \"%s\" is ignored here; it belongs above the first [table]",
               reading->path, json_line(value), key->name);
    return 0;
}

static int read_string(const struct reading *reading, const struct key *key, const cJSON *value,
                       struct error *err)
{
    if (expect(value, key->name, TOML_STRING, err) < 0)
        return -1;
    if (!text_is_blank(value->valuestring))
        *(char **)field(reading, key) = text_trim(value->valuestring);
    return 0;
}

static int read_workdir(const struct reading *reading, const struct key *key, const cJSON *value,
                        struct error *err)
{
    if (read_string(reading, key, value, err) < 0)
        return -1;
    if (reading->task->workdir && reading->task->workdir[0] != '/')
        return fail_at(value, err, "workdir must be an absolute path");
    return 0;
}

static int read_user(const struct reading *reading, const struct key *key, const cJSON *value,
                     struct error *err)
{
    if (toml_type(value) != TOML_INTEGER)
        return read_string(reading, key, value, err);
    if (value->valuedouble < 0)
        return fail_at(value, err, "user must not be negative");
    *(char **)field(reading, key) = xstrdup(value->valuestring);
    return 0;
}

/* Harbor takes a number in quotes too. */
static int get_positive(const cJSON *value, double *number, struct error *err)
{
    char *end = NULL;

    *number = cJSON_IsString(value) ? strtod(value->valuestring, &end) : value->valuedouble;
    if ((!end || *end) && expect(value, value->string, TOML_FLOAT, err) < 0)
        return -1;
    if (!(*number > 0 && *number <= LARGEST_NUMBER))
        return fail_at(value, err, "%s must be above 0 and at most %.0f", value->string,
                       LARGEST_NUMBER);
    return 0;
}

static int read_positive(const struct reading *reading, const struct key *key, const cJSON *value,
                         struct error *err)
{
    return get_positive(value, field(reading, key), err);
}

static int set_megabytes(size_t *target, double megabytes, const cJSON *value, struct error *err)
{
    if (!(megabytes >= 1 && megabytes <= LARGEST_NUMBER))
        return fail_at(value, err, "%s must be from 1 MB to %.0f MB", value->string,
                       LARGEST_NUMBER);
    if (*target && *target != (size_t)megabytes)
        return fail_at(value, err, "%s is %zu MB, but its other spelling says %zu MB",
                       value->string, (size_t)megabytes, *target);
    *target = (size_t)megabytes;
    return 0;
}

static int read_megabytes(const struct reading *reading, const struct key *key, const cJSON *value,
                          struct error *err)
{
    double megabytes;

    if (get_positive(value, &megabytes, err) < 0)
        return -1;
    return set_megabytes(field(reading, key), megabytes, value, err);
}

/* The older spelling: "2G", "512M". */
static int read_size(const struct reading *reading, const struct key *key, const cJSON *value,
                     struct error *err)
{
    static const struct {
        const char *name;
        double megabytes;
    } units[] = { { "K", 1.0 / 1024 }, { "M", 1 }, { "G", 1024 } };
    AUTO_FREE char *unit = NULL;
    double number = 0;
    char *end;

    if (cJSON_IsString(value)) {
        number = strtod(value->valuestring, &end);
        unit = text_trim(end);
    }
    for (size_t i = 0; unit && i < ARRAY_LEN(units); i++)
        if (strncasecmp(unit, units[i].name, 1) == 0 && !unit[1 + strspn(unit + 1, "iBb")])
            return set_megabytes(field(reading, key), number * units[i].megabytes, value, err);
    return fail_at(value, err, "%s must be a size in quotes, such as \"2G\" or \"512M\"",
                   key->name);
}

static int read_env(const struct reading *reading, const struct key *key, const cJSON *table,
                    struct error *err)
{
    if (expect(table, key->name, TOML_TABLE, err) < 0)
        return -1;
    if (json_count(table) > TASK_MAX_ITEMS)
        return fail_at(table, err, "env is over the limit of %d variables", TASK_MAX_ITEMS);
    JSON_EACH(value, table) {
        if (!*value->string || strpbrk(value->string, "=\xC0"))
            return fail_at(value, err, "\"%.80s\" cannot be a variable's name", value->string);
        if (expect(value, value->string, TOML_STRING, err) < 0)
            return -1;
        strlist_set_variable(field(reading, key), value->string, value->valuestring);
    }
    return 0;
}

static int read_network_mode(const struct reading *reading, const struct key *key,
                             const cJSON *value, struct error *err)
{
    (void)key;
    if (expect_choice(value, (const char *[]){ "no-network", "public", "allowlist", NULL }, err) <
        0)
        return -1;
    reading->task->wants_network |= !streq(value->valuestring, "no-network");
    return 0;
}

static int read_os(const struct reading *reading, const struct key *key, const cJSON *value,
                   struct error *err)
{
    if (cJSON_IsString(value) && strcasecmp(value->valuestring, "linux") == 0)
        return 0;
    return refuse(reading, key, value, err);
}

/* Adds the path as a deliverable, without doubled or final slashes. Returns it, borrowed. */
static const char *add_deliverable(struct task *task, const cJSON *value, const char *name,
                                   struct error *err)
{
    AUTO_BUF struct buf path = { 0 };
    AUTO_FREE char *parts = NULL;

    if (expect(value, name, TOML_STRING, err) < 0)
        return NULL;
    parts = xstrdup(value->valuestring);
    for (char *rest = parts, *part; (part = strsep(&rest, "/"));)
        if (*part && !streq(part, "."))
            buf_printf(&path, "/%s", part);
    if (value->valuestring[0] != '/' || !path.len || !path_is_plain(path.data + 1)) {
        (void)fail_at(value, err, "%s must be an absolute path below /, with no \"..\": \"%.200s\"",
                      name, value->valuestring);
        return NULL;
    }
    for (size_t i = 0; i < task->deliverables.count; i++)
        if (streq(task->deliverables.items[i], path.data))
            return task->deliverables.items[i];
    strlist_add(&task->deliverables, path.data);
    return task->deliverables.items[task->deliverables.count - 1];
}

/* Its destination only says where Harbor files a copy on the host. */
static int read_artifact_table(const struct reading *reading, const cJSON *artifact,
                               struct error *err)
{
    static const struct key keys[] = {
        { "source" }, { "destination" }, { "exclude" }, { "service" }, { 0 },
    };
    const cJSON *exclude = json_get(artifact, "exclude");
    const cJSON *service = json_get(artifact, "service");
    struct task *task = reading->task;
    const char *path;

    if (read_table(reading, &(struct key){ "an artifact", .table = keys }, artifact, err) < 0)
        return -1;
    if (service && !streq(cJSON_GetStringValue(service), "main"))
        return fail_at(service, err, "service: trajrun cannot run a task with Docker Compose");
    if (!json_get(artifact, "source"))
        return fail_at(artifact, err, "the artifact has no source");
    path = add_deliverable(task, json_get(artifact, "source"), "source", err);
    if (!path || (exclude && expect(exclude, "exclude", TOML_ARRAY, err) < 0))
        return -1;
    JSON_EACH(pattern, exclude) {
        if (expect(pattern, "a pattern of exclude", TOML_STRING, err) < 0)
            return -1;
        if (task->exclusion_count == TASK_MAX_ITEMS)
            return fail_at(pattern, err, "exclude is over the limit of %d", TASK_MAX_ITEMS);
        *ARRAY_PUSH(task->exclusions, task->exclusion_count) =
            (struct task_exclusion){ xstrdup(path), xstrdup(pattern->valuestring) };
    }
    return 0;
}

static int read_artifacts(const struct reading *reading, const cJSON *list, struct error *err)
{
    if (expect(list, "artifacts", TOML_ARRAY, err) < 0)
        return -1;
    if (json_count(list) > TASK_MAX_ITEMS)
        return fail_at(list, err, "artifacts is over the limit of %d", TASK_MAX_ITEMS);
    JSON_EACH(artifact, list) {
        if (cJSON_IsObject(artifact)
                ? read_artifact_table(reading, artifact, err) < 0
                : !add_deliverable(reading->task, artifact, "an artifact", err))
            return -1;
    }
    return 0;
}

/* Decides how the verifier runs, and on what, from keys that bear on one another. */
static int read_verification(const struct reading *reading, const cJSON *root, struct error *err)
{
    const cJSON *verifier = json_get(root, "verifier");
    const cJSON *output = json_get(verifier, "agent_output_path");
    const cJSON *mode = json_get(verifier, "environment_mode");
    const cJSON *own = json_get(verifier, "environment");
    const cJSON *artifacts = json_get(root, "artifacts");
    struct task *task = reading->task;

    if (mode && expect_choice(mode, (const char *[]){ "shared", "separate", NULL }, err) < 0)
        return -1;
    if (mode && streq(mode->valuestring, "shared") && (output || own))
        return fail_at(mode, err, "environment_mode is \"shared\", but %s asks for a separate one",
                       output ? output->string : "[verifier.environment]");
    task->separate_verifier = output || own || (mode && streq(mode->valuestring, "separate"));
    task->has_agent_output_path = output != NULL;
    if (output)
        return add_deliverable(task, output, output->string, err) ? 0 : -1;
    if (artifacts && read_artifacts(reading, artifacts, err) < 0)
        return -1;
    if (task->separate_verifier)
        strlist_add_unique(&task->deliverables, PUBLISHED_DIR);
    return 0;
}

static const struct key agent_keys[] = {
    { "timeout_sec", read_positive, FIELD(agent_timeout_sec) },
    { "user", read_user, FIELD(agent_user) },
    { "network_mode", read_network_mode },
    { "allowed_hosts" },
    { "artifacts", warn_misplaced },
    { 0 },
};

static const struct key environment_keys[] = {
    { "docker_image", read_string, FIELD(docker_image) },
    { "workdir", read_workdir, FIELD(workdir) },
    { "env", read_env, FIELD(env) },
    { "cpus", read_positive, FIELD(cpus) },
    { "memory_mb", read_megabytes, FIELD(memory_mb) },
    { "memory", read_size, FIELD(memory_mb) },
    { "storage_mb", read_megabytes, FIELD(storage_mb) },
    { "storage", read_size, FIELD(storage_mb) },
    { "network_mode", read_network_mode },
    { "allow_internet" },
    { "allowed_hosts" },
    { "build_timeout_sec" },
    { "gpu_types" },
    { "gpus", refuse, .feature = "GPUs" },
    { "tpu", refuse, .feature = "a TPU" },
    { "os", read_os, .feature = "a system other than Linux" },
    { "mcp_servers", refuse, .feature = "MCP servers of its own" },
    { "skills_dir", refuse, .feature = "skills of its own" },
    { "healthcheck", refuse, .feature = "a service that starts before the agent" },
    { "artifacts", warn_misplaced },
    { 0 },
};

static const struct key verifier_environment_keys[] = {
    { "docker_image", refuse, .feature = "another image for its verifier" },
    { "workdir", refuse, .feature = "another working directory for its verifier" },
    { "env", refuse, .feature = "[verifier.environment.env]; use [verifier.env]" },
    { "network_mode", read_network_mode },
    { "gpus", refuse, .feature = "GPUs" },
    { "tpu", refuse, .feature = "a TPU" },
    { "os", read_os, .feature = "a system other than Linux" },
    { "healthcheck", refuse, .feature = "a service that starts before the verifier" },
    { "cpus" },
    { 0 },
};

static const struct key verifier_keys[] = {
    { "timeout_sec", read_positive, FIELD(verifier_timeout_sec) },
    { "user", read_user, FIELD(verifier_user) },
    { "env", read_env, FIELD(verifier_env) },
    { "network_mode", read_network_mode },
    { "environment", read_table, .table = verifier_environment_keys },
    { "collect", refuse, .feature = "[[verifier.collect]] commands" },
    { "environment_mode" },
    { "agent_output_path" },
    { "allowed_hosts" },
    { "artifacts", warn_misplaced },
    { 0 },
};

static const struct key solution_keys[] = {
    { "env", read_env, FIELD(solution_env) },
    { "artifacts", warn_misplaced },
    { 0 },
};

static const struct key root_keys[] = {
    { "agent", read_table, .table = agent_keys },
    { "environment", read_table, .table = environment_keys },
    { "verifier", read_table, .table = verifier_keys },
    { "solution", read_table, .table = solution_keys },
    { "steps", refuse, .feature = "[[steps]]" },
    { "artifacts" },
    { "metadata" },
    { "task" },
    { "source" },
    { "version" },
    { "schema_version" },
    { 0 },
};

int task_read_config(const char *path, struct task *task, struct error *err)
{
    AUTO_JSON cJSON *root = toml_read_file(AT_FDCWD, path, err);
    const cJSON *environment = json_get(root, "environment");
    const struct reading reading = { path, task };

    if (!root)
        return -1;
    task->agent_timeout_sec = task->verifier_timeout_sec = DEFAULT_TIMEOUT_SEC;
    task->wants_network =
        json_get_bool(environment, "allow_internet") && !json_get(environment, "network_mode");
    if (read_table(&reading, &(struct key){ "the file", .table = root_keys }, root, err) < 0 ||
        read_verification(&reading, root, err) < 0)
        return error_wrap(err, "%s", path);
    return 0;
}
