/* Follows a tag in its registry. */
#pragma once

#include "sandbox/image/import.h"

/* For a name whose tag may have moved. Returns the stored image if that is still what the registry
 * has, or if the registry cannot say. Otherwise it pulls, and removes the image that the name used
 * to mean. base may be NULL; if the new image is built on it, their layers are fetched and stored
 * only once. The caller holds the name's lock. */
struct image *remote_follow(const struct store *store, const char *full_name,
                            const struct image *base, struct error *err);
