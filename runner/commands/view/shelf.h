/* What a folder holds for the dashboard: a summary of each run, list, race and so on. Its files may
 * be anyone's. A summary is read again only when its record has changed, or its command has
 * stopped. */
#pragma once

#include "runner/record/result.h"

#include <sys/stat.h>

enum item_kind {
    ITEM_RUN,
    ITEM_LIST,
    ITEM_RACE,
    ITEM_ABLATION,
    ITEM_OPTIMIZATION,
    ITEM_RANKING,
    ITEM_OTHER
};

/* Numbers are NAN, and strings NULL, where they are unknown. */
struct item {
    char *path; /* from the shelf's folder, as bytes; "." for that itself */
    char *name; /* the same as text */
    enum item_kind kind;
    char *parent; /* the path of the list or race that a run is part of */
    bool is_running;
    double time; /* when it began */

    bool is_in_use;     /* a command holds its folder, or the one that it is part of */
    struct stat record; /* of the file that the rest is from */
    char *source;
    char *pack_hash;
    char *model;
    bool is_scripted;
    char *config_digest;
    double score;
    double max_score;
    double standard_error;
    double cost_usd;
    char *outcome; /* a few words */
};

/* Start one as { 0 }. */
struct shelf {
    struct item *items; /* by path */
    size_t count;
    bool is_cut; /* there were too many folders to look in all */
};

/* Looks through the working directory again, following no link. */
void shelf_update(struct shelf *shelf);
/* Borrowed until the next update, or NULL. */
const struct item *shelf_find(const struct shelf *shelf, const char *name);
void shelf_free(struct shelf *shelf);

const char *item_kind_name(enum item_kind kind);
/* The report of an item that is no run; NULL if it has none yet. The caller owns it. */
cJSON *item_read_report(const struct item *item);
/* A run's result, unchecked. The caller owns it. */
struct result *item_read_result(const struct item *item, struct error *err);
/* Fills in what is below record, from the files. */
void item_summarize(struct item *item);
/* The name of the file that a summary is from, in the item's folder. */
const char *item_record_name(enum item_kind kind);
void item_free(struct item *item);
