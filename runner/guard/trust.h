/* How near each process in a verification has come to the agent's code. Each function concerns the
 * process of the call in hand. */
#pragma once

#include "runner/guard/observer.h"

void trust_lower(struct observer *observer, enum trust trust);
/* Whether it interprets a file of /tests. */
bool trust_runs_test_script(struct observer *observer);
/* Whether its command is the verifier's own: a test runner, or a script of the tests'. */
bool trust_is_verifiers_own(struct observer *observer);

/* Of a file of the agent's: it executes it; opens it, to run or to read; or runs it as code. */
void trust_note_program(struct observer *observer, const char *path);
void trust_note_file(struct observer *observer, const char *path);
void trust_note_code(struct observer *observer, const char *path);
/* The last of the agent's files that it has read as data, if it is an interpreter; or NULL. */
const char *trust_last_read(const struct observer *observer);
/* It runs some text as code, or unpickles. Returns whether that may be the agent's. */
bool trust_note_evaluation(struct observer *observer);
/* It does the verifier's own job, so the agent's code in it has run inside the verifier. */
void trust_note_host(struct observer *observer);
