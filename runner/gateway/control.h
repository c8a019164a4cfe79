/* The request control, which settles whether a request that keeps failing is the pack's fault. */
#pragma once

#include "runner/gateway/failure.h"

/* The evidence about one request. Start one as { 0 }. */
struct control {
    unsigned failures;        /* unclear ones */
    int signature;            /* of the last of them */
    bool passed;              /* a control has passed since */
    unsigned rounds;          /* in a row: a control passed, and then the request failed */
    unsigned same_rounds;     /* the same, with no change in the failure */
    unsigned shared_refusals; /* controls in a row that were refused just as the request was */
};

void control_note_failure(struct control *control, const struct call_failure *failure);
/* The outcome of a control, which passed if its kind is FAILURE_NONE. */
void control_note_outcome(struct control *control, const struct call_failure *failure);
bool control_is_due(const struct control *control);
bool control_convicts(const struct control *control);
/* Whether the provider refuses even a request that the pack has no part in. */
bool control_blames_setup(const struct control *control);

/* A request in the shape of this one, with none of its text; of its size too if same_size. It is
 * not yet pinned. The caller owns it. */
cJSON *control_filler(const cJSON *request, bool same_size);
