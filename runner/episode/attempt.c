#include "runner/episode/attempt.h"

#include "common/file.h"
#include "common/text.h"
#include "common/tree.h"
#include "runner/guard/verdict.h"
#include "runner/record/entry.h"
#include "runner/report/atif.h"
#include "runner/report/ctrf.h"

#include "runner/episode/task_grade.h"
#include "runner/record/stored.h"
#include <fnmatch.h>
#include <stdio.h>
#include <unistd.h>

#define STATE_FILE "attempt.json"
#define LOG_FILE "model_calls.jsonl"
#define KEPT_LOG_FORMAT "model_calls.%d.jsonl"
#define ANY_LOG "model_calls*.jsonl"

enum { TAR_BLOCK = 512 };

static int save_state(int dir_fd, const struct attempt *attempt, const cJSON *work,
                      struct error *err)
{
    AUTO_JSON cJSON *state = json_object();

    json_add(state, "attempts", json_number(attempt->number));
    json_add(state, "work", json_copy(work));
    return (attempt->is_synced ? json_store_file : json_write_file)(dir_fd, STATE_FILE, state, err);
}

static int add_logs(int dir_fd, struct recording *recording, struct error *err)
{
    AUTO_STRLIST struct strlist names = { 0 };

    if (dir_list(dir_fd, ".", &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++)
        if (fnmatch(ANY_LOG, names.items[i], 0) == 0 &&
            recording_add_log(recording, dir_fd, names.items[i], err) < 0)
            return -1;
    return 0;
}

/* Names the last attempt's log by that attempt's number, or the next number that is free. */
static int keep_log(int dir_fd, int number, struct error *err)
{
    for (; file_exists(dir_fd, LOG_FILE); number++) {
        AUTO_FREE char *name = xasprintf(KEPT_LOG_FORMAT, number);

        if (!file_exists(dir_fd, name) && renameat(dir_fd, LOG_FILE, dir_fd, name) < 0)
            return error_errno(err, "cannot keep " LOG_FILE);
    }
    return 0;
}

static int attempts_so_far(const cJSON *state)
{
    double count = json_get_number(state, "attempts", 1);

    return count >= 1 && count <= 1e6 ? (int)count : 1;
}

/* A damaged tar must not be verified, or our fault would be the pack's score: the agent then runs
 * again on its recorded replies. Where no digest was stored, only the size can be checked. */
static bool is_whole(int dir_fd, const cJSON *work)
{
    const char *stored = json_get_string(work, "output_sha256");
    struct digest digest;
    struct error ignored;
    struct stat st;

    if (!end_is_scored(end_from_name(json_get_string(work, "end"))))
        return false;
    if (stored)
        return hash_of_file(dir_fd, OUTPUT_FILE, &digest, &ignored) == 0 &&
               streq(digest.hex, stored);
    return fstatat(dir_fd, OUTPUT_FILE, &st, 0) == 0 && st.st_size && st.st_size % TAR_BLOCK == 0;
}

int attempt_begin(int dir_fd, bool is_synced, struct attempt *attempt, struct error *err)
{
    static const char *const of_verifier[] = { ENTRY_FILE,   ATIF_FILE,      CTRF_FILE,
                                               VERDICT_FILE, "verifier.log", "control.log" };
    static const char *const of_agent[] = { "agent.log",     "answer.txt",       OUTPUT_FILE,
                                            "network.jsonl", "tool_calls.jsonl", STORED_CLOCK };
    AUTO_STRLIST struct strlist names = { 0 };
    AUTO_JSON cJSON *state = NULL;

    *attempt = (struct attempt){ .number = 1, .is_synced = is_synced };
    if (dir_list(dir_fd, ".", &names, err) < 0)
        return -1;
    if (!names.count)
        return 0;
    state = json_read_file(dir_fd, STATE_FILE, MIB, 0, err);
    attempt->number = attempts_so_far(state) + 1;
    if (is_whole(dir_fd, json_get(state, "work")))
        attempt->work = json_take(state, "work");
    file_remove_drafts(dir_fd);
    for (size_t i = 0; i < ARRAY_LEN(of_verifier); i++)
        unlinkat(dir_fd, of_verifier[i], 0);
    for (size_t i = 0; !attempt->work && i < ARRAY_LEN(of_agent); i++)
        unlinkat(dir_fd, of_agent[i], 0);
    if (remove_tree(dir_fd, STEPS_FOLDER, err) < 0 ||
        save_state(dir_fd, attempt, attempt->work, err) < 0)
        return -1;
    if (attempt->work)
        return 0;
    if (keep_log(dir_fd, attempt->number - 1, err) < 0)
        return -1;
    return add_logs(dir_fd, &attempt->recording, err);
}

int attempt_save_work(int dir_fd, const struct attempt *attempt, const struct agent_outcome *agent,
                      const cJSON *notes, struct error *err)
{
    const char *why = agent->ending.why.message;
    AUTO_FREE char *detail = text_from_bytes(why, strlen(why));
    AUTO_JSON cJSON *work = json_object();
    struct digest digest;

    if (hash_of_file(dir_fd, OUTPUT_FILE, &digest, err) < 0)
        return -1;
    json_add(work, "output_sha256", json_string(digest.hex));
    json_add(work, "end", json_string(end_name(agent->ending.end)));
    json_add(work, "detail", json_string(detail));
    json_add(work, "usage", episode_usage_to_json(&agent->usage));
    json_add(work, "notes", json_copy(notes));
    return save_state(dir_fd, attempt, work, err);
}

bool attempt_restore_work(const struct attempt *attempt, struct agent_outcome *agent, cJSON **notes)
{
    const cJSON *work = attempt->work;
    enum end end = end_from_name(json_get_string(work, "end"));

    if (!end_is_scored(end))
        return false;
    ending_set(&agent->ending, end, "%s", json_get_string(work, "detail") ?: "");
    agent->usage = episode_usage_from_json(json_get(work, "usage"));
    *notes = json_copy(json_get(work, "notes"));
    return true;
}

void attempt_conclude(int dir_fd)
{
    unlinkat(dir_fd, STATE_FILE, 0);
}

double attempt_cost_usd(int run_fd, const char *episode_path)
{
    struct error ignored;
    AUTO_CLOSE int dir_fd = dir_open(run_fd, episode_path, &ignored);
    AUTO(recording_close) struct recording recording = { 0 };

    if (dir_fd >= 0)
        add_logs(dir_fd, &recording, &ignored);
    return recording.summary.turns_usd + recording.summary.overhead.counted_usd;
}

void attempt_free(struct attempt *attempt)
{
    recording_close(&attempt->recording);
    json_free(&attempt->work);
}
