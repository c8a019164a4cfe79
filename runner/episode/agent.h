/* Which program plays the agent, and how it is put into a jail. */
#pragma once

#include "common/json.h"

struct agent;
struct jail_session;
struct prepared_scenario;
struct tool_session;

/* As the user typed it; each may be NULL. All borrowed until agent_free(). */
struct agent_choice {
    const char *name;        /* --agent */
    const char *command;     /* --agent-cmd */
    const char *path;        /* --agent-path */
    const char *prompt_file; /* --prompt-file */
};

enum agent_kind { AGENT_BUILTIN, AGENT_COMMAND, AGENT_PROFILE };

/* What an episode has for its agent. The first two map a name in /workspace to its text. */
struct agent_brief {
    const cJSON *pack_files;
    const cJSON *scenario_files; /* NULL in a task */
    const char *instruction;
    const struct tool_session *tools; /* the mock tools; may be NULL */
};

/* A failure is bad usage. The caller ends the result with agent_free(). */
struct agent *agent_load(const struct agent_choice *choice, struct error *err);
/* Whether it can run each of the scenarios as planned. A failure is bad usage. It also notes what
 * agent_describe() must record for them. */
int agent_check(struct agent *agent, const struct prepared_scenario *prepared_scenarios,
                size_t count, struct error *err);
/* Finds its program for each scenario, which has its image by now, and asks it for its version. */
int agent_prepare(struct agent *agent, const struct prepared_scenario *prepared_scenarios,
                  size_t count, struct error *err);
enum agent_kind agent_kind(const struct agent *agent);
/* Borrowed: for people. */
const char *agent_label(const struct agent *agent);
/* What one of its episodes is expected to take while it waits for the model. */
size_t agent_memory_mb(const struct agent *agent);
/* Borrowed: the name of its tool that runs a command in a task, or NULL. */
const char *agent_shell_tool(const struct agent *agent, const struct prepared_scenario *prepared);
/* The arguments with which that tool runs the command. The caller owns them. */
cJSON *agent_shell_args(const struct agent *agent, const struct prepared_scenario *prepared,
                        const char *command);
/* Whether it lists the skill by its front matter, for the model to load. */
bool agent_installs_skill(const struct agent *agent);
/* Borrowed: what it puts before the mock tools' names when it offers them to the model. NULL if it
 * makes no promise to offer them. */
const char *agent_tool_prefix(const struct agent *agent, const struct prepared_scenario *prepared);
/* Borrowed: an MCP server of the scenario's that has no tool among offered, though the agent's
 * profile promises one. NULL if there is none. */
const char *agent_lost_server(const struct agent *agent, const struct prepared_scenario *prepared,
                              const struct strlist *offered);
/* The result's config.agent, with at least "name" and "version". The caller owns it. */
cJSON *agent_describe(const struct agent *agent);
/* Adds its program to the session's blueprint, and sets the command. */
int agent_install(const struct agent *agent, struct jail_session *session,
                  const struct agent_brief *brief, struct error *err);
/* Accepts NULL. */
void agent_free(struct agent *agent);
