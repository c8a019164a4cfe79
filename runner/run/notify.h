/* Tells all who follow a run what happens in it: the terminal, --events, --metrics, and the
 * forecasts of later runs. */
#pragma once

#include "runner/run/forecast.h"
#include "runner/run/pack_run.h"

struct notifier {
    const struct setup *setup;
    struct progress *progress;
    struct forecast_notes notes;
    struct machine_time began; /* as the first episode started */
};

struct notifier notify_open(const struct setup *setup);
/* An episode that an earlier attempt scored. */
void notify_episode_kept(struct notifier *notifier, size_t slot, const struct entry *entry);
void notify_episode_expected(struct notifier *notifier, size_t slot);
/* Does nothing the second time. */
void notify_run_started(struct notifier *notifier, struct pack_run *run);
/* Moves the slot on to SLOT_RUNNING. */
void notify_episode_started(struct notifier *notifier, struct pack_run *run, size_t slot);
/* Both move it on to SLOT_VERIFYING, once the status says so. */
void notify_episode_verifying(struct pack_run *run, size_t slot,
                              const struct worker_status *worker_status);
void notify_episode_running(struct notifier *notifier, struct pack_run *run, size_t slot,
                            const struct worker_status *worker_status);
void notify_episode_done(struct notifier *notifier, const struct pack_run *run, size_t slot,
                         const struct entry *entry);
void notify_flush_files(struct notifier *notifier);
/* The same, and the terminal. Call it now and then, after notify_episode_running() for each episode
 * that is. */
void notify_flush(struct notifier *notifier);
/* No episode is running or will be. Only notify_run_done() and notify_run_started() may follow. */
void notify_close(struct notifier *notifier);
void notify_run_done(struct notifier *notifier, struct pack_run *run, const struct result *result);
