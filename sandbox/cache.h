/* trajrun's private folder, $XDG_CACHE_HOME/trajrun, and throw-away space inside it. */
#pragma once

#include "sandbox/idmap.h"

/* The path of a subfolder, which is made if need be. The caller frees it. */
char *cache_dir(const char *name, struct error *err);

/* A folder on the cache's disk that lasts as long as its owner. It is locked while any process
 * holds lock_fd, so what a killed run leaves is told apart from what a live one is using. */
struct scratch {
    char *path;
    int lock_fd; /* the folder itself */
};

/* The folder is the caller's. Its subfolders may come from idmap_make_dir() with a range. */
int scratch_make(struct scratch *scratch, struct error *err);
/* Removes it with all in it. Accepts a zeroed one. */
void scratch_remove(struct scratch *scratch);
/* Removes every scratch folder that has no live owner. */
void scratch_sweep(void);
