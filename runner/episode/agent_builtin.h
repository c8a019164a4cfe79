/* Puts the built-in agent, whose source is in agent_program/, into a jail. */
#pragma once

#include "runner/episode/agent.h"
#include "runner/episode/blueprint.h"

/* Adds the program and sets the command. */
int builtin_agent_add(struct blueprint *blueprint, const char *kind,
                      const struct agent_brief *brief, struct error *err);
