#include "runner/run/run.h"

#include "common/file.h"
#include "common/interrupt.h"
#include "runner/report/html.h"
#include "runner/run/claim.h"
#include "runner/run/progress.h"
#include "runner/run/scheduler.h"
#include "runner/run/verifier_preflight.h"

#include <errno.h>
#include <malloc.h>

/* The source of jobs for a schedule: every episode of its runs that is not yet scored. */
struct supervisor {
    const struct schedule *schedule;
    struct setup *setup;
    struct notifier notifier;
    struct job *jobs;
    size_t count;
    size_t given;
    struct ending halt;
};

static void conclude(struct supervisor *supervisor, struct pack_run *run)
{
    const struct schedule *schedule = supervisor->schedule;
    AUTO_FREE char *path = pack_run_path(run);
    struct ending halt = supervisor->halt;
    struct ending given_up = scheduler_give_up_reason(run);
    struct result *result;
    struct result *left;

    ending_merge(&halt, &given_up);
    result = pack_run_conclude(run, &halt);
    if (supervisor->setup->options->writes_report)
        html_add_to_run(path);
    left = result;
    schedule->concluded(schedule->owner, &left);
    notify_run_done(&supervisor->notifier, run, result);
    result_free(&left);
    pack_run_free(run);
    malloc_trim(0);
}

/* A lone run waits until the progress lines are off the screen. */
static void conclude_if_done(struct supervisor *supervisor, struct pack_run *run)
{
    if (!run->left && supervisor->schedule->count > 1)
        conclude(supervisor, run);
}

/* --must-beat. The episodes that are running learn of it from the meter. */
static void stop_if_out_of_reach(const struct pack_run *run)
{
    if (pack_run_is_out_of_reach(run))
        meter_stop(run->setup->plan.meter, END_SKIPPED,
                   "not needed, as the score to beat is out of reach");
}

static bool next_job(void *owner, struct job *job)
{
    struct supervisor *supervisor = owner;

    if (supervisor->given == supervisor->count)
        return false;
    *job = supervisor->jobs[supervisor->given++];
    return true;
}

static void job_done(void *supervisor, struct job job, const struct entry *entry)
{
    if (entry)
        stop_if_out_of_reach(job.run);
    conclude_if_done(supervisor, job.run);
}

static void on_kept(void *notifier, size_t slot, const struct entry *entry)
{
    notify_episode_kept(notifier, slot, entry);
}

/* Packs that went unscored before go last, or they could halt every --resume at the same place. */
static int order_jobs(const void *left, const void *right)
{
    const struct job *a = left;
    const struct job *b = right;

    return ORDER(a->run->failed_tries, b->run->failed_tries) ?: ORDER(a->run, b->run) ?: ORDER(a->slot, b->slot);
}

static void announce(const struct supervisor *supervisor, size_t kept)
{
    const struct setup *setup = supervisor->setup;
    AUTO_FREE size_t *counts = xcalloc(setup->suite->count, sizeof(*counts));
    AUTO_FREE char *episodes =
        kept ? xasprintf("%zu, and %zu already scored", supervisor->count, kept)
             : xasprintf("%zu", supervisor->count);

    for (size_t i = 0; i < supervisor->count; i++)
        counts[slot_scenario(setup, supervisor->jobs[i].slot)]++;
    progress_announce(setup, episodes, forecast_of(setup, counts));
}

/* Pack by pack, so that a budget that runs out leaves whole scores; and within a pack seed by seed,
 * so that all scenarios advance together. */
static void list_jobs(struct supervisor *supervisor, bool *needed)
{
    const struct schedule *schedule = supervisor->schedule;
    struct setup *setup = supervisor->setup;
    double spent_usd = 0;
    size_t kept = 0;

    for (size_t i = 0; i < schedule->count; i++) {
        struct pack_run *run = &schedule->runs[i];

        pack_run_survey(run, on_kept, &supervisor->notifier);
        spent_usd += run->spent_usd;
        kept += run->kept;
        for (size_t slot = 0; slot < slot_count(setup); slot++) {
            if (run->states[slot] != SLOT_WAITING)
                continue;
            *ARRAY_PUSH(supervisor->jobs, supervisor->count) = (struct job){ run, slot };
            needed[slot_scenario(setup, slot)] = true;
            notify_episode_expected(&supervisor->notifier, slot);
        }
    }
    if (supervisor->count)
        qsort(supervisor->jobs, supervisor->count, sizeof(struct job), order_jobs);
    setup->plan.meter = meter_new(setup->options->budget, spent_usd);
    if (!setup->options->is_quiet)
        announce(supervisor, kept);
}

void run_schedule(const struct schedule *schedule)
{
    struct setup *setup = schedule->setup;
    struct supervisor supervisor = { schedule, setup, notify_open(setup) };
    AUTO_FREE bool *needed = xcalloc(setup->suite->count, sizeof(*needed));
    struct ending *halt = &supervisor.halt;

    list_jobs(&supervisor, needed);
    if (schedule->count == 1) {
        notify_run_started(&supervisor.notifier, schedule->runs);
        stop_if_out_of_reach(schedule->runs);
        *halt = scheduler_stop_reason(setup->plan.meter);
    }
    notify_flush_files(&supervisor.notifier);
    for (size_t i = 0; i < schedule->count; i++)
        conclude_if_done(&supervisor, &schedule->runs[i]);
    malloc_trim(0);
    if (!halt->end)
        *halt = verifier_preflight(setup, needed, schedule->folder->fd);
    if (setup->refusals.names.count)
        setup_conclude(setup, &halt->why);
    if (!halt->end)
        *halt = scheduler_run(
            setup, &supervisor.notifier,
            &(struct job_source){ supervisor.count, next_job, job_done, &supervisor });
    notify_close(&supervisor.notifier);
    free(supervisor.jobs);
    for (size_t i = 0; i < schedule->count; i++)
        if (schedule->runs[i].states)
            conclude(&supervisor, &schedule->runs[i]);
}

enum error_kind run_folder_fault(const struct error *err)
{
    return err->errnum == ENOSPC || err->errnum == EDQUOT ? ERROR_SANDBOX : ERROR_USAGE;
}

static void keep_result(void *owner, struct result **result)
{
    *(struct result **)owner = TAKE_PTR(*result);
}

struct result *run_execute(struct setup *setup, struct folder *folder, struct failure *failure)
{
    const struct pack *pack = setup->pack;
    struct pack_run run = { setup, folder, ".", setup->source, pack ? pack->hash.hex : NULL };
    struct error *err = &failure->err;
    struct result *claimed;
    struct result *result = NULL;

    if (setup_prepare_jails(setup, failure) < 0)
        return NULL;
    interrupt_catch();
    if (folder_open(folder, setup->options->output, setup->options->resume, run.pack_hash, err) <
            0 ||
        !(claimed = claim_folder(&run, pack ? pack->canonical : NULL, err))) {
        failure->kind = run_folder_fault(err);
        return NULL;
    }
    result_free(&claimed);
    run_schedule(&(struct schedule){ setup, folder, &run, 1, keep_result, (void *)&result });
    return result;
}
