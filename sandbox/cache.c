#include "sandbox/cache.h"

#include "common/file.h"
#include "common/log.h"

#include <errno.h>
#include <pwd.h>
#include <sys/file.h>
#include <unistd.h>

static char *cache_root(struct error *err)
{
    const char *xdg = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    const struct passwd *user;

    if (xdg && xdg[0] == '/')
        return path_join(xdg, "trajrun");
    if (home && home[0] == '/')
        return path_join(home, ".cache/trajrun");
    user = getpwuid(geteuid());
    if (user)
        return path_join(user->pw_dir, ".cache/trajrun");
    error_format(err, "there is no home folder for trajrun's cache; set XDG_CACHE_HOME");
    return NULL;
}

char *cache_dir(const char *name, struct error *err)
{
    AUTO_FREE char *root = cache_root(err);
    AUTO_FREE char *path = root ? path_join(root, name) : NULL;
    struct stat st;

    if (!path)
        return NULL;
    if (dir_make(AT_FDCWD, path, 0700, err) < 0) {
        error_format(err, "%s; set XDG_CACHE_HOME to a folder that you can write", err->message);
        return NULL;
    }
    /* Images hold set-id programs and folders that anyone may write. */
    if (stat(root, &st) < 0 || st.st_uid != geteuid() ||
        ((st.st_mode & 077) && chmod(root, 0700) < 0)) {
        error_format(err, "%s belongs to another user; set XDG_CACHE_HOME to a folder of your own",
                     root);
        return NULL;
    }
    return TAKE_PTR(path);
}

int scratch_make(struct scratch *scratch, struct error *err)
{
    AUTO_FREE char *parent = cache_dir("scratch", err);
    AUTO_CLOSE int parent_fd = parent ? dir_open(AT_FDCWD, parent, err) : -1;
    AUTO_FREE char *path = NULL;
    AUTO_CLOSE int fd = -1;

    if (parent_fd < 0)
        return -1;
    path = path_join(parent, "XXXXXX");
    /* The parent's lock keeps a sweep away until the new folder has its own. */
    if (TEMP_FAILURE_RETRY(flock(parent_fd, LOCK_SH)) < 0 || !mkdtemp(path))
        return error_errno(err, "cannot make a folder in %s", parent);
    fd = dir_open(AT_FDCWD, path, err);
    if (fd < 0 || flock(fd, LOCK_EX) < 0)
        return error_errno(err, "cannot lock %s", path);
    *scratch = (struct scratch){ TAKE_PTR(path), TAKE_FD(fd) };
    return 0;
}

/* Removes what belongs to subordinate ids as them. Their folders start within a few levels of the
 * top; below that lies only what a jail made, which may be of any depth. */
static int remove_foreign(int dir_fd, int levels, struct error *err)
{
    AUTO_STRLIST struct strlist names = { 0 };

    if (dir_list(dir_fd, ".", &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        AUTO_CLOSE int fd = -1;
        struct idmap map;
        struct stat st;

        if (fstatat(dir_fd, name, &st, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISDIR(st.st_mode))
            continue;
        if (st.st_uid != geteuid()) {
            if (idmap_range(&map, err) < 0 || idmap_remove_dir(&map, dir_fd, name, err) < 0)
                return -1;
            continue;
        }
        (void)!fchmodat(dir_fd, name, 0700, AT_SYMLINK_NOFOLLOW);
        fd = dir_open(dir_fd, name, err);
        if (fd < 0 || (levels > 1 && remove_foreign(fd, levels - 1, err) < 0))
            return -1;
    }
    return 0;
}

void scratch_remove(struct scratch *scratch)
{
    struct error err = { 0 };

    if (!scratch->path)
        return;
    if ((geteuid() != 0 && remove_foreign(scratch->lock_fd, 10, &err) < 0) ||
        remove_tree(AT_FDCWD, scratch->path, &err) < 0)
        log_warning("%s is left behind: %s", scratch->path, err.message);
    close_fd(&scratch->lock_fd);
    free(TAKE_PTR(scratch->path));
}

void scratch_sweep(void)
{
    struct error ignored;
    AUTO_FREE char *root = cache_root(&ignored);
    AUTO_FREE char *parent = root ? path_join(root, "scratch") : NULL;
    AUTO_CLOSE int parent_fd = parent ? dir_open(AT_FDCWD, parent, &ignored) : -1;
    AUTO_STRLIST struct strlist names = { 0 };

    /* Every folder listed under this lock has been locked by its maker. */
    if (parent_fd < 0 || flock(parent_fd, LOCK_EX) < 0)
        return;
    dir_list(parent_fd, ".", &names, &ignored);
    flock(parent_fd, LOCK_UN);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_CLOSE int fd = dir_open(parent_fd, names.items[i], &ignored);

        if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 && dir_exists(parent_fd, names.items[i]))
            scratch_remove(&(struct scratch){ path_join(parent, names.items[i]), TAKE_FD(fd) });
    }
}
