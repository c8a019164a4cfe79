/* A skill in an agent that has skills of its own: installing it, and whether the model ever saw it.
 */
#pragma once

#include "common/json.h"
#include "common/maybe.h"
#include "common/tree.h"

/* files is the pack's. Returns the skill's own folder under skills, which the caller frees; NULL if
 * either is NULL or there is no SKILL.md. */
char *agent_skill_folder(const cJSON *files, const char *skills);
void agent_skill_install(const cJSON *files, const char *folder, struct tree *state);
/* Whether a request in the episode's model_calls.jsonl has the start of the skill's text, which is
 * more than the name and description that agents list. Unknown if it has no such text.
 * is_listed says that the agent shows the description unasked. */
enum maybe agent_skill_was_loaded(int episode_fd, const char *skill, bool is_listed);
