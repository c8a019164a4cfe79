/* What episodes are likely to cost, from those that this user has run with the same model and
 * agent. Their means are kept in the cache, by scenario. */
#pragma once

#include "runner/record/entry.h"
#include "runner/run/setup.h"

struct forecast {
    size_t episodes;
    size_t known; /* of them: those of a scenario that has been run before */
    /* For all of the episodes, taking the unknown ones to be like the rest. NAN if it is unknown.
     */
    double usd;
    double seconds; /* on the clock, with as many at once as are likely to run */
};

/* counts gives the episodes to come of each of the setup's scenarios. */
struct forecast forecast_of(const struct setup *setup, const size_t *counts);
/* The same for that many episodes, spread evenly. */
struct forecast forecast_spread(const struct setup *setup, size_t episodes);
/* As a phrase, which the caller frees. */
char *forecast_describe(struct forecast forecast);

/* Clocks, in seconds: a reading of them, or what has passed between two. */
struct machine_time {
    double wall;
    double own_cpu; /* of the workers that have ended, with their jails */
    double idle_cpu;
};

/* What a run's episodes took. Start one as { 0 }, and end it with forecast_save(). */
struct forecast_notes {
    cJSON *means;   /* of the scored ones */
    double seconds; /* of all */
};

struct machine_time forecast_time_since(struct machine_time before);
void forecast_note(struct forecast_notes *notes, const struct entry *entry);
/* taken is what passed while they ran. Losing the notes is no error. */
void forecast_save(const struct setup *setup, struct forecast_notes *notes,
                   struct machine_time taken);
