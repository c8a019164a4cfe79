#include "runner/report/atif.h"

#include "common/file.h"
#include "runner/report/atif_steps.h"

/* Indenting would let deep nesting multiply the size, so each step is one line. */
#define FORM (JSON_UTF8 | JSON_COMPACT)

struct output {
    struct buf text;
    size_t steps;
    size_t served; /* the records that have been passed */
};

static cJSON *describe_agent(const struct atif_subject *subject, struct atif *atif)
{
    const char *name = json_get_string(subject->agent, "name") ?: "unknown";
    const char *version = streq(name, "builtin") ? TRAJRUN_VERSION : "unknown";
    cJSON *agent = json_object();

    json_add(agent, "name", json_string(name));
    json_add(agent, "version", json_string(json_get_string(subject->agent, "version") ?: version));
    json_add(agent, "model_name", json_string(subject->model));
    if (atif->tool_definitions)
        json_add(agent, "tool_definitions", TAKE_PTR(atif->tool_definitions));
    if (subject->is_scripted)
        json_add(json_add(agent, "extra", json_object()), "scripted_model", json_bool(true));
    return agent;
}

/* All but the steps. */
static cJSON *describe_episode(const struct atif_subject *subject, struct atif *atif)
{
    AUTO_FREE char *session = xasprintf("%s/%lld", subject->scenario, subject->seed);
    cJSON *root = json_object();
    cJSON *extra = json_object();

    json_add(root, "schema_version", json_string("ATIF-v1.8"));
    json_add(root, "session_id", json_string(session));
    json_add(root, "agent", describe_agent(subject, atif));
    if (subject->is_scripted)
        json_add(root, "notes",
                 json_string("No model took part: a script played the reference solution."));
    json_add(root, "final_metrics", atif_metrics(&atif->usage, "total_"));
    json_add(extra, "scenario", json_string(subject->scenario));
    json_add(extra, "seed", json_number((double)subject->seed));
    json_add(extra, "left_out", json_number((double)atif->left_out));
    json_add(root, "extra", extra);
    return root;
}

static void write_step(struct output *out, const struct atif_step *step)
{
    AUTO_FREE char *members = json_dumps(step->json, FORM);

    buf_printf(&out->text, "%s\n{\"step_id\":%zu,", out->steps ? "," : "", out->steps + 1);
    buf_add_string(&out->text, members + 1);
    out->steps++;
}

/* Writes a step that is not among atif's, and frees it. */
static void write_own_step(struct output *out, struct atif_step *step)
{
    write_step(out, step);
    atif_step_free(step);
}

/* The two logs share no clock, so a call that the model did not ask for is placed by the order of
 * tool_calls.jsonl alone: just before the next one that it did ask for. */
static void write_direct_calls(struct output *out, struct atif *atif, size_t end)
{
    for (; out->served < end; out->served++)
        if (atif->served[out->served].extra)
            write_own_step(out, atif_direct_step(atif, out->served));
}

int atif_write(int dir_fd, const struct atif_subject *subject, struct error *err)
{
    AUTO(atif_free) struct atif atif = { .is_scripted = subject->is_scripted };
    AUTO_JSON cJSON *root = NULL;
    struct output out = { 0 };
    int result;

    if (atif_read_tool_log(&atif, dir_fd, err) < 0 || atif_read_model_log(&atif, dir_fd, err) < 0)
        return -1;
    root = describe_episode(subject, &atif);
    json_dump(root, FORM, &out.text);
    buf_truncate(&out.text, out.text.len - strlen("}"));
    buf_add_string(&out.text, ",\"steps\":[");
    for (size_t i = 0; i < atif.step_count; i++) {
        write_direct_calls(&out, &atif, atif.steps[i]->served_before);
        write_step(&out, atif.steps[i]);
    }
    write_direct_calls(&out, &atif, atif.served_count);
    if (!out.steps)
        write_own_step(&out,
                       atif_step_new("system", "No call to the model or a tool was recorded."));
    buf_add_string(&out.text, "\n]}\n");
    result = file_replace(dir_fd, ATIF_FILE, out.text.data, out.text.len, err);
    buf_free(&out.text);
    return result;
}
