/* What a run lost, by root cause, on the scale of final_score. docs/reference/eval.md has the
 * main rules. A task that passes no test is one cause, named after its first test. */
#pragma once

#include "runner/record/result.h"

/* It borrows from the result. */
struct loss {
    const char *cause; /* a check's id, an end's name, or "deliverable" or "reward" */
    double lost;
    size_t episodes;
    size_t scenarios;
    /* The episode that lost most by it, and its check there, if the cause is one. */
    const struct entry *entry;
    const struct graded_check *check;
};

/* Largest first. They add up to all that the scored episodes lost. */
struct losses {
    struct loss *items;
    size_t count;
};

#define AUTO_LOSSES AUTO(losses_free)

/* The result may be anyone's. */
struct losses losses_of(const struct result *result);
void losses_free(struct losses *losses);

/* The caller frees these two. What happened, in plain words and with no pattern in them. */
char *loss_explain(const struct loss *loss);
/* The file that shows it, from the run's folder; for a call, with ":LINE". */
char *loss_evidence(const struct loss *loss);
/* As result.json has them. The caller owns the list. */
cJSON *losses_to_json(const struct losses *losses);
