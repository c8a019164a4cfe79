/* Finds the images in a folder: an OCI layout, an unpacked "docker save", or what skopeo and
 * buildah write to "dir:". No name or link in it leads outside it. */
#pragma once

#include "common/hash.h"
#include "common/json.h"

#define MANIFEST_MAX_BYTES (4 * MIB)
#define MANIFEST_MAX_LAYERS 256
#define MANIFEST_MAX_DOCUMENTS 1000

#if defined(__x86_64__)
#define IMAGE_ARCHITECTURE "amd64"
#elif defined(__aarch64__)
#define IMAGE_ARCHITECTURE "arm64"
#endif

struct manifest {
    struct strlist names;    /* as the folder spells them */
    struct buf config;       /* verified, and for this machine */
    struct strlist layers;   /* paths in the folder, lowest first */
    struct strlist diff_ids; /* the hex digest of each, decompressed */
};

/* Start one as { 0 }. */
struct manifest_list {
    struct manifest *items;
    size_t count;
};

#define AUTO_MANIFESTS AUTO(manifest_list_free)

/* Finds at least one. Of an index for several platforms, it takes this machine's image. */
int manifest_find_all(int dir_fd, struct manifest_list *list, struct error *err);
/* Returns a descriptor of a regular file, verified if it is named for its digest. */
int manifest_open_blob(int dir_fd, const char *path, struct error *err);
void manifest_list_free(struct manifest_list *list);
