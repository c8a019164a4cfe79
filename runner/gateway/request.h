/* An agent's chat request, cut down to the fields that we know, with the operator's pinned on. */
#pragma once

#include "runner/gateway/gateway.h"

#define REQUEST_MAX_BYTES (16 * MIB)

struct request {
    cJSON *body;       /* what is hashed and logged; it says nothing of streaming */
    bool stream;       /* the agent wants SSE... */
    bool stream_usage; /* ...with the usage in a chunk of its own */
};

/* Reads any bytes. On success the caller owns out->body. The error is for the agent. */
int request_read(const char *bytes, size_t len, struct request *out, struct error *err);
/* Sets the model, the sampling and the extra body, where a null removes its field. */
void request_pin(cJSON *body, const struct model_settings *settings, long long seed);
