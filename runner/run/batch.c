#include "runner/run/batch.h"

#include "common/file.h"
#include "common/interrupt.h"
#include "common/log.h"
#include "runner/record/index.h"
#include "runner/run/batch_deliveries.h"
#include "runner/run/batch_intake.h"
#include "runner/run/batch_resume.h"
#include "runner/run/claim.h"
#include "runner/run/metrics.h"
#include "runner/run/result.h"
#include "runner/run/run.h"
#include "runner/run/source.h"

/* Up to this many lines, packs.json is written as each pack ends. */
enum { SHORT_LIST = 256 };

struct batch {
    struct setup *setup;
    const struct pack_list *list;
    struct folder *folder;
    cJSON *index;
    cJSON *deliveries;
    struct pack_run *runs; /* their strings are the index's */
    size_t count;
    double next_save;
};

static int save_index(struct batch *batch, struct error *err)
{
    double began = monotonic_seconds();

    index_settle(batch->index);
    if (json_store_file(batch->folder->fd, FOLDER_INDEX, batch->index, err) < 0)
        return error_wrap(err, "%s", batch->folder->path);
    /* So that a long list is not written out for most of the time. */
    if (batch->list->count > SHORT_LIST)
        batch->next_save = began + 20 * (monotonic_seconds() - began);
    return 0;
}

static int save_backup(struct batch *batch, struct error *err)
{
    index_settle(batch->index);
    if (index_back_up(batch->folder->fd, batch->index, batch->deliveries, err) < 0)
        return error_wrap(err, "%s", batch->folder->path);
    return 0;
}

static int save_both(struct batch *batch, struct error *err)
{
    return save_backup(batch, err) < 0 ? -1 : save_index(batch, err);
}

/* An earlier packs.json stands until the packs are read. The backup takes any added seeds at once,
 * so that a list that is killed with only some of its runs extended refuses fewer. */
static int take_folder(struct batch *batch, struct error *err)
{
    const struct run_options *options = batch->setup->options;

    if (folder_open_for_packs(batch->folder, options->output, options->resume, err) < 0 ||
        !(batch->deliveries = resume_list(batch->folder, batch->index, batch->list, err)))
        return -1;
    file_remove_drafts(batch->folder->fd);
    if (!file_exists(batch->folder->fd, FOLDER_INDEX) && save_index(batch, err) < 0)
        return -1;
    return save_backup(batch, err);
}

/* Whether the line keeps the pack that it first gave. A miner controls what a URL serves, and would
 * get a second draw by changing it. A path is the validator's own. */
static bool is_pinned(const struct submitted *line)
{
    return line->hash || fetch_is_url(line->pack);
}

/* The stored text of the pack with this hash, which may be NULL. The caller frees it. */
static char *read_stored(const struct batch *batch, const char *hash)
{
    struct error ignored;

    return hash ? folder_read_pack(batch->folder->fd, hash, hash, &ignored) : NULL;
}

static bool must_be_read(const struct batch *batch, const struct submitted *line)
{
    AUTO_FREE char *stored =
        is_pinned(line) ? read_stored(batch, deliveries_find(batch->deliveries, line)) : NULL;

    return !stored;
}

/* The text of the line's pack, which the caller frees. A line that has delivered a pack before is
 * never rejected. */
static char *take_pack(const struct batch *batch, size_t i, struct failure *failure)
{
    const struct submitted *line = &batch->list->items[i];
    const char *known = deliveries_find(batch->deliveries, line);
    AUTO_FREE char *text = intake_take(batch->folder->fd, i, failure);
    char *stored;

    if (!known || (text && (!is_pinned(line) || streq(hash_bytes(text, strlen(text)).hex, known))))
        return TAKE_PTR(text);
    stored = read_stored(batch, known);
    if (stored && !is_pinned(line))
        log_warning("uid %d keeps the pack that it gave before: %s", line->uid,
                    failure->err.message);
    if (text)
        error_format(&failure->err, "its URL now gives another pack");
    failure->kind = ERROR_FETCH;
    error_prefix(&failure->err, "%s/" FOLDER_PACK " is damaged, and cannot be replaced", known);
    return stored;
}

static const cJSON *first_with_run(const cJSON *index, const char *hash)
{
    JSON_EACH(item, json_get(index, "packs"))
        if (streq(json_get_string(item, "run"), hash))
            return item;
    return NULL;
}

/* The item starts with the score that its run already has, which no kill then takes from it. */
static int add_run(struct batch *batch, cJSON *item, const char *canonical, struct failure *failure)
{
    struct pack_run run = { batch->setup, batch->folder, json_get_string(item, "run"),
                            json_get_string(item, "source"), json_get_string(item, "pack_hash") };
    const cJSON *first = first_with_run(batch->index, run.name);
    AUTO_RESULT struct result *result = NULL;

    if (first != item) {
        index_copy_outcome(item, first);
        return 0;
    }
    result = claim_folder(&run, canonical, &failure->err);
    failure->kind = ERROR_SANDBOX;
    if (!result)
        return -1;
    if (!result->error.kind)
        index_set_outcome(item, result);
    *ARRAY_PUSH(batch->runs, batch->count) = run;
    return 0;
}

static int add_line(struct batch *batch, size_t i, cJSON *item, struct failure *failure)
{
    const struct submitted *line = &batch->list->items[i];
    AUTO_FREE char *canonical = take_pack(batch, i, failure);
    struct digest hash;

    if (!canonical)
        return -1;
    hash = hash_bytes(canonical, strlen(canonical));
    deliveries_add(batch->deliveries, line, hash.hex);
    index_set_pack(item, hash.hex, fetch_is_url(line->pack) ? hash.hex : line->pack);
    return add_run(batch, item, canonical, failure);
}

static void add_lines(struct batch *batch)
{
    size_t i = 0;

    JSON_EACH(item, json_get(batch->index, "packs")) {
        struct failure failure = { ERROR_SANDBOX };

        if (add_line(batch, i++, item, &failure) == 0)
            continue;
        index_set_failure(item, &failure);
        metrics_count_pack(batch->setup->metrics, json_get_string(item, "status"));
        log_warning("uid %.0f is %s: %s", json_get_number(item, "uid", 0),
                    json_get_string(item, "status"), failure.err.message);
    }
}

static int begin(struct batch *batch, struct error *err)
{
    const struct run_options *options = batch->setup->options;
    const struct pack_list *list = batch->list;
    AUTO_FREE bool *wanted = xcalloc(list->count, sizeof(*wanted));

    if (take_folder(batch, err) < 0)
        return -1;
    for (size_t i = 0; i < list->count; i++)
        wanted[i] = must_be_read(batch, &list->items[i]);
    if (intake_run(list, wanted, options, batch->folder->fd, err) < 0)
        return error_wrap(err, "%s", batch->folder->path);
    suite_keep_to_grade(batch->setup->suite, options->seed, (size_t)options->repeats);
    add_lines(batch);
    suite_keep_to_grade(batch->setup->suite, 0, 0);
    intake_clear(batch->folder->fd);
    return save_both(batch, err);
}

static void on_concluded(void *owner, struct result **result)
{
    struct batch *batch = owner;
    const cJSON *item = first_with_run(batch->index, (*result)->pack_hash);
    AUTO_JSON cJSON *before = json_copy(item);
    struct error ignored;

    index_set_result(batch->index, *result);
    if (!json_equal(before, item) && monotonic_seconds() >= batch->next_save)
        save_index(batch, &ignored);
}

static cJSON *new_index(const struct setup *setup, const struct pack_list *list)
{
    AUTO_RESULT struct result *result = result_new(setup);
    cJSON *index = index_new(result);

    for (const struct submitted *item = list->items; item < list->items + list->count; item++) {
        const char *hash = item->hash && hash_is_hex(item->hash) ? item->hash : NULL;

        index_add_item(index, item->uid, item->block, fetch_is_url(item->pack) ? hash : item->pack);
    }
    return index;
}

cJSON *batch_execute(struct setup *setup, const struct pack_list *list, struct folder *folder,
                     struct failure *failure)
{
    struct batch batch = { setup, list, folder };

    if (setup_prepare_jails(setup, failure) < 0)
        return NULL;
    interrupt_catch();
    batch.index = new_index(setup, list);
    if (begin(&batch, &failure->err) < 0) {
        failure->kind = run_folder_fault(&failure->err);
        json_free(&batch.index);
    } else {
        log_info("Packs         %zu to score, of %zu listed", batch.count, list->count);
        run_schedule(
            &(struct schedule){ setup, folder, batch.runs, batch.count, on_concluded, &batch });
        failure->kind = ERROR_SANDBOX;
        if (save_both(&batch, &failure->err) < 0)
            json_set(batch.index, "error", failure_describe(failure));
    }
    json_free(&batch.deliveries);
    for (size_t i = 0; i < batch.count; i++)
        pack_run_free(&batch.runs[i]);
    free(batch.runs);
    return batch.index;
}
