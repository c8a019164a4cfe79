/* A suite: a folder with scenarios/ and fixtures/, a folder of task folders, or one task folder. */
#pragma once

#include "common/hash.h"
#include "runner/suite/task.h"
#include "runner/suite/workplace.h"

struct scenario {
    char *name; /* safe as a file name */
    double weight;
    double timeout_sec;          /* the agent's time */
    double baseline_tool_calls;  /* 0 if it has none */
    struct workplace *workplace; /* one of these two is set */
    struct task *task;
};

struct suite {
    char *dir;
    struct digest digest;       /* of all its scenarios' files, chosen or not */
    struct scenario *scenarios; /* the chosen ones, in name order */
    size_t count;
};

/* Reads and validates the scenarios that match any of globs, or all if there are none. Each glob
 * must match. The caller ends the result with suite_free(). */
struct suite *suite_load(const char *dir, const struct strlist *globs, struct error *err);
/* Accepts NULL. */
void suite_free(struct suite *suite);
