/* Says what kind of failure a provider's answer is. */
#pragma once

#include "runner/gateway/reply.h"
#include "runner/gateway/transport.h"

enum failure_kind {
    FAILURE_NONE,
    FAILURE_UNCLEAR,     /* the provider's fault or the request's: only a control can tell */
    FAILURE_UNREACHABLE, /* the request was never seen */
    FAILURE_RATE_LIMIT,
    FAILURE_CONTEXT,
    FAILURE_LASTING, /* waiting will not help: a bad key, no credit, an unknown model */
};

struct call_failure {
    enum failure_kind kind;
    int status;    /* the HTTP status, or the one that an error inside a 200 gives */
    int signature; /* equal for two failures that are the same */
    /* An unclear failure whose words are those of a lasting one. They may be the pack's, echoed. */
    bool sounds_lasting;
    struct error why; /* without the key */
};

struct call_failure failure_of(const struct transfer *transfer, const struct reply *reply,
                               const char *key);
/* Whether the provider found fault with what was sent, and would again. */
bool failure_is_refusal(const struct call_failure *failure);
