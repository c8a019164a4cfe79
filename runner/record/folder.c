#include "runner/record/folder.h"

#include "common/file.h"
#include "common/hash.h"
#include "runner/record/untrusted.h"

#include <errno.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#define MAX_ENTRY_BYTES (64 * MIB)

/* record is the file that a run writes first: FOLDER_RESULT, FOLDER_INDEX or FOLDER_ARENA. One that
 * is killed before that is in place leaves only its draft. */
static bool holds_anything(const struct strlist *names, const char *record)
{
    AUTO_FREE char *prefix = xasprintf("%s.", record);

    for (size_t i = 0; i < names->count; i++)
        if (!starts_with(names->items[i], prefix) || !ends_with(names->items[i], ".part"))
            return true;
    return false;
}

static const char *why_in_use(const struct strlist *names, const char *record)
{
    if (strlist_has(names, record))
        return "an earlier run is never overwritten; name a new one, or add --resume";
    if (strlist_has(names, FOLDER_INDEX))
        return "holds the runs of --packs; name a new one";
    if (strlist_has(names, FOLDER_ARENA))
        return "holds the runs of race, ablate or optimize; name a new one";
    if (strlist_has(names, FOLDER_RESULT))
        return "holds the run of a single pack; name a new one";
    return "holds no run; name a new or empty one";
}

static bool holds_run(const struct strlist *names, const char *record)
{
    const char *backup = streq(record, FOLDER_INDEX) ? FOLDER_INDEX_BACKUP : FOLDER_IDENTITY;

    return strlist_has(names, record) ||
           (!streq(record, FOLDER_ARENA) && strlist_has(names, backup));
}

static int check(const char *path, bool resume, const char *record, struct error *err)
{
    AUTO_STRLIST struct strlist names = { 0 };

    if (resume && !path)
        return error_set(err, "--resume needs -o DIR, the folder of the run to finish");
    if (!path)
        return 0;
    if (dir_list(AT_FDCWD, path, &names, err) < 0)
        return err->errnum == ENOENT ? 0 : error_wrap(err, "-o");
    if (!holds_anything(&names, record) || (resume && holds_run(&names, record)))
        return 0;
    return error_set(err, "-o %s: the folder is not empty, and %s", path,
                     why_in_use(&names, record));
}

int folder_check(const char *path, bool resume, struct error *err)
{
    return check(path, resume, FOLDER_RESULT, err);
}

int folder_check_for_packs(const char *path, bool resume, struct error *err)
{
    return check(path, resume, FOLDER_INDEX, err);
}

int folder_check_for_arena(const char *path, bool resume, struct error *err)
{
    return check(path, resume, FOLDER_ARENA, err);
}

static char *make_new_folder(const char *label, struct error *err)
{
    time_t now = time(NULL);
    struct tm utc;
    char stamp[32];

    if (dir_make(AT_FDCWD, FOLDER_DEFAULT_PARENT, 0777, err) < 0)
        return NULL;
    strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%SZ", gmtime_r(&now, &utc));
    for (int count = 1;; count++) {
        AUTO_FREE char *suffix = count > 1 ? xasprintf("-%d", count) : xstrdup("");
        AUTO_FREE char *path = xasprintf(FOLDER_DEFAULT_PARENT "/%s-%.8s%s", stamp, label, suffix);

        if (mkdir(path, 0777) == 0)
            return TAKE_PTR(path);
        if (errno != EEXIST) {
            error_format_errno(err, "cannot make the folder %s", path);
            return NULL;
        }
    }
}

/* The workers of a run that was just killed hold its lock for a moment longer. */
static bool take_lock(int fd, int how)
{
    for (int tries = 0; flock(fd, how | LOCK_NB) < 0 && errno == EWOULDBLOCK; tries++) {
        if (tries == 100)
            return false;
        usleep(20000);
    }
    return true;
}

/* eval --packs locks its own folder and not each run's, or it would run out of descriptors. */
static int open_outer(const char *path, int fd)
{
    AUTO_FREE char *real = realpath(path, NULL);
    struct error ignored;

    if (!real || !hash_is_hex(path_base(real)) || !file_exists(fd, "../" FOLDER_INDEX))
        return -1;
    return dir_open(fd, "..", &ignored);
}

static int take(struct folder *folder, const char *path, bool resume, const char *label,
                const char *record, struct error *err)
{
    AUTO_FREE char *own = path ? xstrdup(path) : make_new_folder(label, err);
    AUTO_CLOSE int outer_fd = -1;
    AUTO_CLOSE int fd = -1;

    if (!own || dir_make(AT_FDCWD, own, 0777, err) < 0 || (fd = dir_open(AT_FDCWD, own, err)) < 0)
        return -1;
    outer_fd = open_outer(own, fd);
    if (!take_lock(fd, LOCK_EX) || (outer_fd >= 0 && !take_lock(outer_fd, LOCK_SH)))
        return error_set(err, "-o %s: another run is using the folder", own);
    if (check(own, resume, record, err) < 0)
        return -1;
    if (!folder->is_scratch && dir_sync_parents(AT_FDCWD, own, err) < 0)
        return -1;
    *folder = (struct folder){ TAKE_PTR(own), TAKE_FD(fd), TAKE_FD(outer_fd), folder->is_scratch };
    return 0;
}

int folder_open(struct folder *folder, const char *path, bool resume, const char *pack_hash,
                struct error *err)
{
    return take(folder, path, resume, pack_hash ?: "no-skill", FOLDER_RESULT, err);
}

int folder_open_for_packs(struct folder *folder, const char *path, bool resume, struct error *err)
{
    return take(folder, path, resume, "packs", FOLDER_INDEX, err);
}

int folder_open_for_arena(struct folder *folder, const char *path, bool resume, const char *label,
                          struct error *err)
{
    return take(folder, path, resume, label, FOLDER_ARENA, err);
}

int folder_share(struct folder *folder, const char *path, struct error *err)
{
    AUTO_CLOSE int fd = dir_open(AT_FDCWD, path, err);

    if (fd < 0)
        return error_wrap(err, "-o");
    if (!take_lock(fd, LOCK_SH))
        return error_set(err, "-o %s: another run is using the folder", path);
    *folder = (struct folder){ xstrdup(path), TAKE_FD(fd), -1 };
    return 0;
}

int folder_make_inside(const struct folder *folder, const char *path, struct error *err)
{
    if (dir_make(folder->fd, path, 0777, err) < 0 ||
        (!folder->is_scratch && dir_sync_parents(folder->fd, path, err) < 0))
        return -1;
    return dir_open(folder->fd, path, err);
}

int folder_make_beside(const struct folder *folder, const char *path, struct error *err)
{
    AUTO_FREE char *above = path_dir(path);

    if (dir_make(folder->fd, path, 0777, err) < 0 ||
        (!folder->is_scratch && dir_sync(folder->fd, above, err) < 0))
        return -1;
    return dir_open(folder->fd, path, err);
}

int folder_write(const struct folder *folder, int dir_fd, const char *path, const char *text,
                 struct error *err)
{
    return (folder->is_scratch ? file_replace : file_store)(dir_fd, path, text, strlen(text), err);
}

int folder_write_json(const struct folder *folder, int dir_fd, const char *path, const cJSON *value,
                      struct error *err)
{
    return (folder->is_scratch ? json_write_file : json_store_file)(dir_fd, path, value, err);
}

int folder_write_entry(int dir_fd, const char *path, const struct entry *entry, bool is_synced,
                       struct error *err)
{
    AUTO_JSON cJSON *json = entry_to_json(entry);

    return (is_synced ? json_store_file : json_write_file)(dir_fd, path, json, err);
}

int folder_write_result(int run_fd, const struct result *result, bool is_synced, struct error *err)
{
    AUTO_JSON cJSON *json = result_to_json(result);

    return (is_synced ? json_store_file : json_write_file)(run_fd, FOLDER_RESULT, json, err);
}

char *folder_episode_path(const char *scenario, long long seed)
{
    return xasprintf(FOLDER_EPISODES "/%s/%lld", scenario, seed);
}

struct entry *folder_read_any_entry(int run_fd, const char *scenario, long long seed,
                                    struct error *err)
{
    AUTO_FREE char *folder = folder_episode_path(scenario, seed);
    AUTO_FREE char *path = path_join(folder, ENTRY_FILE);
    cJSON *json = untrusted_read_json(run_fd, path, MAX_ENTRY_BYTES, err);

    if (json)
        return entry_from_json(json);
    error_prefix(err, "%s", path);
    return NULL;
}

struct entry *folder_read_entry(int run_fd, const char *scenario, long long seed)
{
    struct error ignored;
    AUTO_ENTRY struct entry *entry = folder_read_any_entry(run_fd, scenario, seed, &ignored);

    if (!entry || entry_check(entry, &ignored) < 0 || !entry_is_of(entry, scenario, seed) ||
        !entry_end_name(entry))
        return NULL;
    return TAKE_PTR(entry);
}

char *folder_read_pack(int dir_fd, const char *dir, const char *hash, struct error *err)
{
    AUTO_FREE char *path = path_join(dir, FOLDER_PACK);
    AUTO_BUF struct buf text = { 0 };

    if (file_read(dir_fd, path, FOLDER_MAX_PACK_BYTES, &text, err) < 0)
        return NULL;
    if (streq(hash_bytes(buf_string(&text), text.len).hex, hash))
        return buf_take(&text);
    error_format(err, "%s is not the run's pack: its hash differs", path);
    return NULL;
}

void folder_close(struct folder *folder)
{
    if (folder->path) {
        close_fd(&folder->fd);
        close_fd(&folder->outer_fd);
    }
    free(TAKE_PTR(folder->path));
}
