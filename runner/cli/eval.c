#include "common/file.h"
#include "common/log.h"
#include "runner/cli/cli.h"
#include "runner/cli/commands.h"
#include "runner/cli/outputs.h"
#include "runner/report/table.h"
#include "runner/report/terminal.h"
#include "runner/run/batch.h"
#include "runner/run/events.h"
#include "runner/run/metrics.h"
#include "runner/run/run.h"
#include "runner/run/seed.h"
#include "runner/run/settings.h"

#include <math.h>
#include <unistd.h>

struct options {
    struct run_options run;
    const char *pack_flag;
    const char *skill_md_flag;
    const char *packs;
    bool no_skill;
    const char *shard;
    bool lists_checks;
    const char *json;
    const char *events;
    const char *metrics;
    const char *log_level;
};

#define OPTION(member) offsetof(struct options, member)

/* clang-format off */
static const struct flag flags[] = {
    HEADING("What to run"),
    { "--pack", "F", FLAG_STRING, OPTION(pack_flag), "the same as PACK" },
    { "--skill-md", "F", FLAG_STRING, OPTION(skill_md_flag), "the same as PACK" },
    { "--packs", "LIST", FLAG_STRING, OPTION(packs), "many packs: JSON Lines of uid, pack, and perhaps hash and block" },
    { "--no-skill", NULL, FLAG_SWITCH, OPTION(no_skill), "no pack: the baseline" },
    SETTINGS("pack"),
    SETTINGS("episodes"),
    { "--shard", "I/N", FLAG_STRING, OPTION(shard), "run slice I of N, from 0; trajrun merge joins them" },
    SETTINGS("agent"),
    SETTINGS("grading"),
    HEADING("Output"),
    SETTINGS("output"),
    { "--all-checks", NULL, FLAG_SWITCH, OPTION(lists_checks), "list every failed check, and not only the causes that cost most" },
    { "--json", "F", FLAG_STRING, OPTION(json), "result.json again; - is standard output, in place of the table" },
    { "--events", "F", FLAG_STRING, OPTION(events), "JSON Lines as episodes start and end: a file, FIFO, /dev/fd/N or -" },
    { "--metrics", "F", FLAG_STRING, OPTION(metrics), "Prometheus text for node_exporter, kept up to date" },
    { "--log-level", "LEVEL", FLAG_STRING, OPTION(log_level), LOG_LEVEL_HELP },
    HEADING("Model"),
    SETTINGS("provider"),
    SETTINGS("model"),
    HEADING("Limits on each episode"),
    SETTINGS("limits"),
    SETTINGS("jail"),
    HEADING("Tasks"),
    SETTINGS("verifier"),
    SETTINGS("tasks"),
    HEADING("The live subnet"),
    SETTINGS("subnet"),
    { 0 },
};
/* clang-format on */

static const struct command_usage usage = {
    .command = "eval",
    .operands = "PACK",
    .about =
        "Scores a pack: a SKILL.md, a pack's JSON, a skill folder, or a tar or zip of one.\n"
        "PACK is a path, an HTTP or HTTPS URL, or - for standard input.\n"
        "Exits with 0 if it qualified, 1 if not, 2 for bad usage or a bad suite, 3 if there is\n"
        "no score through no fault of the pack, and 4 if the pack is rejected.\n"
        "With --packs it exits with 3 if any pack is unscored, and else with 0.",
    .max_operands = SIZE_MAX, /* so that no message quotes a URL */
    .flags = flags,
    .common =
        (const char *const[]){ "--model", "--base-url", "--scenario", "--repeats", "--budget",
                               "--agent", "--subnet", "-o, --output", "--resume", "--json", NULL },
};

static int choose_pack(struct options *options, const struct strlist *operands, struct error *err)
{
    const char *operand = operands->count ? operands->items[0] : NULL;
    int count = !!operand + !!options->pack_flag + !!options->skill_md_flag + !!options->packs +
                options->no_skill;

    if (operands->count > 1)
        return error_set(err, "unexpected argument \"%s\" (see trajrun eval --help)",
                         fetch_is_url(operands->items[1]) ? "URL" : operands->items[1]);
    if (count == 0)
        return error_set(err, "name a pack to score, or give --no-skill (see trajrun eval --help)");
    if (count > 1)
        return error_set(err, "give only one of PACK, --pack, --skill-md, --packs and --no-skill");
    if (options->packs && (options->run.hash || !isnan(options->run.must_beat)))
        return error_set(err, "--hash and --must-beat are for one pack, not for --packs");
    options->run.pack = operand ?: options->pack_flag ?: options->skill_md_flag;
    return 0;
}

static int choose_shard(struct options *options, struct error *err)
{
    if (!options->shard)
        return 0;
    if (!isnan(options->run.must_beat))
        return error_set(err, "--must-beat needs every episode, so it cannot go with --shard");
    return shard_parse(options->shard, &options->run.shard, err);
}

static bool events_go_to_stdout(const struct options *options)
{
    return events_named_fd(options->events) == STDOUT_FILENO;
}

static int check_output(const struct options *options, const struct strlist *operands,
                        const char *flag, const char *path, struct error *err)
{
    const char *named[] = { options->packs, options->pack_flag, options->skill_md_flag,
                            options->run.env_file ?: MODEL_DEFAULT_ENV_FILE,
                            operands->count ? operands->items[0] : NULL };
    AUTO_STRLIST struct strlist inputs = { 0 };

    for (size_t i = 0; i < ARRAY_LEN(named); i++)
        if (named[i])
            strlist_add(&inputs, named[i]);
    return outputs_check(flag, path, options->run.output, &inputs, err);
}

static int open_events(const struct options *options, const struct strlist *operands,
                       struct events **events, struct error *err)
{
    if (!options->events)
        return 0;
    if (outputs_are_same(options->events, options->json) ||
        (events_go_to_stdout(options) && cli_json_is_stdout(options->json)))
        return error_set(err, "--events and --json cannot both go to %s", options->json);
    if (events_named_fd(options->events) < 0 &&
        check_output(options, operands, "--events", options->events, err) < 0)
        return -1;
    *events = events_open(options->events, options->run.resume, err);
    return *events ? 0 : -1;
}

static int open_metrics(const struct options *options, const struct strlist *operands,
                        struct metrics **metrics, struct error *err)
{
    if (!options->metrics)
        return 0;
    if (outputs_are_same(options->metrics, options->json) ||
        outputs_are_same(options->metrics, options->events))
        return error_set(err, "--metrics %s: another flag writes there too", options->metrics);
    if (check_output(options, operands, "--metrics", options->metrics, err) < 0)
        return -1;
    *metrics = metrics_open(options->metrics, err);
    return *metrics ? 0 : -1;
}

static void say_reference_is_no_measure(const struct run_options *options)
{
    AUTO_FREE char *pack = terminal_quote(options->pack && fetch_is_url(options->pack) ? "PACK" : options->pack ?: "--no-skill");
    AUTO_FREE char *suite = options->suite ? terminal_quote(options->suite) : xstrdup("");

    log_info("\nThis does not measure the skill: --model reference is a script that plays each\n"
             "scenario's own solution. To measure it, use a real model:\n\n"
             "  LLM_API_KEY=KEY %s eval %s%s%s --base-url URL --model MODEL",
             terminal_command(), pack, *suite ? " --suite " : "", suite);
}

static int report(const struct options *options, const struct folder *folder,
                  const struct run_outcome *outcome)
{
    AUTO_JSON cJSON *json = options->json ? run_outcome_to_json(outcome) : NULL;
    const struct result *result = outcome->result;
    struct result_error error = run_outcome_error(outcome);
    struct error err = { 0 };

    if (!cli_json_is_stdout(options->json) && !events_go_to_stdout(options))
        table_print_outcome(outcome, (struct table_view){ folder->path, options->lists_checks });
    log_info("The run is in %s", folder->path);
    if (cli_write_json(options->json, json, &err) < 0) {
        log_error("--json: %s", err.message);
        return EXIT_NO_SCORE;
    }
    if (error.kind) {
        AUTO_FREE char *quoted = terminal_quote(folder->path);

        log_error("no score (%s): %s\nTo finish the run, repeat the command with: -o %s --resume%s",
                  error.kind, error.message, quoted,
                  streq(error.kind, end_name(END_RUN_BUDGET)) ? ", and a higher --budget" : "");
        return EXIT_NO_SCORE;
    }
    if (result && result->must_beat.beaten == MAYBE_NO) {
        log_error("%g is out of reach: the score can be at most %g", options->run.must_beat,
                  result->must_beat.best_possible);
        return EXIT_FAILED;
    }
    if (options->shard || !result)
        return EXIT_OK;
    if (result->scripted_model)
        say_reference_is_no_measure(&options->run);
    return result->evaluation.qualified == MAYBE_YES ? EXIT_OK : EXIT_FAILED;
}

static struct result *run_one(struct options *options, struct setup *setup, struct folder *folder,
                              struct failure *failure)
{
    if (folder_check(options->run.output, options->run.resume, &failure->err) < 0 ||
        seed_check(&options->run, false, &failure->err) < 0 ||
        setup_load(setup, &options->run, failure) < 0 ||
        seed_settle(&options->run, false, setup->pack ? setup->pack->hash.hex : NULL,
                    &failure->err) < 0)
        return NULL;
    return run_execute(setup, folder, failure);
}

static cJSON *run_many(struct options *options, struct setup *setup, struct folder *folder,
                       struct failure *failure)
{
    AUTO(pack_list_free) struct pack_list list = { 0 };

    if (fetch_is_url(options->packs)) {
        error_format(&failure->err, "--packs takes a file that lists packs, not a URL");
        return NULL;
    }
    if (folder_check_for_packs(options->run.output, options->run.resume, &failure->err) < 0 ||
        pack_list_read(options->packs, &list, &failure->err) < 0 ||
        seed_check(&options->run, true, &failure->err) < 0 ||
        setup_load(setup, &options->run, failure) < 0 ||
        seed_settle(&options->run, true, NULL, &failure->err) < 0)
        return NULL;
    return batch_execute(setup, &list, folder, failure);
}

static int score(struct options *options, struct events *events, struct metrics *metrics)
{
    AUTO(folder_close) struct folder folder = { 0 };
    AUTO_SETUP struct setup setup = { .surveys_all = true, .events = events, .metrics = metrics };
    struct failure failure = { ERROR_USAGE };
    AUTO(run_outcome_free) struct run_outcome outcome = { 0 };

    if (options->packs)
        outcome.index = run_many(options, &setup, &folder, &failure);
    else
        outcome.result = run_one(options, &setup, &folder, &failure);
    if (outcome.result || outcome.index)
        return report(options, &folder, &outcome);
    if (!options->packs && failure.kind != ERROR_USAGE && failure.kind != ERROR_SUITE)
        metrics_count_pack(metrics, failure.kind == ERROR_PACK ? "rejected" : "unscored");
    return cli_fail(options->json, failure.kind, &failure.err);
}

static int evaluate(struct options *options, int argc, char **argv)
{
    AUTO_STRLIST struct strlist operands = { 0 };
    AUTO(events_close) struct events *events = NULL;
    struct metrics *metrics = NULL;
    struct error err = { 0 };
    int parsed = args_parse(&usage, argc, argv, options, &operands, &err);
    int status;

    if (parsed > 0)
        return EXIT_OK;
    /* An error is written there too. */
    if (check_output(options, &operands, "--json", options->json, &err) < 0)
        return cli_fail(NULL, ERROR_USAGE, &err);
    if (open_events(options, &operands, &events, &err) < 0 || parsed < 0 ||
        cli_set_log_level(options->log_level, &options->run.is_quiet, &err) < 0 ||
        choose_pack(options, &operands, &err) < 0 || choose_shard(options, &err) < 0 ||
        open_metrics(options, &operands, &metrics, &err) < 0)
        return cli_fail(options->json, ERROR_USAGE, &err);
    options->run.writes_report = true;
    status = score(options, events, metrics);
    metrics_close(metrics, status);
    return status;
}

int command_eval(int argc, char **argv)
{
    struct options options = { run_options_default() };
    int status;

    options.run.seed = SEED_NOT_GIVEN;
    status = evaluate(&options, argc, argv);
    run_options_free(&options.run);
    return status;
}
