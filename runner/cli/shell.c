#include "common/interrupt.h"
#include "runner/cli/cli.h"
#include "runner/cli/commands.h"
#include "runner/cli/run_flags.h"
#include "runner/episode/console.h"
#include "runner/episode/furnish.h"
#include "runner/episode/script.h"
#include "runner/run/setup.h"
#include "runner/server/routes.h"

#include <event2/event.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct flag flags[] = {
    SUITE_FLAG, { "--pack", "F", FLAG_STRING, RUN_OPTION(pack), "put this pack in /workspace" },
    SEED_FLAG,  JAIL_FLAGS,
    TASK_FLAGS, { 0 },
};

static const struct usage usage = {
    .command = "shell",
    .operands = "SCENARIO",
    .about =
        "Opens a shell in the jail that the scenario's agent would get, with the mock tools and\n"
        "no model. Nothing is kept or scored. Exits as the shell does.",
    .min_operands = 1,
    .max_operands = 1,
    .flags = flags,
};

/* So that the jail's users can open /dev/stdout, as an agent can. */
static void open_up_if_pipe(int fd)
{
    struct statfs fs;

    if (fstatfs(fd, &fs) == 0 && fs.f_type == PIPEFS_MAGIC)
        fchmod(fd, fd == STDIN_FILENO ? 0644 : 0622);
}

/* Returns the shell's exit code. */
static int run_shell(struct cell *cell, struct error *err)
{
    AUTO(console_close) struct console console = { 0 };
    struct jail_command command = cell_command(cell);
    const struct ending *ending = &cell->watch.ending;

    command.is_terminal = isatty(STDIN_FILENO);
    if (command.is_terminal) {
        strlist_set_variable(&cell->blueprint.env, "TERM", getenv("TERM") ?: "dumb");
        if (console_open(&console, cell->site->base, jail_root_fd(cell->jail), err) < 0)
            return -1;
    }
    for (int fd = 0; fd < 3; fd++) {
        command.stdio[fd] = command.is_terminal ? console.inner_fd : fd;
        open_up_if_pipe(command.stdio[fd]);
    }
    blueprint_run_shell(&cell->blueprint, "exec " SCRIPT_SHELL);
    if (cell_start(cell, command, NULL, err) < 0)
        return -1;
    watch_wait(&cell->watch, MAX_SECONDS);
    if (ending->end != END_FINISHED && ending->end != END_AGENT_ERROR)
        return error_set(err, "the shell was ended: %s", ending->why.message);
    return WIFEXITED(cell->watch.status) ? WEXITSTATUS(cell->watch.status)
                                         : 128 + WTERMSIG(cell->watch.status);
}

static int open_shell(const struct site *site, const struct world *world, struct error *err)
{
    AUTO_CELL struct cell cell = cell_plan(site, ROLE_AGENT);
    AUTO(workspace_free) struct workspace workspace = { 0 };
    AUTO(recorder_close) struct recorder recorder = { 0 };
    struct routes routes = { .recorder = &recorder };
    struct listener *listener;
    int status;

    if (furnish_for_agent(&cell, world, &workspace, err) < 0 || cell_open(&cell, NULL, err) < 0)
        return -1;
    recorder_open(&recorder, world, site->stage->plan->pack, workspace.all, site->seed, -1);
    listener = listener_new(
        site->base, &(struct listener_config){ cell_take_listener(&cell), routes_handle, &routes },
        err);
    status = listener ? run_shell(&cell, err) : -1;
    listener_free(listener);
    return status;
}

static int enter(struct run_options *options, int argc, char **argv)
{
    AUTO_SETUP struct setup setup = { 0 };
    struct failure failure = { "usage" };
    struct error *err = &failure.err;
    int status = args_parse(&usage, argc, argv, options, &options->scenarios, err);
    const struct workplace *workplace;
    const struct world *world = NULL;
    struct site site;

    if (status > 0)
        return EXIT_OK;
    if (status < 0 || setup_load(&setup, options, &failure) < 0)
        return cli_fail(NULL, failure.kind, err);
    if (setup.suite->count > 1) {
        error_format(err, "\"%s\" matches %zu scenarios; name one", options->scenarios.items[0],
                     setup.suite->count);
        return cli_fail(NULL, "usage", err);
    }
    workplace = setup.suite->scenarios[0].workplace;
    if (setup_prepare_machine(&setup, &failure) < 0 ||
        (workplace && !(world = workplace_world(workplace, options->seed, err))))
        return cli_fail(NULL, failure.kind, err);
    interrupt_catch();
    site = (struct site){ setup.stages, must_allocate(event_base_new()), options->seed, -1 };
    status = open_shell(&site, world, err);
    event_base_free(site.base);
    if (workplace)
        workplace_release(workplace, world);
    return status < 0 ? cli_fail(NULL, "sandbox", err) : status;
}

int command_shell(int argc, char **argv)
{
    AUTO(run_options_free) struct run_options options = run_options_default();

    options.needs_no_model = true;
    options.timeout = MAX_SECONDS;
    return enter(&options, argc, argv);
}
