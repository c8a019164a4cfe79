/* packs.json: what became of each line of a list. docs/reference/validators.md has the format. */
#pragma once

#include "runner/record/result.h"

#define INDEX_MAX_UID 65535
#define INDEX_MAX_BLOCK 0x1p53

/* On an item that is unscored only because the other slices have the rest of its episodes. */
#define INDEX_SLICE_DONE "shard_complete"

/* What the backup has beyond packs.json: see runner/run/batch_deliveries.h. */
#define INDEX_DELIVERIES "deliveries"

/* Reads and checks the one in that folder, which may be anyone's; or, with a warning, its backup.
 * The caller owns it. */
cJSON *index_read(const char *dir, struct error *err);
/* Reads packs.json or its backup, by name. NULL if it is missing, or too damaged to show its
 * settings and its packs. The caller owns it. */
cJSON *index_read_intact(int dir_fd, const char *name);
/* The settings that its runs share, as a result with no pack. The caller owns it. */
struct result *index_settings(const cJSON *index);
/* Writes the backup. deliveries may be NULL. */
int index_back_up(int dir_fd, const cJSON *index, const cJSON *deliveries, struct error *err);
/* An index with no packs. result is any run's, for the settings that they share. The caller owns
 * it. */
cJSON *index_new(const struct result *result);
/* Gives it the top-level members of earlier, which may be NULL, that this version does not know. */
void index_keep_unknown(cJSON *index, const cJSON *earlier);
/* Adds a pack that is unscored. block may be NAN, and source NULL. */
void index_add_item(cJSON *index, int uid, double block, const char *source);
/* These take an item of its "packs". */
void index_set_pack(cJSON *item, const char *pack_hash, const char *source);
void index_set_failure(cJSON *item, const struct failure *failure);
void index_set_outcome(cJSON *item, const struct result *result);
/* Gives the item the outcome of another that has the same pack. */
void index_copy_outcome(cJSON *item, const cJSON *other);
/* Gives the result's outcome to every item that has its pack. */
void index_set_result(cJSON *index, const struct result *result);
/* Whether every item has an outcome, be it an error. */
bool index_has_ended(const cJSON *index);
/* Sets "complete" and "error" from the items. */
void index_settle(cJSON *index);
