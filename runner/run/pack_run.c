#include "runner/run/pack_run.h"

#include "common/file.h"
#include "common/log.h"
#include "runner/episode/attempt.h"
#include "runner/episode/entry_new.h"
#include "runner/episode/episode.h"
#include "runner/record/result_totals.h"
#include "runner/run/result.h"
#include "verifiers/score.h"

#include <math.h>

size_t slot_count(const struct setup *setup)
{
    return setup->suite->count * (size_t)setup->options->repeats;
}

size_t slot_scenario(const struct setup *setup, size_t slot)
{
    return slot % setup->suite->count;
}

long long slot_seed(const struct setup *setup, size_t slot)
{
    return setup->options->seed + (long long)(slot / setup->suite->count);
}

bool pack_run_is_alone(const struct pack_run *run)
{
    return streq(run->name, ".");
}

static const struct prepared_scenario *prepared_of(const struct pack_run *run, size_t slot)
{
    return &run->setup->prepared_scenarios[slot_scenario(run->setup, slot)];
}

/* Relative to the parent. The caller frees it. */
static char *episode_path(const struct pack_run *run, size_t slot)
{
    AUTO_FREE char *path =
        folder_episode_path(prepared_of(run, slot)->scenario->name, slot_seed(run->setup, slot));

    return pack_run_is_alone(run) ? TAKE_PTR(path) : path_join(run->name, path);
}

static struct entry *read_entry(const struct pack_run *run, size_t slot)
{
    struct error ignored;
    AUTO_CLOSE int fd = dir_open(run->parent->fd, run->name, &ignored);

    return fd < 0 ? NULL
                  : folder_read_entry(fd, prepared_of(run, slot)->scenario->name,
                                      slot_seed(run->setup, slot));
}

struct result *pack_run_new_result(const struct pack_run *run)
{
    struct result *result = result_new(run->setup);

    result_set_pack(result, run->source, run->pack_hash);
    result->extra = run->unknown ? json_copy(run->unknown) : NULL;
    return result;
}

char *pack_run_path(const struct pack_run *run)
{
    return pack_run_is_alone(run) ? xstrdup(run->parent->path)
                                  : path_join(run->parent->path, run->name);
}

/* A worker that was killed may have put episode.json in place, and not yet synced its name. */
static int sync_entry(const struct pack_run *run, size_t slot, struct error *err)
{
    AUTO_FREE char *path = episode_path(run, slot);

    return run->parent->is_scratch ? 0 : dir_sync(run->parent->fd, path, err);
}

static void count_loss(struct pack_run *run, const struct entry *entry)
{
    if (entry_is_scored(entry))
        run->lost += (1 - entry_quality(entry)) / (double)run->setup->options->repeats;
}

/* An episode that was only cut short says nothing of the pack. */
static void count_failed_tries(struct pack_run *run, const struct entry *entry)
{
    if (entry && entry->end != END_ABORTED && entry->end != END_RUN_BUDGET &&
        entry->end != END_SKIPPED)
        run->failed_tries = fmax(run->failed_tries, entry->attempts);
}

/* For an episode whose entry could not be read. */
static void warn_if_damaged(const struct pack_run *run, const char *episode)
{
    AUTO_FREE char *file = path_join(episode, ENTRY_FILE);

    if (file_exists(run->parent->fd, file))
        log_warning("%s/%s is damaged, so the episode runs again on its recorded replies",
                    run->parent->path, file);
}

void pack_run_survey(struct pack_run *run,
                     void (*kept)(void *owner, size_t slot, const struct entry *entry), void *owner)
{
    const struct run_options *options = run->setup->options;
    size_t scenarios = run->setup->suite->count;
    struct error err;

    run->states = xcalloc(slot_count(run->setup), 1);
    for (size_t slot = 0; slot < slot_count(run->setup); slot++) {
        AUTO_FREE char *path = NULL;
        AUTO_ENTRY struct entry *entry = NULL;

        if (!shard_has(options->shard, scenarios, slot % scenarios, slot / scenarios))
            continue;
        entry = options->resume ? read_entry(run, slot) : NULL;
        if (entry_is_scored(entry)) {
            if (sync_entry(run, slot, &err) < 0)
                log_warning("%s: %s", run->parent->path, err.message);
            run->spent_usd += episode_usage_counted_usd(&entry->usage);
            run->states[slot] = SLOT_ENDED;
            run->kept++;
            count_loss(run, entry);
            kept(owner, slot, entry);
            continue;
        }
        count_failed_tries(run, entry);
        path = options->resume ? episode_path(run, slot) : NULL;
        if (path && !entry)
            warn_if_damaged(run, path);
        run->spent_usd += path ? attempt_cost_usd(run->parent->fd, path) : 0;
        run->states[slot] = SLOT_WAITING;
        run->left++;
    }
}

/* Once one of the scenario's episodes is on the disk, so are the folders above it. */
static int make_episode_folder(const struct pack_run *run, size_t slot, struct error *err)
{
    AUTO_FREE char *path = episode_path(run, slot);

    return run->has_scored && run->has_scored[slot_scenario(run->setup, slot)]
               ? folder_make_beside(run->parent, path, err)
               : folder_make_inside(run->parent, path, err);
}

void pack_run_play(const struct pack_run *run, size_t slot, struct worker_status *worker_status)
{
    struct error err = { 0 };
    AUTO_CLOSE int fd = make_episode_folder(run, slot, &err);

    if (fd < 0)
        ending_set(&worker_status->ending, END_SANDBOX, "%s", err.message);
    else
        episode_run(prepared_of(run, slot), slot_seed(run->setup, slot), fd,
                    !run->parent->is_scratch, worker_status);
}

/* For an episode that no worker finished this time. Its logs may show that it was paid for. */
static struct entry *unfinished_entry(const struct pack_run *run, size_t slot,
                                      const struct ending *ending)
{
    AUTO_FREE char *path = episode_path(run, slot);
    struct entry *entry = entry_new(prepared_of(run, slot), slot_seed(run->setup, slot), ending);

    entry->usage.counted_usd = positive_or(attempt_cost_usd(run->parent->fd, path), NAN);
    return entry;
}

struct entry *pack_run_collect(struct pack_run *run, size_t slot, const struct ending *worker)
{
    struct entry *entry = read_entry(run, slot);
    struct ending ending = *worker;
    struct error ignored;

    if (ending.end && entry_is_scored(entry) && sync_entry(run, slot, &ignored) < 0)
        entry_free(&entry);
    /* A scored entry stands even if its worker then failed, or the failure would be a second try.
     */
    if (!entry || (ending.end && !entry_is_scored(entry))) {
        ending_set(&ending, END_INTERNAL, "the worker wrote no " ENTRY_FILE);
        entry_free(&entry);
        entry = unfinished_entry(run, slot, &ending);
        run->unwritten = run->unwritten ?: xcalloc(slot_count(run->setup), sizeof(struct entry *));
        run->unwritten[slot] = entry_copy(entry);
    }
    run->states[slot] = SLOT_ENDED;
    run->left--;
    run->has_scored = run->has_scored ?: xcalloc(run->setup->suite->count, sizeof(bool));
    run->has_scored[slot_scenario(run->setup, slot)] |= entry_is_scored(entry);
    count_loss(run, entry);
    return entry;
}

static double best_possible(const struct pack_run *run)
{
    return (double)run->setup->suite->count - run->lost;
}

/* It is final_score, as rounded, that must exceed it. The margin is for the error of adding. */
bool pack_run_is_out_of_reach(const struct pack_run *run)
{
    return score_round(best_possible(run) + 1e-9, SCORE_DECIMALS) <= run->setup->options->must_beat;
}

static struct entry *final_entry(const struct pack_run *run, size_t slot, const struct ending *halt)
{
    const struct entry *unwritten = run->unwritten ? run->unwritten[slot] : NULL;
    struct ending ending = { 0 };

    if (run->states[slot] == SLOT_ENDED) {
        struct entry *entry = unwritten ? entry_copy(unwritten) : read_entry(run, slot);

        if (entry)
            return entry;
        ending_set(&ending, END_INTERNAL, "its " ENTRY_FILE " cannot be read");
    }
    if (run->setup->refusals.names.count && !prepared_of(run, slot)->control_fault.end)
        ending_set(&ending, END_ABORTED, "not started, as another task cannot be scored");
    ending_merge(&ending, &prepared_of(run, slot)->control_fault);
    ending_merge(&ending, halt);
    ending_set(&ending, END_ABORTED, "the run was interrupted");
    return unfinished_entry(run, slot, &ending);
}

static void add_entries(const struct pack_run *run, const struct ending *halt,
                        struct result *result)
{
    size_t scenarios = run->setup->suite->count;

    for (size_t scenario = 0; scenario < scenarios; scenario++)
        for (size_t slot = scenario; slot < slot_count(run->setup); slot += scenarios)
            if (run->states[slot] != SLOT_ELSEWHERE)
                result_add_entry(result, final_entry(run, slot, halt));
}

/* That the score is out of reach holds whatever became of the unscored episodes: it is no error. */
static void add_must_beat(const struct pack_run *run, struct result *result)
{
    double score = result->evaluation.final_score;
    bool is_lost = pack_run_is_out_of_reach(run) || score <= run->setup->options->must_beat;
    bool is_known = is_lost || result->complete;

    result->must_beat.score = run->setup->options->must_beat;
    result->must_beat.best_possible = score_as_written(fmax(best_possible(run), 0), SCORE_DECIMALS);
    result->must_beat.beaten = is_known ? maybe_of(!is_lost) : MAYBE_UNKNOWN;
    if (is_known)
        result_set_error(result, NULL, NULL);
}

struct result *pack_run_conclude(const struct pack_run *run, const struct ending *halt)
{
    AUTO_FREE char *path = pack_run_path(run);
    AUTO_CLOSE int fd = -1;
    struct result *result = pack_run_new_result(run);
    struct error err = { 0 };

    add_entries(run, halt, result);
    result_add_up(result);
    if (run->setup->refusals.names.count && !result->complete)
        result_set_error(result, end_name(halt->end), halt->why.message);
    if (!isnan(run->setup->options->must_beat))
        add_must_beat(run, result);
    if ((fd = dir_open(run->parent->fd, run->name, &err)) < 0 ||
        folder_write_result(fd, result, !run->parent->is_scratch, &err) < 0) {
        error_prefix(&err, "%s", path);
        result_set_error(result, end_name(END_SANDBOX), err.message);
    }
    return result;
}

void pack_run_free(struct pack_run *run)
{
    free(TAKE_PTR(run->states));
    free(TAKE_PTR(run->has_scored));
    for (size_t slot = 0; run->unwritten && slot < slot_count(run->setup); slot++)
        entry_free(&run->unwritten[slot]);
    free(TAKE_PTR(run->unwritten));
    json_free(&run->unknown);
}
