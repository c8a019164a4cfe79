/* A run's folder. One run holds it at a time, and none ever writes over another's.
 *
 * Evidence and results are synced before they are reported. report.html, controls/, events and
 * metrics are not. */
#pragma once

#include "runner/record/result.h"

#define FOLDER_DEFAULT_PARENT "runs"
#define FOLDER_RESULT "result.json"
#define FOLDER_PACK "pack.json"
#define FOLDER_IDENTITY "run.json"
#define FOLDER_EPISODES "episodes"
/* In place of those, in a folder of many runs. */
#define FOLDER_INDEX "packs.json"
#define FOLDER_INDEX_BACKUP "packs.backup.json"
/* And in a folder of runs that are played round by round. */
#define FOLDER_ARENA "arena.json"
/* Well above the largest pack that --force takes. */
#define FOLDER_MAX_PACK_BYTES (96 * MIB)

struct folder {
    char *path;
    int fd;          /* locked; valid if path is set */
    int outer_fd;    /* the same for the folder of many runs that it is in; -1 if it is in none */
    bool is_scratch; /* the caller's to set: it is thrown away, so nothing in it is synced */
};

/* Says, without making anything, whether -o path could be used. */
int folder_check(const char *path, bool resume, struct error *err);
/* Makes the folder if need be, and takes it. With no path it is a new one under runs/, named by the
 * time and pack_hash, which may be NULL. */
int folder_open(struct folder *folder, const char *path, bool resume, const char *pack_hash,
                struct error *err);
/* The same two for a folder of many runs. */
int folder_check_for_packs(const char *path, bool resume, struct error *err);
int folder_open_for_packs(struct folder *folder, const char *path, bool resume, struct error *err);
/* And for one with FOLDER_ARENA, which is named after label if there is no path. */
int folder_check_for_arena(const char *path, bool resume, struct error *err);
int folder_open_for_arena(struct folder *folder, const char *path, bool resume, const char *label,
                          struct error *err);
/* Takes a folder that is there, beside any others that take it in this way. */
int folder_share(struct folder *folder, const char *path, struct error *err);
/* Makes a folder at path in there, and syncs those that lead to it. Returns a descriptor. */
int folder_make_inside(const struct folder *folder, const char *path, struct error *err);
/* The same where the folder above path is known to be on the disk. */
int folder_make_beside(const struct folder *folder, const char *path, struct error *err);
/* Both replace a file of the run and sync it. dir_fd is the folder, or one inside it. */
int folder_write(const struct folder *folder, int dir_fd, const char *path, const char *text,
                 struct error *err);
int folder_write_json(const struct folder *folder, int dir_fd, const char *path, const cJSON *value,
                      struct error *err);
/* Both replace the file. If is_synced, it then survives a power cut. */
int folder_write_entry(int dir_fd, const char *path, const struct entry *entry, bool is_synced,
                       struct error *err);
int folder_write_result(int run_fd, const struct result *result, bool is_synced, struct error *err);
/* The episode's folder, relative to the run's. The caller frees it. */
char *folder_episode_path(const char *scenario, long long seed);
/* What the episode's episode.json holds, unchecked. The caller owns it. Errors name the file. */
struct entry *folder_read_any_entry(int run_fd, const char *scenario, long long seed,
                                    struct error *err);
/* The same, but NULL if it is missing, damaged, or another episode's. */
struct entry *folder_read_entry(int run_fd, const char *scenario, long long seed);
/* The text of the pack that the run in dir stored, which must have this hash. The caller frees it.
 */
char *folder_read_pack(int dir_fd, const char *dir, const char *hash, struct error *err);
/* Accepts a zeroed one. */
void folder_close(struct folder *folder);
