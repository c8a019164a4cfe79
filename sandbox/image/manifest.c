#include "sandbox/image/manifest.h"

#include "common/file.h"
#include "sandbox/image/reference.h"
#include "sandbox/image/tar_stream.h"

#include <unistd.h>

enum { MAX_INDEX_DEPTH = 4 };

struct search {
    int dir_fd;
    const char *blob_folder; /* ends with a slash, unless it is empty */
    struct manifest_list *list;
    size_t documents;
    struct strlist other_platforms;
};

/* "blobs/sha256/HEX", "HEX" and "HEX.json" are named for their bytes. The caller frees it. */
static char *digest_in_name(const char *path)
{
    const char *name = path_base(path);
    size_t len = strlen(name) - (ends_with(name, ".json") ? strlen(".json") : 0);
    AUTO_FREE char *digest =
        xasprintf("%s%.*s", starts_with(name, DIGEST_PREFIX) ? "" : DIGEST_PREFIX, (int)len, name);

    return digest_hex(digest) ? TAKE_PTR(digest) : NULL;
}

static int verify_blob(int fd, const char *expected, struct error *err)
{
    struct hasher *hasher = hasher_new();
    struct digest found;
    char chunk[65536];
    ssize_t got;

    for (off_t at = 0; (got = pread(fd, chunk, sizeof(chunk), at)) > 0; at += got)
        hasher_add(hasher, chunk, (size_t)got);
    if (got < 0)
        error_format_errno(err, "cannot read");
    found = hasher_finish(hasher);
    if (got == 0 && !streq(found.hex, digest_hex(expected)))
        return error_set(err, "it is damaged: its digest is " DIGEST_PREFIX "%s", found.hex);
    return got < 0 ? -1 : 0;
}

static int open_verified(int dir_fd, const char *path, int64_t max, struct error *err)
{
    AUTO_CLOSE int fd = open_in_root(dir_fd, path, O_RDONLY | O_NONBLOCK | O_NOCTTY, 0);
    struct stat st;
    AUTO_FREE char *digest = NULL;

    if (fd < 0 || fstat(fd, &st) < 0)
        return error_errno(err, "%.300s", path);
    if (!S_ISREG(st.st_mode))
        return error_set(err, "%s: is not a regular file", path);
    if (st.st_size > max)
        return error_set(err, "%s: its size is over the limit of %lld bytes", path, (long long)max);
    digest = digest_in_name(path);
    if (digest && verify_blob(fd, digest, err) < 0)
        return error_wrap(err, "%s", path);
    return TAKE_FD(fd);
}

int manifest_open_blob(int dir_fd, const char *path, struct error *err)
{
    return open_verified(dir_fd, path, TAR_MAX_BYTES, err);
}

/* Leaves the file's bytes in bytes, which starts empty. */
static cJSON *read_document(struct search *search, const char *path, struct buf *bytes,
                            struct error *err)
{
    AUTO_CLOSE int fd = -1;
    cJSON *document = NULL;

    if (++search->documents > MANIFEST_MAX_DOCUMENTS) {
        error_format(err, "it is over the limit of %d manifests", MANIFEST_MAX_DOCUMENTS);
        return NULL;
    }
    fd = open_verified(search->dir_fd, path, MANIFEST_MAX_BYTES, err);
    if (fd < 0)
        return NULL;
    if (fd_read_all(fd, MANIFEST_MAX_BYTES, bytes, err) == 0)
        document = json_parse(buf_string(bytes), bytes->len, 0, err);
    if (!document)
        error_prefix(err, "%s", path);
    return document;
}

/* The caller frees the result. */
static char *blob_path(const struct search *search, const cJSON *descriptor, struct error *err)
{
    const char *digest = json_get_string(descriptor, "digest");

    if (digest_hex(digest))
        return xasprintf("%s%s", search->blob_folder, digest_hex(digest));
    error_format(err, "\"%.100s\" is not a SHA-256 digest", digest ? digest : "");
    return NULL;
}

/* For a descriptor's platform or a config. One that names none is for any. */
static bool runs_here(struct search *search, const cJSON *platform)
{
    const char *os = json_get_string(platform, "os");
    const char *architecture = json_get_string(platform, "architecture");
    AUTO_FREE char *name =
        xasprintf("%.20s/%.20s", os && *os ? os : "linux",
                  architecture && *architecture ? architecture : IMAGE_ARCHITECTURE);

    if (streq(name, "linux/" IMAGE_ARCHITECTURE))
        return true;
    if (search->other_platforms.count < 20)
        strlist_add_unique(&search->other_platforms, name);
    return false;
}

/* Adds the image unless it is for another platform. Takes what layers holds. */
static int add_image(struct search *search, const char *config_path, struct strlist *layers,
                     struct error *err)
{
    AUTO_BUF struct buf bytes = { 0 };
    AUTO_JSON cJSON *config = read_document(search, config_path, &bytes, err);
    const cJSON *diff_ids = json_get(json_get(config, "rootfs"), "diff_ids");
    struct manifest *manifest;

    if (!config)
        return -1;
    if (!runs_here(search, config))
        return 0;
    if (layers->count > MANIFEST_MAX_LAYERS)
        return error_set(err, "the image is over the limit of %d layers", MANIFEST_MAX_LAYERS);
    if (!layers->count || json_count(diff_ids) != layers->count)
        return error_set(err, "%s: it has %zu diff_ids for %zu layers", config_path,
                         json_count(diff_ids), layers->count);
    manifest = ARRAY_PUSH(search->list->items, search->list->count);
    manifest->layers = *layers;
    *layers = (struct strlist){ 0 };
    buf_add(&manifest->config, bytes.data, bytes.len);
    JSON_EACH(diff_id, diff_ids) {
        if (!digest_hex(cJSON_GetStringValue(diff_id)))
            return error_set(err, "%s: a diff_id is not a SHA-256 digest", config_path);
        strlist_add(&manifest->diff_ids, digest_hex(diff_id->valuestring));
    }
    return 0;
}

static int read_manifest(struct search *search, const cJSON *manifest, struct error *err)
{
    AUTO_STRLIST struct strlist layers = { 0 };
    AUTO_FREE char *config_path = NULL;

    if (!json_get(manifest, "config"))
        return error_set(err,
                         "its manifest has no config; only OCI and Docker's schema 2 are read");
    JSON_EACH(layer, json_get(manifest, "layers")) {
        char *path = blob_path(search, layer, err);

        if (!path)
            return -1;
        strlist_adopt(&layers, path);
    }
    config_path = blob_path(search, json_get(manifest, "config"), err);
    return config_path ? add_image(search, config_path, &layers, err) : -1;
}

/* Adds at most one image: the descriptor's, or the first of its index that runs here. */
static int follow_descriptor(struct search *search, const cJSON *descriptor, int depth,
                             struct error *err)
{
    AUTO_BUF struct buf bytes = { 0 };
    AUTO_FREE char *path = NULL;
    AUTO_JSON cJSON *document = NULL;
    size_t before = search->list->count;

    if (!runs_here(search, json_get(descriptor, "platform")))
        return 0;
    if (depth > MAX_INDEX_DEPTH)
        return error_set(err, "its indexes are nested over the limit of %d deep", MAX_INDEX_DEPTH);
    path = blob_path(search, descriptor, err);
    document = path ? read_document(search, path, &bytes, err) : NULL;
    if (!document)
        return -1;
    if (!json_get(document, "manifests"))
        return read_manifest(search, document, err);
    JSON_EACH(inner, json_get(document, "manifests"))
        if (search->list->count == before && follow_descriptor(search, inner, depth + 1, err) < 0)
            return -1;
    return 0;
}

static int read_oci_index(struct search *search, const cJSON *index, struct error *err)
{
    search->blob_folder = "blobs/sha256/";
    JSON_EACH(descriptor, json_get(index, "manifests")) {
        const cJSON *annotations = json_get(descriptor, "annotations");
        const char *name = json_get_string(annotations, "io.containerd.image.name");
        size_t at = search->list->count;

        if (follow_descriptor(search, descriptor, 0, err) < 0)
            return -1;
        if (!name)
            name = json_get_string(annotations, "org.opencontainers.image.ref.name");
        /* A tag alone, such as "latest", names no image. */
        if (at < search->list->count && name && strpbrk(name, ":/"))
            strlist_add(&search->list->items[at].names, name);
    }
    return 0;
}

static void add_strings(struct strlist *list, const cJSON *array)
{
    JSON_EACH(item, array)
        strlist_add(list, cJSON_IsString(item) ? item->valuestring : "");
}

static int read_docker_save(struct search *search, const cJSON *images, struct error *err)
{
    JSON_EACH(image, images) {
        const char *config_path = json_get_string(image, "Config");
        AUTO_STRLIST struct strlist layers = { 0 };
        size_t at = search->list->count;

        if (!config_path)
            return error_set(err, "manifest.json: an image has no Config");
        add_strings(&layers, json_get(image, "Layers"));
        if (add_image(search, config_path, &layers, err) < 0)
            return -1;
        if (at < search->list->count)
            add_strings(&search->list->items[at].names, json_get(image, "RepoTags"));
    }
    return 0;
}

/* A newer "docker save" has both files, and its index may list platforms that it left out. */
static int read_top(struct search *search, struct error *err)
{
    bool is_oci = !file_exists(search->dir_fd, "manifest.json");
    AUTO_BUF struct buf bytes = { 0 };
    AUTO_JSON cJSON *top = NULL;

    if (is_oci && !file_exists(search->dir_fd, "index.json"))
        return error_set(err, "it has no index.json or manifest.json; give a root file system as a "
                              "tar, which keeps its owners");
    top = read_document(search, is_oci ? "index.json" : "manifest.json", &bytes, err);
    if (!top)
        return -1;
    if (is_oci)
        return read_oci_index(search, top, err);
    return cJSON_IsArray(top) ? read_docker_save(search, top, err)
                              : read_manifest(search, top, err);
}

int manifest_find_all(int dir_fd, struct manifest_list *list, struct error *err)
{
    struct search search = { .dir_fd = dir_fd, .blob_folder = "", .list = list };
    int result = read_top(&search, err);
    AUTO_FREE char *others = strlist_join(&search.other_platforms, ", ");

    strlist_free(&search.other_platforms);
    if (result == 0 && !list->count)
        return error_set(err, "it has no image for linux/" IMAGE_ARCHITECTURE "%s%s",
                         *others ? ", only for " : "", others);
    return result;
}

void manifest_list_free(struct manifest_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        strlist_free(&list->items[i].names);
        buf_free(&list->items[i].config);
        strlist_free(&list->items[i].layers);
        strlist_free(&list->items[i].diff_ids);
    }
    free(list->items);
    *list = (struct manifest_list){ 0 };
}
