#include "sandbox/image/remote.h"

#include "common/file.h"
#include "common/log.h"
#include "sandbox/image/reference.h"
#include "sandbox/image/skopeo.h"

static const cJSON *diff_ids_of(const cJSON *config)
{
    return json_get(json_get(config, "rootfs"), "diff_ids");
}

/* The count of base's layers, if the image with this config starts with them; else 0. */
static size_t count_shared_layers(const struct image *base, const cJSON *config)
{
    struct error ignored;
    AUTO_JSON cJSON *base_config = base ? store_read_config(base, &ignored) : NULL;
    const cJSON *own = json_first(diff_ids_of(config));

    JSON_EACH(id, diff_ids_of(base_config)) {
        if (!own || !streq(id->valuestring, own->valuestring))
            return 0;
        own = own->next;
    }
    return json_count(diff_ids_of(base_config));
}

static int list_hex(const cJSON *digests, const char *prefix, struct strlist *out,
                    struct error *err)
{
    JSON_EACH(digest, digests) {
        const char *hex = digest_hex(cJSON_GetStringValue(digest));

        if (!hex)
            return error_set(err, "a layer has no SHA-256 digest");
        strlist_adopt(out, xasprintf("%s%s", prefix, hex));
    }
    return 0;
}

/* skopeo passes over a blob that the layout already has, so an empty file stands in for each of
 * the base's. They are never read. */
static int fetch_upper_layers(const char *full_name, const struct manifest *manifest, size_t shared,
                              const struct scratch *scratch, struct error *err)
{
    AUTO_FREE char *destination = xasprintf("oci:%s:pulled", scratch->path);

    if (dir_make(scratch->lock_fd, "blobs/sha256", 0700, err) < 0)
        return -1;
    for (size_t i = 0; i < shared && i < manifest->layers.count; i++)
        if (file_write(scratch->lock_fd, manifest->layers.items[i], "", 0, err) < 0)
            return -1;
    for (size_t i = shared; i < manifest->layers.count; i++)
        remove_tree(scratch->lock_fd, manifest->layers.items[i], err);
    return skopeo_copy(full_name, destination, scratch->path, err);
}

/* Returns NULL, with err empty, if the image is not built on base. */
static struct image *pull_over_base(const struct store *store, const char *full_name,
                                    const struct buf *config_text, const struct image *base,
                                    struct error *err)
{
    AUTO_JSON cJSON *config = json_parse(buf_string(config_text), config_text->len, 0, err);
    size_t shared = count_shared_layers(base, config);
    AUTO(scratch_remove) struct scratch scratch = { 0 };
    AUTO_STRLIST struct strlist layers = { 0 };
    AUTO_STRLIST struct strlist diff_ids = { 0 };
    AUTO_JSON cJSON *about = shared ? skopeo_inspect(full_name, err) : NULL;
    struct manifest manifest;

    if (!about || list_hex(json_get(about, "Layers"), "blobs/sha256/", &layers, err) < 0 ||
        list_hex(diff_ids_of(config), "", &diff_ids, err) < 0 || layers.count != diff_ids.count ||
        layers.count > MANIFEST_MAX_LAYERS || scratch_make(&scratch, err) < 0)
        return NULL;
    manifest = (struct manifest){ .config = *config_text, .layers = layers, .diff_ids = diff_ids };
    if (fetch_upper_layers(full_name, &manifest, shared, &scratch, err) < 0)
        return NULL;
    return import_manifest(store, scratch.lock_fd, &manifest, &(struct import_base){ base, shared },
                           full_name, err);
}

static struct image *pull(const struct store *store, const char *full_name,
                          const struct buf *config, const struct image *base, struct error *err)
{
    AUTO_IMAGE struct image *image = store_get(store, hash_bytes(config->data, config->len).hex);
    AUTO_IMPORT struct import import = { 0 };
    struct error unshared = { 0 };

    if (!image)
        image = pull_over_base(store, full_name, config, base, &unshared);
    if (image)
        return store_set_key(store, full_name, image, err) < 0 ? NULL : TAKE_PTR(image);
    if (*unshared.message)
        log_warning("%s is pulled whole: %s", full_name, unshared.message);
    if (import_pull(store, full_name, &import, err) < 0)
        return NULL;
    return import_take_one(store, &import, full_name, err);
}

/* Or every move of a tag would leave gigabytes behind. One that a run is using stays. */
static void remove_if_nameless(const struct store *store, const char *digest)
{
    struct error ignored;
    AUTO_JSON cJSON *list = store_list(store, &ignored);

    JSON_EACH(listed, list)
        if (streq(json_get_string(listed, "digest"), digest) &&
            !json_first(json_get(listed, "names")))
            store_remove(store, listed, &ignored);
}

struct image *remote_follow(const struct store *store, const char *full_name,
                            const struct image *base, struct error *err)
{
    AUTO_IMAGE struct image *stored = store_find(store, full_name);
    AUTO_FREE char *old_digest = stored ? xstrdup(stored->digest) : NULL;
    AUTO_BUF struct buf config = { 0 };
    bool is_known = skopeo_read_config(full_name, &config, err) == 0;
    struct image *image;

    if (!is_known && !stored) {
        error_prefix(err, "cannot pull %s", full_name);
        return NULL;
    }
    if (!is_known)
        log_warning("cannot check %s, so the stored image is used: %s", full_name, err->message);
    if (stored &&
        (!is_known || streq(digest_hex(old_digest), hash_bytes(config.data, config.len).hex)))
        return TAKE_PTR(stored);
    image_release(&stored);
    image = pull(store, full_name, &config, base, err);
    if (image && old_digest)
        remove_if_nameless(store, old_digest);
    return image;
}
