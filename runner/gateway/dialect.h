/* What an episode has learnt about the optional fields that its provider will not take. */
#pragma once

#include "runner/gateway/failure.h"

/* Start one as { .extra_body = ... }. */
struct dialect {
    const cJSON *extra_body; /* what the operator asked for is never left out */
    unsigned dropped;        /* a bit for each optional field */
    bool no_images;
    bool completion_tokens; /* the agent's max_tokens is spelt max_completion_tokens */
    unsigned cap_form;      /* how a control is capped; only a control's own answer changes it */
};

/* A pinned request as it goes to the provider. The caller owns it. */
cJSON *dialect_body(const struct dialect *dialect, const cJSON *request);
/* Makes a control of such a body, in place, by capping its reply. */
void dialect_cap(const struct dialect *dialect, cJSON *body);

/* In these, failure is the answer to sent. Those that adapt return whether they did. */

/* Leaves out an option of the agent's that the failure is, or may be, about. */
bool dialect_adapt_request(struct dialect *dialect, const cJSON *sent,
                           const struct call_failure *failure);
/* Leaves out a field of ours that the failure names. sent must hold no text of the pack's, which
 * could otherwise unpin the seed by having the word echoed. */
bool dialect_adapt_probe(struct dialect *dialect, const cJSON *sent,
                         const struct call_failure *failure);
/* Whether the failure names a field of ours, so that a probe is worth sending. */
bool dialect_is_in_doubt(const struct dialect *dialect, const cJSON *sent,
                         const struct call_failure *failure);
/* Respells or widens a control's cap, if that is what was refused. */
bool dialect_adapt_cap(struct dialect *dialect, const struct call_failure *failure);
