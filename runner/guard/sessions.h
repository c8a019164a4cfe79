/* What pytest tells the witness, through python/trajrun_pytest.py and in the way of messages.h.
 *
 * A session in an observation is {command, passed, functions, failed, is_host, ctrf_writes}: the
 * cases that may count as passed, the task's own test functions that ran, and so on. */
#pragma once

#include "runner/guard/observer.h"

/* Whether a pytest is running. */
bool sessions_is_open(struct observer *observer);

/* The rest concern the process of the call in hand. */

/* Whether a pytest is running, and it is another. */
bool sessions_is_child(struct observer *observer);
/* Whether it is a pytest that has loaded its plugins; and one that has collected its tests. */
bool sessions_is_ready(struct observer *observer);
bool sessions_is_testing(struct observer *observer);
/* It has loaded that file of the agent's. */
void sessions_note_load(struct observer *observer, const char *path);
void sessions_note_ctrf(struct observer *observer);
/* It exits with 0. */
void sessions_note_success(struct observer *observer);
/* Returns the answer to its message. */
int sessions_hear(struct observer *observer, const char *message);
