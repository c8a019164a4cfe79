/* Makes a folder one run's, before any episode. result.json and run.json both say whose episodes
 * the folder holds, so that damage to either loses none of them and gives none to another run. */
#pragma once

#include "runner/run/pack_run.h"

/* Checks what is there and mends what is damaged. A new or extended run gets a result with no
 * episodes, so that it can be killed at any moment. canonical is the pack's text, or NULL. Returns
 * what result.json now holds, which the caller owns. */
struct result *claim_folder(struct pack_run *run, const char *canonical, struct error *err);
/* How many seeds, from the run's first, its folder has been used for. */
long long claim_count_repeats(const struct pack_run *run);
