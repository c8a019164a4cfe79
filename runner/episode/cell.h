/* A jail in use by an episode, with its proxy and its one command. */
#pragma once

#include "runner/episode/blueprint.h"
#include "runner/episode/stage.h"
#include "runner/episode/watch.h"
#include "runner/server/proxy.h"

/* Above the range from which a task's own programs are given ports. */
#define CELL_RUNNER_URL "http://" JAIL_LISTEN_ADDRESS ":61011"

/* Where an episode, or a control of its verifier, takes place. All borrowed. */
struct site {
    const struct stage *stage;
    struct event_base *base;
    long long seed;
    int dir_fd; /* receives the logs; -1 for none */
};

enum role {
    ROLE_AGENT,
    ROLE_REFERENCE, /* the task's own solution, in the agent's place, for a control */
    ROLE_VERIFIER,
};

struct cell {
    const struct site *site;
    enum role role;
    struct blueprint blueprint;
    struct chore meanwhile; /* done while the jail starts */
    struct jail *jail;
    struct strlist hosts;
    struct proxy *proxy;
    struct watch watch;
};

#define AUTO_CELL AUTO(cell_close)

/* Starts the blueprint with the role's environment. The caller adds to it (see furnish.h). */
struct cell cell_plan(const struct site *site, enum role role);
/* Starts the jail, beside another if that is not NULL. A jail of its own gets the task's setup. */
int cell_open(struct cell *cell, const struct jail *beside, struct error *err);
/* The socket at CELL_RUNNER_URL, in an agent's cell. The caller owns it. */
int cell_take_listener(struct cell *cell);
/* The blueprint's command, as the role's user in the working directory, with no stdio yet. */
struct jail_command cell_command(const struct cell *cell);
/* Starts a command under cell->watch. Its log is appended to the file of that name. */
int cell_start(struct cell *cell, struct jail_command command, const char *log_name,
               struct error *err);
/* Shuts the cell's way out, and adds the hosts that it was refused to refused. */
void cell_close_proxy(struct cell *cell, struct strlist *refused);
/* Accepts a zeroed or closed one. */
void cell_close(struct cell *cell);
