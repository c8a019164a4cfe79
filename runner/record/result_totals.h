/* The totals of result.json. */
#pragma once

#include "runner/record/result.h"

/* Sets the evaluation, "complete" and the error from the entries and the scenarios' settings. A
 * scenario with fewer entries than repeats is unfinished. */
void result_add_up(struct result *result);
/* Fails if a figure of the evaluation is not the one that result_add_up() would give. */
int result_check_evaluation(const struct result *result, struct error *err);

/* What a run has to show, even if it stopped early. */
struct interim {
    size_t scored;
    double mean_quality; /* of the scored episodes; NAN if there is none */
    double spent_usd;    /* by all of them, as --budget counts it */
};

struct interim result_interim(struct entry *const *entries, size_t count);
