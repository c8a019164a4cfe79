#include "runner/episode/mounts.h"

#include "common/file.h"
#include "runner/episode/kind.h"
#include "runner/episode/script.h"
#include "runner/episode/services.h"
#include "runner/pack/files.h"

#define WORKSPACE BLUEPRINT_WORKSPACE
#define LEARNED "learned"
#define INSTRUCTION BLUEPRINT_INSTRUCTION
#define VERIFIER_HOME "/home/verifier"

/* On the host's /usr, a task can write only where we make room. */
static void make_room(struct blueprint *blueprint, const char *folder)
{
    static const char *const taken[] = { "/tmp", "/var/tmp", JAIL_HOME, "/usr",  "/etc",  "/bin",
                                         "/lib", "/sbin",    "/dev",    "/proc", "/tests" };

    for (size_t i = 0; i < ARRAY_LEN(taken); i++)
        if (path_is_within(folder, taken[i]))
            return;
    if (!streq(folder, "/") && !blueprint_can_write(blueprint, folder))
        blueprint_add_folder(blueprint, JAIL_WRITABLE, folder);
}

static void make_room_for_deliverables(struct blueprint *blueprint, const struct strlist *paths)
{
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        AUTO_FREE char *parent = path_dir(path);

        /* The root is read-only, so a deliverable directly in it can only be a folder. */
        make_room(blueprint, streq(parent, "/") && !strchr(path, '.') ? path : parent);
    }
}

static bool is_plain_files(const struct task_environment *source)
{
    return source->has_files && !source->has_dockerfile && !source->compose_file;
}

int mounts_add_task_folders(struct jail_session *session, struct error *err)
{
    const struct prepared_scenario *prepared = session->context->prepared;
    const struct task_environment *source = session->environment->source;
    const struct container *container = session->container;
    struct blueprint *blueprint = &session->blueprint;
    bool has_own_tests = session->role == ROLE_VERIFIER && prepared->task->image_has_tests;
    bool gives_files = is_plain_files(source) && !has_own_tests;
    struct tree *files = NULL;
    struct tree *workdir;

    if (!container->image) {
        files = blueprint_add_folder(blueprint, JAIL_WRITABLE, "/app");
        make_room(blueprint, container->workdir);
        if (prepared->task->step_name)
            make_room(blueprint, WORKSPACE);
        for (const struct prepared_scenario *step = prepared; step; step = step->next)
            make_room_for_deliverables(blueprint, &step->deliverables);
    }
    if (prepared->masked_dir)
        blueprint_add_folder(blueprint, JAIL_FILES, prepared->masked_dir);
    blueprint_add_folder(blueprint, JAIL_WRITABLE, "/logs/agent");
    blueprint_add_folder(blueprint, JAIL_WRITABLE, "/logs/artifacts");
    /* As in Harbor, a missing working directory is made, and gets an environment/ that builds
     * nothing. */
    workdir = blueprint_add_folder(blueprint, JAIL_COPY, container->workdir);
    return gives_files ? script_load_folder(source->dir, files ?: workdir, err) : 0;
}

/* The names in the image's own /workspace. */
static void list_image_workspace(const struct prepared_scenario *prepared, struct strlist *names)
{
    struct error ignored;
    AUTO_CLOSE int root_fd = prepared->container->image
                                 ? dir_open(AT_FDCWD, prepared->container->image->rootfs, &ignored)
                                 : -1;
    AUTO_CLOSE int fd = root_fd >= 0 ? open_in_root(root_fd, WORKSPACE, O_PATH, 0) : -1;

    if (fd >= 0)
        dir_list(fd, ".", names, &ignored);
}

static bool note_if_in_workspace(const char *path, struct strlist *names)
{
    if (starts_with(path, WORKSPACE "/"))
        strlist_add(names, path + strlen(WORKSPACE "/"));
    return path_is_within(path, WORKSPACE);
}

static bool is_workspace(const char *path)
{
    return streq(path, WORKSPACE) || streq(path, WORKSPACE "/");
}

/* The names that the task's volumes, or its plain environment/, bring to /workspace. */
static void list_given_files(const struct prepared_scenario *prepared, struct strlist *names)
{
    const struct task_environment *source = prepared->environment->source;
    const struct container *container = prepared->container;
    const struct service *service = container->service;
    struct error ignored;

    if (container->image && is_plain_files(source) && is_workspace(container->workdir))
        dir_list(AT_FDCWD, source->dir, names, &ignored);
    for (size_t i = 0; i < service->volume_count; i++) {
        const struct volume *volume = &service->volumes[i];

        if (!is_workspace(volume->target))
            note_if_in_workspace(volume->target, names);
        else if (!volume->is_named)
            dir_list(AT_FDCWD, volume->source, names, &ignored);
    }
}

void mounts_survey_workspace(struct prepared_scenario *prepared)
{
    struct strlist *names = &prepared->workspace_names;
    bool is_used = note_if_in_workspace(prepared->container->workdir, names);

    for (const struct prepared_scenario *step = prepared; step; step = step->next)
        for (size_t i = 0; i < step->deliverables.count; i++)
            is_used |= note_if_in_workspace(step->deliverables.items[i], names);
    for (size_t i = 0; i < prepared->container->service->volume_count; i++)
        is_used |= is_workspace(prepared->container->service->volumes[i].target);
    list_given_files(prepared, names);
    list_image_workspace(prepared, names);
    prepared->shares_workspace = is_used || names->count;
}

/* A file clashes with a folder of its name as much as with a file. */
static bool clashes(const char *name, const struct strlist *taken)
{
    for (size_t i = 0; i < taken->count; i++)
        if (path_is_within(name, taken->items[i]) || path_is_within(taken->items[i], name))
            return true;
    return path_is_within(name, LEARNED);
}

static bool has_stdio_server(const struct prepared_scenario *prepared)
{
    JSON_EACH(server, prepared->mcp_servers)
        if (json_get(server, "command"))
            return true;
    return false;
}

/* setup.sh starts with the pack in place, as does an MCP server over stdio. Where they share a
 * folder, any other file of the pack's might be run by it, or stand in its way. */
static bool is_safe_beside_setup(const char *name)
{
    return streq(name, "SKILL.md") || streq(name, "AGENTS.md") || streq(name, "SOUL.md");
}

/* An entrypoint starts before the pack is there, as under Docker. A step replaces the instruction.
 */
static struct tree *add_workspace_folder(struct jail_session *session)
{
    const struct prepared_scenario *prepared = session->context->prepared;

    if (prepared->next || (prepared->container->image && prepared->container->argv.count))
        return &session->blueprint.late_workspace;
    return blueprint_add_folder(
        &session->blueprint, prepared->shares_workspace ? JAIL_FILES_AMONG : JAIL_FILES, WORKSPACE);
}

static void add_workspace(struct jail_session *session, const cJSON *scenario_files,
                          const char *instruction, struct workspace *workspace)
{
    const struct prepared_scenario *prepared = session->context->prepared;
    /* The pack's files are no part of a control. */
    const struct pack *pack = session->role == ROLE_AGENT ? prepared->plan->pack : NULL;
    bool meets_setup =
        prepared->shares_workspace &&
        (prepared->setup_script || prepared->task->step_name || has_stdio_server(prepared));
    struct tree *files = add_workspace_folder(session);
    struct tree *learned =
        blueprint_add_folder(&session->blueprint, JAIL_WRITABLE, WORKSPACE "/" LEARNED);
    AUTO_STRLIST struct strlist taken = { 0 };

    workspace->from_pack = json_object();
    workspace->all = scenario_files ? json_copy(scenario_files) : json_object();
    json_set(workspace->all, INSTRUCTION, json_string(instruction));
    strlist_add_all(&taken, &prepared->workspace_names);
    JSON_EACH(file, workspace->all)
        strlist_add(&taken, file->string);
    JSON_EACH(file, workspace->all) {
        if (path_is_within(file->string, LEARNED))
            tree_add_text(learned, file->string + strlen(LEARNED "/"), file->valuestring);
        else
            tree_add_text(files, file->string, file->valuestring);
    }
    JSON_EACH(file, pack_all_files(pack)) {
        if (clashes(file->string, &taken) || (meets_setup && !is_safe_beside_setup(file->string)))
            continue;
        pack_file_add(file, file->string, files);
        json_add(workspace->from_pack, file->string, json_copy(file));
        if (cJSON_IsString(file))
            json_add(workspace->all, file->string, json_copy(file));
    }
}

static void set_agents_variables(struct jail_session *session)
{
    const struct prepared_scenario *prepared = session->context->prepared;
    AUTO_FREE char *servers = prepared->mcp_servers ? json_dumps(prepared->mcp_servers, 0) : NULL;
    struct strlist *env = &session->blueprint.env;

    if (servers)
        strlist_set_variable(env, "TRAJRUN_MCP_SERVERS", servers);
    strlist_set_variable(env, "OPENAI_BASE_URL", RUNNER_URL_IN_JAIL "/v1");
    strlist_set_variable(env, "OPENAI_API_KEY", "not-a-key");
    strlist_set_variable(env, "ANTHROPIC_BASE_URL", RUNNER_URL_IN_JAIL);
    strlist_set_variable(env, "ANTHROPIC_API_KEY", "not-a-key");
    strlist_set_variable(env, "TRAJRUN_MODEL", prepared->plan->model.model ?: "none");
    strlist_set_variable(env, "TRAJRUN_TOOLS_URL", RUNNER_URL_IN_JAIL);
    strlist_set_variable(env, "TRAJRUN_MCP_URL", RUNNER_URL_IN_JAIL "/mcp");
}

int mounts_add_for_agent(struct jail_session *session, const struct world *world,
                         struct workspace *workspace, struct error *err)
{
    const struct scenario_kind *kind = session->context->prepared->kind;

    if ((kind->mount && kind->mount(session, err) < 0) || services_add_volumes(session, err) < 0)
        return -1;
    add_workspace(session, world->workspace, world->prompt, workspace);
    set_agents_variables(session);
    return 0;
}

void mounts_add_for_step(struct jail_session *session)
{
    tree_add_text(&session->blueprint.late_workspace, INSTRUCTION,
                  session->context->prepared->task_world.prompt);
    set_agents_variables(session);
}

void workspace_free(struct workspace *workspace)
{
    json_free(&workspace->from_pack);
    json_free(&workspace->all);
}

static const struct tree_entry *require_script(struct tree *files, const char *dir,
                                               const char *folder, const char *name,
                                               struct error *err)
{
    const struct tree_entry *script = script_mend_entry(files, name);

    if (!script)
        error_format(err, "%s/%s/%s is missing, or .harborignore leaves it out", dir, folder, name);
    return script;
}

/* /tests or /solution, which start with the task's shared files. */
static struct tree *add_script_folder(struct jail_session *session, enum jail_mount_kind kind,
                                      const char *path)
{
    const struct tree *shared = &session->context->prepared->first->task->shared_files;
    struct tree *files = blueprint_add_folder(&session->blueprint, kind, path);

    for (size_t i = 0; i < shared->count; i++) {
        const struct tree_entry *file = &shared->entries[i];

        tree_add(files, file->path, file->mode, file->bytes, file->len);
    }
    return files;
}

/* The seed is in the command, since the session's variables are also those of an agent that plays
 * the reference. */
char *mounts_add_solution(struct jail_session *session, long long seed, struct error *err)
{
    const struct prepared_scenario *prepared = session->context->prepared;
    struct tree *files = add_script_folder(session, JAIL_WRITABLE, "/solution");
    const char *dir = prepared->task->step_dir;
    const struct tree_entry *script;
    AUTO_FREE char *command = NULL;

    if (script_load_inputs(dir, "solution", files, err) < 0 ||
        !(script = require_script(files, dir, "solution", "solve.sh", err)))
        return NULL;
    strlist_set_variables(&session->blueprint.env, &prepared->solution_env);
    command = script_command(script, "/solution/solve.sh");
    return xasprintf("export " SEED_VARIABLE "=%lld; %s", seed, command);
}

/* Returns false if the verifier's image has no script of its own. That one is written back mended.
 */
static bool use_images_tests(struct jail_session *session)
{
    const struct image *image = session->container->image;
    struct error ignored;
    AUTO_CLOSE int root_fd = image ? dir_open(AT_FDCWD, image->rootfs, &ignored) : -1;
    AUTO_CLOSE int fd = open_in_root(root_fd, "/tests/test.sh", O_RDONLY | O_NONBLOCK, 0);
    AUTO_BUF struct buf script = { 0 };
    AUTO_FREE char *command = NULL;
    struct tree *tests;

    if (fd_read_all(fd, 16 * MIB, &script, &ignored) < 0)
        return false;
    tests = add_script_folder(session, JAIL_COPY, "/tests");
    tree_add(tests, "test.sh", S_IFREG | 0755, script.data, script.len);
    command = script_command(script_mend_entry(tests, "test.sh"), "/tests/test.sh");
    blueprint_run_shell(&session->blueprint, command);
    return true;
}

static void add_to_root(struct blueprint *blueprint, const struct tree_entry *script)
{
    tree_add(blueprint_add_folder(blueprint, JAIL_FILES_AMONG, "/"), "test.sh", S_IFREG | 0755,
             script->bytes, script->len);
}

/* Validators copy the tests as they are, with no execute bit, and start them through the
 * entrypoint. */
static void start_as_subnet(struct jail_session *session, struct tree *tests,
                            struct tree_entry *script)
{
    const struct container *container = session->container;
    struct strlist *argv = &session->blueprint.argv;

    add_to_root(&session->blueprint, script);
    free(script->path);
    free(script->bytes);
    *script = tests->entries[--tests->count];
    for (size_t i = 0; i < tests->count; i++)
        if (S_ISREG(tests->entries[i].mode))
            tests->entries[i].mode = S_IFREG | 0644;
    for (size_t i = 0; i < container->command_at; i++)
        strlist_add(argv, container->argv.items[i]);
    strlist_add(argv, "bash");
    strlist_add(argv, "-c");
    strlist_add(argv, "mkdir -p /logs/verifier && bash /test.sh");
}

/* A step's tests are laid over those that all steps share. */
static int add_tests(struct jail_session *session, struct error *err)
{
    const struct prepared_scenario *prepared = session->context->prepared;
    const struct task *task = prepared->task;
    struct tree *tests = add_script_folder(session, JAIL_WRITABLE, "/tests");
    const struct tree_entry *script;
    AUTO_FREE char *command = NULL;

    if (script_load_inputs(task->dir, "tests", tests, err) < 0 ||
        (task->step_name && script_load_inputs(task->step_dir, "tests", tests, err) < 0))
        return -1;
    if (prepared->plan->is_subnet && (script = tree_find(tests, "test.sh"))) {
        start_as_subnet(session, tests, (struct tree_entry *)script);
        return 0;
    }
    script = require_script(tests, task->step_dir, "tests", "test.sh", err);
    if (!script)
        return -1;
    command = script_command(script, task->has_agent_output_path ? "/test.sh" : "/tests/test.sh");
    blueprint_run_shell(&session->blueprint, command);
    if (task->has_agent_output_path)
        add_to_root(&session->blueprint, script);
    return 0;
}

int mounts_add_for_verifier(struct jail_session *session, struct error *err)
{
    const struct task *task = session->context->prepared->task;
    struct blueprint *blueprint = &session->blueprint;

    if (task->separate_verifier && mounts_add_task_folders(session, err) < 0)
        return -1;
    blueprint_add_folder(blueprint, JAIL_WRITABLE, "/logs/verifier");
    if (!(task->image_has_tests && use_images_tests(session)) && add_tests(session, err) < 0)
        return -1;
    if (!session->container->image) {
        /* The one user's own home may hold the agent's dotfiles. */
        blueprint_add_folder(blueprint, JAIL_WRITABLE, VERIFIER_HOME);
        strlist_set_variable(&blueprint->env, "HOME", VERIFIER_HOME);
    }
    return task->separate_verifier ? services_add_volumes(session, err) : 0;
}
