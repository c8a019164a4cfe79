/* "Did you mean": the known name that a misspelt one is closest to. */
#pragma once

#include "common/base.h"

struct suggestion {
    const char *typed;
    const char *best; /* borrowed from a candidate; NULL while none is close */
    size_t distance;
    char hint[160]; /* "; did you mean "BEST"?", or empty, to end a message with */
};

/* Start with { .typed = NAME }, then offer each known name. Case is ignored. */
void suggestion_consider(struct suggestion *suggestion, const char *candidate);
/* The same over a list that ends with NULL. */
struct suggestion suggest(const char *typed, const char *const *candidates);
