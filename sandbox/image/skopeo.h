/* Talks to registries, through skopeo. Each takes a full name from reference_normalize(). */
#pragma once

#include "common/json.h"

/* destination is as skopeo spells it. work_dir takes the files that it would keep in the home. */
int skopeo_copy(const char *full_name, const char *destination, const char *work_dir,
                struct error *err);
/* The config of the image for this machine, byte for byte: its hash is the image's digest. */
int skopeo_read_config(const char *full_name, struct buf *config, struct error *err);
/* skopeo's summary of the image, which the caller owns. */
cJSON *skopeo_inspect(const char *full_name, struct error *err);
