/* Keeps an arena's COMMAND.json up to date while it plays, for the dashboard. */
#pragma once

#include "runner/run/arena.h"

/* The caller sets the first three members. */
struct live_report {
    struct arena *arena;
    cJSON *(*describe)(void *owner);
    void *owner;

    double due; /* by monotonic_seconds() */
};

/* Writes the report as an unfinished one, unless that was done just now. The last report tells of a
 * folder that cannot be written to, so this one does not. */
void live_report_update(struct live_report *live);
