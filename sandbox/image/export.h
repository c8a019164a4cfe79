/* Packs a stored image up again, for buildah to build on. */
#pragma once

#include "sandbox/image/image.h"

/* Writes the image, as one layer, into a new folder in the form that buildah reads as "dir:". Call
 * it inside idmap_run(), as it reads every owner's files and changes the working directory. */
int image_export(const struct image *image, int parent_fd, const char *name, struct error *err);
