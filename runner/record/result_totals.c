#include "runner/record/result_totals.h"

#include "runner/record/losses.h"
#include "verifiers/score.h"
#include "verifiers/statistics.h"

#include <math.h>

/* One in a score's last decimal, which another machine's arithmetic may round the other way. */
#define MAX_DIFFERENCE 0.000101
enum { MAX_REWARD_NAMES = 100 };

struct tally {
    struct scenario_score score;
    struct sample qualities;
    double total_usd;
};

static double known_or(double value, double otherwise)
{
    return isnan(value) ? otherwise : value;
}

/* How many of the entries from index first on are that scenario's, up to its repeats. */
static size_t count_entries(const struct result *result, const char *scenario, size_t first)
{
    size_t count = 0;

    while (count < (size_t)result->repeats && first + count < result->entry_count &&
           streq(result->entries[first + count]->scenario, scenario))
        count++;
    return count;
}

/* Sums up the scenario's entries, which start at index *next, and steps past them. */
static struct tally tally_scenario(const struct result *result, const char *name, size_t *next)
{
    const cJSON *settings = json_get(result->scenario_settings, name);
    size_t repeats = (size_t)result->repeats;
    double baseline = json_get_number(settings, "baseline_tool_calls", 0);
    size_t count = count_entries(result, name, *next);
    AUTO_FREE double *qualities = xcalloc(count, sizeof(double));
    struct tally tally = { .score.weight = json_get_number(settings, "weight", 1) };

    for (size_t i = 0; i < count; i++) {
        const struct entry *entry = result->entries[(*next)++];

        qualities[i] = entry_quality(entry);
        tally.score.cost += score_call_cost(known_or(entry->usage.tool_calls, 0), baseline);
        tally.score.safety += known_or(entry->grade.safety, 1);
        tally.total_usd += entry->usage.cost_usd;
    }
    tally.qualities = count == repeats ? statistics_sample(qualities, count)
                                       : statistics_sample(&(double){ NAN }, 1);
    tally.score.quality = tally.qualities.mean;
    if (isnan(tally.score.quality))
        tally.total_usd = NAN;
    tally.score.variance = score_variance(qualities, count);
    tally.score.cost /= (double)repeats;
    tally.score.safety /= (double)repeats;
    return tally;
}

static double standard_error(const struct sample *samples, size_t count)
{
    return statistics_estimate(samples, count).standard_error;
}

static void add_scenario(struct evaluation *evaluation, const char *name, const struct tally *tally)
{
    json_add(evaluation->scenario_qualities, name,
             score_json(tally->score.quality, SCORE_DECIMALS));
    json_add(evaluation->scenario_costs_usd, name, score_json(tally->total_usd, COST_DECIMALS));
    json_add(evaluation->scenario_standard_errors, name,
             score_json(standard_error(&tally->qualities, 1), SCORE_DECIMALS));
}

static void add_rewards(cJSON *sums, const cJSON *rewards)
{
    JSON_EACH(reward, rewards)
        if (cJSON_IsNumber(reward) &&
            (json_count(sums) < MAX_REWARD_NAMES || json_get(sums, reward->string)))
            json_set(sums, reward->string,
                     json_float(json_get_number(sums, reward->string, 0) + reward->valuedouble));
}

/* As Harbor does, it counts a missing reward as 0. */
static void average_rewards(const struct result *result, struct evaluation *evaluation)
{
    AUTO_JSON cJSON *sums = json_object();
    double count = 0;
    double sum = 0;

    for (size_t i = 0; i < result->entry_count; i++) {
        const struct grade *grade = &result->entries[i]->grade;

        count += grade->rewards != NULL;
        sum += grade->rewards ? known_or(grade->reward, 0) : 0;
        add_rewards(sums, grade->rewards);
    }
    if (count == 0)
        return;
    evaluation->mean_reward = score_as_written(sum / count, SCORE_DECIMALS);
    evaluation->mean_rewards = json_object();
    JSON_EACH(total, sums)
        json_add(evaluation->mean_rewards, total->string,
                 score_json(total->valuedouble / count, SCORE_DECIMALS));
}

static void evaluate(const struct result *result, struct evaluation *evaluation)
{
    size_t scenarios = result->scenarios.count;
    AUTO_FREE struct scenario_score *scores = xcalloc(scenarios, sizeof(*scores));
    AUTO_FREE struct sample *samples = xcalloc(scenarios, sizeof(*samples));
    double total_usd = 0;
    double sum = 0;
    size_t count = 0;
    size_t next = 0;

    evaluation->scenario_qualities = json_object();
    evaluation->scenario_costs_usd = json_object();
    evaluation->scenario_standard_errors = json_object();
    while (count < scenarios) {
        const char *name = result->scenarios.items[count];
        struct tally tally = tally_scenario(result, name, &next);

        samples[count] = tally.qualities;
        scores[count++] = tally.score;
        sum += tally.score.quality;
        total_usd += tally.total_usd;
        add_scenario(evaluation, name, &tally);
    }
    evaluation->final_score = score_as_written(sum, SCORE_DECIMALS);
    evaluation->mean_quality = score_as_written(sum / (double)count, SCORE_DECIMALS);
    evaluation->qualified = isnan(sum) ? MAYBE_UNKNOWN : maybe_of(sum > 0);
    evaluation->composite_score = score_as_written(score_composite(scores, count), SCORE_DECIMALS);
    evaluation->total_cost_usd = score_as_written(total_usd, COST_DECIMALS);
    evaluation->standard_error = score_as_written(standard_error(samples, count), SCORE_DECIMALS);
    if (!isnan(sum))
        average_rewards(result, evaluation);
}

/* The error is that of the first unscored episode. Aborted ones come last, since an abort is
 * usually the effect of another episode's fault. */
static void explain_no_score(struct result *result)
{
    const struct entry *cause = NULL;

    for (size_t i = 0; i < result->entry_count; i++) {
        const struct entry *entry = result->entries[i];

        if (!entry_is_scored(entry) &&
            (!cause || (cause->end == END_ABORTED && entry->end != END_ABORTED)))
            cause = entry;
    }
    if (cause && entry_end_name(cause))
        result_set_error(result, entry_end_name(cause), cause->detail);
    else
        result_set_error(result, end_name(END_ABORTED), "the run has not finished");
}

static void list_imperfect_references(struct result *result)
{
    const char *last = NULL;

    json_free(&result->imperfect_references);
    for (size_t i = 0; i < result->entry_count; i++) {
        const struct entry *entry = result->entries[i];
        const struct reference *reference = &entry->grade.reference;
        cJSON *item;

        if (!reference->failed.count || streq(entry->scenario, last))
            continue;
        last = entry->scenario;
        result->imperfect_references = result->imperfect_references ?: json_object();
        item = json_add(result->imperfect_references, last, json_object());
        json_add(item, "quality", score_json(reference->quality, SCORE_DECIMALS));
        json_add(item, "failed", json_strings(&reference->failed));
    }
}

void result_add_up(struct result *result)
{
    AUTO_LOSSES struct losses losses = losses_of(result);
    long long scored = 0;

    result_clear_evaluation(result);
    evaluate(result, &result->evaluation);
    list_imperfect_references(result);
    result->complete = !isnan(result->evaluation.final_score);
    for (size_t i = 0; i < result->entry_count; i++)
        scored += entry_is_scored(result->entries[i]);
    json_free(&result->losses);
    result->losses = scored ? losses_to_json(&losses) : NULL;
    if (result_shard(result).count)
        result->shard.complete = maybe_of(scored == result->shard.episodes);
    if (result->complete || result->shard.complete == MAYBE_YES)
        result_set_error(result, NULL, NULL);
    else
        explain_no_score(result);
}

/* A figure that the result leaves unknown claims nothing. */
static int check_figure(const char *name, double stored, double found, struct error *err)
{
    if (isnan(stored) || fabs(stored - found) <= MAX_DIFFERENCE)
        return 0;
    if (isnan(found))
        return error_set(err, "its %s is %.10g, but its episodes give none", name, stored);
    return error_set(err, "its %s is %.10g, but its episodes give %.10g", name, stored, found);
}

static int check_figures(const char *name, const cJSON *stored, const cJSON *found,
                         struct error *err)
{
    JSON_EACH(figure, stored) {
        const cJSON *other = json_get(found, figure->string);

        if (!cJSON_IsNumber(figure) && !cJSON_IsNull(figure))
            return error_set(err, "scenario \"%.100s\": its %s is not a number", figure->string,
                             name);
        if (check_figure(name, cJSON_GetNumberValue(figure), cJSON_GetNumberValue(other), err) < 0)
            return error_wrap(err, "scenario \"%.100s\"", figure->string);
    }
    return 0;
}

static int compare_evaluations(const struct evaluation *stored, const struct evaluation *found,
                               struct error *err)
{
    if (check_figure("final_score", stored->final_score, found->final_score, err) < 0 ||
        check_figure("mean_quality", stored->mean_quality, found->mean_quality, err) < 0 ||
        check_figure("composite_score", stored->composite_score, found->composite_score, err) < 0 ||
        check_figure("total_cost_usd", stored->total_cost_usd, found->total_cost_usd, err) < 0 ||
        check_figure("mean_reward", stored->mean_reward, found->mean_reward, err) < 0 ||
        check_figure("standard_error", stored->standard_error, found->standard_error, err) < 0)
        return -1;
    if (stored->qualified != MAYBE_UNKNOWN && stored->qualified != found->qualified)
        return error_set(err, "\"qualified\" does not follow from its episodes");
    if (check_figures("quality", stored->scenario_qualities, found->scenario_qualities, err) < 0 ||
        check_figures("cost", stored->scenario_costs_usd, found->scenario_costs_usd, err) < 0)
        return -1;
    return check_figures("standard error", stored->scenario_standard_errors,
                         found->scenario_standard_errors, err);
}

int result_check_evaluation(const struct result *result, struct error *err)
{
    AUTO_RESULT struct result *found = result_make();

    evaluate(result, &found->evaluation);
    return compare_evaluations(&result->evaluation, &found->evaluation, err);
}

struct interim result_interim(struct entry *const *entries, size_t count)
{
    struct interim interim = { 0 };

    for (size_t i = 0; i < count; i++) {
        interim.scored += entry_is_scored(entries[i]);
        interim.mean_quality += known_or(entry_quality(entries[i]), 0);
        interim.spent_usd += episode_usage_counted_usd(&entries[i]->usage);
    }
    interim.mean_quality = interim.scored ? interim.mean_quality / (double)interim.scored : NAN;
    return interim;
}
