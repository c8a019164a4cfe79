#include "runner/episode/attempt.h"

#include "common/file.h"
#include "common/text.h"
#include "runner/episode/entry.h"
#include "runner/gateway/call_log.h"
#include "runner/report/atif.h"
#include "runner/report/ctrf.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define STATE_FILE "attempt.json"
#define LOG_FILE "model_calls.jsonl"
#define EARLIER_LOG_FILE "model_calls.earlier.jsonl"

static int save_state(int dir_fd, int number, const cJSON *work, struct error *err)
{
    AUTO_JSON cJSON *state = json_object();

    json_add(state, "attempts", json_number(number));
    json_add(state, "work", json_copy(work));
    return json_write_file(dir_fd, STATE_FILE, state, err);
}

static bool has_new_turn(const cJSON *records)
{
    JSON_EACH(record, records)
        if (json_get(record, "reply") && !streq(json_get_string(record, "source"), "recording"))
            return true;
    return false;
}

/* The log with the most of the conversation, or NULL if there is none. An attempt that was stopped
 * while it replayed holds less than the one before it. */
static const char *best_log(int dir_fd)
{
    struct error ignored;
    AUTO_JSON cJSON *latest = NULL;

    if (!file_exists(dir_fd, EARLIER_LOG_FILE))
        return file_exists(dir_fd, LOG_FILE) ? LOG_FILE : NULL;
    latest = call_log_read(dir_fd, LOG_FILE, &ignored);
    return has_new_turn(latest) ? LOG_FILE : EARLIER_LOG_FILE;
}

static int keep_recording(int dir_fd, struct attempt *attempt, struct error *err)
{
    const char *name = best_log(dir_fd);

    if (!name)
        return 0;
    attempt->recording = call_log_read(dir_fd, name, err);
    if (!attempt->recording)
        return -1;
    if (renameat(dir_fd, name, dir_fd, EARLIER_LOG_FILE) < 0)
        return error_errno(err, "cannot keep %s", name);
    return 0;
}

int attempt_begin(int dir_fd, struct attempt *attempt, struct error *err)
{
    static const char *const of_verifier[] = { ENTRY_FILE, ATIF_FILE, CTRF_FILE, "verifier.log",
                                               "control.log" };
    static const char *const of_agent[] = { "agent.log", "answer.txt", "output.tar",
                                            "network.jsonl", "tool_calls.jsonl" };
    AUTO_STRLIST struct strlist names = { 0 };
    AUTO_JSON cJSON *state = NULL;

    *attempt = (struct attempt){ .number = 1 };
    if (dir_list(dir_fd, ".", &names, err) < 0)
        return -1;
    if (!names.count)
        return 0;
    state = json_read_file(dir_fd, STATE_FILE, MIB, 0, err);
    attempt->number = (int)json_get_number(state, "attempts", 1) + 1;
    if (cJSON_IsObject(json_get(state, "work")))
        attempt->work = json_take(state, "work");
    file_remove_drafts(dir_fd);
    for (size_t i = 0; i < ARRAY_LEN(of_verifier); i++)
        unlinkat(dir_fd, of_verifier[i], 0);
    for (size_t i = 0; !attempt->work && i < ARRAY_LEN(of_agent); i++)
        unlinkat(dir_fd, of_agent[i], 0);
    if (save_state(dir_fd, attempt->number, attempt->work, err) < 0)
        return -1;
    return attempt->work ? 0 : keep_recording(dir_fd, attempt, err);
}

int attempt_save_work(int dir_fd, const struct attempt *attempt, const struct agent_outcome *agent,
                      const cJSON *notes, struct error *err)
{
    const char *why = agent->ending.why.message;
    AUTO_FREE char *detail = text_from_bytes(why, strlen(why));
    AUTO_JSON cJSON *work = json_object();

    json_add(work, "end", json_string(end_name(agent->ending.end)));
    json_add(work, "detail", json_string(detail));
    json_add(work, "usage", json_copy(agent->usage));
    json_add(work, "notes", json_copy(notes));
    return save_state(dir_fd, attempt->number, work, err);
}

bool attempt_restore_work(const struct attempt *attempt, struct agent_outcome *agent, cJSON **notes)
{
    const cJSON *work = attempt->work;
    enum end end = end_from_name(json_get_string(work, "end"));

    if (!end_is_scored(end))
        return false;
    ending_set(&agent->ending, end, "%s", json_get_string(work, "detail") ?: "");
    agent->usage = json_copy(json_get(work, "usage"));
    *notes = json_copy(json_get(work, "notes"));
    return true;
}

void attempt_conclude(int dir_fd)
{
    unlinkat(dir_fd, STATE_FILE, 0);
    unlinkat(dir_fd, EARLIER_LOG_FILE, 0);
}

double attempt_cost_usd(int run_fd, const char *episode_path)
{
    struct error ignored;
    AUTO_CLOSE int dir_fd = dir_open(run_fd, episode_path, &ignored);
    const char *name = dir_fd < 0 ? NULL : best_log(dir_fd);
    AUTO_JSON cJSON *records = name ? call_log_read(dir_fd, name, &ignored) : NULL;

    return records ? call_log_cost(records) : 0;
}

void attempt_free(struct attempt *attempt)
{
    json_free(&attempt->recording);
    json_free(&attempt->work);
}
