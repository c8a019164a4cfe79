#include "runner/run/batch_index.h"

#include "runner/run/source.h"

enum { FORMAT = 1 };

static cJSON *new_item(const struct submitted *submitted)
{
    bool has_hash = submitted->hash && source_is_hash(submitted->hash);
    const char *url_name = has_hash ? submitted->hash : NULL;
    cJSON *item = json_object();

    json_add(item, "uid", json_number(submitted->uid));
    json_add(item, "block", json_number(submitted->block));
    json_add(item, "pack_hash", json_null());
    json_add(item, "source",
             json_string(fetch_is_url(submitted->pack) ? url_name : submitted->pack));
    json_add(item, "status", json_string("unscored"));
    json_add(item, "run", json_null());
    json_add(item, "final_score", json_null());
    return item;
}

cJSON *index_new(const struct pack_list *list, const cJSON *result)
{
    static const char *const shared[] = { "epoch_seed",     "repeats",       "model",
                                          "scripted_model", "config_digest", "config" };
    cJSON *index = json_object();
    cJSON *items;

    json_add(index, "format", json_number(FORMAT));
    json_add(index, "complete", json_bool(false));
    for (size_t i = 0; i < ARRAY_LEN(shared); i++)
        json_add(index, shared[i], json_copy(json_get(result, shared[i])));
    items = json_add(index, "packs", json_array());
    for (size_t i = 0; i < list->count; i++)
        json_push(items, new_item(&list->items[i]));
    return index;
}

void index_set_pack(cJSON *item, const char *pack_hash, const char *source)
{
    json_set(item, "pack_hash", json_string(pack_hash));
    json_set(item, "source", json_string(source));
    json_set(item, "run", json_string(pack_hash));
}

void index_set_failure(cJSON *item, const struct failure *failure)
{
    if (streq(failure->kind, "pack"))
        json_set(item, "status", json_string("rejected"));
    json_set(item, "error", failure_describe(failure));
}

bool index_has_run(const cJSON *index, int uid, const char *pack_hash)
{
    JSON_EACH(item, json_get(index, "packs"))
        if (json_get_number(item, "uid", -1) == uid &&
            streq(json_get_string(item, "run"), pack_hash))
            return true;
    return false;
}

void index_set_result(cJSON *index, const cJSON *result)
{
    const char *pack_hash = json_get_string(result, "pack_hash");
    const cJSON *error = json_get(result, "error");

    JSON_EACH(item, json_get(index, "packs")) {
        if (!streq(json_get_string(item, "run"), pack_hash))
            continue;
        if (error) {
            json_set(item, "error", json_copy(error));
            continue;
        }
        json_set(item, "status", json_string("scored"));
        json_set(item, "final_score",
                 json_copy(json_get(json_get(result, "evaluation"), "final_score")));
    }
}

static bool is_only_aborted(const cJSON *error)
{
    return !error || streq(json_get_string(error, "kind"), "aborted");
}

/* As among episodes, a pack that was aborted is usually the effect of another's error. */
void index_settle(cJSON *index)
{
    struct failure unfinished = { "aborted", { "the run has not finished" } };
    const cJSON *cause = NULL;
    bool is_complete = true;

    JSON_EACH(item, json_get(index, "packs")) {
        const cJSON *error = json_get(item, "error");

        if (!streq(json_get_string(item, "status"), "unscored"))
            continue;
        is_complete = false;
        if (!cause || (is_only_aborted(cause) && !is_only_aborted(error)))
            cause = error;
    }
    json_set(index, "complete", json_bool(is_complete));
    json_remove(index, "error");
    if (!is_complete)
        json_add(index, "error", cause ? json_copy(cause) : failure_describe(&unfinished));
}
