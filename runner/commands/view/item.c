/* One item's summary, from its record. */
#include "common/file.h"
#include "runner/commands/view/live.h"
#include "runner/commands/view/shelf.h"
#include "runner/record/folder.h"
#include "runner/record/result_read.h"
#include "runner/record/result_totals.h"
#include "runner/record/untrusted.h"

#include <math.h>

#define MAX_REPORT_BYTES (32 * MIB)

static const char *const kinds[][2] = {
    [ITEM_RUN] = { "run", FOLDER_RESULT },
    [ITEM_LIST] = { "list", FOLDER_INDEX },
    [ITEM_RACE] = { "race", "race.json" },
    [ITEM_ABLATION] = { "ablate", "ablate.json" },
    [ITEM_OPTIMIZATION] = { "optimize", "optimize.json" },
    [ITEM_RANKING] = { "rank", NULL },
    [ITEM_OTHER] = { "file", NULL },
};

const char *item_kind_name(enum item_kind kind)
{
    return kinds[kind][0];
}

const char *item_record_name(enum item_kind kind)
{
    return kinds[kind][1];
}

cJSON *item_read_report(const struct item *item)
{
    const char *record = item_record_name(item->kind);
    AUTO_FREE char *path = record ? path_join(item->path, record) : xstrdup(item->path);
    AUTO_CLOSE int fd = dir_open(AT_FDCWD, ".", &(struct error){ 0 });

    return untrusted_read_json(fd, path, MAX_REPORT_BYTES, &(struct error){ 0 });
}

struct result *item_read_result(const struct item *item, struct error *err)
{
    AUTO_CLOSE int fd = dir_open(AT_FDCWD, item->path, err);

    return fd < 0 ? NULL : result_read(fd, FOLDER_RESULT, RESULT_MAX_BYTES_TO_VIEW, 0, err);
}

static char *copy(const char *text)
{
    return text ? xstrdup(text) : NULL;
}

/* A run lists its episodes only as it ends, so one that was killed has them only in its folders. */
static double cost_in_folders(const struct item *item, const struct result *result)
{
    AUTO_CLOSE int fd = dir_open(AT_FDCWD, item->path, &(struct error){ 0 });
    AUTO_STRLIST struct strlist episodes = { 0 };
    double usd = 0;

    live_list_episodes(fd, result, &episodes);
    for (size_t i = 0; i < episodes.count; i++) {
        AUTO(live_episode_free) struct live_episode live = { 0 };

        live_episode_read(&live, fd, episodes.items[i], false, NULL);
        usd += positive_or(live.usd, 0);
    }
    return usd;
}

static void summarize_run(struct item *item)
{
    struct error err = { 0 };
    AUTO_RESULT struct result *result = item_read_result(item, &err);
    struct interim interim;

    if (!result || result_check(result, RESULT_SHAPE | RESULT_TOTALS, &err) < 0) {
        item->outcome = xstrdup("damaged");
        return;
    }
    item->source = xstrdup(result->source ?: "no skill");
    item->pack_hash = copy(result->pack_hash);
    item->model = copy(result->model);
    item->is_scripted = result->scripted_model;
    item->config_digest = copy(result->config_digest);
    item->score = result->complete ? result->evaluation.final_score : NAN;
    item->max_score = (double)result_scenario_count(result);
    item->standard_error = result->evaluation.standard_error;
    interim = result_interim(result->entries, result->entry_count);
    if (!result->entry_count && !item->is_in_use)
        interim.spent_usd = cost_in_folders(item, result);
    item->cost_usd = positive_or(interim.spent_usd, NAN);
    if (result->complete)
        item->outcome =
            xstrdup(result->evaluation.qualified == MAYBE_YES ? "qualified" : "not qualified");
    else if (streq(result->error.kind, "skipped"))
        item->outcome = xasprintf("%zu episodes, mean %.3f", interim.scored, interim.mean_quality);
    else
        item->outcome = xasprintf("no score: %.40s", result->error.kind ?: "unfinished");
}

static bool is_undecided(const cJSON *race)
{
    JSON_EACH(pack, json_get(race, "packs"))
        if (streq(json_get_string(pack, "verdict"), "undecided"))
            return true;
    return false;
}

static char *outcome_of(enum item_kind kind, const cJSON *report)
{
    const cJSON *winner = json_get(report, "winner");

    if (!json_get_bool(report, "complete"))
        return xstrdup("unfinished");
    switch (kind) {
    case ITEM_LIST:
        return xasprintf("%zu packs", json_count(json_get(report, "packs")));
    case ITEM_RACE:
        return cJSON_IsString(winner)
                   ? xasprintf("%s is better", winner->valuestring)
                   : xstrdup(is_undecided(report) ? "undecided" : "none is better");
    case ITEM_ABLATION:
        return xasprintf("%zu sections", json_count(json_get(report, "sections")));
    case ITEM_OPTIMIZATION:
        return xstrdup(json_get_bool(report, "improved") ? "improved" : "not improved");
    default:
        return isnan(json_get_number(winner, "uid", NAN))
                   ? xstrdup("no weights")
                   : xasprintf("uid %.0f wins", json_get_number(winner, "uid", 0));
    }
}

void item_summarize(struct item *item)
{
    AUTO_JSON cJSON *report = item->kind == ITEM_RUN ? NULL : item_read_report(item);

    item->score = item->max_score = item->standard_error = item->cost_usd = NAN;
    if (item->kind == ITEM_RUN) {
        summarize_run(item);
        return;
    }
    if (item->kind == ITEM_OTHER && cJSON_IsArray(json_get(report, "leaderboard")) &&
        json_get(report, "weights"))
        item->kind = ITEM_RANKING;
    item->source = copy(json_get_string(json_get(report, "base") ?: report, "source"));
    item->model = copy(json_get_string(report, "model"));
    item->is_scripted = json_get_bool(report, "scripted_model");
    item->cost_usd = json_get_number(report, "cost_usd", NAN);
    item->outcome = outcome_of(item->kind, report);
}

void item_free(struct item *item)
{
    free(item->path);
    free(item->name);
    free(item->parent);
    free(item->source);
    free(item->pack_hash);
    free(item->model);
    free(item->config_digest);
    free(item->outcome);
}
