#include "runner/agent/agent.h"

#include "common/suggest.h"
#include "common/text.h"
#include "runner/agent/builtin.h"
#include "runner/episode/cell.h"

struct agent {
    char *command; /* NULL for the built-in agent */
};

struct agent *agent_load(const struct agent_choice *choice, struct error *err)
{
    struct agent *agent;

    if (choice->name && choice->command) {
        error_format(err, "give --agent or --agent-cmd, not both");
        return NULL;
    }
    if (choice->name && !streq(choice->name, "builtin")) {
        error_format(err, "--agent: there is no agent \"%s\"%s (--agent-cmd runs any command)",
                     choice->name, suggest(choice->name, (const char *[]){ "builtin", NULL }).hint);
        return NULL;
    }
    agent = xcalloc(1, sizeof(*agent));
    agent->command = choice->command ? xstrdup(choice->command) : NULL;
    return agent;
}

enum agent_kind agent_kind(const struct agent *agent)
{
    return agent->command ? AGENT_COMMAND : AGENT_BUILTIN;
}

const char *agent_label(const struct agent *agent)
{
    return agent->command ?: "builtin";
}

size_t agent_memory_mb(const struct agent *agent)
{
    return agent->command ? 256 : 16;
}

cJSON *agent_describe(const struct agent *agent)
{
    AUTO_FREE char *command =
        agent->command ? text_from_bytes(agent->command, strlen(agent->command)) : NULL;
    cJSON *described = json_object();

    /* The built-in agent's behaviour is covered by scoring_version. */
    json_add(described, "name", json_string(command ? "command" : "builtin"));
    json_add(described, "version", json_null());
    json_add(described, "command", json_string(command));
    return described;
}

int agent_install(const struct agent *agent, struct cell *cell, const struct agent_brief *brief,
                  struct error *err)
{
    if (!agent->command)
        return builtin_agent_add(&cell->blueprint, cell->site->stage->task, brief->pack_files,
                                 brief->scenario_files, err);
    blueprint_run_shell(&cell->blueprint, agent->command);
    return 0;
}

void agent_free(struct agent *agent)
{
    if (agent)
        free(agent->command);
    free(agent);
}
