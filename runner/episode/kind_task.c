/* A task: the agent has a real shell, and the task's own tests grade what it leaves. */
#include "common/file.h"
#include "runner/episode/deliverables.h"
#include "runner/episode/kind.h"
#include "runner/episode/mounts.h"
#include "runner/episode/regrade.h"
#include "runner/episode/task_prepare.h"
#include "runner/episode/task_setup.h"
#include "runner/episode/verify.h"
#include "runner/report/ctrf.h"
#include "runner/report/terminal.h"
#include <sys/param.h>

/* A task may use all that it is allowed. Its verifier's own services come only after the agent's.
 */
static struct demand demand(const struct prepared_scenario *prepared)
{
    const struct limits *limits = &prepared->limits;
    struct demand most = environment_add_demand(
        prepared->environment,
        (struct demand){ limits->memory_mb, limits->cpus, limits->processes });

    for (const struct prepared_scenario *step = prepared; step; step = step->next) {
        struct demand own = environment_add_demand(
            step->verifier_environment, (struct demand){ step->verifier_limits.memory_mb });

        if (step->verifier_environment != step->environment)
            most.memory_mb = MAX(most.memory_mb, own.memory_mb);
    }
    return most;
}

static const struct world *open_world(const struct prepared_scenario *prepared, long long seed,
                                      struct error *err)
{
    (void)seed, (void)err;
    return &prepared->task_world;
}

static void close_world(const struct prepared_scenario *prepared, const struct world *world)
{
    (void)prepared, (void)world;
}

static int add_solution_call(struct jail_session *session, cJSON *turn, struct error *err)
{
    const struct prepared_scenario *prepared = session->context->prepared;
    AUTO_FREE char *command = mounts_add_solution(session, session->context->seed, err);
    AUTO_FREE char *workdir = terminal_quote(prepared->container->workdir);
    AUTO_FREE char *from_workdir = xasprintf("cd %s || exit; %s", workdir, command ?: "");
    bool is_builtin = agent_kind(prepared->plan->agent) == AGENT_BUILTIN;
    /* Another agent may start elsewhere, and keeps its own limit on a command's time. */
    cJSON *args = json_add(
        turn, "args",
        agent_shell_args(prepared->plan->agent, prepared, is_builtin ? command : from_workdir));

    json_add(turn, "tool", json_string(agent_shell_tool(prepared->plan->agent, prepared)));
    if (is_builtin)
        json_add(args, "timeout", json_number(prepared->limits.seconds));
    return command ? 0 : -1;
}

/* A command of the user's own might look for the solution, so only an agent that the script can
 * steer is given it. */
static cJSON *script(struct jail_session *session, const struct world *world, struct error *err)
{
    const struct prepared_scenario *prepared = session->context->prepared;
    AUTO_JSON cJSON *turns = json_array();

    (void)world;
    if (agent_shell_tool(prepared->plan->agent, prepared) &&
        add_solution_call(session, json_push(turns, json_object()), err) < 0)
        return NULL;
    json_add(json_push(turns, json_object()), "say", json_string("Done."));
    return TAKE_PTR(turns);
}

/* Where the step's deliverables and report go. Returns a descriptor. */
static int open_step_folder(const struct episode_context *context, struct error *err)
{
    const char *name = context->prepared->task->step_name;
    AUTO_FREE char *path = name ? path_join(STEPS_FOLDER, name) : xstrdup(".");

    return dir_make(context->dir_fd, path, 0777, err) < 0 ? -1
                                                          : dir_open(context->dir_fd, path, err);
}

static int store_deliverables(struct episode *episode, struct error *err)
{
    const struct prepared_scenario *step = episode->context.prepared;
    AUTO_CLOSE int dir_fd = open_step_folder(&episode->context, err);
    AUTO_CLOSE int fd = openat(dir_fd, OUTPUT_FILE, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    AUTO_STRLIST struct strlist notes = { 0 };

    if (fd < 0)
        return dir_fd < 0 ? -1 : error_errno(err, "cannot write " OUTPUT_FILE);
    if (deliverables_collect(step, episode->session.jail, fd, &notes, err) < 0)
        return -1;
    episode->notes = episode->notes ?: json_array();
    for (size_t i = 0; i < notes.count; i++)
        json_push(episode->notes, json_string(notes.items[i]));
    if (!step->keeps_deliverables)
        return 0;
    if (episode->attempt.is_synced && dir_sync_tree(dir_fd, err) < 0)
        return -1;
    return attempt_save_work(dir_fd, &episode->attempt, &episode->agent, episode->notes, err);
}

/* Whether the step that the episode has come to has its grade, or could not be entered. */
static bool is_settled(const struct episode *episode)
{
    return episode->steps.count > prepared_step_index(episode->context.prepared) ||
           episode->agent.lost_step;
}

/* The agent's jail stays only for a verifier that shares it. */
static int collect(struct episode *episode, struct error *err)
{
    if (is_settled(episode) || !episode->context.prepared->task->separate_verifier)
        return 0;
    jail_kill(episode->session.jail);
    if (store_deliverables(episode, err) < 0)
        return -1;
    jail_session_close(&episode->session);
    return 0;
}

/* Adds the step's grade, or else sets an unscored ending. */
static int grade_step(struct episode *episode, struct ending *ending, struct error *err)
{
    bool is_separate = episode->context.prepared->task->separate_verifier;
    AUTO_CLOSE int dir_fd = open_step_folder(&episode->context, err);
    AUTO_CLOSE int tar_fd = is_separate ? openat(dir_fd, OUTPUT_FILE, O_RDONLY | O_CLOEXEC) : -1;
    struct episode_context context = episode->context;
    struct grade *grade;

    if (dir_fd < 0)
        return -1;
    if (is_separate && tar_fd < 0)
        return error_errno(err, OUTPUT_FILE);
    context.dir_fd = dir_fd;
    grade = verify_task(&context, (struct work){ is_separate ? NULL : &episode->session, tar_fd },
                        ending);
    if (grade)
        episode->steps.items[episode->steps.count++] = grade;
    return 0;
}

static const struct world *next_step(void *argument, struct ending *ending)
{
    struct episode *episode = argument;
    const struct prepared_scenario *step = episode->context.prepared;
    struct error err = { 0 };

    if ((step->task->separate_verifier && store_deliverables(episode, &err) < 0) ||
        grade_step(episode, ending, &err) < 0)
        ending_set(ending, END_SANDBOX, "%s", err.message);
    if (ending_is_fault(ending) ||
        !task_grade_lets_go_on(step, episode->steps.items[episode->steps.count - 1]))
        return NULL;
    episode->context.prepared = step->next;
    return &step->next->task_world;
}

static int grade(struct episode *episode, struct error *err)
{
    const struct prepared_scenario *first = episode->context.prepared->first;

    if (!is_settled(episode) && grade_step(episode, &episode->agent.ending, err) < 0)
        return -1;
    if (ending_is_fault(&episode->agent.ending))
        return 0;
    episode->grade = task_grade_combine(first, &episode->steps);
    return first->task->step_name
               ? ctrf_write(episode->context.dir_fd, first->scenario->name, episode->grade, err)
               : 0;
}

static void describe(const struct prepared_scenario *prepared, struct entry *entry)
{
    entry->image = prepared->container->image ? xstrdup(prepared->container->image->digest) : NULL;
    entry->forgeable = maybe_of(!prepared_is_guarded(prepared));
}

const struct scenario_kind task_kind = {
    .name = "task",
    .noun = "task",
    .scoring_version = 2,
    .prepare = task_prepare,
    .obtain = task_obtain,
    .demand = demand,
    .open_world = open_world,
    .close_world = close_world,
    .mount = mounts_add_task_folders,
    .enter = task_setup_enter_step,
    .script = script,
    .next_step = next_step,
    .collect = collect,
    .grade = grade,
    .describe = describe,
    .regrade = regrade_task,
};
