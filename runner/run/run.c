#include "runner/run/run.h"

#include "common/file.h"
#include "common/interrupt.h"
#include "runner/episode/attempt.h"
#include "runner/episode/entry.h"
#include "runner/episode/episode.h"
#include "runner/report/progress.h"
#include "runner/run/pool.h"
#include "runner/run/proof.h"
#include "runner/run/result.h"
#include "verifiers/score.h"

#include <errno.h>
#include <math.h>

/* After this many unscored episodes in a row, the rest would fare no better. */
enum { MAX_FAULTS_IN_A_ROW = 3 };

/* An episode to run. The supervisor holds no entry that is on disk, so its forks stay small. */
struct job {
    size_t stage;
    long long seed;
    bool has_ended;
    cJSON *unwritten; /* its entry, if its worker could not write one */
};

struct run {
    struct setup *setup;
    int folder_fd;
    struct job *jobs;
    size_t count;
    struct progress *progress;
    double lost; /* of the highest final_score, by the episodes scored so far */
    int faults_in_a_row;
    struct ending stop; /* why jobs were not started */
    size_t stop_stage;
};

static const struct stage *stage_of(const struct run *run, size_t job)
{
    return &run->setup->stages[run->jobs[job].stage];
}

static double best_possible(const struct run *run)
{
    return (double)run->setup->suite->count - run->lost;
}

/* To beat a score is to exceed it, by more than the error of adding fractions. */
static bool is_out_of_reach(const struct run *run)
{
    return best_possible(run) <= run->setup->options->must_beat + 1e-9;
}

static void count_loss(struct run *run, const cJSON *entry)
{
    if (entry_is_scored(entry))
        run->lost += (1 - entry_quality(entry)) / (double)run->setup->options->repeats;
}

/* Why the run must stop, if it must. The episodes that are running learn it from the meter. */
static void check_for_stop(struct run *run)
{
    struct meter *meter = run->setup->plan.meter;
    struct error why = { 0 };
    enum end stop;

    if (is_out_of_reach(run))
        meter_stop(meter, END_SKIPPED, "not needed, as the score to beat is out of reach");
    stop = meter_stopped(meter, &why);
    if (stop)
        ending_set(&run->stop, stop == END_PROVIDER ? END_ABORTED : stop, "%s", why.message);
    else if (run->faults_in_a_row >= MAX_FAULTS_IN_A_ROW)
        ending_set(&run->stop, END_ABORTED, "not started, after %d episodes in a row were unscored",
                   MAX_FAULTS_IN_A_ROW);
}

static struct demand demand_of(void *run, size_t job)
{
    return stage_demand(stage_of(run, job));
}

static void work(void *owner, size_t job, struct pulse *pulse)
{
    const struct run *run = owner;
    const struct stage *stage = stage_of(run, job);
    AUTO_FREE char *path = folder_episode_path(stage->scenario->name, run->jobs[job].seed);
    struct error err = { 0 };
    AUTO_CLOSE int fd =
        dir_make(run->folder_fd, path, 0777, &err) < 0 ? -1 : dir_open(run->folder_fd, path, &err);

    if (fd < 0)
        ending_set(&pulse->ending, END_SANDBOX, "%s", err.message);
    else
        episode_run(stage, run->jobs[job].seed, fd, pulse);
}

static bool on_done(void *owner, size_t index, const struct pulse *pulse)
{
    struct run *run = owner;
    struct job *job = &run->jobs[index];
    const struct stage *stage = stage_of(run, index);
    AUTO_JSON cJSON *entry = folder_read_entry(run->folder_fd, stage->scenario->name, job->seed);
    struct ending ending = pulse->ending;

    /* A scored entry stands even if its worker then failed, or the failure would be a second try.
     */
    if (!entry || (ending.end && !entry_is_scored(entry))) {
        ending_set(&ending, END_INTERNAL, "the worker wrote no " ENTRY_FILE);
        json_free(&entry);
        entry = entry_new(stage, job->seed, &ending);
        job->unwritten = json_copy(entry);
    }
    job->has_ended = true;
    progress_episode_ended(run->progress, job->stage, entry);
    run->faults_in_a_row = entry_is_scored(entry) ? 0 : run->faults_in_a_row + 1;
    count_loss(run, entry);
    check_for_stop(run);
    return !run->stop.end;
}

static void look(void *owner, const size_t *jobs, const struct pulse *const *pulses, size_t count)
{
    const struct run *run = owner;

    for (size_t i = 0; i < count; i++)
        progress_episode_running(run->progress, run->jobs[jobs[i]].stage, pulses[i]);
    progress_draw(run->progress);
}

/* Lists what is not yet scored, seed by seed so that all scenarios advance together. Returns what
 * earlier attempts cost. */
static double list_jobs(struct run *run, bool *needed)
{
    const struct run_options *options = run->setup->options;
    double spent_usd = 0;

    for (long long seed = options->seed; seed < options->seed + options->repeats; seed++) {
        for (size_t i = 0; i < run->setup->suite->count; i++) {
            const char *name = run->setup->suite->scenarios[i].name;
            AUTO_FREE char *path = options->resume ? folder_episode_path(name, seed) : NULL;
            AUTO_JSON cJSON *entry = path ? folder_read_entry(run->folder_fd, name, seed) : NULL;

            if (entry_is_scored(entry)) {
                spent_usd += json_get_number(json_get(entry, "usage"), "cost_usd", 0);
                count_loss(run, entry);
                progress_episode_kept(run->progress, i, entry);
                continue;
            }
            spent_usd += path ? attempt_cost_usd(run->folder_fd, path) : 0;
            *ARRAY_PUSH(run->jobs, run->count) = (struct job){ i, seed };
            needed[i] = true;
        }
    }
    return spent_usd;
}

static cJSON *entry_of_job(const struct run *run, struct job *job)
{
    const struct stage *stage = &run->setup->stages[job->stage];
    bool is_others_fault = run->stop.end == END_VERIFIER && job->stage != run->stop_stage;
    struct ending ending = { 0 };

    if (job->has_ended)
        return TAKE_PTR(job->unwritten);
    if (is_others_fault)
        ending_set(&ending, END_ABORTED, "not started, as another task cannot be scored");
    ending_merge(&ending, &run->stop);
    ending_set(&ending, END_ABORTED, "the run was interrupted");
    return entry_new(stage, job->seed, &ending);
}

static cJSON *gather_entries(const struct run *run)
{
    const struct run_options *options = run->setup->options;
    size_t repeats = (size_t)options->repeats;
    size_t count = run->setup->suite->count * repeats;
    AUTO_FREE cJSON **unwritten = xcalloc(count, sizeof(void *));
    struct ending lost = { END_INTERNAL, { "its " ENTRY_FILE " cannot be read" } };
    cJSON *entries = json_array();

    for (struct job *job = run->jobs; job < run->jobs + run->count; job++)
        unwritten[job->stage * repeats + (size_t)(job->seed - options->seed)] =
            entry_of_job(run, job);
    for (size_t i = 0; i < count; i++) {
        const struct stage *stage = &run->setup->stages[i / repeats];
        long long seed = options->seed + (long long)(i % repeats);
        cJSON *entry =
            unwritten[i] ?: folder_read_entry(run->folder_fd, stage->scenario->name, seed);

        json_push(entries, entry ?: entry_new(stage, seed, &lost));
    }
    return entries;
}

/* Writes an incomplete result first, so that a run killed at any moment can be resumed. */
static int claim_folder(const struct setup *setup, struct folder *folder, const cJSON *result,
                        struct error *err)
{
    const struct run_options *options = setup->options;
    const struct pack *pack = setup->pack;
    AUTO_JSON cJSON *earlier = NULL;

    if (folder_open(folder, options->output, options->resume, pack ? pack->hash.hex : NULL, err) <
        0)
        return -1;
    if (file_exists(folder->fd, FOLDER_RESULT) &&
        (!(earlier = json_read_file(folder->fd, FOLDER_RESULT, GIB, JSON_LARGE, err)) ||
         result_check_same_run(earlier, result, err) < 0))
        return error_wrap(err, "cannot resume %s", folder->path);
    if ((!earlier && json_write_file(folder->fd, FOLDER_RESULT, result, err) < 0) ||
        (pack &&
         file_replace(folder->fd, "pack.json", pack->canonical, strlen(pack->canonical), err) < 0))
        return error_wrap(err, "%s", folder->path);
    file_remove_drafts(folder->fd);
    return 0;
}

static void run_jobs(struct run *run)
{
    struct setup *setup = run->setup;
    AUTO_FREE bool *needed = xcalloc(setup->suite->count, sizeof(*needed));

    setup->plan.meter = meter_new(setup->options->budget, list_jobs(run, needed));
    if (!setup->options->is_quiet)
        progress_announce(setup, run->count);
    check_for_stop(run);
    if (!run->stop.end)
        run->stop = proof_require(setup, needed, run->folder_fd, &run->stop_stage);
    if (!run->stop.end)
        pool_run(&(struct pool){ run->count, setup->jobs, run, demand_of, work, on_done, look });
}

/* That the score is out of reach holds whatever became of the unscored episodes: it is no error. */
static void add_must_beat(const struct run *run, cJSON *result)
{
    cJSON *verdict = json_add(result, "must_beat", json_object());
    bool is_known = is_out_of_reach(run) || json_get_bool(result, "complete");

    json_add(verdict, "score", json_number(run->setup->options->must_beat));
    json_add(verdict, "best_possible", json_float(score_round(fmax(best_possible(run), 0), 4)));
    json_add(verdict, "beaten", is_known ? json_bool(!is_out_of_reach(run)) : json_null());
    if (is_known)
        json_remove(result, "error");
}

cJSON *run_execute(struct setup *setup, struct folder *folder, struct failure *failure)
{
    AUTO_JSON cJSON *result = NULL;
    struct run run = { setup };
    struct error *err = &failure->err;

    if (setup_prepare_machine(setup, failure) < 0)
        return NULL;
    interrupt_catch();
    result = result_new(setup);
    if (claim_folder(setup, folder, result, err) < 0) {
        failure->kind = err->errnum == ENOSPC || err->errnum == EDQUOT ? "sandbox" : "usage";
        return NULL;
    }
    run.folder_fd = folder->fd;
    run.progress =
        progress_new(setup->suite, (size_t)setup->options->repeats, setup->options->is_quiet);
    run_jobs(&run);
    progress_free(run.progress);
    result_set_episodes(result, gather_entries(&run));
    if (!isnan(setup->options->must_beat))
        add_must_beat(&run, result);
    free(run.jobs);
    if (json_write_file(folder->fd, FOLDER_RESULT, result, err) < 0) {
        cJSON *error = json_set(result, "error", json_object());

        error_prefix(err, "%s", folder->path);
        json_add(error, "kind", json_string(end_name(END_SANDBOX)));
        json_add(error, "message", json_string(err->message));
    }
    return TAKE_PTR(result);
}
