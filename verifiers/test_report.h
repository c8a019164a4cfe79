/* What a task's verifier reported: CTRF, else a reward. */
#pragma once

#include "common/json.h"

/* A larger file, or one whose buffer overflowed, is no report. */
#define TEST_REPORT_MAX_BYTES (8 * MIB)

/* The files of /logs/verifier. Each is NULL if the verifier did not write it. */
struct test_report {
    const struct buf *ctrf;
    const struct buf *reward_json;
    const struct buf *reward_txt;
};

/* Returns the members that an episode's entry takes from the report, which the caller owns:
 *   quality (not rounded), passed, total
 *   reward   the verifier's own, or null
 *   report   "ctrf" or "reward": which of them gave the quality
 *   checks   [{id, passed, detail}], one for each of the first 1000 tests, or for a bare reward
 *   warning  only if the two disagree in a way that the task's author should hear of
 * total is at least least_total, the reference's count of tests. With no usable report it returns
 * NULL, and err says what was wrong. */
cJSON *test_report_grade(const struct test_report *report, size_t least_total, struct error *err);
