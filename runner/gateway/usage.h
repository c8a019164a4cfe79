/* Counts an episode's turns, tokens and cost. NAN stands for what is not known. */
#pragma once

#include "runner/gateway/gateway.h"

/* Start one as { 0 }. */
struct usage {
    size_t turns;
    double input_tokens; /* cached ones included */
    double cached_tokens;
    bool cache_reported;
    double output_tokens;
    double cost_usd;
    /* What the limits are held against: the same, with an estimate for whatever is not known. */
    double counted_tokens;
    double counted_usd;
    bool priced; /* some turn's cost was known */
};

/* Of one call, from the provider's own usage object, which may be NULL. */
double usage_cost(const cJSON *raw, const struct model_settings *settings);
/* Counts a turn that cost cost_usd. Returns that, else an estimate, else NAN. */
double usage_add_turn(struct usage *usage, const cJSON *request, const cJSON *completion,
                      double cost_usd, const struct model_settings *settings);
/* END_NONE if the limits allow another turn. */
enum end usage_check(const struct usage *usage, const struct model_settings *settings,
                     struct error *why);
/* The caller owns {turns, input_tokens, cached_tokens, output_tokens, cost_usd}. */
cJSON *usage_json(const struct usage *usage);
