#include "runner/commands/rank/rank.h"

#include "common/args.h"
#include "common/file.h"
#include "runner/cli/cli.h"
#include "runner/cli/commands.h"
#include "runner/cli/outputs.h"

#include <ctype.h>
#include <math.h>

struct options {
    const char *incumbent;
    long long burn_uid;
    const char *suite;
    bool subnet_copy_rule;
    const char *html;
    const char *json;
};

static const struct flag flags[] = {
    { "--incumbent", "UID[=SCORE]", FLAG_STRING, offsetof(struct options, incumbent),
      "who holds the seat, and with what score (its earliest pack's)" },
    { "--burn-uid", "UID", FLAG_INTEGER, offsetof(struct options, burn_uid),
      "gets the weight when nobody wins", 0, RANK_MAX_UID },
    { "--suite", "DIR", FLAG_STRING, offsetof(struct options, suite),
      "to grade the evidence again (default: the one that the runs were given)" },
    { "--subnet-copy-rule", NULL, FLAG_SWITCH, offsetof(struct options, subnet_copy_rule),
      "find copies only as the subnet does: by SKILL.md's similarity, pair by pair" },
    { "--html", "F", FLAG_STRING, offsetof(struct options, html),
      "write the leaderboard as an offline page" },
    { "--json", "F", FLAG_STRING, offsetof(struct options, json),
      "write uids, weights and the leaderboard; - is standard output, in place of the table" },
    { 0 },
};

static const struct command_usage usage = {
    .command = "rank",
    .operands = "RUN...",
    .about = "Grades finished runs again, applies the subnet's rules, and gives the weights.\n"
             "RUN is the -o folder of eval --packs, one for each validator, or a run's folder,\n"
             "which UID=RUN or UID@BLOCK=RUN gives a uid and a block.",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .flags = flags,
};

static int read_incumbent(const char *typed, struct incumbent *incumbent, struct error *err)
{
    char *end;

    incumbent->uid = strtoll(typed, &end, 10);
    if (*end == '=' && isdigit((unsigned char)end[1]))
        incumbent->score = strtod(end + 1, &end);
    if (!isdigit((unsigned char)*typed) || *end || incumbent->uid > RANK_MAX_UID ||
        isinf(incumbent->score))
        return error_set(err,
                         "--incumbent takes UID or UID=SCORE, such as 12=20.5, with a uid up "
                         "to %d; not \"%s\"",
                         RANK_MAX_UID, typed);
    return 0;
}

static int write_page(const char *path, const cJSON *report, struct error *err)
{
    AUTO_BUF struct buf page = { 0 };

    rank_render(report, &page);
    return file_write(AT_FDCWD, path, page.data, page.len, err);
}

static int rank(const struct options *options, const struct strlist *inputs, struct error *err)
{
    struct incumbent incumbent = { RANK_NOT_GIVEN, NAN };
    AUTO(rank_free) struct field field = { { options->suite }, options->subnet_copy_rule };
    AUTO_JSON cJSON *report = NULL;

    if (streq(options->html, "-") || streq(options->html, options->json))
        return error_set(err, "--html needs a file of its own");
    if ((options->incumbent && read_incumbent(options->incumbent, &incumbent, err) < 0) ||
        rank_gather(&field, inputs, err) < 0 || rank_judge(&field, incumbent, err) < 0)
        return -1;
    report = rank_report(&field, options->burn_uid);
    if (options->html && write_page(options->html, report, err) < 0)
        return -1;
    if (!cli_json_is_stdout(options->json))
        rank_print(report);
    return cli_write_json(options->json, report, err);
}

int command_rank(int argc, char **argv)
{
    AUTO_STRLIST struct strlist inputs = { 0 };
    AUTO_STRLIST struct strlist folders = { 0 };
    struct options options = { .burn_uid = RANK_NOT_GIVEN };
    struct error err = { 0 };
    int parsed = args_parse(&usage, argc, argv, &options, &inputs, &err);

    if (parsed > 0)
        return EXIT_OK;
    for (size_t i = 0; i < inputs.count; i++) {
        const char *path = rank_input_path(inputs.items[i]);

        strlist_add(&folders, path);
        if (!dir_exists(AT_FDCWD, path))
            strlist_adopt(&folders, path_dir(path));
    }
    if (outputs_refuse_overwriting("--json", options.json, &folders, &err) < 0)
        return cli_fail(NULL, ERROR_USAGE, &err);
    if (parsed < 0 || outputs_refuse_overwriting("--html", options.html, &folders, &err) < 0 ||
        rank(&options, &inputs, &err) < 0)
        return cli_fail(options.json, ERROR_USAGE, &err);
    return EXIT_OK;
}
