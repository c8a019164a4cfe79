#include "runner/record/result.h"

#include "common/text.h"
#include "runner/record/untrusted.h"

#define AT(name) offsetof(struct result, name)
#define IN(type, name) offsetof(struct type, name)
#define LAYOUT(type)                                                          \
    {                                                                         \
        "\"" #type "\"", type##_members, sizeof(struct type), IN(type, extra) \
    }

static const struct member evaluation_members[] = {
    { "final_score", MEMBER_FLOAT, IN(evaluation, final_score) },
    { "mean_quality", MEMBER_FLOAT, IN(evaluation, mean_quality) },
    { "qualified", MEMBER_MAYBE, IN(evaluation, qualified) },
    { "composite_score", MEMBER_FLOAT, IN(evaluation, composite_score) },
    { "scenario_qualities", MEMBER_MAP, IN(evaluation, scenario_qualities) },
    { "scenario_costs_usd", MEMBER_MAP, IN(evaluation, scenario_costs_usd) },
    { "total_cost_usd", MEMBER_FLOAT, IN(evaluation, total_cost_usd) },
    { "standard_error", MEMBER_FLOAT, IN(evaluation, standard_error) },
    { "scenario_standard_errors", MEMBER_MAP, IN(evaluation, scenario_standard_errors) },
    { "mean_reward", MEMBER_FLOAT, IN(evaluation, mean_reward), OPTIONAL },
    { "mean_rewards", MEMBER_MAP, IN(evaluation, mean_rewards), OPTIONAL },
    { 0 },
};

static const struct member result_shard_members[] = {
    { "index", MEMBER_WHOLE, IN(result_shard, index), .most = SHARD_MAX_COUNT },
    { "count", MEMBER_WHOLE, IN(result_shard, count), .most = SHARD_MAX_COUNT },
    { "episodes", MEMBER_WHOLE, IN(result_shard, episodes), .most = 0x1p53 },
    { "complete", MEMBER_MAYBE, IN(result_shard, complete), OPTIONAL },
    { 0 },
};

static const struct member result_error_members[] = {
    { "kind", MEMBER_TEXT, IN(result_error, kind) },
    { "message", MEMBER_TEXT, IN(result_error, message) },
    { 0 },
};

static const struct member must_beat_members[] = {
    { "score", MEMBER_NUMBER, IN(must_beat, score) },
    { "best_possible", MEMBER_FLOAT, IN(must_beat, best_possible) },
    { "beaten", MEMBER_MAYBE, IN(must_beat, beaten) },
    { 0 },
};

static const struct layout evaluation_layout = LAYOUT(evaluation);
static const struct layout shard_layout = LAYOUT(result_shard);
static const struct layout error_layout = LAYOUT(result_error);
static const struct layout must_beat_layout = LAYOUT(must_beat);

/* All but "episodes": each entry is read by itself, so that it keeps its own flaw. */
static const struct member members[] = {
    { "format", MEMBER_NUMBER, AT(format), REQUIRED },
    { "source", MEMBER_TEXT, AT(source) },
    { "pack_hash", MEMBER_TEXT, AT(pack_hash) },
    { "epoch_seed", MEMBER_WHOLE, AT(epoch_seed), .most = MAX_SEED },
    { "seed_draw", MEMBER_TEXT, AT(seed_draw), OPTIONAL },
    { "repeats", MEMBER_WHOLE, AT(repeats), .least = 1, .most = MAX_REPEATS },
    { "model", MEMBER_TEXT, AT(model) },
    { "scripted_model", MEMBER_BOOL, AT(scripted_model) },
    { "sandbox_version", MEMBER_TEXT, AT(sandbox_version) },
    { "spec_number", MEMBER_NUMBER, AT(spec_number) },
    { "validator_salt", MEMBER_TREE, AT(validator_salt) },
    { "suite", MEMBER_TEXT, AT(suite) },
    { "suite_digest", MEMBER_TEXT, AT(suite_digest) },
    { "config_digest", MEMBER_TEXT, AT(config_digest), REQUIRED },
    { "complete", MEMBER_BOOL, AT(complete) },
    { "scenarios", MEMBER_TEXTS, AT(scenarios) },
    { "evaluation", MEMBER_STRUCT, AT(evaluation), .layout = &evaluation_layout },
    { "losses", MEMBER_TREE, AT(losses), OPTIONAL },
    { "config", MEMBER_MAP, AT(config), REQUIRED },
    { "scenario_settings", MEMBER_MAP, AT(scenario_settings) },
    { "imperfect_references", MEMBER_MAP, AT(imperfect_references), OPTIONAL },
    { "shard", MEMBER_STRUCT, AT(shard), OPTIONAL, .layout = &shard_layout },
    { "stored", MEMBER_TREE, AT(stored), OPTIONAL },
    { "moved", MEMBER_TREE, AT(moved), OPTIONAL },
    { "not_verified", MEMBER_TREE, AT(not_verified), OPTIONAL },
    { "error", MEMBER_STRUCT, AT(error), OPTIONAL, .layout = &error_layout },
    { "must_beat", MEMBER_STRUCT, AT(must_beat), OPTIONAL, .layout = &must_beat_layout },
    { 0 },
};

static const struct layout layout = { "a run's result", members, sizeof(struct result), AT(extra) };

static struct result *make_blank(void)
{
    struct result *result = xcalloc(1, sizeof(*result));

    layout_init(&layout, result);
    return result;
}

struct result *result_make(void)
{
    struct result *result = make_blank();

    result->format = RESULT_FORMAT;
    return result;
}

struct result *result_from_json(cJSON *json)
{
    AUTO_JSON cJSON *entries = json_take(json, "episodes");
    struct result *result = make_blank();
    struct error flaw = { 0 };

    layout_read(&layout, result, json, &flaw);
    result->flaw = *flaw.message ? xstrdup(flaw.message) : NULL;
    result->lists_episodes = cJSON_IsArray(entries);
    while (result->lists_episodes && json_first(entries))
        result_add_entry(result,
                         entry_from_json(cJSON_DetachItemViaPointer(entries, json_first(entries))));
    return result;
}

struct result *result_copy_without_entries(const struct result *result)
{
    return result_from_json(layout_write(&layout, result));
}

cJSON *result_to_json(const struct result *result)
{
    cJSON *json = layout_write(&layout, result);
    cJSON *must_beat = json_take(json, "must_beat");
    cJSON *entries = json_add(json, "episodes", json_array());

    for (size_t i = 0; i < result->entry_count; i++)
        json_push(entries, entry_to_json(result->entries[i]));
    if (must_beat)
        json_add(json, "must_beat", must_beat);
    return json;
}

cJSON *result_pick(const struct result *result, const char *const *keys)
{
    AUTO_JSON cJSON *all = layout_write(&layout, result);
    cJSON *picked = json_object();

    for (; *keys; keys++)
        if (json_get(all, *keys))
            json_add(picked, *keys, json_take(all, *keys));
    return picked;
}

cJSON *result_copy_unknown(const struct result *result)
{
    return layout_copy_unknown(&layout, result);
}

void result_add_entry(struct result *result, struct entry *entry)
{
    result->entries = array_grow(result->entries, result->entry_count, sizeof(struct entry *));
    result->entries[result->entry_count++] = entry;
}

static void set_text(char **member, const char *bytes)
{
    char *text = bytes ? text_from_bytes(bytes, strlen(bytes)) : NULL;

    free(*member);
    *member = text;
}

void result_set_pack(struct result *result, const char *source, const char *pack_hash)
{
    set_text(&result->source, source);
    set_text(&result->pack_hash, pack_hash);
}

void result_set_shard(struct result *result, struct shard shard)
{
    layout_clear(&shard_layout, &result->shard);
    if (!shard.count)
        return;
    result->shard.index = (long long)shard.index;
    result->shard.count = (long long)shard.count;
    result->shard.episodes =
        (long long)shard_size(shard, result->scenarios.count * (size_t)result->repeats);
}

struct shard result_shard(const struct result *result)
{
    if (result->shard.index < 0 || result->shard.index >= result->shard.count)
        return (struct shard){ 0 };
    return (struct shard){ (size_t)result->shard.index, (size_t)result->shard.count };
}

void result_set_error(struct result *result, const char *kind, const char *message)
{
    layout_clear(&error_layout, &result->error);
    set_text(&result->error.kind, kind);
    set_text(&result->error.message, kind ? message : NULL);
}

void result_clear_evaluation(struct result *result)
{
    layout_clear(&evaluation_layout, &result->evaluation);
}

void result_clear_must_beat(struct result *result)
{
    layout_clear(&must_beat_layout, &result->must_beat);
}

size_t result_scenario_count(const struct result *result)
{
    return json_count(json_get(result->config, "scenarios"));
}

void result_free(struct result **result)
{
    if (!*result)
        return;
    for (size_t i = 0; i < (*result)->entry_count; i++)
        entry_free(&(*result)->entries[i]);
    free((*result)->entries);
    free((*result)->flaw);
    layout_clear(&layout, *result);
    free(TAKE_PTR(*result));
}
