#include "runner/commands/compare/compare.h"

#include "common/args.h"
#include "runner/cli/cli.h"
#include "runner/cli/commands.h"
#include "runner/cli/outputs.h"

struct options {
    bool force;
    const char *json;
};

static const struct flag flags[] = {
    { "--force", NULL, FLAG_SWITCH, offsetof(struct options, force),
      "compare runs whose config_digest differs" },
    { "--json", "F", FLAG_STRING, offsetof(struct options, json),
      "write the report as JSON; - is standard output, in place of the table" },
    { 0 },
};

static const struct command_usage usage = {
    "compare",
    "A B",
    "Pairs two runs' episodes by scenario and seed, and gives B minus A with a 95% interval.\n"
    "A and B are run folders, result.json files, or LIST/UID in the folder of eval --packs.\n"
    "The folder of a list of two is enough. Exits 0 whatever the verdict.",
    1,
    2,
    flags,
};

static int require_same_settings(const struct named_run *a, const struct named_run *b,
                                 struct error *err)
{
    AUTO_STRLIST struct strlist differences = { 0 };
    AUTO_FREE char *names = NULL;

    compare_shared_settings(a->result, b->result, &differences);
    if (!differences.count)
        return 0;
    names = strlist_join(&differences, "; ");
    return error_set(err,
                     "the runs were not made alike, so comparing them needs --force. They differ "
                     "in %s",
                     names);
}

static int compare(const struct options *options, char *const *paths, struct error *err)
{
    AUTO(named_run_free) struct named_run a = { 0 };
    AUTO(named_run_free) struct named_run b = { 0 };
    AUTO_JSON cJSON *report = NULL;

    if (named_run_load(&a, paths[0], err) < 0 || named_run_load(&b, paths[1], err) < 0 ||
        (!options->force && require_same_settings(&a, &b, err) < 0))
        return -1;
    report = compare_runs(&a, &b, err);
    if (!report)
        return -1;
    if (!cli_json_is_stdout(options->json))
        compare_print(report);
    return cli_write_json(options->json, report, err);
}

int command_compare(int argc, char **argv)
{
    AUTO_STRLIST struct strlist operands = { 0 };
    AUTO_STRLIST struct strlist paths = { 0 };
    struct options options = { 0 };
    struct error err = { 0 };
    int parsed = args_parse(&usage, argc, argv, &options, &operands, &err);

    if (parsed > 0)
        return EXIT_OK;
    if (parsed == 0)
        parsed = compare_find_runs(&operands, &paths, &err);
    strlist_add_all(&operands, &paths);
    if (outputs_refuse_overwriting("--json", options.json, &operands, &err) < 0)
        return cli_fail(NULL, ERROR_USAGE, &err);
    if (parsed < 0 || compare(&options, paths.items, &err) < 0)
        return cli_fail(options.json, ERROR_USAGE, &err);
    return EXIT_OK;
}
