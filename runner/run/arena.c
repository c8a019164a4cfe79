#include "runner/run/arena.h"

#include "common/file.h"
#include "common/interrupt.h"
#include "runner/run/arena_record.h"
#include "runner/run/entrant.h"
#include "runner/run/run.h"
#include "runner/run/scheduler.h"
#include "runner/run/verifier_preflight.h"
#include "verifiers/score.h"

#include <math.h>

/* The episodes of a batch that are yet to be scored. */
struct batch {
    struct job *jobs;
    size_t count;
    size_t given;
    struct ending fault; /* of the first that was played and not scored */
};

int arena_load(struct arena *arena)
{
    arena->failure.kind = ERROR_USAGE;
    arena->setup.surveys_all = true;
    if (folder_check_for_arena(arena->options->output, arena->options->resume,
                               &arena->failure.err) < 0)
        return -1;
    return setup_load(&arena->setup, arena->options, &arena->failure);
}

static int take_folder(struct arena *arena, struct error *err)
{
    const struct run_options *options = arena->options;

    if (options->shard.count)
        return folder_share(&arena->folder, options->output, err);
    return folder_open_for_arena(&arena->folder, options->output, options->resume, arena->command,
                                 err);
}

int arena_open(struct arena *arena, cJSON *terms, cJSON *plan)
{
    AUTO_JSON cJSON *own_terms = terms;
    AUTO_JSON cJSON *own_plan = plan;
    const struct run_options *options = arena->options;
    struct error *err = &arena->failure.err;
    struct arena_spending spent;

    if (setup_prepare_jails(&arena->setup, &arena->failure) < 0)
        return -1;
    interrupt_catch();
    if (take_folder(arena, err) < 0 || arena_record_settle(arena, own_terms, own_plan, err) < 0) {
        arena->failure.kind = run_folder_fault(err);
        return -1;
    }
    spent = arena_record_spent(arena);
    if (arena->max_episodes && spent.scored > arena->max_episodes) {
        arena->failure.kind = ERROR_USAGE;
        return error_set(
            err, "cannot resume %s: it holds %zu episodes, so --max-episodes must be at least that",
            arena->folder.path, spent.scored);
    }
    /* Slices play at once, so each may spend only its share of what is left. */
    arena->setup.plan.meter =
        meter_new(options->shard.count
                      ? spent.usd + (options->budget - spent.usd) / (double)options->shard.count
                      : options->budget,
                  spent.usd);
    arena->is_checked = xcalloc(arena->setup.suite->count, sizeof(bool));
    arena->failure.kind = ERROR_NONE;
    return 0;
}

size_t arena_enter(struct arena *arena, const char *name, const char *source,
                   const struct pack *pack, size_t first_round)
{
    struct entrant *entrant =
        entrant_new(&arena->setup, &arena->folder, name, source, pack, first_round);

    /* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers */
    *ARRAY_PUSH(arena->entrants, arena->count) = entrant;
    return arena->count - 1;
}

static long long seed_of(const struct arena *arena, const struct play *play)
{
    return arena->options->seed + (long long)play->round;
}

struct entry *arena_entry(const struct arena *arena, const struct play *play)
{
    AUTO_CLOSE int fd =
        dir_open(arena->folder.fd, arena->entrants[play->entrant]->name, &(struct error){ 0 });

    return fd < 0 ? NULL
                  : folder_read_entry(fd, arena->setup.suite->scenarios[play->scenario].name,
                                      seed_of(arena, play));
}

char *arena_episode_file(const struct arena *arena, const struct play *play, const char *name)
{
    AUTO_FREE char *episode = folder_episode_path(
        arena->setup.suite->scenarios[play->scenario].name, seed_of(arena, play));

    return xasprintf("%s/%s/%s", arena->entrants[play->entrant]->name, episode, name);
}

/* Returns whether it has a score. */
static bool read_outcome(const struct arena *arena, struct play *play)
{
    AUTO_ENTRY struct entry *entry = arena_entry(arena, play);

    if (!entry_is_scored(entry))
        return false;
    play->quality = entry_quality(entry);
    play->usd = episode_usage_counted_usd(&entry->usage);
    play->cost = positive_or(
        play->usd, positive_or(entry->usage.input_tokens + entry->usage.output_tokens, 1));
    return true;
}

static bool next_job(void *owner, struct job *job)
{
    struct batch *batch = owner;

    if (batch->given == batch->count)
        return false;
    *job = batch->jobs[batch->given++];
    return true;
}

static void job_done(void *owner, struct job job, const struct entry *entry)
{
    struct batch *batch = owner;

    (void)job;
    if (entry && !entry_is_scored(entry) && !batch->fault.end)
        ending_set(&batch->fault, entry->end ?: END_INTERNAL, "%s", entry->detail ?: "");
}

static struct ending check_verifiers(struct arena *arena, const struct batch *batch)
{
    struct setup *setup = &arena->setup;
    AUTO_FREE bool *needed = xcalloc(setup->suite->count, sizeof(*needed));
    AUTO_FREE char *logs = arena->options->shard.count
                               ? xasprintf("shards/%zu", arena->options->shard.index)
                               : xstrdup(".");
    struct ending ending = { 0 };
    struct error err = { 0 };
    AUTO_CLOSE int fd = folder_make_inside(&arena->folder, logs, &err);

    if (fd < 0) {
        ending_set(&ending, END_SANDBOX, "%s", err.message);
        return ending;
    }
    for (size_t i = 0; i < batch->count; i++) {
        size_t scenario = slot_scenario(setup, batch->jobs[i].slot);

        needed[scenario] |= !arena->is_checked[scenario];
        arena->is_checked[scenario] = true;
    }
    ending = verifier_preflight(setup, needed, fd);
    if (setup->refusals.names.count)
        setup_conclude(setup, &ending.why);
    return ending;
}

/* Returns why some may have no score. */
static struct ending run_batch(struct arena *arena, struct batch *batch)
{
    struct ending ending = check_verifiers(arena, batch);
    struct notifier notifier;

    if (arena->only_decides)
        ending_set(&ending, END_ABORTED, "%zu episodes of the next round are yet to be played",
                   batch->count);
    if (ending.end)
        return ending;
    notifier = notify_open(&arena->setup);
    for (size_t i = 0; i < batch->count; i++)
        notify_episode_expected(&notifier, batch->jobs[i].slot);
    ending = scheduler_run(&arena->setup, &notifier,
                           &(struct job_source){ batch->count, next_job, job_done, batch });
    notify_close(&notifier);
    ending_set(&ending, END_ABORTED, "the run was interrupted");
    return batch->fault.end ? batch->fault : ending;
}

static bool is_ours(const struct arena *arena, size_t index)
{
    struct shard shard = arena->options->shard;

    return !shard.count || index % shard.count == shard.index;
}

static int fail(struct arena *arena, struct ending ending)
{
    arena->failure = (struct failure){ error_kind_of_end(ending.end), ending.why };
    return -1;
}

static int play_batch(void *owner, struct play *plays, size_t count)
{
    struct arena *arena = owner;
    AUTO_FREE struct job *jobs = xcalloc(count + 1, sizeof(*jobs));
    AUTO_FREE bool *is_new = xcalloc(count + 1, sizeof(*is_new));
    struct batch batch = { jobs };
    struct ending ending = { 0 };
    bool is_whole = true;

    for (size_t i = 0; i < count; i++) {
        struct entrant *entrant = arena->entrants[plays[i].entrant];

        if (entrant_reach(entrant, plays[i].round, &arena->failure.err) < 0) {
            arena->failure.kind = run_folder_fault(&arena->failure.err);
            return -1;
        }
        if (read_outcome(arena, &plays[i]))
            continue;
        is_whole = false;
        if (!is_ours(arena, i))
            continue;
        is_new[i] = true;
        entrant->run.left++;
        jobs[batch.count++] =
            (struct job){ &entrant->run, entrant_slot(entrant, plays[i].scenario, plays[i].round) };
    }
    if (batch.count)
        ending = run_batch(arena, &batch);
    for (size_t i = 0; i < count; i++)
        if (is_new[i] && !read_outcome(arena, &plays[i]))
            return fail(arena, ending);
    /* An entry that could not be synced can be read, but is no score. */
    if (batch.fault.end)
        return fail(arena, ending);
    arena->has_played_slice = arena->options->shard.count && !is_whole;
    return arena->has_played_slice ? -1 : 0;
}

struct player arena_player(struct arena *arena)
{
    return (struct player){ arena->setup.suite->count, play_batch, arena };
}

void arena_conclude(struct arena *arena)
{
    for (size_t i = 0; !arena->options->shard.count && i < arena->count; i++)
        entrant_conclude(arena->entrants[i]);
}

void arena_describe(const struct arena *arena, cJSON *report)
{
    const struct setup *setup = &arena->setup;
    double spent = meter_spent(setup->plan.meter);

    json_add(report, "scored_episodes", json_number((double)arena_record_spent(arena).scored));
    json_add(report, "max_score", json_number((double)setup->suite->count));
    json_add(report, "cost_usd", score_json(spent > 0 ? spent : NAN, COST_DECIMALS));
    json_add(report, "seed", json_number((double)arena->options->seed));
    json_add(report, "model", json_copy(json_get(json_get(arena->record, "config"), "model")));
    json_add(report, "scripted_model", json_bool(setup->plan.plays_reference));
    json_add(report, "config_digest", json_copy(json_get(arena->record, "config_digest")));
    json_add(report, "complete", json_bool(!arena->failure.kind));
    if (arena->failure.kind)
        json_add(report, "error", failure_describe(&arena->failure));
}

void arena_free(struct arena *arena)
{
    for (size_t i = 0; i < arena->count; i++)
        entrant_free(arena->entrants[i]);
    free(arena->entrants);
    free(arena->is_checked);
    json_free(&arena->record);
    setup_free(&arena->setup);
    folder_close(&arena->folder);
}
