/* A run's result.json. docs/reference/eval.md describes the members, and layout.h the values that
 * stand for unknown. A result owns all that it points to. result_read.h reads one from a file. */
#pragma once

#include "runner/record/entry.h"
#include "runner/record/failure.h"
#include "runner/record/shard.h"

#define RESULT_FORMAT 1
#define AUTO_RESULT AUTO(result_free)

/* Each figure is rounded as it is written. */
struct evaluation {
    double final_score;
    double mean_quality;
    enum maybe qualified;
    double composite_score;
    double total_cost_usd;
    double standard_error;
    /* Maps from a scenario's name to a number, or to null. */
    cJSON *scenario_qualities;
    cJSON *scenario_costs_usd;
    cJSON *scenario_standard_errors;
    /* Over the episodes of tasks, if there are any: their reward, and each of their rewards by
     * name. */
    double mean_reward;
    cJSON *mean_rewards;
    cJSON *extra;
};

/* All unknown in a run that is no slice. */
struct result_shard {
    long long index;
    long long count;
    long long episodes;
    enum maybe complete;
    cJSON *extra;
};

struct result_error {
    char *kind; /* NULL if there is no error */
    char *message;
    cJSON *extra;
};

/* All unknown without --must-beat. */
struct must_beat {
    double score;
    double best_possible;
    enum maybe beaten;
    cJSON *extra;
};

struct result {
    double format;
    char *source;
    char *pack_hash;
    long long epoch_seed;
    char *seed_draw; /* NULL unless that seed was drawn; see seed_draw.h */
    long long repeats;
    char *model;
    bool scripted_model;
    char *sandbox_version;
    double spec_number;
    cJSON *validator_salt;
    char *suite;
    char *suite_digest;
    char *config_digest;
    cJSON *config;
    struct strlist scenarios;
    cJSON *scenario_settings; /* {NAME: {weight, baseline_tool_calls}} */
    struct result_shard shard;

    /* By scenario and then by seed. result_add_up() sets the next five members from them. */
    struct entry **entries;
    size_t entry_count;
    bool complete;
    struct evaluation evaluation;
    cJSON *losses;               /* see losses.h; NULL until an episode is scored */
    cJSON *imperfect_references; /* {NAME: {quality, failed}} */
    struct result_error error;
    struct must_beat must_beat;

    /* Only trajrun score sets these; see docs/reference/audit.md. */
    cJSON *stored;
    cJSON *moved;
    cJSON *not_verified;

    cJSON *extra;
    /* Of a result that was read: whether it had a list of episodes, and what was first wrong with
     * its other members, or NULL. */
    bool lists_episodes;
    char *flaw;
};

/* Each of these three returns a result that the caller owns. */

/* With everything unknown but its format. */
struct result *result_make(void);
/* Takes over json, which may be any value: result_check() tells whether it made sense. */
struct result *result_from_json(cJSON *json);
struct result *result_copy_without_entries(const struct result *result);

/* The caller owns what these two return. */
cJSON *result_to_json(const struct result *result);
/* Those of keys, which end with NULL, that result_to_json() would write, in the order of keys.
 * "episodes" is never among them. */
cJSON *result_pick(const struct result *result, const char *const *keys);

/* Its top-level members that this version does not know, as a map that the caller owns; or NULL. */
cJSON *result_copy_unknown(const struct result *result);

/* Takes over entry. */
void result_add_entry(struct result *result, struct entry *entry);
/* Either may be NULL. */
void result_set_pack(struct result *result, const char *source, const char *pack_hash);
/* Makes it that slice of its scenarios and repeats; or, with a count of 0, a whole run. */
void result_set_shard(struct result *result, struct shard shard);
/* The slice that it says it is; the whole run if it says none, or nothing that makes sense. */
struct shard result_shard(const struct result *result);
/* Copies both. A NULL kind removes the error. */
void result_set_error(struct result *result, const char *kind, const char *message);
void result_clear_evaluation(struct result *result);
void result_clear_must_beat(struct result *result);
/* How many scenarios the run was to score, which is its highest possible final_score. */
size_t result_scenario_count(const struct result *result);
/* Accepts a pointer to NULL. */
void result_free(struct result **result);
