#include "runner/commands/race/live_report.h"

/* A report reads every episode so far, so the next one waits this many times as long as it took. */
#define PAUSE_FACTOR 50

void live_report_update(struct live_report *live)
{
    struct arena *arena = live->arena;
    struct failure failure = arena->failure;
    double start = monotonic_seconds();
    AUTO_FREE char *name = xasprintf("%s.json", arena->command);
    AUTO_JSON cJSON *report = NULL;

    if (start < live->due || arena->options->shard.count)
        return;
    arena->failure = (struct failure){ ERROR_ABORTED, { "it is still running, or was killed" } };
    report = live->describe(live->owner);
    arena->failure = failure;
    folder_write_json(&arena->folder, arena->folder.fd, name, report, &(struct error){ 0 });
    live->due = start + PAUSE_FACTOR * (monotonic_seconds() - start);
}
