/* One pack's episodes and the folder that they go to. It holds no entry that is on disk, and no
 * descriptor, so that the supervisor's forks stay small however many there are of either. */
#pragma once

#include "runner/episode/worker_status.h"
#include "runner/record/folder.h"
#include "runner/run/setup.h"

/* An episode is known by its slot: all of the suite's scenarios for the first seed, then all for
 * the next. */
enum slot_state {
    SLOT_ELSEWHERE, /* in another shard */
    SLOT_WAITING,
    SLOT_RUNNING,
    SLOT_VERIFYING,
    SLOT_ENDED, /* now, or scored by an earlier attempt */
};

/* The caller sets the first five members, which are borrowed, and ends it with pack_run_free(). */
struct pack_run {
    const struct setup *setup;
    const struct folder *parent;
    const char *name;      /* of its folder in there; may be "." */
    const char *source;    /* NULL for the baseline */
    const char *pack_hash; /* the same */

    unsigned char *states; /* of each slot; NULL outside pack_run_survey() and pack_run_free() */
    size_t left;           /* waiting or running */
    size_t kept;
    double spent_usd; /* by earlier attempts */
    /* The most that one of its episodes has had, if the last ended in a fault. */
    double failed_tries;
    double lost;              /* of the highest final_score, by the episodes scored so far */
    struct entry **unwritten; /* by slot: the entries that workers could not write; may be NULL */
    bool *has_scored;         /* by scenario, in this attempt; may be NULL */
    int faults_in_a_row;
    bool has_begun;
    cJSON *unknown; /* the members of an earlier result.json that we do not know; may be NULL */
};

size_t slot_count(const struct setup *setup);
size_t slot_scenario(const struct setup *setup, size_t slot);
long long slot_seed(const struct setup *setup, size_t slot);

/* Of its folder, as the user would spell it. The caller frees it. */
char *pack_run_path(const struct pack_run *run);
/* Whether it has its parent to itself, and is not one of a list. */
bool pack_run_is_alone(const struct pack_run *run);
/* Its result before any episode, which the caller owns. */
struct result *pack_run_new_result(const struct pack_run *run);
/* Finds what is left to do, and shows kept each entry that is already scored. */
void pack_run_survey(struct pack_run *run,
                     void (*kept)(void *owner, size_t slot, const struct entry *entry),
                     void *owner);
/* For a worker, whose setup has the run's pack. */
void pack_run_play(const struct pack_run *run, size_t slot, struct worker_status *worker_status);
/* Notes that the slot's worker has exited, and returns its entry, which the caller owns. */
struct entry *pack_run_collect(struct pack_run *run, size_t slot, const struct ending *worker);
/* Whether --must-beat can no longer be beaten. */
bool pack_run_is_out_of_reach(const struct pack_run *run);
/* Writes result.json, and returns what it holds, which the caller owns. halt is why episodes were
 * never started. */
struct result *pack_run_conclude(const struct pack_run *run, const struct ending *halt);
void pack_run_free(struct pack_run *run);
