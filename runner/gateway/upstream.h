/* Sees one request at a time through to a reply or a verdict: retries, back-off and controls. */
#pragma once

#include "runner/gateway/call_log.h"
#include "runner/gateway/gateway.h"

struct upstream;

struct outcome {
    cJSON *completion; /* the receiver's, without the key; NULL if the episode must end... */
    enum end end;      /* ...for this reason */
    struct error why;
    double cost_usd;
    double seconds;  /* that the attempt which succeeded took */
    double lost_sec; /* to give back to the agent */
};

/* config and log are borrowed. done() is called from the loop, once for each upstream_ask(). */
struct upstream *upstream_new(struct event_base *base, const struct gateway_config *config,
                              struct call_log *log, void (*done)(void *owner, struct outcome *),
                              void *owner);
/* request is pinned, known to the log, and borrowed until done(). clock_sec is what is left of the
 * agent's time. */
void upstream_ask(struct upstream *upstream, const cJSON *request, double clock_sec);
/* Notes a request that has been answered, for later controls. */
void upstream_note_good(struct upstream *upstream, const cJSON *request);
/* The agent has stopped, for this reason. Returns true if blame is still to be settled, in which
 * case done() follows with an end. Otherwise the caller cancels. */
bool upstream_settle(struct upstream *upstream, enum end end, const char *detail);
/* Drops the request, if there is one, and calls nothing. */
void upstream_cancel(struct upstream *upstream);

bool upstream_is_retrying(const struct upstream *upstream);
/* Both are for the whole episode. */
size_t upstream_retries(const struct upstream *upstream);
double upstream_lost_seconds(const struct upstream *upstream);
/* Accepts NULL. */
void upstream_free(struct upstream *upstream);
