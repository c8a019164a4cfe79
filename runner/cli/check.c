#include "runner/commands/check/check.h"

#include "common/file.h"
#include "common/interrupt.h"
#include "common/log.h"
#include "common/process.h"
#include "common/text.h"
#include "runner/cli/cli.h"
#include "runner/cli/commands.h"
#include "runner/cli/outputs.h"
#include "runner/commands/check/changes.h"
#include "runner/commands/check/output.h"
#include "runner/run/settings.h"
#include "runner/run/setup.h"

#include <sys/param.h>

enum { DEFAULT_SEEDS = 3, MIN_NAME_WIDTH = 8, MAX_NAME_WIDTH = 40 };
#define DEFAULT_MAX_FLOOR 0.5

struct options {
    struct check_options check;
    const char *changed_since;
    const char *json;
    const char *junit;
    bool github;
};

#define OPTION(member) offsetof(struct options, member)

/* clang-format off */
static const struct flag flags[] = {
    SETTINGS("--suite"),
    SETTINGS("--scenario"),
    SETTINGS("--exclude"),
    { "--changed-since", "GIT_REF", FLAG_STRING, OPTION(changed_since), "only those whose files have changed since then" },
    SETTING("--seed", "the first seed (0)"),
    { "--seeds", "N", FLAG_INTEGER, offsetof(struct run_options, repeats), "how many seeds to try (3)", 1, 10000 },
    { "--max-floor", "F", FLAG_NUMBER, OPTION(check.max_floor), "the most that a cheat may score (0.5)", 0, 1 },
    SETTING("-j", "jails at once (as many as memory and CPUs allow)"),
    HEADING("Output"),
    { "--json", "F", FLAG_STRING, OPTION(json), "the report as JSON; - is standard output, in place of the table" },
    { "--junit", "F", FLAG_STRING, OPTION(junit), "the report as JUnit XML" },
    { "--github", NULL, FLAG_SWITCH, OPTION(github), "print annotations, as when GITHUB_ACTIONS is set" },
    HEADING("Tasks"),
    SETTING("--verifier-host", "let the verifier and the reference reach HOST, *.DOMAIN or *; repeatable"),
    SETTINGS("tasks"),
    { 0 },
};
/* clang-format on */

static const struct command_usage usage = {
    .command = "check",
    .operands = "",
    .about =
        "Tests a suite, with no model and no key: each scenario must be valid, its reference\n"
        "must score 1 and repeat, and no cheat may score above --max-floor. Exits with 1 if it\n"
        "finds a fault, 2 for bad usage, and 3 if this machine could not check everything.",
    .flags = flags,
};

/* Finds out now, and not after the last image has been built. */
static int require_writable(const char *flag, const char *path, struct error *err)
{
    return outputs_check(flag, path, NULL, &(struct strlist){ 0 }, err);
}

static int choose(const struct options *options, struct listing *listing, struct strlist *changes,
                  struct failure *failure)
{
    const struct run_options *run = &options->check.run;
    struct error *err = &failure->err;

    if (streq(options->junit, "-"))
        return error_set(err, "--junit takes a file, and not standard output");
    if (require_writable("--junit", options->junit, err) < 0 || setup_check_flags(run, err) < 0)
        return -1;
    failure->kind = ERROR_SUITE;
    if (suite_list(run->suite, &(struct suite_choice){ &run->scenarios, &run->excluded }, listing,
                   err) < 0)
        return -1;
    failure->kind = process_exists("git") ? ERROR_USAGE : ERROR_SANDBOX;
    if (options->changed_since &&
        changes_list(run->suite, options->changed_since, changes, err) < 0)
        return error_wrap(err, "--changed-since %s", options->changed_since);
    return 0;
}

static int width_of_names(const struct listing *listing)
{
    size_t width = MIN_NAME_WIDTH;

    for (size_t i = 0; i < listing->count; i++)
        width = MAX(width, text_length(listing->items[i].name));
    return (int)MIN(width, MAX_NAME_WIDTH);
}

static void check_each(const struct options *options, const struct listing *listing,
                       const struct strlist *changes, cJSON *entries)
{
    bool prints = !cli_json_is_stdout(options->json);
    int width = width_of_names(listing);

    for (size_t i = 0; i < listing->count; i++) {
        AUTO_JSON cJSON *entry = NULL;

        if (options->changed_since && !changes_touch(changes, &listing->items[i]))
            continue;
        if (prints && !json_first(entries))
            output_heading(width);
        entry = check_scenario(&options->check, &listing->items[i]);
        if (interrupt_requested())
            return;
        if (prints)
            output_row(entry, width);
        json_push(entries, TAKE_PTR(entry));
    }
    if (!json_first(entries))
        log_info("No scenario has changed since %s.", options->changed_since);
    else if (prints)
        output_summary(entries);
}

static int write_reports(const struct options *options, const cJSON *entries, bool passed,
                         struct error *err)
{
    AUTO_JSON cJSON *report = json_object();
    AUTO_BUF struct buf xml = { 0 };

    json_add(report, "format", json_number(1));
    json_add(report, "passed", json_bool(passed));
    json_add(report, "first_seed", json_number((double)options->check.run.seed));
    json_add(report, "seeds", json_number((double)options->check.run.repeats));
    json_add(report, "max_floor", json_float(options->check.max_floor));
    json_add(report, "scenarios", json_copy(entries));
    output_junit(entries, &xml);
    if (options->junit && file_write(AT_FDCWD, options->junit, xml.data, xml.len, err) < 0)
        return -1;
    return cli_write_json(options->json, report, err);
}

static int check_and_report(const struct options *options, const struct listing *listing,
                            const struct strlist *changes)
{
    /* The runner reads commands from both streams. */
    FILE *commands = cli_json_is_stdout(options->json) ? stderr : stdout;
    const char *actions = getenv("GITHUB_ACTIONS");
    bool annotates = options->github || (actions && *actions && !streq(actions, "false"));
    char *token = annotates ? output_github_pause(commands) : NULL;
    AUTO_JSON cJSON *entries = json_array();
    struct error err = { "the check was interrupted" };
    int status;

    interrupt_catch();
    check_each(options, listing, changes, entries);
    if (token)
        output_github_annotations(commands, entries, token);
    if (interrupt_requested())
        return cli_fail(options->json, ERROR_ABORTED, &err);
    status = output_count_status(entries, "unchecked") ? EXIT_NO_SCORE
             : output_count_status(entries, "failed")  ? EXIT_FAILED
                                                       : EXIT_OK;
    if (write_reports(options, entries, status == EXIT_OK, &err) < 0)
        return cli_fail(NULL, ERROR_SANDBOX, &err);
    return status;
}

static int parse_and_check(struct options *options, int argc, char **argv)
{
    AUTO_STRLIST struct strlist operands = { 0 };
    AUTO_STRLIST struct strlist changes = { 0 };
    AUTO(listing_free) struct listing listing = { 0 };
    struct failure failure = { ERROR_USAGE };
    int parsed = args_parse(&usage, argc, argv, options, &operands, &failure.err);

    if (parsed > 0)
        return EXIT_OK;
    if (parsed == 0 && require_writable("--json", options->json, &failure.err) < 0)
        return cli_fail(NULL, failure.kind, &failure.err);
    if (parsed < 0 || choose(options, &listing, &changes, &failure) < 0)
        return cli_fail(options->json, failure.kind, &failure.err);
    return check_and_report(options, &listing, &changes);
}

int command_check(int argc, char **argv)
{
    AUTO_FREE char *bundled = find_bundled_suite();
    struct options options = { { run_options_default(), DEFAULT_MAX_FLOOR } };
    int status;

    options.check.run.suite = bundled;
    options.check.run.repeats = DEFAULT_SEEDS;
    status = parse_and_check(&options, argc, argv);
    run_options_free(&options.check.run);
    return status;
}
