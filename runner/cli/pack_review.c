#include "runner/cli/cli.h"
#include "runner/cli/commands.h"
#include "runner/cli/outputs.h"
#include "runner/commands/review/rehearsal.h"
#include "runner/gateway/transport.h"
#include "runner/report/terminal.h"
#include "runner/run/model.h"
#include "runner/run/settings.h"

#include <stdio.h>

struct options {
    struct run_options run;
    const char *json;
};

/* clang-format off */
static const struct flag flags[] = {
    SETTINGS("provider"),
    SETTINGS("--temperature"),
    SETTING("--retry-for", "wait out a failing provider this long (600)"),
    { "--json", "F", FLAG_STRING, offsetof(struct options, json), "write the report as JSON; - is standard output" },
    { 0 },
};
/* clang-format on */

static const struct command_usage usage = {
    "pack review",
    "PACK",
    "Has your model read a pack for the six kinds of gaming that the subnet refuses, and quotes\n"
    "each line at fault. It is a rehearsal: the subnet's own prompt and model are not public.\n"
    "Exits with 0 if it finds none, 1 if it does, 3 if the model gives no review, and 4 if the\n"
    "pack is invalid.",
    1,
    1,
    flags,
};

static void print_findings(const cJSON *findings, const char *model)
{
    AUTO_FREE char *name = terminal_line(model, 100);
    size_t count = json_count(findings);

    JSON_EACH(finding, findings) {
        AUTO_FREE char *file = terminal_line(json_get_string(finding, "file"), 100);
        AUTO_FREE char *quote = terminal_line(json_get_string(finding, "quote"), 300);
        AUTO_FREE char *why = terminal_line(json_get_string(finding, "why"), 300);

        printf("%s:%.0f  %s\n  > %s\n  %s\n\n", file, json_get_number(finding, "line", 0),
               json_get_string(finding, "kind"), quote, why);
    }
    printf("%s found %zu line%s at fault. The subnet's own reader may judge otherwise.\n", name,
           count, count == 1 ? "" : "s");
}

static cJSON *ask(const struct options *options, const struct pack *pack, struct failure *failure)
{
    AUTO(model_free) struct model model = { 0 };
    cJSON *findings;
    cJSON *report;

    failure->kind = ERROR_USAGE;
    if (model_choose(&options->run, &model, &failure->err) < 0)
        return NULL;
    if (model.is_reference) {
        error_format(&failure->err, "--model reference is a script, and cannot read a pack");
        return NULL;
    }
    if (transport_prepare(model.base_url, &failure->err) < 0 ||
        !(findings = rehearsal_find(pack, &model.settings, failure)))
        return NULL;
    if (!cli_json_is_stdout(options->json))
        print_findings(findings, model.name);
    report = json_object();
    json_add(report, "pack_hash", json_string(pack->hash.hex));
    json_add(report, "findings", findings);
    return report;
}

static int review(struct options *options, int argc, char **argv)
{
    AUTO_STRLIST struct strlist sources = { 0 };
    AUTO_JSON cJSON *report = NULL;
    struct failure failure = { ERROR_USAGE };
    int parsed = args_parse(&usage, argc, argv, options, &sources, &failure.err);
    struct pack *pack;

    if (parsed > 0)
        return EXIT_OK;
    if (outputs_refuse_overwriting("--json", options->json, &sources, &failure.err) < 0)
        return cli_fail(NULL, ERROR_USAGE, &failure.err);
    pack = parsed == 0 ? pack_load(*sources.items, &failure.kind, &failure.err) : NULL;
    report = pack ? ask(options, pack, &failure) : NULL;
    pack_free(pack);
    if (!report)
        return cli_fail(options->json, failure.kind, &failure.err);
    if (cli_write_json(options->json, report, &failure.err) < 0)
        return cli_fail(NULL, ERROR_USAGE, &failure.err);
    return json_first(json_get(report, "findings")) ? EXIT_FAILED : EXIT_OK;
}

int command_pack_review(int argc, char **argv)
{
    struct options options = { run_options_default() };
    int status = review(&options, argc, argv);

    run_options_free(&options.run);
    return status;
}
