/* The hashes of an agent's latest request. Most requests repeat the one before and add a little,
 * so only what is new is written out again. */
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
    cJSON *fields;      /* a copy of all but the messages */
    struct mark fields_mark;
    size_t message_count;
    struct mark *chain; /* chain[n] stands for the first n messages */

    /* The hashed text, in three parts, and what the middle one was made from. */
    struct buf before;
    struct buf middle;
    struct buf after;
    cJSON *messages;
    size_t *ends; /* ends[n] is the length of the first n messages */
};

/* The request has a list of messages, and stays the caller's. */
void fingerprint_update(struct fingerprint *print, const cJSON *request);
void fingerprint_free(struct fingerprint *print);

static inline bool mark_equal(struct mark a, struct mark b)
{
    return memcmp(a.bytes, b.bytes, sizeof(a.bytes)) == 0;
}
