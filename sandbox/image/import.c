#include "sandbox/image/import.h"

#include "common/file.h"
#include "common/log.h"
#include "sandbox/image/layer.h"
#include "sandbox/image/link_tree.h"
#include "sandbox/image/reference.h"
#include "sandbox/image/skopeo.h"
#include "sandbox/image/tar_stream.h"

#include <fts.h>
#include <math.h>
#include <unistd.h>

struct unpack_job {
    int layer_fds[MANIFEST_MAX_LAYERS];
    size_t layer_count;
    size_t base_layers; /* the lowest, which base_fd holds already unpacked */
    int base_fd;
    const struct strlist *diff_ids; /* NULL for a plain root file system */
    int root_fd;
    int outcome_fd;
};

struct unpack_outcome {
    struct digest last_diff_id;
    double size;
};

static int measure(int root_fd, double *size, struct error *err)
{
    char *top[] = { ".", NULL };
    FTS *walk = fchdir(root_fd) < 0 ? NULL : fts_open(top, FTS_PHYSICAL, NULL);

    if (!walk)
        return error_errno(err, "cannot measure the image");
    for (const FTSENT *file; (file = fts_read(walk));)
        if (file->fts_info == FTS_F)
            *size += (double)file->fts_statp->st_size / (double)file->fts_statp->st_nlink;
    fts_close(walk);
    *size = round(*size);
    return 0;
}

static int unpack_layers(void *argument, struct error *err)
{
    const struct unpack_job *job = argument;
    struct unpack_outcome outcome = { 0 };
    struct digest *found = &outcome.last_diff_id;

    umask(022);
    if (job->base_layers && link_tree(job->base_fd, job->root_fd, err) < 0)
        return error_wrap(err, "cannot share the base image's files");
    for (size_t i = job->base_layers; i < job->layer_count; i++) {
        if (layer_unpack(job->layer_fds[i], job->root_fd, LAYER_OF_IMAGE, found, err) < 0)
            return job->diff_ids ? error_wrap(err, "layer %zu", i + 1) : -1;
        if (job->diff_ids && !streq(found->hex, job->diff_ids->items[i]))
            return error_set(err, "layer %zu is damaged: its diff_id is sha256:%s, not sha256:%s",
                             i + 1, found->hex, job->diff_ids->items[i]);
    }
    if (measure(job->root_fd, &outcome.size, err) < 0)
        return -1;
    if (fd_write_all(job->outcome_fd, &outcome, sizeof(outcome)) < 0)
        return error_errno(err, "cannot report");
    return 0;
}

/* Makes image/rootfs in new scratch space. */
static int run_unpack_job(const struct store *store, struct unpack_job *job,
                          struct scratch *scratch, struct unpack_outcome *outcome,
                          struct error *err)
{
    AUTO_CLOSE int image_fd = -1;
    AUTO_CLOSE int root_fd = -1;
    int ends[2];
    int result;

    if (scratch_make(scratch, err) < 0)
        return -1;
    image_fd = dir_make(scratch->lock_fd, "image", 0700, err) < 0
                   ? -1
                   : dir_open(scratch->lock_fd, "image", err);
    root_fd = image_fd < 0 ? -1 : idmap_make_dir(&store->map, image_fd, "rootfs", err);
    if (root_fd < 0)
        return -1;
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(err, "cannot make a pipe");
    job->root_fd = root_fd;
    job->outcome_fd = ends[1];
    result = idmap_run(&store->map, unpack_layers, job, err);
    close(ends[1]);
    if (result == 0 && fd_read_exactly(ends[0], outcome, sizeof(*outcome)) < 0)
        result = error_errno(err, "cannot hear from the helper process");
    close(ends[0]);
    return result;
}

static void close_layers(struct unpack_job *job)
{
    for (size_t i = job->base_layers; i < job->layer_count; i++)
        close_fd(&job->layer_fds[i]);
}

struct image *import_manifest(const struct store *store, int dir_fd,
                              const struct manifest *manifest, const struct import_base *base,
                              const char *origin, struct error *err)
{
    AUTO(close_layers) struct unpack_job job = { .diff_ids = &manifest->diff_ids };
    AUTO_CLOSE int base_fd = base ? dir_open(AT_FDCWD, base->image->rootfs, err) : -1;
    AUTO(scratch_remove) struct scratch scratch = { 0 };
    struct unpack_outcome outcome = { 0 };

    if (base && base_fd < 0)
        return NULL;
    log_info("Unpacking %s ...", origin);
    job.base_fd = base_fd;
    job.layer_count = job.base_layers = base ? base->layers : 0;
    for (size_t i = job.base_layers; i < manifest->layers.count; i++) {
        job.layer_fds[job.layer_count++] =
            manifest_open_blob(dir_fd, manifest->layers.items[i], err);
        if (job.layer_fds[i] < 0)
            return NULL;
    }
    if (run_unpack_job(store, &job, &scratch, &outcome, err) < 0)
        return NULL;
    return store_add(store, &scratch, &manifest->config, origin, outcome.size, err);
}

/* An archive that gives one image several names lists it once for each. */
static struct imported *add_imported(struct import *import, struct image *image)
{
    struct imported *item;

    for (size_t i = 0; i < import->count; i++) {
        if (streq(import->items[i].image->digest, image->digest)) {
            image_free(image);
            return &import->items[i];
        }
    }
    item = ARRAY_PUSH(import->items, import->count);
    item->image = image;
    return item;
}

static int import_folder(const struct store *store, int dir_fd, const char *origin,
                         struct import *import, struct error *err)
{
    AUTO_MANIFESTS struct manifest_list list = { 0 };

    if (manifest_find_all(dir_fd, &list, err) < 0)
        return -1;
    for (const struct manifest *manifest = list.items; manifest < list.items + list.count;
         manifest++) {
        struct image *image =
            store_get(store, hash_bytes(manifest->config.data, manifest->config.len).hex);
        struct imported *item;

        if (!image)
            image = import_manifest(store, dir_fd, manifest, NULL, origin, err);
        if (!image)
            return -1;
        item = add_imported(import, image);
        for (size_t i = 0; i < manifest->names.count; i++) {
            char *name = reference_normalize(manifest->names.items[i], err);

            if (name)
                strlist_adopt(&item->names, name);
            else
                log_warning("%s: %s", origin, err->message);
        }
    }
    return 0;
}

/* Its config holds only the tar's digest, so that the image's is the same on every machine. */
static int import_rootfs(const struct store *store, int fd, const char *origin,
                         struct import *import, struct error *err)
{
    struct unpack_job job = { .layer_fds = { fd }, .layer_count = 1 };
    AUTO(scratch_remove) struct scratch scratch = { 0 };
    AUTO_BUF struct buf config = { 0 };
    struct unpack_outcome outcome = { 0 };
    struct image *image;

    log_info("Unpacking %s ...", origin);
    if (run_unpack_job(store, &job, &scratch, &outcome, err) < 0)
        return -1;
    buf_printf(&config, "{\"rootfs\":{\"type\":\"layers\",\"diff_ids\":[\"sha256:%s\"]}}",
               outcome.last_diff_id.hex);
    image = store_add(store, &scratch, &config, origin, outcome.size, err);
    if (!image)
        return -1;
    add_imported(import, image);
    return 0;
}

/* Returns 1 if the tar holds images, 0 if it is a root file system, or -1. */
static int holds_images(int fd, struct error *err)
{
    AUTO_TAR_STREAM struct tar_stream stream = { 0 };
    struct archive_entry *entry;
    bool has_manifest = false;
    int more;

    if (tar_stream_open(&stream, fd, err) < 0)
        return -1;
    while ((more = tar_stream_next(&stream, &entry, err)) > 0) {
        AUTO_FREE char *path = tar_clean_path(archive_entry_pathname(entry), err);

        if (!path)
            return -1;
        if (starts_with(path, "blobs/sha256/"))
            return 1;
        if (starts_with(path, "bin/") || starts_with(path, "etc/") || starts_with(path, "usr/"))
            return 0;
        has_manifest |= streq(path, "manifest.json") || streq(path, "oci-layout");
    }
    if (more == 0 && !stream.entries)
        return error_set(err, "the archive is empty");
    return more < 0 ? -1 : has_manifest;
}

static int import_tar(const struct store *store, int fd, const char *origin, struct import *import,
                      struct error *err)
{
    AUTO(scratch_remove) struct scratch scratch = { 0 };
    int has_images = holds_images(fd, err);
    struct digest ignored;

    if (has_images <= 0)
        return has_images < 0 ? -1 : import_rootfs(store, fd, origin, import, err);
    if (scratch_make(&scratch, err) < 0 ||
        layer_unpack(fd, scratch.lock_fd, LAYER_OF_PLAIN_FILES, &ignored, err) < 0)
        return -1;
    return import_folder(store, scratch.lock_fd, origin, import, err);
}

int import_path(const struct store *store, const char *path, const char *origin,
                struct import *import, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat st;

    if (fd < 0 || fstat(fd, &st) < 0)
        return error_errno(err, "%s", origin);
    if (!S_ISDIR(st.st_mode) && !S_ISREG(st.st_mode))
        return error_set(err, "%s: is neither a file nor a folder", origin);
    if ((S_ISDIR(st.st_mode) ? import_folder : import_tar)(store, fd, origin, import, err) < 0)
        return error_wrap(err, "%s", origin);
    return 0;
}

int import_pull(const struct store *store, const char *full_name, struct import *import,
                struct error *err)
{
    AUTO(scratch_remove) struct scratch scratch = { 0 };
    AUTO_FREE char *destination = NULL;
    AUTO_FREE char *pulled = NULL;

    if (scratch_make(&scratch, err) < 0)
        return -1;
    pulled = path_join(scratch.path, "pulled");
    /* "dir:" keeps the registry's own bytes, so the digest is the one that Docker shows. */
    destination = xasprintf("dir:%s", pulled);
    if (skopeo_copy(full_name, destination, scratch.path, err) < 0)
        return error_wrap(err, "cannot pull %s", full_name);
    if (import_path(store, pulled, full_name, import, err) < 0)
        return -1;
    strlist_add(&import->items[0].names, full_name);
    return 0;
}

struct image *import_take_one(const struct store *store, struct import *import, const char *key,
                              struct error *err)
{
    if (import->count != 1) {
        error_format(err, "it holds %zu images; choose one by its digest in trajrun image list",
                     import->count);
        return NULL;
    }
    if (key && store_set_key(store, key, import->items[0].image, err) < 0)
        return NULL;
    return TAKE_PTR(import->items[0].image);
}

void import_free(struct import *import)
{
    for (size_t i = 0; i < import->count; i++) {
        image_free(import->items[i].image);
        strlist_free(&import->items[i].names);
    }
    free(import->items);
    *import = (struct import){ 0 };
}
