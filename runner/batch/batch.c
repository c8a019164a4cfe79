#include "runner/batch/batch.h"

#include "common/file.h"
#include "common/interrupt.h"
#include "common/log.h"
#include "runner/batch/index.h"
#include "runner/batch/intake.h"
#include "runner/report/metrics.h"
#include "runner/run/result.h"
#include "runner/run/run.h"
#include "runner/run/source.h"

struct batch {
    struct setup *setup;
    const struct pack_list *list;
    struct folder *folder;
    cJSON *index;
    struct pack_run *runs; /* their strings are the index's */
    size_t count;
    double next_save;
};

static int save_index(struct batch *batch, struct error *err)
{
    double began = monotonic_seconds();

    index_settle(batch->index);
    if (json_write_file(batch->folder->fd, FOLDER_INDEX, batch->index, err) < 0)
        return error_wrap(err, "%s", batch->folder->path);
    /* So that a long list is not written out for most of the time. */
    batch->next_save = began + 20 * (monotonic_seconds() - began);
    return 0;
}

/* Checks what the folder holds, and says which packs it lacks. A hash that is only claimed is not
 * enough: or anyone could claim the best pack's. */
static int survey_folder(struct batch *batch, bool *wanted, struct error *err)
{
    int fd = batch->folder->fd;
    AUTO_JSON cJSON *earlier = NULL;
    struct error ignored;

    if (file_exists(fd, FOLDER_INDEX) && (!(earlier = index_read(batch->folder->path, err)) ||
                                          result_check_same_run(earlier, batch->index, err) < 0))
        return error_wrap(err, "cannot resume %s", batch->folder->path);
    for (size_t i = 0; i < batch->list->count; i++) {
        const struct submitted *item = &batch->list->items[i];
        bool is_known = item->hash && source_is_hash(item->hash) &&
                        index_has_run(earlier, item->uid, item->hash);
        AUTO_FREE char *stored =
            is_known ? folder_read_pack(fd, item->hash, item->hash, &ignored) : NULL;

        wanted[i] = !stored;
    }
    file_remove_drafts(fd);
    return earlier ? 0 : save_index(batch, err);
}

static int add_run(struct batch *batch, cJSON *item, const char *where, const char *canonical,
                   struct error *err)
{
    struct digest hash = hash_bytes(canonical, strlen(canonical));
    struct pack_run *run;

    index_set_pack(item, hash.hex, fetch_is_url(where) ? hash.hex : where);
    for (size_t i = 0; i < batch->count; i++)
        if (streq(batch->runs[i].pack_hash, hash.hex))
            return 0;
    run = ARRAY_PUSH(batch->runs, batch->count);
    *run = (struct pack_run){ batch->setup, batch->folder, json_get_string(item, "run"),
                              json_get_string(item, "source"), json_get_string(item, "pack_hash") };
    return pack_run_claim(run, canonical, err);
}

static int add_runs(struct batch *batch, const bool *wanted, struct error *err)
{
    size_t i = 0;

    JSON_EACH(item, json_get(batch->index, "packs")) {
        const struct submitted *submitted = &batch->list->items[i];
        struct failure failure = { "sandbox" };
        AUTO_FREE char *canonical = wanted[i] ? intake_take(batch->folder->fd, i, &failure)
                                              : folder_read_pack(batch->folder->fd, submitted->hash,
                                                                 submitted->hash, &failure.err);

        i++;
        if (canonical) {
            if (add_run(batch, item, submitted->pack, canonical, err) < 0)
                return -1;
            continue;
        }
        index_set_failure(item, &failure);
        metrics_count_pack(batch->setup->metrics, json_get_string(item, "status"));
        log_warning("uid %d is %s: %s", submitted->uid, json_get_string(item, "status"),
                    failure.err.message);
    }
    return 0;
}

static int begin(struct batch *batch, struct error *err)
{
    const struct run_options *options = batch->setup->options;
    AUTO_FREE bool *wanted = xcalloc(batch->list->count, sizeof(*wanted));
    int status;

    if (folder_open_for_packs(batch->folder, options->output, options->resume, err) < 0 ||
        survey_folder(batch, wanted, err) < 0)
        return -1;
    if (intake_run(batch->list, wanted, options, batch->folder->fd, err) < 0)
        return error_wrap(err, "%s", batch->folder->path);
    status = add_runs(batch, wanted, err);
    intake_clear(batch->folder->fd);
    return status < 0 ? -1 : save_index(batch, err);
}

static void on_concluded(void *owner, cJSON **result)
{
    struct batch *batch = owner;
    struct error ignored;

    index_set_result(batch->index, *result);
    if (monotonic_seconds() >= batch->next_save)
        save_index(batch, &ignored);
}

static cJSON *new_index(const struct setup *setup, const struct pack_list *list)
{
    AUTO_JSON cJSON *result = result_new(setup);

    return index_new(list, result);
}

cJSON *batch_execute(struct setup *setup, const struct pack_list *list, struct folder *folder,
                     struct failure *failure)
{
    struct batch batch = { setup, list, folder };

    if (setup_prepare_machine(setup, failure) < 0)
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
        failure->kind = end_name(END_SANDBOX);
        if (save_index(&batch, &failure->err) < 0)
            json_set(batch.index, "error", failure_describe(failure));
    }
    free(batch.runs);
    return batch.index;
}
