/* A result for people: a row for each scenario, what was lost and why, and the totals. */
#pragma once

#include "common/json.h"

/* Prints to standard output. */
void table_print(const cJSON *result);
/* The same for the packs.json of eval --packs. */
void table_print_packs(const cJSON *index);
