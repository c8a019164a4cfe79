/* The store of unpacked images, in the cache:
 *
 *   images/HEX.UID.GID/   rootfs/, config.json and about.json. HEX is the digest of the config, and
 *                         the ids are the first of the range that owns the files.
 *   image-keys/HASH       which image a key stands for: a full name, or how one was come by
 *
 * An image's folder arrives and leaves by rename, so it is whole or absent. Whoever uses it holds
 * a shared lock on it. */
#pragma once

#include "common/json.h"
#include "sandbox/cache.h"
#include "sandbox/image/image.h"

/* Start one as { 0 }. */
struct store {
    char *images_dir;
    char *keys_dir;
    struct idmap map; /* is_range is false if this user has no range */
};

#define AUTO_STORE AUTO(store_close)
#define AUTO_IMAGE AUTO(image_release)

/* Both also clear away what killed runs left. Only the first fails for want of subordinate ids. */
int store_open(struct store *store, struct error *err);
int store_open_for_upkeep(struct store *store, struct error *err);
void store_close(struct store *store);

/* These three return an image that the caller ends with image_free(), or NULL. */
struct image *store_get(const struct store *store, const char *hex);
struct image *store_find(const struct store *store, const char *key);
/* Moves in the folder "image" of the scratch space, which holds rootfs. origin is for people. */
struct image *store_add(const struct store *store, const struct scratch *scratch,
                        const struct buf *config, const char *origin, double size,
                        struct error *err);
/* The caller owns the result. */
cJSON *store_read_config(const struct image *image, struct error *err);

/* A key is a full name, or else holds a space. */
int store_set_key(const struct store *store, const char *key, const struct image *image,
                  struct error *err);
/* Waits until no other process is making the key's image. Returns a descriptor to close. */
int store_lock_key(const struct store *store, const char *key, struct error *err);

/* A list, which the caller owns, of {digest, names, origin, size, usable, folder}. An image is not
 * usable if its files belong to another range of ids. */
cJSON *store_list(const struct store *store, struct error *err);
/* The digest of the one listed image that a name or the start of a digest means. Borrowed. */
const char *store_choose(const cJSON *list, const char *wanted, struct error *err);
/* Removes a listed image and its keys. Returns 1, or 0 if it is in use, or -1. */
int store_remove(const struct store *store, const cJSON *listed, struct error *err);

void image_release(struct image **image);
