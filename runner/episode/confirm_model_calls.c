/* What an episode's model_calls.jsonl shows of whose episode it is. A pack must not be able to make
 * its own honest episode fail here, or it could have its bad ones played again. So this reads only
 * what the gateway pins, the first request, which comes before the pack has acted, and the
 * replies. */
#include "common/text.h"
#include "runner/episode/agent_briefing.h"
#include "runner/episode/agent_program/prompt.h"
#include "runner/episode/confirm.h"
#include "runner/episode/kind.h"
#include "runner/gateway/reply.h"
#include "runner/record/stored.h"

struct reading {
    const struct claimed_run *run;
    const struct prepared_scenario *prepared;
    const struct entry *entry;
};

static bool has_builtin_agent(const struct result *settings)
{
    const cJSON *agent = json_get(settings->config, "agent");

    return streq(json_get_string(agent, "name"), "builtin") && !json_get(agent, "profile");
}

/* The text as it reads after it was stored in a file. The caller frees it. */
static char *through_file(const char *text)
{
    AUTO_BUF struct buf bytes = { 0 };

    text_to_bytes(text, &bytes);
    return text_from_bytes(buf_string(&bytes), bytes.len);
}

/* Steps *at past the file's quotation, if that is what comes next. text may be NULL. */
static bool skip_quotation(const char **at, const char *name, const char *text)
{
    AUTO_FREE char *read = through_file(text ?: "");
    AUTO_FREE char *quotation =
        xasprintf(PROMPT_QUOTATION, name, read, ends_with(read, "\n") ? "" : "\n");

    if (!text || !starts_with(*at, quotation))
        return false;
    *at += strlen(quotation);
    return true;
}

/* A scenario's own file takes the place of the pack's. */
static bool skip_scenarios_own(const struct reading *reading, const char **at, const char *name)
{
    const struct prepared_scenario *prepared = reading->prepared;
    struct error ignored;
    const struct world *world =
        prepared->kind->open_world(prepared, reading->entry->seed, &ignored);
    bool is_skipped = world && skip_quotation(at, name, json_get_string(world->workspace, name));

    prepared->kind->close_world(prepared, world);
    return is_skipped;
}

/* A task's image, volumes or deliverables may have the name in use, and the pack's file is then
 * left out. */
static bool may_be_left_out(const struct reading *reading, const char *name)
{
    const struct task *task = reading->prepared->task;

    for (const struct task *step = task; step; step = step->next)
        for (size_t i = 0; i < step->deliverables.count; i++)
            if (strstr(step->deliverables.items[i], name))
                return true;
    return task && (reading->entry->image || task->environment.compose_file);
}

static bool quotes_the_pack(const struct reading *reading, const char *prompt)
{
    const char *heading = strstr(prompt, PROMPT_FILES_HEADING);
    const char *at = heading ? heading + strlen(PROMPT_FILES_HEADING) : "";

    for (const char *const *name = briefing_policies; *name; name++) {
        const char *text = json_get_string(reading->run->pack_files, *name);
        AUTO_FREE char *opening = xasprintf(PROMPT_QUOTATION_OPENING, *name);

        if (!starts_with(at, opening)
                ? text && !may_be_left_out(reading, *name)
                : !skip_quotation(&at, *name, text) && !skip_scenarios_own(reading, &at, *name))
            return false;
    }
    return true;
}

/* What the first request was made with that is not the run's, or NULL. */
static const char *find_foreign(const struct reading *reading, const cJSON *record)
{
    const struct result *settings = reading->run->settings;
    const cJSON *extra = json_get(json_get(settings->config, "sampling"), "extra_body");
    AUTO_JSON cJSON *request = json_unpack(json_get(record, "request"), JSON_MAX_VALUES);
    const cJSON *fields = json_get(request, "fields");
    const char *prompt = json_get_string(json_first(json_get(request, "messages")), "content");

    if (!streq(json_get_string(fields, "model"), json_get_string(settings->config, "model")))
        return "model";
    if (!json_get(extra, "seed") &&
        json_get_number(fields, "seed", -1) != (double)reading->entry->seed)
        return "seed";
    return has_builtin_agent(settings) && !quotes_the_pack(reading, prompt ?: "") ? "pack" : NULL;
}

/* Reads on from the current record. */
static int check_answer(const struct reading *reading, struct json_lines *lines, struct error *why)
{
    AUTO_FREE char *answer = stored_answer(reading->run->fd, reading->entry, why);
    AUTO_FREE char *path = stored_path(reading->entry, STORED_ANSWER);
    AUTO_FREE char *last = NULL;

    if (!answer)
        return -1;
    do {
        const char *said =
            json_get_string(completion_message(json_get(lines->value, "reply")), "content");

        if (said && !text_is_blank(said)) {
            free(last);
            last = through_file(said);
        }
    } while (call_log_next(lines));
    return streq(answer, last ?: "") ? 0 : error_set(why, "%s is not the model's last text", path);
}

enum confirmation confirm_model_calls(const struct claimed_run *run,
                                      const struct prepared_scenario *prepared,
                                      const struct entry *entry, struct error *why)
{
    const struct reading reading = { run, prepared, entry };
    AUTO_FREE char *path = stored_path(entry, STORED_MODEL_CALLS);
    AUTO_JSON_LINES struct json_lines lines = { 0 };
    const char *foreign = NULL;
    bool has_request = false;

    if (stored_open_model_calls(run->fd, entry, &lines, why) < 0)
        return UNFOUNDED;
    while (!has_request && call_log_next(&lines) && lines.value)
        has_request = json_get(lines.value, "request");
    /* A turn that is too large to record ends the episode as END_OUTPUT. */
    if (!has_request && entry->usage.turns > 0 && entry->end != END_OUTPUT) {
        error_format(why, "%s does not begin with a request", path);
        return UNFOUNDED;
    }
    if (has_request && (foreign = find_foreign(&reading, lines.value))) {
        error_format(why, "%s: the first request was made with another %s", path, foreign);
        return FOREIGN;
    }
    /* Only in a workplace is the answer graded. */
    if (prepared->kind->has_mock_tools && has_builtin_agent(run->settings) &&
        check_answer(&reading, &lines, why) < 0)
        return UNFOUNDED;
    return CONFIRMED;
}
