/* Runs of `trajrun check`, and what they report. */
#pragma once

#include "tests/support/suites.h"

/* Checks the folder "suite" on one seed, unless told otherwise, and reports to check.json. */
#define CHECK(...) \
    TRAJRUN("check", "--suite", "suite", "--json", "check.json", "--seeds", "1", ##__VA_ARGS__)

/* Adds a scenario to "suite" with `trajrun new`. */
void new_workplace(const char *name);
void new_task(const char *name);
/* The number of the first line that holds part. */
int line_holding(const char *path, const char *part);

/* A member of check.json, by a path as json_at() takes it. */
cJSON *checked_at(const char *path);
/* Every finding of check.json, a line each: "LEVEL RULE FILE:LINE MESSAGE". Kept. */
char *findings(void);
/* Checks the bundled suite, and holds each scenario to the bounds that it promises. */
void assert_bundled_scenarios_sound(const char *seeds);
