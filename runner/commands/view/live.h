/* An episode as its folder shows it, whether or not it has ended. */
#pragma once

#include "runner/record/result.h"

/* Start one as { 0 }, and end it with live_episode_free(). */
struct live_episode {
    struct entry *entry; /* NULL until it has ended */
    double turns;
    double usd;
    double seconds_left; /* of the agent's time; NAN if it is not known */
    const char *state;
};

/* episode is its path in the run. transcript, unless it is NULL, gets the markup of its latest
 * turns. */
void live_episode_read(struct live_episode *live, int run_fd, const char *episode, bool run_is_live,
                       struct buf *transcript);
void live_episode_free(struct live_episode *live);

/* Whether that path in the run is an episode's folder. */
bool live_is_episode(int run_fd, const char *episode);
/* Adds the path of each episode that has begun. result may be NULL. */
void live_list_episodes(int run_fd, const struct result *result, struct strlist *episodes);
