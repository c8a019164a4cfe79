/* A skill's files, from a folder or an archive. Both give the same tree for the same skill: its
 * regular files, without hidden ones. Errors name the file inside the skill. */
#pragma once

#include "common/buf.h"
#include "common/json.h"
#include "common/tree.h"

/* Far more than a pack can hold, so that a near miss is told its real size. */
#define SKILL_MAX_BYTES MIB
#define SKILL_MAX_ENTRIES 10000

int skill_read_folder(const char *dir, struct tree *files, struct error *err);

/* Whether the bytes start as a tar, a gzip file or a zip does. */
bool skill_is_archive(const struct buf *bytes);
int skill_read_archive(const struct buf *bytes, struct tree *files, struct error *err);

/* Whether any part of the path is a dotfile or macOS's litter. */
bool skill_leaves_out(const char *path);
/* Refuses all but a regular file or a folder. */
int skill_check_type(const char *path, mode_t mode, struct error *err);
/* text_decode(), which also refuses a binary file. The caller frees the result. */
char *skill_decode(const char *bytes, size_t len, struct error *err);
/* A pack's "files", which the caller owns. Folders that hold everything are dropped from names. */
cJSON *skill_to_files(const struct tree *tree, struct error *err);
