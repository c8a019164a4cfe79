/* The hashes of an agent's request. */
#pragma once

#include "common/hash.h"
#include "common/json.h"

/* A digest's bytes, without the text. */
struct mark {
    unsigned char bytes[32];
};

/* Start one as { 0 }. */
struct fingerprint {
    struct digest hash; /* of Python's json.dumps(request, sort_keys=True) */
    struct mark fields; /* stands for all but the messages */
    size_t message_count;
    struct mark *chain;       /* chain[n] stands for the first n messages */
    struct buf before, after; /* see fingerprint_frame() */
};

/* The request has a list of messages, and stays the caller's. */
void fingerprint_update(struct fingerprint *print, const cJSON *request);
void fingerprint_free(struct fingerprint *print);

/* All members but the messages. The caller owns the map, but its values stay the request's. */
cJSON *fingerprint_fields(const cJSON *request);
/* Appends the hashed text up to the first message to before, and from the last one on to after. */
void fingerprint_frame(const cJSON *request, struct buf *before, struct buf *after);

static inline bool mark_equal(struct mark a, struct mark b)
{
    return memcmp(a.bytes, b.bytes, sizeof(a.bytes)) == 0;
}
