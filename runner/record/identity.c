#include "runner/record/identity.h"

#include "common/hash.h"
#include "common/path.h"
#include "runner/record/result_read.h"
#include "runner/record/untrusted.h"

cJSON *identity_to_json(const struct result *result)
{
    cJSON *identity = result_pick(result, (const char *[]){ "format", "pack_hash", "epoch_seed",
                                                            "seed_draw", "repeats", "config_digest",
                                                            "config", "shard", NULL });

    json_remove(json_get(identity, "shard"), "complete");
    return identity;
}

static struct digest digest_of_config(const cJSON *config)
{
    AUTO_FREE char *canonical = json_dumps(config, JSON_SORTED);

    return hash_bytes(canonical, strlen(canonical));
}

void identity_seal_config(struct result *result)
{
    free(result->config_digest);
    result->config_digest = xstrdup(digest_of_config(result->config).hex);
}

bool identity_is_intact(const struct result *result)
{
    return streq(result->config_digest, digest_of_config(result->config).hex) &&
           result->epoch_seed >= 0 && result->repeats >= 0;
}

struct result *identity_read(int dir_fd, const char *path)
{
    struct error ignored;
    cJSON *json = json_read_file(dir_fd, path, RESULT_MAX_BYTES, UNTRUSTED_JSON, &ignored);
    AUTO_RESULT struct result *result = json ? result_from_json(json) : NULL;

    return result && identity_is_intact(result) ? TAKE_PTR(result) : NULL;
}

bool identity_has_same_settings(const struct result *a, const struct result *b)
{
    return streq(a->config_digest, b->config_digest) && a->epoch_seed == b->epoch_seed &&
           a->repeats == b->repeats;
}

int identity_check_same_config(const struct result *earlier, const struct result *result,
                               struct error *err)
{
    AUTO_STRLIST struct strlist changed = { 0 };
    AUTO_FREE char *names = NULL;

    if (streq(earlier->config_digest, result->config_digest))
        return 0;
    JSON_EACH(member, result->config)
        if (!cJSON_Compare(member, json_get(earlier->config, member->string), true))
            strlist_add(&changed, member->string);
    JSON_EACH(member, earlier->config)
        if (member->string && !json_get(result->config, member->string))
            strlist_add(&changed, member->string);
    names = strlist_join(&changed, ", ");
    return error_set(err, "its config_digest differs (%s)", names);
}

/* name is a scenario's, or that and "/" and the name of a part of it. */
static bool is_in_both(const char *name, const struct result *a, const struct result *b)
{
    const cJSON *lists[] = { json_get(a->config, "scenarios"), json_get(b->config, "scenarios") };
    const char *owner = "";
    bool is_shared = false;

    JSON_EACH(scenario, lists[0])
        if (cJSON_IsString(scenario) && path_is_within(name, scenario->valuestring) &&
            strlen(scenario->valuestring) > strlen(owner))
            owner = scenario->valuestring;
    JSON_EACH(scenario, lists[1])
        is_shared |= streq(cJSON_GetStringValue(scenario), owner);
    return is_shared;
}

/* Only its entries tell. Without them, the caller has seen to its tasks' version. */
static bool lists_task(const struct result *result)
{
    for (size_t i = 0; i < result->entry_count; i++)
        if (streq(result->entries[i]->kind, "task"))
            return true;
    return false;
}

cJSON *identity_shared_config(const struct result *result, const struct result *other)
{
    static const char *const by_scenario[] = { "scenarios", "images", "accepted_references" };
    cJSON *config = json_copy(result->config);
    cJSON *profile = json_get(json_get(config, "agent"), "profile");
    const cJSON *others_profile = json_get(json_get(other->config, "agent"), "profile");

    if (json_equal(json_get(config, "scenarios"), json_get(other->config, "scenarios")))
        return config;
    for (size_t i = 0; i < ARRAY_LEN(by_scenario); i++) {
        cJSON *all = json_get(config, by_scenario[i]);

        for (cJSON *item = json_first(all), *next; item; item = next) {
            next = item->next;
            if (!is_in_both(item->string ?: item->valuestring ?: "", result, other))
                cJSON_Delete(cJSON_DetachItemViaPointer(all, item));
        }
        if (!json_first(all))
            json_remove(config, by_scenario[i]);
    }
    /* These sections are there only if a scenario uses them. */
    for (const char *const *key = (const char *[]){ "mcp", "office", NULL }; *key; key++)
        if (!json_get(others_profile, *key))
            json_remove(profile, *key);
    /* A run has the newest version of any of its scenarios, and only tasks have a second. */
    if (identity_scoring_version(result) > identity_scoring_version(other) && !lists_task(other))
        json_set(config, "scoring_version", json_number(identity_scoring_version(other)));
    return config;
}

static int check_scenarios_added(const struct result *earlier, const struct result *result,
                                 struct error *err)
{
    AUTO_RESULT struct result *before = result_make();
    AUTO_RESULT struct result *now = result_make();

    before->config = identity_shared_config(earlier, result);
    now->config = identity_shared_config(result, earlier);
    if (result_scenario_count(before) < result_scenario_count(earlier))
        return error_set(
            err, "its config_digest differs (scenarios); they may be added, but none dropped");
    identity_seal_config(before);
    identity_seal_config(now);
    return identity_check_same_config(before, now, err);
}

/* Slices are counted from the first seed. */
static int check_same_slice(const struct result *earlier, const struct result *result,
                            struct error *err)
{
    struct shard before = result_shard(earlier);
    struct shard now = result_shard(result);

    if (!before.count)
        return now.count ? error_set(err, "it was run without --shard") : 0;
    if (before.index != now.index || before.count != now.count ||
        earlier->epoch_seed != result->epoch_seed)
        return error_set(err, "it was run with --shard %zu/%zu --seed %lld", before.index,
                         before.count, earlier->epoch_seed);
    return 0;
}

int identity_check_same_run(const struct result *earlier, const struct result *result,
                            struct error *err)
{
    if (earlier->format < RESULT_FORMAT || earlier->format > RESULT_FORMAT)
        return error_set(err, "this version of trajrun reads only format %d", RESULT_FORMAT);
    if (!streq(earlier->pack_hash ?: "", result->pack_hash ?: ""))
        return error_set(err, "it was run with another pack (pack_hash %s)",
                         earlier->pack_hash ?: "null");
    if (result->epoch_seed > earlier->epoch_seed ||
        result->epoch_seed + result->repeats < earlier->epoch_seed + earlier->repeats)
        return error_set(
            err, "it was run with --seed %lld --repeats %lld; seeds may be added, but none dropped",
            earlier->epoch_seed, earlier->repeats);
    if (check_same_slice(earlier, result, err) < 0)
        return -1;
    if (streq(earlier->config_digest, result->config_digest) || result_shard(result).count)
        return identity_check_same_config(earlier, result, err);
    return check_scenarios_added(earlier, result, err);
}

int identity_scoring_version(const struct result *result)
{
    double version = json_get_number(result->config, "scoring_version", 0);

    return version >= 1 && version <= 1000 ? (int)version : 0;
}
