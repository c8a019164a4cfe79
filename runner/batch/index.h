/* packs.json: what became of each line of a list. docs/validators.md has the format. */
#pragma once

#include "runner/batch/pack_list.h"
#include "runner/run/failure.h"

/* On an item that is unscored only because the other slices have the rest of its episodes. */
#define INDEX_SLICE_DONE "shard_complete"

/* Reads and checks the one in that folder, which may be anyone's. The caller owns it. */
cJSON *index_read(const char *dir, struct error *err);
/* An index in which every pack is unscored. result is any run's, for the settings that they share.
 * The caller owns it. */
cJSON *index_new(const struct pack_list *list, const cJSON *result);
/* These take an item of its "packs". */
void index_set_pack(cJSON *item, const char *pack_hash, const char *source);
void index_set_failure(cJSON *item, const struct failure *failure);
/* Whether this uid has been shown to have the pack with this hash. index may be NULL. */
bool index_has_run(const cJSON *index, int uid, const char *pack_hash);
/* Gives the result's outcome to every item that has its pack. */
void index_set_result(cJSON *index, const cJSON *result);
/* Whether every item has an outcome, be it an error. */
bool index_has_ended(const cJSON *index);
/* Sets "complete" and "error" from the items. */
void index_settle(cJSON *index);
