/* Removing a tree that a hostile program may have made. */
#include "common/file.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* Removes a file or an empty folder, and returns 1 for a folder that still holds something. */
static int remove_entry(int dir_fd, const char *name)
{
    if (unlinkat(dir_fd, name, 0) == 0 || errno == ENOENT)
        return 0;
    if (errno != EISDIR)
        return -1;
    if (unlinkat(dir_fd, name, AT_REMOVEDIR) == 0 || errno == ENOENT)
        return 0;
    return errno == ENOTEMPTY || errno == EEXIST ? 1 : -1;
}

/* Empties the folder by one level. Its full subfolders move up into top_fd, so that a tree of
 * any depth needs neither a deep stack nor many descriptors. */
static int hoist_children(int top_fd, const char *name, unsigned long *moved, struct error *err)
{
    AUTO_STRLIST struct strlist children = { 0 };
    AUTO_CLOSE int fd = -1;

    (void)!fchmodat(top_fd, name, 0700, AT_SYMLINK_NOFOLLOW);
    fd = openat(top_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || dir_list(fd, ".", &children, err) < 0)
        return error_errno(err, "%s", name);
    for (size_t i = 0; i < children.count; i++) {
        int full = remove_entry(fd, children.items[i]);

        if (full > 0)
            (void)!fchmodat(fd, children.items[i], 0700, AT_SYMLINK_NOFOLLOW);
        while (full > 0) {
            char fresh[32];

            snprintf(fresh, sizeof(fresh), ".gone%lu", (*moved)++);
            if (renameat(fd, children.items[i], top_fd, fresh) == 0)
                full = 0;
            else if (errno != ENOTEMPTY && errno != EEXIST && errno != ENOTDIR)
                full = -1;
        }
        if (full < 0)
            return error_errno(err, "%s", children.items[i]);
    }
    return 0;
}

int remove_tree(int dir_fd, const char *path, struct error *err)
{
    AUTO_CLOSE int top_fd = -1;
    unsigned long moved = 0;
    int full;

    while ((full = remove_entry(dir_fd, path)) > 0) {
        AUTO_STRLIST struct strlist names = { 0 };

        (void)!fchmodat(dir_fd, path, 0700, AT_SYMLINK_NOFOLLOW);
        close_fd(&top_fd);
        top_fd = openat(dir_fd, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (top_fd < 0 || dir_list(top_fd, ".", &names, err) < 0)
            return error_errno(err, "cannot remove %s", path);
        for (size_t i = 0; i < names.count; i++) {
            full = remove_entry(top_fd, names.items[i]);
            if (full < 0)
                return error_errno(err, "cannot remove %s/%s", path, names.items[i]);
            if (full && hoist_children(top_fd, names.items[i], &moved, err) < 0)
                return error_wrap(err, "cannot remove %s", path);
        }
    }
    return full < 0 ? error_errno(err, "cannot remove %s", path) : 0;
}
