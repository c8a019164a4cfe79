/* Signs that a pack was written for a suite's tests, and not for the work. */
#pragma once

#include "runner/pack/pack.h"

/* Adds a sentence if the pack names the scenarios in suite_dir or the subnet's tasks, and one if it
 * repeats their check patterns. Fails if the suite cannot be read. */
int overfit_warnings(const struct pack *pack, const char *suite_dir, struct strlist *warnings,
                     struct error *err);
