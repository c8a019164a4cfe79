/* Puts the built-in agent, whose source is in program/, into a jail. */
#pragma once

#include "common/json.h"
#include "runner/episode/blueprint.h"

/* Adds the program and sets the command. pack_files and scenario_files map the names in /workspace
 * to their text; either may be NULL. */
int builtin_agent_add(struct blueprint *blueprint, bool is_task, const cJSON *pack_files,
                      const cJSON *scenario_files, struct error *err);
