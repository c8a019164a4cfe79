/* The scripted model, which plays a scenario's reference solution. */
#pragma once

#include "common/json.h"

/* The completion for a turn, counted from 0, of [{tool, args}..., {say}]. Past the end, it repeats
 * the say. The caller owns it. */
cJSON *script_reply(const cJSON *script, size_t turn);
