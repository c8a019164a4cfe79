#include "sandbox/image/link_tree.h"

#include "common/file.h"

#include <unistd.h>

static int copy_folder(int from_fd, int to_fd, const char *name, const struct stat *st,
                       struct error *err)
{
    AUTO_CLOSE int from = dir_open(from_fd, name, err);
    AUTO_CLOSE int to = mkdirat(to_fd, name, 0700) < 0 ? -1 : dir_open(to_fd, name, err);

    if (from < 0 || to < 0)
        return error_errno(err, "%s", name);
    if (link_tree(from, to, err) < 0)
        return -1;
    if (fchown(to, st->st_uid, st->st_gid) < 0 || fchmod(to, st->st_mode & 07777) < 0 ||
        futimens(to, (struct timespec[]){ st->st_mtim, st->st_mtim }) < 0)
        return error_errno(err, "%s", name);
    return 0;
}

int link_tree(int from_fd, int to_fd, struct error *err)
{
    AUTO_STRLIST struct strlist names = { 0 };

    if (dir_list(from_fd, ".", &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        struct stat st;

        if (fstatat(from_fd, name, &st, AT_SYMLINK_NOFOLLOW) < 0 ||
            (!S_ISDIR(st.st_mode) && linkat(from_fd, name, to_fd, name, 0) < 0))
            return error_errno(err, "%s", name);
        if (S_ISDIR(st.st_mode) && copy_folder(from_fd, to_fd, name, &st, err) < 0)
            return -1;
    }
    return 0;
}
