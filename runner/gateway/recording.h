/* The replies of an earlier attempt at an episode, read from its log as they are needed. Each
 * counts to its episode again, but not to --budget, which has paid for it. */
#pragma once

#include "common/json_lines.h"
#include "runner/gateway/bill.h"

/* The kind of the record that comes between two steps of a task. */
#define RECORDING_STEP "step"

/* What a log holds, up to its first damaged line. */
struct log_summary {
    size_t answers;       /* turns and verdicts */
    double turns_usd;     /* what its turns counted to --budget */
    struct bill overhead; /* of every call that was no turn, in this attempt and those before */
    bool ends_unawaited;  /* the agent finished with a request unanswered */
};

/* Start one as { 0 }, and end it with recording_close(). */
struct recording {
    struct json_lines lines;
    struct log_summary summary; /* answers and turns are the served log's; overhead is all logs' */
    bool is_between_steps;
};

/* Takes in one attempt's log. Of all that are added, the one with the most answers is served. */
int recording_add_log(struct recording *recording, int dir_fd, const char *name, struct error *err);
/* Borrowed until the next call: the step's next turn or verdict, or NULL. Accepts NULL. */
const cJSON *recording_next(struct recording *recording);
/* Passes over what is left of this step. Accepts NULL. */
void recording_begin_step(struct recording *recording);
void recording_close(struct recording *recording);
