/* Unpacks a tar over a folder. Every name and link resolves as if that folder were "/". */
#pragma once

#include "common/error.h"
#include "common/hash.h"

enum layer_kind {
    /* Owners, modes and times are kept, and whiteouts applied. Call it inside idmap_run(). */
    LAYER_OF_IMAGE,
    /* The archive around an image: all in it becomes the caller's, and private. */
    LAYER_OF_PLAIN_FILES,
};

/* Devices, sockets and extended attributes are left out. diff_id is the digest of the tar once
 * decompressed. Both descriptors stay the caller's. */
int layer_unpack(int tar_fd, int root_fd, enum layer_kind kind, struct digest *diff_id,
                 struct error *err);
