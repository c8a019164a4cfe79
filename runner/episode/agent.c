#include "runner/episode/agent.h"

#include "common/text.h"
#include "runner/episode/agent_builtin.h"
#include "runner/episode/agent_launch.h"
#include "runner/episode/agent_locate.h"
#include "runner/episode/agent_mcp.h"
#include "runner/episode/agent_template.h"
#include "runner/episode/jail_session.h"
#include "runner/episode/kind.h"

/* The built-in agent has neither a command nor a profile. */
struct agent {
    char *command;
    struct profile *profile;
    char *found;            /* the program that --agent-path leads to */
    struct runtime runtime; /* zeroed unless a scenario needs the user's installation */
    struct strlist versions;
    bool uses_mcp; /* a task of the run has MCP servers */
    bool uses_office;
};

static const char *profile_string(const struct agent *agent, const char *key)
{
    return agent->profile ? json_get_string(agent->profile->json, key) : NULL;
}

static int load(struct agent *agent, const struct agent_choice *choice, struct error *err)
{
    const char *program;

    if (choice->name && choice->command)
        return error_set(err, "give --agent or --agent-cmd, not both");
    if (!choice->name || streq(choice->name, "builtin")) {
        agent->command = choice->command ? xstrdup(choice->command) : NULL;
        if (choice->path || choice->prompt_file)
            return error_set(err, "%s needs --agent with a profile's name or file",
                             choice->path ? "--agent-path" : "--prompt-file");
        return 0;
    }
    agent->profile = profile_load(choice->name, choice->prompt_file, err);
    if (!agent->profile)
        return -1;
    program = profile_string(agent, "program");
    if (choice->path && !program)
        return error_set(err, "--agent-path: %s has no \"program\" to look for", choice->name);
    if (choice->path && !(agent->found = locate_at(choice->path, program, err)))
        return error_wrap(err, "--agent-path");
    return 0;
}

struct agent *agent_load(const struct agent_choice *choice, struct error *err)
{
    struct agent *agent = xcalloc(1, sizeof(*agent));

    if (load(agent, choice, err) == 0)
        return agent;
    agent_free(agent);
    return NULL;
}

static bool has_mcp_servers(const struct prepared_scenario *step)
{
    while (step && !step->mcp_servers)
        step = step->next;
    return step;
}

int agent_check(struct agent *agent, const struct prepared_scenario *prepared_scenarios,
                size_t count, struct error *err)
{
    for (const struct prepared_scenario *prepared = prepared_scenarios;
         agent->profile && prepared < prepared_scenarios + count; prepared++) {
        agent->uses_mcp |= has_mcp_servers(prepared);
        agent->uses_office |= prepared_has_office(prepared);
        if (!profile_settings(agent->profile, prepared->kind->name) ||
            !profile_settings_for(agent->profile, prepared))
            return error_set(err, "agent %s has no \"command\" for %s, which is a %s%s",
                             agent_label(agent), prepared->scenario->name, prepared->kind->noun,
                             prepared->mcp_servers ? " with MCP servers" : "");
        if (prepared->task && prepared->plan->plays_reference && !agent_shell_tool(agent, prepared))
            return error_set(err,
                             "--model reference cannot play task %s through agent %s, whose "
                             "profile has no \"shell_tool\"",
                             prepared->scenario->name, agent_label(agent));
    }
    return 0;
}

/* The image's own copy, if the scenario has one. The caller frees it. */
static char *find_in_image(const struct agent *agent, const struct prepared_scenario *prepared)
{
    const char *name = profile_string(agent, "program");

    return name && prepared->container->image
               ? locate_in_image(prepared->container->image->rootfs,
                                 container_path(prepared->container), name)
               : NULL;
}

static struct launch choose_copy(const struct agent *agent, const char *in_image)
{
    if (in_image || !agent->runtime.program)
        return (struct launch){ agent->profile, in_image };
    return (struct launch){ agent->profile, agent->runtime.program, &agent->runtime };
}

static int gather_installation(struct agent *agent, struct error *err)
{
    const char *name = profile_string(agent, "program");
    const char *advice = profile_string(agent, "install");

    if (!name || agent->runtime.program)
        return 0;
    if (!agent->found && !(agent->found = locate_on_host(name)))
        return error_set(err,
                         "%s is not on PATH. Name its place with --agent-path, or install it%s%s",
                         name, advice ? ": " : "", advice ?: "");
    if (runtime_gather(&agent->runtime, agent->found, name, err) < 0)
        return -1;
    JSON_EACH(helper, json_get(agent->profile->json, "helpers"))
        if (runtime_add_helper(&agent->runtime, helper->valuestring, err) < 0)
            return advice ? error_wrap(err, "install it with: %s", advice) : -1;
    return 0;
}

static int prepare_for(struct agent *agent, const struct prepared_scenario *prepared,
                       struct error *err)
{
    AUTO_FREE char *in_image = find_in_image(agent, prepared);
    AUTO_FREE char *version = NULL;
    struct launch launch;

    if (!in_image && gather_installation(agent, err) < 0)
        return -1;
    if (!json_count(json_get(agent->profile->json, "version")))
        return 0;
    launch = choose_copy(agent, in_image);
    version = launch_ask_version(&launch, prepared, err);
    if (!version)
        return error_wrap(err, "%s does not start in the jail of %s",
                          in_image ?: agent->found ?: "it", prepared->scenario->name);
    strlist_add_unique(&agent->versions, version);
    return 0;
}

int agent_prepare(struct agent *agent, const struct prepared_scenario *prepared_scenarios,
                  size_t count, struct error *err)
{
    AUTO_STRLIST struct strlist roots = { 0 };

    for (const struct prepared_scenario *prepared = prepared_scenarios;
         agent->profile && prepared < prepared_scenarios + count; prepared++) {
        AUTO_FREE char *root = xasprintf(
            "%s %s", prepared->container->image ? prepared->container->image->digest : "host",
            container_path(prepared->container));

        if (!strlist_has(&roots, root) && prepare_for(agent, prepared, err) < 0)
            return error_wrap(err, "agent %s", agent_label(agent));
        strlist_add_unique(&roots, root);
    }
    strlist_sort(&agent->versions);
    return 0;
}

enum agent_kind agent_kind(const struct agent *agent)
{
    return agent->profile ? AGENT_PROFILE : agent->command ? AGENT_COMMAND : AGENT_BUILTIN;
}

const char *agent_label(const struct agent *agent)
{
    return profile_string(agent, "name") ?: agent->command ?: "builtin";
}

size_t agent_memory_mb(const struct agent *agent)
{
    if (agent->profile)
        return (size_t)json_get_number(agent->profile->json, "memory_mb", 256);
    return agent->command ? 256 : 16;
}

/* NULL unless the agent has a profile. */
static const cJSON *setting(const struct agent *agent, const struct prepared_scenario *prepared,
                            const char *key)
{
    return agent->profile ? json_get(profile_settings_for(agent->profile, prepared), key) : NULL;
}

const char *agent_shell_tool(const struct agent *agent, const struct prepared_scenario *prepared)
{
    if (agent->profile)
        return cJSON_GetStringValue(setting(agent, prepared, "shell_tool"));
    return agent->command ? NULL : "terminal";
}

cJSON *agent_shell_args(const struct agent *agent, const struct prepared_scenario *prepared,
                        const char *command)
{
    const cJSON *form = setting(agent, prepared, "shell_args");
    AUTO_JSON cJSON *values = json_object();

    json_add(values, "command", json_string(command));
    return form ? template_fill_all(form, values) : TAKE_PTR(values);
}

bool agent_installs_skill(const struct agent *agent)
{
    JSON_EACH(section, agent->profile ? agent->profile->sections : NULL)
        if (json_get(section, "skills"))
            return true;
    return false;
}

const char *agent_tool_prefix(const struct agent *agent, const struct prepared_scenario *prepared)
{
    return cJSON_GetStringValue(setting(agent, prepared, "tool_prefix"));
}

const char *agent_lost_server(const struct agent *agent, const struct prepared_scenario *prepared,
                              const struct strlist *offered)
{
    return agent->profile
               ? agent_mcp_find_lost(prepared->mcp_servers,
                                     profile_settings_for(agent->profile, prepared), offered)
               : NULL;
}

cJSON *agent_describe(const struct agent *agent)
{
    AUTO_FREE char *command =
        agent->command ? text_from_bytes(agent->command, strlen(agent->command)) : NULL;
    AUTO_FREE char *versions = strlist_join(&agent->versions, "; ");
    cJSON *described = json_object();

    /* The built-in agent's behaviour is covered by scoring_version. */
    json_add(described, "name", json_string(command ? "command" : agent_label(agent)));
    json_add(described, "version", json_string(*versions ? versions : NULL));
    json_add(described, "command", json_string(command));
    if (agent->profile)
        profile_describe(agent->profile, agent->uses_mcp, agent->uses_office, described);
    return described;
}

int agent_install(const struct agent *agent, struct jail_session *session,
                  const struct agent_brief *brief, struct error *err)
{
    if (agent->profile) {
        AUTO_FREE char *in_image = find_in_image(agent, session->context->prepared);
        struct launch launch = choose_copy(agent, in_image);

        return launch_agent(&launch, session, brief, err);
    }
    if (!agent->command)
        return builtin_agent_add(&session->blueprint, session->context->prepared->kind->name, brief,
                                 err);
    blueprint_run_shell(&session->blueprint, agent->command);
    return 0;
}

void agent_free(struct agent *agent)
{
    if (!agent)
        return;
    free(agent->command);
    profile_free(agent->profile);
    free(agent->found);
    runtime_free(&agent->runtime);
    strlist_free(&agent->versions);
    free(agent);
}
