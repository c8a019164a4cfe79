/* The folders of a sharded run, read and checked against each other. They may be anyone's. */
#pragma once

#include "runner/run/failure.h"
#include "runner/run/scores.h"

struct slice {
    const char *path; /* NULL if none was given for this index */
    cJSON *episodes;  /* exactly the slice's own, in the order of a result */
};

/* Start one as { 0 }. */
struct slices {
    cJSON *result; /* what all have in common: no "episodes" */
    const char *first_path;
    struct slice *all; /* by index */
    size_t count;
};

/* Borrows paths. Fails unless they are all the slices of one run, once each, and adds to missing
 * the index of each that is absent or unfinished. The caller ends slices with slices_free(). */
int slices_load(struct slices *slices, const struct strlist *paths, cJSON *missing,
                struct failure *failure);
void slices_free(struct slices *slices);
