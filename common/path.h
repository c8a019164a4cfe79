/* Paths as text: nothing here looks at the disk. */
#pragma once

#include "common/base.h"

/* "dir/name", with no doubled slash. The caller frees it. */
char *path_join(const char *dir, const char *name);
/* Borrowed: what follows the last slash. */
const char *path_base(const char *path);
/* The folder part, "." if there is none. The caller frees it. */
char *path_dir(const char *path);
/* True for a relative path with no empty, "." or ".." part. */
bool path_is_plain(const char *path);
/* Whether path is dir or lies below it, going by their spelling alone. */
bool path_is_within(const char *path, const char *dir);
