#include "sandbox/image/layer.h"

#include "common/file.h"
#include "common/log.h"
#include "sandbox/idmap.h"
#include "sandbox/image/tar_stream.h"

#include <errno.h>
#include <search.h>
#include <unistd.h>

#define WHITEOUT ".wh."
#define OPAQUE ".wh..wh..opq"
#define NOBODY 65534

struct folder_time {
    char *path;
    struct timespec time;
};

struct unpacking {
    struct tar_stream stream;
    int root_fd;
    enum layer_kind kind;
    /* Two tsearch() sets of paths. A whiteout hides only what lower layers made. */
    void *written;
    void *skipped;
    /* Set last, as each entry changes its folder's time. */
    struct folder_time *folder_times;
    size_t folder_count;
    size_t unmapped_owners;
};

/* An entry, and where it goes. */
struct target {
    struct archive_entry *entry;
    const char *path;
    int folder_fd;
    const char *name;
};

static int compare_paths(const void *a, const void *b)
{
    return strcmp(a, b);
}

static bool set_has(void *const *set, const char *path)
{
    return tfind(path, set, compare_paths) != NULL;
}

static void set_add_with_parents(void **set, const char *path)
{
    for (char *next = xstrdup(path);; next = path_dir(next)) {
        if (set_has(set, next)) {
            free(next);
            return;
        }
        must_allocate(tsearch(next, set, compare_paths));
    }
}

static int open_folder(const struct unpacking *unpacking, const char *path)
{
    return open_in_root(unpacking->root_fd, *path ? path : ".", O_PATH | O_DIRECTORY, 0);
}

static bool is_folder(int folder_fd, const char *name)
{
    struct stat st;

    return fstatat(folder_fd, name, &st, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(st.st_mode);
}

/* Removes what lower layers left in the folder: one name or, if that is NULL, all. */
static int hide_lower(const struct unpacking *unpacking, const char *folder, const char *name,
                      struct error *err)
{
    AUTO_CLOSE int fd = open_folder(unpacking, folder);
    AUTO_STRLIST struct strlist names = { 0 };
    AUTO_STRLIST struct strlist merged = { 0 };

    if (fd < 0)
        return errno == ENOENT || errno == ENOTDIR ? 0 : error_errno(err, "%s", folder);
    if (name)
        strlist_add(&names, name);
    else if (dir_list(fd, ".", &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(folder, names.items[i]);

        if (!set_has(&unpacking->written, path)) {
            if (remove_tree(fd, names.items[i], err) < 0)
                return -1;
        } else if (is_folder(fd, names.items[i])) {
            strlist_add(&merged, path);
        }
    }
    close_fd(&fd);
    for (size_t i = 0; i < merged.count; i++)
        if (hide_lower(unpacking, merged.items[i], NULL, err) < 0)
            return -1;
    return 0;
}

static int apply_whiteout(const struct unpacking *unpacking, const char *folder, const char *name,
                          struct error *err)
{
    if (streq(name, OPAQUE))
        return hide_lower(unpacking, folder, NULL, err);
    name += strlen(WHITEOUT);
    if (!path_is_plain(name))
        return error_set(err, "the whiteout names no file");
    return hide_lower(unpacking, folder, name, err);
}

static int write_file(struct unpacking *unpacking, const struct target *target, struct error *err)
{
    AUTO_CLOSE int fd =
        openat(target->folder_fd, target->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    const void *block;
    la_int64_t offset;
    size_t len;
    int status;

    if (fd < 0)
        return error_errno(err, "cannot write");
    while ((status = archive_read_data_block(unpacking->stream.tar, &block, &len, &offset)) ==
           ARCHIVE_OK)
        if (lseek(fd, offset, SEEK_SET) < 0 || fd_write_all(fd, block, len) < 0)
            return error_errno(err, "cannot write");
    if (status != ARCHIVE_EOF)
        return tar_failure(unpacking->stream.tar, err);
    /* A sparse file may end in a hole. */
    if (ftruncate(fd, archive_entry_size(target->entry)) < 0 || close(TAKE_FD(fd)) < 0)
        return error_errno(err, "cannot write");
    return 0;
}

static int make_hard_link(const struct unpacking *unpacking, const struct target *target,
                          struct error *err)
{
    AUTO_FREE char *source = tar_clean_path(archive_entry_hardlink(target->entry), err);
    AUTO_FREE char *folder = source ? path_dir(source) : NULL;
    AUTO_CLOSE int fd = folder ? open_folder(unpacking, folder) : -1;

    if (!source)
        return -1;
    if (fd >= 0 && linkat(fd, path_base(source), target->folder_fd, target->name, 0) == 0)
        return 0;
    if (errno == ENOENT && set_has(&unpacking->skipped, source))
        return 0;
    return error_errno(err, "cannot link to %s", source);
}

static unsigned mapped_id(struct unpacking *unpacking, la_int64_t id)
{
    if (id >= 0 && id < IDMAP_RANGE_SIZE)
        return (unsigned)id;
    unpacking->unmapped_owners++;
    return NOBODY;
}

/* The mode follows the owner, whose change clears the set-id bits. */
static int set_metadata(struct unpacking *unpacking, const struct target *target, struct error *err)
{
    struct archive_entry *entry = target->entry;
    struct timespec time = { archive_entry_mtime(entry), archive_entry_mtime_nsec(entry) };

    if (fchownat(target->folder_fd, target->name, mapped_id(unpacking, archive_entry_uid(entry)),
                 mapped_id(unpacking, archive_entry_gid(entry)), AT_SYMLINK_NOFOLLOW) < 0)
        return error_errno(err, "cannot set the owner");
    if (archive_entry_filetype(entry) != AE_IFLNK &&
        fchmodat(target->folder_fd, target->name, archive_entry_mode(entry) & 07777, 0) < 0)
        return error_errno(err, "cannot set the mode");
    if (archive_entry_filetype(entry) == AE_IFDIR)
        *ARRAY_PUSH(unpacking->folder_times, unpacking->folder_count) =
            (struct folder_time){ xstrdup(target->path), time };
    else if (utimensat(target->folder_fd, target->name, (struct timespec[]){ time, time },
                       AT_SYMLINK_NOFOLLOW) < 0)
        return error_errno(err, "cannot set the time");
    return 0;
}

static int make_entry(struct unpacking *unpacking, const struct target *target, struct error *err)
{
    const char *link = archive_entry_symlink(target->entry);
    mode_t type = archive_entry_filetype(target->entry);
    bool merges = type == AE_IFDIR && is_folder(target->folder_fd, target->name);
    int made = 0;

    if (!merges && remove_tree(target->folder_fd, target->name, err) < 0)
        return -1;
    if (archive_entry_hardlink(target->entry))
        return make_hard_link(unpacking, target, err);
    switch (type) {
    case AE_IFREG:
        if (write_file(unpacking, target, err) < 0)
            return -1;
        break;
    case AE_IFDIR:
        made = merges ? 0 : mkdirat(target->folder_fd, target->name, 0700);
        break;
    case AE_IFLNK:
        made = symlinkat(link ? link : "", target->folder_fd, target->name);
        break;
    case AE_IFIFO:
        made = mkfifoat(target->folder_fd, target->name, 0600);
        break;
    default:
        set_add_with_parents(&unpacking->skipped, target->path);
        return 0;
    }
    if (made < 0)
        return error_errno(err, "cannot make it");
    return unpacking->kind == LAYER_OF_IMAGE ? set_metadata(unpacking, target, err) : 0;
}

static int unpack_entry(struct unpacking *unpacking, struct archive_entry *entry, const char *path,
                        struct error *err)
{
    const char *name = path_base(path);
    AUTO_FREE char *folder = name == path ? xstrdup("") : path_dir(path);
    AUTO_CLOSE int folder_fd = -1;

    /* As in Docker, the root keeps its own owner and mode. */
    if (!*path)
        return 0;
    set_add_with_parents(&unpacking->written, path);
    if (starts_with(name, WHITEOUT))
        return apply_whiteout(unpacking, folder, name, err);
    folder_fd = dir_make_in_root(unpacking->root_fd, *folder ? folder : ".", err);
    if (folder_fd < 0)
        return -1;
    return make_entry(unpacking, &(struct target){ entry, path, folder_fd, name }, err);
}

/* A later entry may have replaced a folder, so one that is gone is no fault. */
static void set_folder_times(const struct unpacking *unpacking)
{
    for (size_t i = 0; i < unpacking->folder_count; i++) {
        const struct folder_time *folder = &unpacking->folder_times[i];
        AUTO_CLOSE int fd =
            open_in_root(unpacking->root_fd, folder->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, 0);

        if (fd >= 0)
            futimens(fd, (struct timespec[]){ folder->time, folder->time });
    }
}

static void end_unpacking(struct unpacking *unpacking)
{
    for (size_t i = 0; i < unpacking->folder_count; i++)
        free(unpacking->folder_times[i].path);
    free(unpacking->folder_times);
    tdestroy(unpacking->written, free);
    tdestroy(unpacking->skipped, free);
    tar_stream_close(&unpacking->stream);
}

int layer_unpack(int tar_fd, int root_fd, enum layer_kind kind, struct digest *diff_id,
                 struct error *err)
{
    AUTO(end_unpacking) struct unpacking unpacking = { .root_fd = root_fd, .kind = kind };
    struct archive_entry *entry;
    int more;

    if (tar_stream_open(&unpacking.stream, tar_fd, err) < 0)
        return -1;
    while ((more = tar_stream_next(&unpacking.stream, &entry, err)) > 0) {
        AUTO_FREE char *path = tar_clean_path(archive_entry_pathname(entry), err);

        if (!path)
            return -1;
        if (unpack_entry(&unpacking, entry, path, err) < 0)
            return error_wrap(err, "%.300s", path);
    }
    if (more < 0)
        return -1;
    set_folder_times(&unpacking);
    if (unpacking.unmapped_owners)
        log_warning("a layer has owners above %d, the last id in a jail; their files go to %d",
                    IDMAP_RANGE_SIZE - 1, NOBODY);
    return tar_stream_finish(&unpacking.stream, diff_id, err);
}
