/* Writes small tars and images. All results are kept. */
#pragma once

#include "tests/support/test.h"

struct tar_entry {
    const char *path;
    mode_t mode;      /* with its S_IF type; 0 for a hard link */
    const char *text; /* a file's contents, or a link's target */
    unsigned owner;   /* its user; its group is one more, unless this is 0 */
    const char *xattr;
};

#define TAR_MTIME 1600000000
#define WRITE_TAR(path, ...) write_tar(path, (const struct tar_entry[]){ __VA_ARGS__, { 0 } })

/* A name that ends with .gz or .zst is compressed so. Returns path. */
const char *write_tar(const char *path, const struct tar_entry *entries);
/* The hex digest of a file. */
const char *file_digest(const char *path);
/* An image's config for the layers, which end with NULL. settings is JSON, or NULL. */
const char *image_config(const char *settings, const char *const *layers);
/* Adds a blob to the layout. Returns the members of its descriptor, without braces. */
const char *add_oci_blob(const char *dir, const char *media_type, const char *text);
/* The same for a manifest, with all that it names. */
const char *add_oci_image(const char *dir, const char *config, const char *const *layers);
/* descriptors is JSON, without the list's brackets. */
void write_oci_index(const char *dir, const char *descriptors);
/* A layout of one image. Returns the image's digest. */
const char *write_oci_layout(const char *dir, const char *settings, const char *const *layers);
