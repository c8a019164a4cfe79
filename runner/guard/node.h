/* Puts node/trajrun_watch.cjs into each Node that the verifier starts. See messages.h. */
#pragma once

#include "common/strlist.h"
#include "common/tree.h"

/* Whether the text of a task's test scripts starts Node. */
bool node_is_started(const char *tests);
/* Adds the file for GUARD_FOLDER, and tells Node of that. */
void node_add_files(struct tree *files, struct strlist *env);
