/* What a list takes over from the folder that it resumes, even if a file there is damaged. */
#pragma once

#include "common/json.h"
#include "runner/record/folder.h"
#include "runner/run/pack_list.h"

/* Fails unless the folder is new, or was run with the settings of index and no other seed. Returns
 * its deliveries (runner/run/batch_deliveries.h), which the caller owns. index gets the earlier
 * one's unknown members. */
cJSON *resume_list(const struct folder *folder, cJSON *index, const struct pack_list *list,
                   struct error *err);
