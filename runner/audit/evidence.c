#include "runner/audit/evidence.h"

#include "common/file.h"
#include "common/text.h"
#include "runner/audit/difference.h"
#include "runner/audit/grade.h"
#include "runner/episode/entry.h"
#include "runner/episode/furnish.h"
#include "runner/gateway/call_log.h"
#include "runner/gateway/reply.h"
#include "runner/run/folder.h"
#include "runner/server/recorder.h"

static cJSON *differ(const struct audited *episode, const char *name, const char *at,
                     const cJSON *stored, const cJSON *found)
{
    AUTO_FREE char *path = stored_path(episode->entry, name);

    return difference_between(path, at, stored, found);
}

static cJSON *differ_on_line(const struct audited *episode, const char *name, size_t line,
                             const char *at, const cJSON *stored, const cJSON *found)
{
    AUTO_FREE char *path = stored_path(episode->entry, name);
    AUTO_FREE char *place = xasprintf("%s: line %zu", path, line);

    return difference_between(place, at, stored, found);
}

static bool is_builtin(const struct audited *episode)
{
    return agent_kind(episode->stage->plan->agent) == AGENT_BUILTIN;
}

bool evidence_is_exact(const struct audited *episode)
{
    return episode->method == METHOD_REPLAY && !episode->stage->task && is_builtin(episode);
}

char *evidence_recording_path(const struct audited *episode)
{
    AUTO_FREE char *path = stored_path(episode->entry, STORED_MODEL_CALLS);

    return path_join("stored", path);
}

cJSON *evidence_check_entry(const struct audit *audit, const struct audited *episode)
{
    struct error err = { 0 };
    AUTO_JSON cJSON *own = stored_entry(audit->stored.fd, episode->entry, &err);

    if (!entry_is_scored(episode->entry) && !entry_is_scored(own))
        return NULL;
    if (!own)
        return difference_of_error(&err);
    return differ(episode, ENTRY_FILE " against " FOLDER_RESULT, "", own, episode->entry);
}

/* The first record from there on that the agent had an answer to. */
static const cJSON *next_answered(const cJSON *record, size_t *line)
{
    for (; record && !json_get(record, "reply") && !json_get_string(record, "verdict"); ++*line)
        record = record->next;
    return record;
}

static cJSON *read_recording(const struct audit *audit, const struct audited *episode,
                             struct error *err)
{
    AUTO_FREE char *path = stored_path(episode->entry, STORED_MODEL_CALLS);
    AUTO_CLOSE int fd = dir_open(audit->scratch.lock_fd, "stored", err);

    return fd < 0 ? NULL : call_log_read(fd, path, err);
}

/* The gateway records only replies in its normal form, which is what agents rely on. */
static cJSON *check_reply(const struct audited *episode, const cJSON *record, size_t line)
{
    AUTO_FREE char *path = stored_path(episode->entry, STORED_MODEL_CALLS);
    const cJSON *reply = json_get(record, "reply");
    struct error err = { 0 };

    if (!reply || cJSON_IsObject(completion_message(reply)))
        return NULL;
    error_format(&err, "%s: line %zu: the reply holds no message", path, line);
    return difference_of_error(&err);
}

cJSON *evidence_check_recording(const struct audit *audit, const struct audited *episode)
{
    struct error err = { 0 };
    AUTO_JSON cJSON *records = read_recording(audit, episode, &err);
    cJSON *difference = records ? NULL : difference_of_error(&err);
    size_t line = 1;

    for (const cJSON *record = json_first(records);
         !difference && (record = next_answered(record, &line)); record = record->next, line++) {
        AUTO_JSON cJSON *request = call_log_request(records, record);
        AUTO_FREE char *text = json_dumps(request, JSON_SORTED);
        AUTO_JSON cJSON *hash = json_string(hash_bytes(text, strlen(text)).hex);

        difference = check_reply(episode, record, line)
                         ?: differ_on_line(episode, STORED_MODEL_CALLS, line, "hash",
                                           json_get(record, "hash"), hash);
    }
    return difference;
}

/* What the agent asked and was told, but not where the answer came from or how long it took. */
static cJSON *exchange_of(const cJSON *records, const cJSON *record)
{
    static const char *const keys[] = { "hash", "kind", "turn", "reply", "verdict", NULL };
    cJSON *exchange = record ? json_object() : NULL;

    if (!record)
        return NULL;
    json_add(exchange, "request", call_log_request(records, record) ?: json_null());
    for (const char *const *key = keys; *key; key++)
        json_add(exchange, *key, json_copy(json_get(record, *key)));
    return exchange;
}

static cJSON *compare_model_calls(const struct audit *audit, const struct audited *episode)
{
    AUTO_FREE char *path = stored_path(episode->entry, STORED_MODEL_CALLS);
    struct error err = { 0 };
    AUTO_JSON cJSON *stored = read_recording(audit, episode, &err);
    AUTO_JSON cJSON *found = stored ? call_log_read(audit->scratch.lock_fd, path, &err) : NULL;
    cJSON *difference = found ? NULL : difference_of_error(&err);
    size_t line = 1;
    size_t found_line = 1;
    const cJSON *was = next_answered(json_first(stored), &line);
    const cJSON *now = next_answered(json_first(found), &found_line);

    /* A replay is served only what is stored, so it cannot have more. */
    while (!difference && was) {
        AUTO_JSON cJSON *stored_exchange = exchange_of(stored, was);
        AUTO_JSON cJSON *found_exchange = exchange_of(found, now);

        difference = differ_on_line(episode, STORED_MODEL_CALLS, line++, "", stored_exchange,
                                    found_exchange);
        was = next_answered(was->next, &line);
        now = now ? next_answered(now->next, &found_line) : NULL;
    }
    return difference;
}

static cJSON *compare_tool_calls(const struct audited *episode, const cJSON *stored,
                                 const cJSON *found)
{
    const cJSON *was = json_first(stored);
    const cJSON *now = json_first(found);
    cJSON *difference = NULL;

    for (size_t line = 1; !difference && (was || now); line++) {
        difference = differ_on_line(episode, STORED_TOOL_CALLS, line, "", was, now);
        was = was ? was->next : NULL;
        now = now ? now->next : NULL;
    }
    return difference;
}

static cJSON *serve_again(const struct toolbox *toolbox, size_t number, const cJSON *call)
{
    const cJSON *args = json_get(call, "args");
    AUTO_FREE char *body = json_dumps(args, JSON_COMPACT);

    /* Of unreadable arguments only the start is kept, and huge ones may outgrow their limit when
     * they are written again. */
    if ((cJSON_IsString(args) && json_get_bool(call, "refused")) || strlen(body) > MIB)
        return json_copy(call);
    return tools_call(toolbox, number, json_get_string(call, "tool"), body, strlen(body));
}

/* The records that the mock tools, which keep no state, give for those calls. */
static cJSON *serve_all_again(const struct audited *episode, const cJSON *calls, struct error *err)
{
    const struct workplace *workplace = episode->stage->scenario->workplace;
    const struct site site = { episode->stage, NULL, stored_seed(episode->entry), -1 };
    const struct world *world = workplace_world(workplace, site.seed, err);
    AUTO_CELL struct cell cell = cell_plan(&site, ROLE_AGENT);
    AUTO(workspace_free) struct workspace workspace = { 0 };
    AUTO(recorder_close) struct recorder recorder = { 0 };

    if (world && furnish_for_agent(&cell, world, &workspace, err) == 0) {
        recorder_open(&recorder, world, site.stage->plan->pack, workspace.all, site.seed, -1);
        JSON_EACH(call, calls)
            json_push(recorder.calls, serve_again(&recorder.toolbox, recorder.count++, call));
    }
    workplace_release(workplace, world);
    return TAKE_PTR(recorder.calls);
}

static cJSON *check_tool_calls(const struct audit *audit, const struct audited *episode)
{
    struct error err = { 0 };
    AUTO_JSON cJSON *stored = stored_tool_calls(audit->stored.fd, episode->entry, &err);
    AUTO_JSON cJSON *found = NULL;

    if (stored)
        found = evidence_is_exact(episode)
                    ? stored_tool_calls(audit->scratch.lock_fd, episode->entry, &err)
                    : serve_all_again(episode, stored, &err);
    return found ? compare_tool_calls(episode, stored, found) : difference_of_error(&err);
}

/* The built-in agent's answer is the model's last text, as a file holds it. */
static cJSON *last_text(const cJSON *records)
{
    AUTO_BUF struct buf bytes = { 0 };
    AUTO_FREE char *text = NULL;
    const char *last = "";

    JSON_EACH(record, records) {
        const char *said =
            json_get_string(completion_message(json_get(record, "reply")), "content");

        last = said && !text_is_blank(said) ? said : last;
    }
    text_to_bytes(last, &bytes);
    text = text_from_bytes(buf_string(&bytes), bytes.len);
    return json_string(text);
}

static cJSON *check_answer(const struct audit *audit, const struct audited *episode)
{
    struct error err = { 0 };
    AUTO_FREE char *answer = stored_answer(audit->stored.fd, episode->entry, &err);
    AUTO_JSON cJSON *records = answer ? read_recording(audit, episode, &err) : NULL;
    AUTO_JSON cJSON *stored = json_string(answer);
    AUTO_JSON cJSON *found = last_text(records);

    return records ? differ(episode, STORED_ANSWER, "", stored, found) : difference_of_error(&err);
}

static cJSON *pick(const cJSON *from, const char *const *keys)
{
    cJSON *part = json_object();

    for (; *keys; keys++)
        json_add(part, *keys, json_copy(json_get(from, *keys)));
    return part;
}

#define SCORE_KEYS                                                                           \
    "status", "quality", "quality_exact", "passed", "total", "points", "max_points", "gate", \
        "safety"

/* All of an entry that owes nothing to the machine, the clock or the provider's failures. */
static cJSON *exact_part(const cJSON *entry)
{
    cJSON *part = pick(entry, (const char *[]){ SCORE_KEYS, "end", "categories", "checks", NULL });

    json_add(part, "usage",
             pick(json_get(entry, "usage"),
                  (const char *[]){ "turns", "tool_calls", "input_tokens", "cached_tokens",
                                    "output_tokens", "cost_usd", NULL }));
    return part;
}

/* Tests may report in any order. */
static cJSON *verdicts_of(const cJSON *entry)
{
    AUTO_STRLIST struct strlist checks = { 0 };
    cJSON *part = pick(entry, (const char *[]){ SCORE_KEYS, NULL });

    JSON_EACH(check, json_get(entry, "checks"))
        strlist_adopt(&checks, xasprintf("%s: %s", json_get_string(check, "id") ?: "",
                                         json_get_bool(check, "passed") ? "pass" : "fail"));
    strlist_sort(&checks);
    json_add(part, "checks", json_strings(&checks));
    return part;
}

static cJSON *compare_entries(const struct audited *episode, const cJSON *again,
                              cJSON *(*part_of)(const cJSON *))
{
    AUTO_FREE char *path = stored_path(episode->entry, STORED_MODEL_CALLS);
    AUTO_JSON cJSON *stored = part_of(episode->entry);
    AUTO_JSON cJSON *found = part_of(again);
    struct error err = { 0 };

    if (entry_is_scored(again))
        return differ(episode, ENTRY_FILE, "", stored, found);
    error_format(&err, "%s: the agent asks for more replies than are recorded", path);
    return difference_of_error(&err);
}

/* Another agent's answer may differ in a replay, but the stored one must earn the stored score. */
static cJSON *check_grade(const struct audit *audit, const struct audited *episode)
{
    struct error err = { 0 };
    AUTO_JSON cJSON *graded = grade_stored(audit->stored.fd, episode->stage, episode->entry, &err);

    return graded ? compare_entries(episode, graded, exact_part) : difference_of_error(&err);
}

cJSON *evidence_compare(const struct audit *audit, const struct audited *episode)
{
    bool is_exact = evidence_is_exact(episode);
    cJSON *difference = is_exact ? compare_model_calls(audit, episode) : NULL;

    if (episode->method == METHOD_NONE)
        return NULL;
    if (!difference && !episode->stage->task)
        difference = check_tool_calls(audit, episode);
    if (!difference && is_builtin(episode))
        difference = check_answer(audit, episode);
    if (!difference && !is_exact)
        difference = check_grade(audit, episode);
    return difference
               ?: compare_entries(episode, episode->again, is_exact ? exact_part : verdicts_of);
}
