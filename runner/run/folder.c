#include "runner/run/folder.h"

#include "common/file.h"
#include "runner/episode/entry.h"

#include <errno.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

/* A run that is killed before its result.json is in place leaves only that file's draft. */
static bool holds_anything(const struct strlist *names)
{
    for (size_t i = 0; i < names->count; i++)
        if (!starts_with(names->items[i], FOLDER_RESULT ".") ||
            !ends_with(names->items[i], ".part"))
            return true;
    return false;
}

int folder_check(const char *path, bool resume, struct error *err)
{
    AUTO_STRLIST struct strlist names = { 0 };

    if (resume && !path)
        return error_set(err, "--resume needs -o DIR, the folder of the run to finish");
    if (!path)
        return 0;
    if (dir_list(AT_FDCWD, path, &names, err) < 0)
        return err->errnum == ENOENT ? 0 : error_wrap(err, "-o");
    if (!holds_anything(&names) || (resume && strlist_has(&names, FOLDER_RESULT)))
        return 0;
    return error_set(err, "-o %s: the folder is not empty, and %s", path,
                     strlist_has(&names, FOLDER_RESULT)
                         ? "an earlier run is never overwritten; name a new one, or add --resume"
                         : "holds no run; name a new or empty one");
}

static char *make_new_folder(const char *pack_hash, struct error *err)
{
    time_t now = time(NULL);
    struct tm utc;
    char stamp[32];

    if (dir_make(AT_FDCWD, FOLDER_DEFAULT_PARENT, 0777, err) < 0)
        return NULL;
    strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%SZ", gmtime_r(&now, &utc));
    for (int count = 1;; count++) {
        AUTO_FREE char *suffix = count > 1 ? xasprintf("-%d", count) : xstrdup("");
        AUTO_FREE char *path = xasprintf(FOLDER_DEFAULT_PARENT "/%s-%.8s%s", stamp,
                                         pack_hash ? pack_hash : "no-skill", suffix);

        if (mkdir(path, 0777) == 0)
            return TAKE_PTR(path);
        if (errno != EEXIST) {
            error_format_errno(err, "cannot make the folder %s", path);
            return NULL;
        }
    }
}

/* The workers of a run that was just killed hold its lock for a moment longer. */
static bool take_lock(int fd)
{
    for (int tries = 0; flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK; tries++) {
        if (tries == 100)
            return false;
        usleep(20000);
    }
    return true;
}

int folder_open(struct folder *folder, const char *path, bool resume, const char *pack_hash,
                struct error *err)
{
    AUTO_FREE char *own = path ? xstrdup(path) : make_new_folder(pack_hash, err);
    AUTO_CLOSE int fd = -1;

    if (!own || dir_make(AT_FDCWD, own, 0777, err) < 0 || (fd = dir_open(AT_FDCWD, own, err)) < 0)
        return -1;
    if (!take_lock(fd))
        return error_set(err, "-o %s: another run is using the folder", own);
    if (folder_check(own, resume, err) < 0)
        return -1;
    *folder = (struct folder){ TAKE_PTR(own), TAKE_FD(fd) };
    return 0;
}

char *folder_episode_path(const char *scenario, long long seed)
{
    return xasprintf("episodes/%s/%lld", scenario, seed);
}

cJSON *folder_read_entry(int run_fd, const char *scenario, long long seed)
{
    AUTO_FREE char *folder = folder_episode_path(scenario, seed);
    AUTO_FREE char *path = path_join(folder, ENTRY_FILE);
    struct error ignored;

    return json_read_file(run_fd, path, 64 * MIB, 0, &ignored);
}

void folder_close(struct folder *folder)
{
    if (folder->path)
        close_fd(&folder->fd);
    free(TAKE_PTR(folder->path));
}
