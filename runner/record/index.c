#include "runner/record/index.h"

#include "common/file.h"
#include "common/hash.h"
#include "common/log.h"
#include "common/shape.h"
#include "runner/record/folder.h"
#include "runner/record/identity.h"
#include "runner/record/result_read.h"

enum { FORMAT = 1 };

/* An index has the first from its runs' results. */
static const char *const shared_keys[] = { "epoch_seed", "seed_draw",      "repeats",
                                           "model",      "scripted_model", "config_digest",
                                           "config",     "shard",          NULL };
static const char *const own_keys[] = { "format", "complete",       "packs",
                                        "error",  INDEX_DELIVERIES, NULL };

static int check_item(const struct shape_report *report, const cJSON *item)
{
    static const struct shape_key keys[] = {
        { "uid", cJSON_Number, true },
        { "block", cJSON_Number, false },
        { "pack_hash", cJSON_String, false },
        { "source", cJSON_String, false },
        { "status", cJSON_String, true },
        { "run", cJSON_String, false },
        { 0 },
    };
    static const char *const statuses[] = { "scored", "unscored", "rejected", NULL };
    const char *run = json_get_string(item, "run");

    if (shape_expect_members(report, item, "a pack's entry", keys) < 0 ||
        shape_expect_name(report, json_get(item, "status"), "status", statuses) < 0 ||
        shape_expect_whole(report, json_get(item, "uid"), INDEX_MAX_UID) < 0 ||
        shape_expect_whole(report, shape_get(item, "block"), INDEX_MAX_BLOCK) < 0)
        return -1;
    if (run ? !path_is_plain(run) : streq(json_get_string(item, "status"), "scored"))
        return shape_fail(report, item, "\"run\" must name a folder beside this file");
    return 0;
}

static int check_items(const cJSON *index, struct error *err)
{
    struct shape_report report = { .err = err };

    if (!cJSON_IsArray(json_get(index, "packs")))
        return error_set(err, "it lists no packs");
    JSON_EACH(item, json_get(index, "packs"))
        if (check_item(&report, item) < 0)
            return -1;
    return 0;
}

static int check_index(const cJSON *index, struct error *err)
{
    static const struct shape_key keys[] = {
        { "format", cJSON_Number, true },
        { "complete", SHAPE_BOOL, true },
        { "packs", cJSON_Array, true },
        { 0 },
    };
    struct shape_report report = { .err = err };

    if (shape_expect_members(&report, index, "a list of packs", keys) < 0)
        return -1;
    if (json_get_number(index, "format", 0) != FORMAT)
        return shape_fail(&report, json_get(index, "format"),
                          "this version of trajrun reads only format %d", FORMAT);
    return check_items(index, err);
}

static cJSON *read_file(const char *dir, const char *name, struct error *err)
{
    AUTO_FREE char *path = path_join(dir, name);
    AUTO_JSON cJSON *index = json_read_file(AT_FDCWD, path, 64 * MIB, JSON_UNIQUE_KEYS, err);

    if (!index || check_index(index, err) == 0)
        return TAKE_PTR(index);
    error_prefix(err, "%s", path);
    return NULL;
}

cJSON *index_read(const char *dir, struct error *err)
{
    cJSON *index = read_file(dir, FOLDER_INDEX, err);
    struct error ignored;

    if (index || !(index = read_file(dir, FOLDER_INDEX_BACKUP, &ignored)))
        return index;
    log_warning("%s; " FOLDER_INDEX_BACKUP " is used in its place", err->message);
    json_remove(index, INDEX_DELIVERIES);
    return index;
}

cJSON *index_read_intact(int dir_fd, const char *name)
{
    struct error ignored;
    AUTO_JSON cJSON *index = json_read_file(dir_fd, name, RESULT_MAX_BYTES, JSON_LARGE, &ignored);
    AUTO_RESULT struct result *settings = index_settings(index);

    return identity_is_intact(settings) && check_items(index, &ignored) == 0 ? TAKE_PTR(index)
                                                                             : NULL;
}

int index_back_up(int dir_fd, const cJSON *index, const cJSON *deliveries, struct error *err)
{
    AUTO_JSON cJSON *backup = json_copy(index);

    json_set(backup, INDEX_DELIVERIES, json_copy(deliveries));
    return json_store_file(dir_fd, FOLDER_INDEX_BACKUP, backup, err);
}

void index_add_item(cJSON *index, int uid, double block, const char *source)
{
    cJSON *item = json_push(json_get(index, "packs"), json_object());

    json_add(item, "uid", json_number(uid));
    json_add(item, "block", json_number(block));
    json_add(item, "pack_hash", json_null());
    json_add(item, "source", json_string(source));
    json_add(item, "status", json_string("unscored"));
    json_add(item, "run", json_null());
    json_add(item, "final_score", json_null());
}

cJSON *index_new(const struct result *result)
{
    AUTO_JSON cJSON *shared = result_pick(result, shared_keys);
    cJSON *index = json_object();

    json_add(index, "format", json_number(FORMAT));
    json_add(index, "complete", json_bool(false));
    JSON_EACH(member, shared)
        json_add(index, member->string, json_copy(member));
    json_add(index, "packs", json_array());
    return index;
}

static bool is_among(const char *key, const char *const *keys)
{
    while (*keys && !streq(*keys, key))
        keys++;
    return *keys;
}

void index_keep_unknown(cJSON *index, const cJSON *earlier)
{
    JSON_EACH(member, earlier)
        if (!is_among(member->string, shared_keys) && !is_among(member->string, own_keys))
            json_set(index, member->string, json_copy(member));
}

struct result *index_settings(const cJSON *index)
{
    struct result *settings = result_from_json(json_copy(index));

    json_free(&settings->extra);
    return settings;
}

void index_set_pack(cJSON *item, const char *pack_hash, const char *source)
{
    json_set(item, "pack_hash", json_string(pack_hash));
    json_set(item, "source", json_string(source));
    json_set(item, "run", json_string(pack_hash));
}

void index_set_failure(cJSON *item, const struct failure *failure)
{
    if (failure->kind == ERROR_PACK)
        json_set(item, "status", json_string("rejected"));
    json_set(item, "error", failure_describe(failure));
}

void index_set_outcome(cJSON *item, const struct result *result)
{
    AUTO_JSON cJSON *picked = result_pick(result, (const char *[]){ "error", NULL });
    bool is_scored = !result->error.kind && result->complete;

    json_set(item, "status", json_string(is_scored ? "scored" : "unscored"));
    json_set(item, "final_score",
             is_scored ? json_float(result->evaluation.final_score) : json_null());
    json_remove(item, "error");
    json_remove(item, INDEX_SLICE_DONE);
    if (result->error.kind)
        json_add(item, "error", json_take(picked, "error"));
    else if (!is_scored)
        json_add(item, INDEX_SLICE_DONE, json_bool(true));
}

void index_copy_outcome(cJSON *item, const cJSON *other)
{
    static const char *const keys[] = { "status", "final_score", "error", INDEX_SLICE_DONE };

    for (size_t i = 0; i < ARRAY_LEN(keys); i++)
        if (json_get(other, keys[i]))
            json_set(item, keys[i], json_copy(json_get(other, keys[i])));
}

void index_set_result(cJSON *index, const struct result *result)
{
    const char *pack_hash = result->pack_hash;

    JSON_EACH(item, json_get(index, "packs"))
        if (streq(json_get_string(item, "run"), pack_hash))
            index_set_outcome(item, result);
}

bool index_has_ended(const cJSON *index)
{
    JSON_EACH(item, json_get(index, "packs"))
        if (streq(json_get_string(item, "status"), "unscored") && !json_get(item, "error") &&
            !json_get_bool(item, INDEX_SLICE_DONE))
            return false;
    return true;
}

static bool is_aborted(const cJSON *error)
{
    return streq(json_get_string(error, "kind"), "aborted");
}

/* As among episodes, a pack that was aborted is usually the effect of another's error. */
void index_settle(cJSON *index)
{
    struct failure unfinished = { ERROR_ABORTED, { "the run has not finished" } };
    const cJSON *cause = NULL;
    bool is_complete = true;
    bool has_fault = false;

    JSON_EACH(item, json_get(index, "packs")) {
        const cJSON *error = json_get(item, "error");

        if (!streq(json_get_string(item, "status"), "unscored"))
            continue;
        is_complete = false;
        has_fault = has_fault || !json_get_bool(item, INDEX_SLICE_DONE);
        if (error && (!cause || (is_aborted(cause) && !is_aborted(error))))
            cause = error;
    }
    json_set(index, "complete", json_bool(is_complete));
    json_remove(index, "error");
    if (json_get(index, "shard"))
        json_set(json_get(index, "shard"), "complete", json_bool(!has_fault));
    if (has_fault)
        json_add(index, "error", cause ? json_copy(cause) : failure_describe(&unfinished));
}
