/* Tells all who follow a run what happens in it: the terminal, --events and --metrics. */
#pragma once

#include "runner/run/pack_run.h"

struct news {
    const struct setup *setup;
    struct progress *progress;
};

struct news news_open(const struct setup *setup);
/* An episode that an earlier attempt scored. */
void news_episode_kept(struct news *news, size_t slot, const cJSON *entry);
void news_episode_expected(struct news *news, size_t slot);
/* Does nothing the second time. */
void news_run_started(struct news *news, struct pack_run *run);
/* Moves the slot on to SLOT_RUNNING. */
void news_episode_started(struct news *news, struct pack_run *run, size_t slot);
/* Both move it on to SLOT_VERIFYING, once the pulse says so. */
void news_episode_verifying(struct pack_run *run, size_t slot, const struct pulse *pulse);
void news_episode_running(struct news *news, struct pack_run *run, size_t slot,
                          const struct pulse *pulse);
void news_episode_done(struct news *news, const struct pack_run *run, size_t slot,
                       const cJSON *entry);
void news_flush_files(struct news *news);
/* The same, and the terminal. Call it now and then, after news_episode_running() for each episode
 * that is. */
void news_flush(struct news *news);
/* No episode is running or will be. Only news_run_done() and news_run_started() may follow. */
void news_close(struct news *news);
void news_run_done(struct news *news, struct pack_run *run, const cJSON *result);
