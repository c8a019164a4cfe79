/* Reads a folder of a stored image, whoever owns it there. */
#pragma once

#include "common/tree.h"
#include "sandbox/image/image.h"

/* Adds what the folder holds, as tree_load() does. If it is missing, err's errnum is ENOENT. */
int image_extract(const struct image *image, const char *dir, size_t max, struct tree *tree,
                  struct error *err);
