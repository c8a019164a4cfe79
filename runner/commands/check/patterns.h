/* What can be told of a workplace scenario's patterns without an agent. */
#pragma once

#include "runner/commands/check/review.h"

/* Adds a fault for each example on which its check would not do as the example says. Returns
 * whether there was none. */
bool patterns_hold_to_examples(struct review *review, const struct world *world, long long seed);
/* Warns of each pattern whose count of steps grows faster than the text that it searches.
 * That includes a.*b, which is linear here but slow in Python, where ClawBench would run it. */
void patterns_measure_growth(struct review *review, const struct world *world);
