/* The part of task_load() that reads task.toml. */
#pragma once

#include "runner/suite/task.h"

/* Fills in what the file says, over the defaults. Errors and warnings name the path and line. */
int task_read_config(const char *path, struct task *task, struct error *err);
