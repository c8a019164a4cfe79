#include "runner/gateway/usage.h"

#include "runner/gateway/reply.h"

#include <math.h>

enum { BYTES_PER_TOKEN = 4 };

struct tokens {
    double input;
    double cached;
    double output;
};

static double amount(const cJSON *object, const char *key, double otherwise)
{
    double number = json_get_number(object, key, NAN);

    return number >= 0 && number < 1e15 ? number : otherwise;
}

static struct tokens read_tokens(const cJSON *raw)
{
    struct tokens tokens = {
        .input = amount(raw, "prompt_tokens", amount(raw, "input_tokens", NAN)),
        .cached = amount(json_get(raw, "prompt_tokens_details"), "cached_tokens",
                         amount(raw, "prompt_cache_hit_tokens", NAN)),
        .output = amount(raw, "completion_tokens", amount(raw, "output_tokens", NAN)),
    };

    /* No request is empty: a server that does not count says this. */
    if (tokens.input == 0 && tokens.output == 0)
        return (struct tokens){ NAN, NAN, NAN };
    if (tokens.cached > tokens.input)
        tokens.cached = tokens.input;
    return tokens;
}

static double price(struct tokens tokens, const struct model_settings *settings)
{
    double cached = isnan(tokens.cached) || isnan(settings->cached_price) ? 0 : tokens.cached;

    return ((tokens.input - cached) * settings->input_price +
            (cached > 0 ? cached * settings->cached_price : 0) +
            tokens.output * settings->output_price) /
           1e6;
}

double usage_cost(const cJSON *raw, const struct model_settings *settings)
{
    return amount(raw, "cost", price(read_tokens(raw), settings));
}

/* About the size of its JSON, without the escapes. */
static size_t rough_size(const cJSON *value)
{
    size_t size = strlen("\"\",") + (value && value->valuestring ? strlen(value->valuestring) : 0);

    JSON_EACH(item, value)
        size += (item->string ? strlen(item->string) + strlen("\"\":") : 0) + rough_size(item);
    return size;
}

static double estimate_tokens(const cJSON *value)
{
    return ceil((double)rough_size(value) / BYTES_PER_TOKEN);
}

double usage_add_turn(struct usage *usage, const cJSON *request, const cJSON *completion,
                      double cost_usd, const struct model_settings *settings)
{
    struct tokens tokens = read_tokens(json_get(completion, "usage"));

    usage->turns++;
    usage->input_tokens += tokens.input;
    usage->output_tokens += tokens.output;
    usage->cost_usd += cost_usd;
    if (!isnan(tokens.cached)) {
        usage->cached_tokens += tokens.cached;
        usage->cache_reported = true;
    }
    if (isnan(tokens.input))
        tokens.input = estimate_tokens(request);
    if (isnan(tokens.output))
        tokens.output = estimate_tokens(completion_message(completion));
    if (isnan(cost_usd))
        cost_usd = price(tokens, settings);
    if (isnan(cost_usd) && usage->priced)
        cost_usd = (tokens.input + tokens.output) * usage->counted_usd / usage->counted_tokens;
    usage->counted_tokens += tokens.input + tokens.output;
    if (!isnan(cost_usd)) {
        usage->counted_usd += cost_usd;
        usage->priced = true;
    }
    return cost_usd;
}

enum end usage_check(const struct usage *usage, const struct model_settings *settings,
                     struct error *why)
{
    if (settings->max_turns > 0 && (long long)usage->turns >= settings->max_turns) {
        error_format(why, "the agent used all %lld turns of --max-turns", settings->max_turns);
        return END_TURNS;
    }
    if (settings->max_tokens > 0 && usage->counted_tokens >= (double)settings->max_tokens) {
        error_format(why, "the agent used %.0f tokens, and --max-tokens is %lld",
                     usage->counted_tokens, settings->max_tokens);
        return END_BUDGET;
    }
    /* The margin keeps ten dimes from summing to just under a dollar. */
    if (usage->counted_usd > 0 && usage->counted_usd + 1e-12 >= settings->max_cost_usd) {
        error_format(why, "the agent spent $%g, and --max-cost is $%g", usage->counted_usd,
                     settings->max_cost_usd);
        return END_BUDGET;
    }
    return END_NONE;
}

cJSON *usage_json(const struct usage *usage)
{
    cJSON *out = json_object();

    json_add(out, "turns", json_number((double)usage->turns));
    json_add(out, "input_tokens", json_number(usage->input_tokens));
    json_add(out, "cached_tokens", json_number(usage->cache_reported ? usage->cached_tokens : NAN));
    json_add(out, "output_tokens", json_number(usage->output_tokens));
    json_add(out, "cost_usd", json_number(round(usage->cost_usd * 1e10) / 1e10));
    return out;
}
