/* What every reader of a run that may be someone else's must do. */
#pragma once

#include "common/json.h"

/* A regular file inside the run: no link leads out of it, and nothing blocks. Errors do not name
 * the path. */
int foreign_open(int run_fd, const char *path, struct error *err);
int foreign_read(int run_fd, const char *path, size_t max, struct buf *out, struct error *err);

/* Whether it names one folder, right under "episodes". */
bool foreign_is_scenario(const char *name);
/* Checks what a result's episodes are found by: "epoch_seed", "repeats" and "scenarios". */
int foreign_check_frame(const cJSON *result, struct error *err);
