#include "sandbox/image/export.h"

#include "common/file.h"
#include "sandbox/image/manifest.h"
#include "sandbox/image/store.h"
#include "sandbox/image/tar_stream.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

struct blob {
    int fd;
    struct hasher *hasher;
    size_t size;
    struct digest digest;
};

static la_ssize_t write_blob(struct archive *tar, void *argument, const void *bytes, size_t len)
{
    struct blob *blob = argument;

    if (fd_write_all(blob->fd, bytes, len) < 0) {
        archive_set_error(tar, errno, "cannot write: %s", strerror(errno));
        return -1;
    }
    hasher_add(blob->hasher, bytes, len);
    blob->size += len;
    return (la_ssize_t)len;
}

static int copy_entry(struct archive *disk, struct archive_entry *entry, struct archive *tar,
                      struct error *err)
{
    char chunk[65536];
    la_ssize_t got = 0;

    if (archive_write_header(tar, entry) < ARCHIVE_WARN)
        return tar_failure(tar, err);
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry))
        return 0;
    while ((got = archive_read_data(disk, chunk, sizeof(chunk))) > 0)
        if (archive_write_data(tar, chunk, (size_t)got) < 0)
            return tar_failure(tar, err);
    return got < 0 ? tar_failure(disk, err) : 0;
}

static int copy_entries(struct archive *disk, struct archive *tar, struct error *err)
{
    struct archive_entry_linkresolver *links = must_allocate(archive_entry_linkresolver_new());
    struct archive_entry *entry;
    struct archive_entry *unused;
    int result = 0;
    int status;

    archive_entry_linkresolver_set_strategy(links, ARCHIVE_FORMAT_TAR_GNUTAR);
    while (result == 0 && (status = archive_read_next_header(disk, &entry)) != ARCHIVE_EOF) {
        if (status < ARCHIVE_WARN) {
            result = tar_failure(disk, err);
            break;
        }
        archive_read_disk_descend(disk);
        archive_entry_linkify(links, &entry, &unused);
        result = copy_entry(disk, entry, tar, err);
    }
    archive_entry_linkresolver_free(links);
    return result;
}

/* Packs the working directory. GNU's format keeps the bytes of names as they are. */
static int pack(struct blob *layer, struct error *err)
{
    struct archive *disk = must_allocate(archive_read_disk_new());
    struct archive *tar = must_allocate(archive_write_new());
    int result;

    layer->hasher = hasher_new();
    archive_read_disk_set_symlink_physical(disk);
    archive_read_disk_set_behavior(disk, ARCHIVE_READDISK_NO_XATTR | ARCHIVE_READDISK_NO_ACL |
                                             ARCHIVE_READDISK_NO_FFLAGS |
                                             ARCHIVE_READDISK_NO_SPARSE);
    archive_write_set_format_gnutar(tar);
    if (archive_write_open(tar, layer, NULL, write_blob, NULL) != ARCHIVE_OK)
        result = tar_failure(tar, err);
    else if (archive_read_disk_open(disk, ".") != ARCHIVE_OK)
        result = tar_failure(disk, err);
    else
        result = copy_entries(disk, tar, err);
    if (result == 0 && archive_write_close(tar) != ARCHIVE_OK)
        result = tar_failure(tar, err);
    archive_write_free(tar);
    archive_read_free(disk);
    layer->digest = hasher_finish(layer->hasher);
    return result;
}

static int write_layer(const struct image *image, int dir_fd, struct blob *layer, struct error *err)
{
    AUTO_CLOSE int fd = openat(dir_fd, "layer", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

    layer->fd = fd;
    if (fd < 0 || fchdir(image->lock_fd) < 0 || chdir("rootfs") < 0)
        return error_errno(err, "cannot pack it");
    if (pack(layer, err) < 0)
        return -1;
    if (renameat(dir_fd, "layer", dir_fd, layer->digest.hex) < 0)
        return error_errno(err, "cannot name its layer");
    return 0;
}

/* The image's own settings over the one new layer. The caller frees the result. */
static char *make_config(const struct image *image, const struct blob *layer, struct error *err)
{
    AUTO_JSON cJSON *config = store_read_config(image, err);
    const cJSON *found = json_get(config, "config");
    AUTO_FREE char *settings = cJSON_IsObject(found) ? json_dumps(found, 0) : xstrdup("{}");

    if (!config)
        return NULL;
    return xasprintf("{\"os\": \"linux\", \"architecture\": \"" IMAGE_ARCHITECTURE "\", "
                     "\"config\": %s, \"history\": [{\"created\": \"1970-01-01T00:00:00Z\"}], "
                     "\"rootfs\": {\"type\": \"layers\", \"diff_ids\": [\"sha256:%s\"]}}",
                     settings, layer->digest.hex);
}

int image_export(const struct image *image, int parent_fd, const char *name, struct error *err)
{
    AUTO_CLOSE int fd =
        dir_make(parent_fd, name, 0755, err) < 0 ? -1 : dir_open(parent_fd, name, err);
    AUTO_FREE char *config = NULL;
    AUTO_FREE char *manifest = NULL;
    struct blob layer = { 0 };
    struct digest digest;

    if (fd < 0 || write_layer(image, fd, &layer, err) < 0)
        return error_wrap(err, "image %s", image->digest);
    config = make_config(image, &layer, err);
    if (!config)
        return -1;
    digest = hash_bytes(config, strlen(config));
    manifest =
        xasprintf("{\"schemaVersion\": 2, "
                  "\"mediaType\": \"application/vnd.docker.distribution.manifest.v2+json\", "
                  "\"config\": {\"mediaType\": \"application/vnd.docker.container.image.v1+json\", "
                  "\"digest\": \"sha256:%s\", \"size\": %zu}, "
                  "\"layers\": [{\"mediaType\": \"application/vnd.docker.image.rootfs.diff.tar\", "
                  "\"digest\": \"sha256:%s\", \"size\": %zu}]}",
                  digest.hex, strlen(config), layer.digest.hex, layer.size);
    if (file_write(fd, digest.hex, config, strlen(config), err) < 0)
        return -1;
    return file_write(fd, "manifest.json", manifest, strlen(manifest), err);
}
