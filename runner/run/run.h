/* The supervisor: takes a run from its setup to its result.json. */
#pragma once

#include "runner/run/folder.h"
#include "runner/run/setup.h"

/* Returns the result, which the caller owns; it may be incomplete. NULL means that the run did not
 * begin. The caller ends folder, which starts as { 0 }, with folder_close(). */
cJSON *run_execute(struct setup *setup, struct folder *folder, struct failure *failure);
