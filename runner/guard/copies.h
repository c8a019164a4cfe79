/* Whose a file is that the verifier writes. A copy is its original's, whoever makes it. Each
 * function concerns the call in hand. */
#pragma once

#include "runner/guard/observer.h"

/* path is absolute, and may be NULL. */
void copies_note_read(struct observer *observer, const char *path);
bool copies_is_agents(struct observer *observer, const char *target);
/* For one that is not the agent's: whether its writer has nothing of the agent's to put in it. What
 * any process has read may reach another, by a pipe or a file. */
bool copies_is_free_of_work(struct observer *observer, const char *target);
