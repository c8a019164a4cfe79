/* Keeps the agent's code from deciding its own score. docs/reference/forgery.md says what it stops.
 *
 * A task's control runs under a witness, which learns what an honest verification looks like: the
 * norm. In an episode, the verifier's own programs are first put back as the image has them
 * (restore.h). The witness then keeps the agent's start-up files from them, and notes what the
 * agent's code does (observer.h), with help from inside (messages.h). Last, that observation and
 * the report are held to the norm (verdict.h). */
#pragma once

#include "runner/guard/observer.h"
#include "sandbox/jail.h"

/* The owner fills config, all but its image_fd, and period's jail and since. */
struct guard {
    struct observer_config config;
    struct period period;
    struct witness_job job; /* for the verifier's jail_spec */
    struct strlist restored;
};

/* rootfs may be NULL. The guard must not move, and the caller ends it with guard_close(). */
int guard_open(struct guard *guard, const char *rootfs, struct error *err);
/* Shared mode: call with the agent's jail, before the verifier's starts. */
int guard_restore(struct guard *guard, const struct jail *jail, struct error *err);
/* Call just before the tests start. */
int guard_begin(struct guard *guard, const struct jail *jail, struct error *err);
/* Once the verifier's processes are gone. The caller owns the observation. */
cJSON *guard_end(struct guard *guard, const struct jail *jail, struct error *err);
void guard_close(struct guard *guard);
