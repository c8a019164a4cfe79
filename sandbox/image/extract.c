#include "sandbox/image/extract.h"

#include "common/file.h"
#include "sandbox/idmap.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

struct extraction {
    int root_fd;
    const char *dir;
    size_t max;
    int out_fd; /* gets a header, a path and the bytes for each entry */
};

struct header {
    size_t path_len;
    size_t len;
    size_t mode;
};

static int send_tree(void *argument, struct error *err)
{
    const struct extraction *job = argument;
    AUTO_CLOSE int fd = open_in_root(job->root_fd, job->dir, O_PATH | O_DIRECTORY, 0);
    AUTO_TREE struct tree tree = { 0 };

    if (fd < 0 || fchdir(fd) < 0)
        return error_errno(err, "%s", job->dir);
    if (tree_load(".", job->max, &tree, err) < 0)
        return error_wrap(err, "%s", job->dir);
    for (const struct tree_entry *entry = tree.entries; entry < tree.entries + tree.count;
         entry++) {
        struct header header = { strlen(entry->path), entry->len, entry->mode };

        if (fd_write_all(job->out_fd, &header, sizeof(header)) < 0 ||
            fd_write_all(job->out_fd, entry->path, header.path_len) < 0 ||
            fd_write_all(job->out_fd, entry->bytes, entry->len) < 0)
            return error_errno(err, "%s", job->dir);
    }
    return 0;
}

int image_extract(const struct image *image, const char *dir, size_t max, struct tree *tree,
                  struct error *err)
{
    AUTO_CLOSE int root_fd = dir_open(AT_FDCWD, image->rootfs, err);
    AUTO_CLOSE int fd = memfd_create("extract", MFD_CLOEXEC);
    struct header header;
    struct idmap map;

    if (root_fd < 0 || idmap_range(&map, err) < 0 ||
        idmap_run(&map, send_tree, &(struct extraction){ root_fd, dir, max, fd }, err) < 0)
        return -1;
    lseek(fd, 0, SEEK_SET);
    while (fd_read_exactly(fd, &header, sizeof(header)) == 0) {
        AUTO_FREE char *path = xcalloc(header.path_len + 1, 1);
        AUTO_FREE char *bytes = xcalloc(header.len, 1);

        if (fd_read_exactly(fd, path, header.path_len) < 0 ||
            fd_read_exactly(fd, bytes, header.len) < 0)
            return error_errno(err, "%s", dir);
        tree_add(tree, path, (mode_t)header.mode, bytes, header.len);
    }
    return 0;
}
