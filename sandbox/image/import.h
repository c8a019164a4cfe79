/* Brings images into the store from files and from registries. */
#pragma once

#include "sandbox/image/manifest.h"
#include "sandbox/image/store.h"

/* Start one as { 0 }. Each image is held against a prune until import_free(). */
struct import {
    struct imported {
        struct image *image;
        struct strlist names; /* full ones that its source gives it; not yet keys of the store */
    } * items;
    size_t count;
};

#define AUTO_IMPORT AUTO(import_free)

/* path is an OCI layout or a "docker save", as a folder or a tar, or a tar of a root file system.
 * Tars may be compressed. origin is for people, and starts each error. */
int import_path(const struct store *store, const char *path, const char *origin,
                struct import *import, struct error *err);
/* A stored image that is another's lowest layers. */
struct import_base {
    const struct image *image;
    size_t layers;
};

/* Unpacks one image from the blobs in dir_fd, over base if that is not NULL. The caller ends the
 * result with image_free(). */
struct image *import_manifest(const struct store *store, int dir_fd,
                              const struct manifest *manifest, const struct import_base *base,
                              const char *origin, struct error *err);
/* Pulls with skopeo, whether or not the store has the name. */
int import_pull(const struct store *store, const char *full_name, struct import *import,
                struct error *err);
/* Gives the caller the only image, and makes key stand for it unless that is NULL. */
struct image *import_take_one(const struct store *store, struct import *import, const char *key,
                              struct error *err);
void import_free(struct import *import);
