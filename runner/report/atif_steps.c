/* Steps, their tool calls, and the records of tool_calls.jsonl that those stand for. */
#include "runner/report/atif_steps.h"

#include "common/file.h"

#include <errno.h>
#include <stdio.h>

/* Parsers in wide use stop at 128 levels, or at some thousands of digits. */
enum { MAX_DEPTH = 64, MAX_DIGITS = 100 };

int atif_each_record(int dir_fd, const char *name, void (*visit)(void *owner, const cJSON *record),
                     void *owner, struct error *err)
{
    int fd = openat(dir_fd, name, O_RDONLY | O_CLOEXEC);
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    FILE *file;
    ssize_t len;
    int result;

    if (fd < 0)
        return errno == ENOENT ? 0 : error_errno(err, "cannot read %s", name);
    file = must_allocate(fdopen(fd, "r"));
    while ((len = getline(&line, &capacity, file)) > 0) {
        struct error ignored;
        AUTO_JSON cJSON *record = json_parse(line, (size_t)len, 0, &ignored);

        visit(owner, record);
    }
    result = feof(file) ? 0 : error_errno(err, "cannot read %s", name);
    fclose(file);
    return result;
}

static bool is_portable(const cJSON *value, int depth, size_t *values)
{
    if (depth > MAX_DEPTH || ++*values > ATIF_MAX_VALUES ||
        (cJSON_IsNumber(value) && value->valuestring && strlen(value->valuestring) > MAX_DIGITS))
        return false;
    JSON_EACH(item, value)
        if (!is_portable(item, depth + 1, values))
            return false;
    return true;
}

bool atif_admit(struct atif *atif, const cJSON *value)
{
    size_t values = atif->values;

    if (!is_portable(value, 1, &values))
        return false;
    atif->values = values;
    return true;
}

/* Borrowed: the member of that name, which is made if it is missing. */
static cJSON *member_of(cJSON *object, const char *key, cJSON *(*make)(void))
{
    return json_get(object, key) ?: json_add(object, key, make());
}

struct atif_step *atif_step_new(const char *source, const char *message)
{
    struct atif_step *step = xcalloc(1, sizeof(*step));

    step->json = json_object();
    json_add(step->json, "source", json_string(source));
    json_add(step->json, "message", json_string(message));
    return step;
}

void atif_step_free(struct atif_step *step)
{
    json_free(&step->json);
    free(step->calls);
    free(step);
}

/* All unreadable arguments have one key, since a record keeps only their start. */
static struct digest key_of(const cJSON *arguments)
{
    AUTO_FREE char *text = json_dumps(cJSON_IsObject(arguments) ? arguments : NULL, JSON_SORTED);

    return hash_bytes(text, strlen(text));
}

static void add_served(void *owner, const cJSON *record)
{
    static const char *const keys[] = { "effects", "effect", "sources", "refused" };
    struct atif *atif = owner;
    const char *tool = json_get_string(record, "tool");
    const cJSON *args = json_get(record, "args");
    cJSON *extra;

    if (!tool) {
        atif->left_out++;
        return;
    }
    extra = json_object();
    json_add(extra, "record", json_number((double)(atif->served_count + atif->left_out + 1)));
    for (size_t i = 0; i < ARRAY_LEN(keys); i++)
        if (json_get(record, keys[i]))
            json_add(extra, keys[i], json_copy(json_get(record, keys[i])));
    *ARRAY_PUSH(atif->served, atif->served_count) = (struct atif_served){
        .tool = xstrdup(tool),
        .arguments = cJSON_IsString(args) ? xstrdup(args->valuestring) : json_dumps(args, 0),
        .key = key_of(args),
        .response = json_dumps(json_get(record, "response"), JSON_UTF8),
        .extra = extra,
    };
}

int atif_read_tool_log(struct atif *atif, int dir_fd, struct error *err)
{
    return atif_each_record(dir_fd, "tool_calls.jsonl", add_served, atif, err);
}

void atif_set_result(struct atif_step *step, struct atif_call *call, const char *content)
{
    cJSON *observation = member_of(step->json, "observation", json_object);
    cJSON *result = call ? call->result : NULL;

    if (!result)
        result = json_push(member_of(observation, "results", json_array), json_object());
    if (call) {
        call->result = result;
        json_set(result, "source_call_id", json_string(call->id));
    }
    json_set(result, "content", json_string(content));
}

/* An MCP client puts its name for the server in front: "trajrun__exec", "mcp_trajrun_exec". */
static bool names_tool(const char *name, const char *tool)
{
    return streq(name, tool) ||
           (ends_with(name, tool) && name[strlen(name) - strlen(tool) - 1] == '_');
}

static struct atif_served *find_served(struct atif *atif, const char *name, const cJSON *arguments)
{
    struct digest key = key_of(arguments);

    for (size_t i = 0; i < atif->served_count; i++) {
        struct atif_served *served = &atif->served[i];

        if (served->extra && streq(served->key.hex, key.hex) && names_tool(name, served->tool))
            return served;
    }
    return NULL;
}

/* Gives the step's last call, whose JSON is call, what the tools recorded of it. */
static void claim(struct atif_step *step, cJSON *call, struct atif_served *served)
{
    AUTO_JSON cJSON *extra = TAKE_PTR(served->extra);

    JSON_EACH(member, extra)
        json_add(member_of(call, "extra", json_object), member->string, json_copy(member));
    atif_set_result(step, &step->calls[step->call_count - 1], served->response);
}

/* NULL unless the text is JSON with few enough values to be worth reading. */
static cJSON *parse_arguments(const char *text)
{
    struct error ignored;
    size_t marks = 0;

    for (const char *at = text; *at; at++)
        marks += *at == ',' || *at == '[' || *at == '{';
    return marks > ATIF_MAX_VALUES ? NULL
                                   : json_parse(text, strlen(text), JSON_FROM_TEXT, &ignored);
}

/* arguments is text, parsed. Returns the call's JSON. */
static cJSON *push_call(struct atif *atif, struct atif_step *step, const char *id, const char *name,
                        const char *text, const cJSON *arguments)
{
    cJSON *call = json_push(member_of(step->json, "tool_calls", json_array), json_object());
    bool is_usable = cJSON_IsObject(arguments) && atif_admit(atif, arguments);

    ARRAY_PUSH(step->calls, step->call_count)->id =
        json_add(call, "tool_call_id", json_string(id))->valuestring;
    json_add(call, "function_name", json_string(name));
    json_add(call, "arguments", is_usable ? json_copy(arguments) : json_object());
    if (!is_usable)
        json_add(json_add(call, "extra", json_object()), "raw_arguments", json_string(text));
    return call;
}

void atif_add_call(struct atif *atif, struct atif_step *step, const cJSON *call, bool is_from_model)
{
    const char *name = json_get_string(json_get(call, "function"), "name") ?: "";
    const char *text = json_get_string(json_get(call, "function"), "arguments") ?: "{}";
    AUTO_FREE char *spare_id = xasprintf("unnamed_%zu_%zu", atif->step_count, step->call_count);
    AUTO_JSON cJSON *arguments = parse_arguments(text);
    struct atif_served *served = is_from_model ? find_served(atif, name, arguments) : NULL;
    cJSON *added =
        push_call(atif, step, json_get_string(call, "id") ?: spare_id, name, text, arguments);

    if (!served)
        return;
    if (!json_get(step->json, "observation"))
        step->served_before = (size_t)(served - atif->served);
    claim(step, added, served);
}

struct atif_step *atif_direct_step(struct atif *atif, size_t index)
{
    struct atif_served *served = &atif->served[index];
    struct atif_step *step = atif_step_new("agent", "");
    AUTO_FREE char *id = xasprintf("direct_%zu", index + 1);
    AUTO_JSON cJSON *arguments = parse_arguments(served->arguments);

    json_add(step->json, "llm_call_count", json_number(0));
    claim(step, push_call(atif, step, id, served->tool, served->arguments, arguments), served);
    return step;
}

void atif_free(struct atif *atif)
{
    for (size_t i = 0; i < atif->step_count; i++)
        atif_step_free(atif->steps[i]);
    for (size_t i = 0; i < atif->served_count; i++) {
        free(atif->served[i].tool);
        free(atif->served[i].arguments);
        free(atif->served[i].response);
        json_free(&atif->served[i].extra);
    }
    free(atif->steps);
    free(atif->served);
    json_free(&atif->tool_definitions);
}
