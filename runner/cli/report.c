#include "common/args.h"
#include "common/file.h"
#include "common/log.h"
#include "common/text.h"
#include "runner/cli/cli.h"
#include "runner/cli/commands.h"
#include "runner/cli/outputs.h"
#include "runner/report/html.h"

#include <unistd.h>

struct options {
    const char *output;
    const char *json;
};

static const struct flag flags[] = {
    { "-o, --output", "FILE", FLAG_STRING, offsetof(struct options, output),
      "- is standard output (RUN/" HTML_FILE "; for several runs, ./" HTML_FILE ")" },
    { "--json", "F", FLAG_STRING, offsetof(struct options, json),
      "what was written, as JSON; - is standard output" },
    { 0 },
};

static const struct command_usage usage = {
    .command = "report",
    .operands = "RUN...",
    .about = "Writes one offline HTML page of a run's scores, lost points and transcripts, or of\n"
             "up to eight runs side by side. RUN is a folder that trajrun eval wrote.",
    .min_operands = 1,
    .max_operands = HTML_MAX_RUNS,
    .flags = flags,
};

/* Only a file that the user named is written through a link: a run's folder may be anyone's. */
static int write_page(const struct options *options, const char *path, const struct buf *page,
                      struct error *err)
{
    if (!options->output)
        return html_save(path, page, err);
    if (!streq(path, "-"))
        return file_write(AT_FDCWD, path, page->data, page->len, err);
    if (fd_write_all(STDOUT_FILENO, page->data, page->len) < 0)
        return error_errno(err, "cannot write to standard output");
    return 0;
}

static int report(const struct options *options, const struct strlist *runs, struct error *err)
{
    AUTO_FREE char *usual = path_join(runs->count == 1 ? runs->items[0] : "", HTML_FILE);
    const char *path = options->output ?: usual;
    AUTO_FREE char *name = text_from_bytes(path, strlen(path));
    AUTO_BUF struct buf page = { 0 };
    AUTO_JSON cJSON *written = NULL;

    if (streq(path, options->json))
        return error_set(err, "the page and --json cannot both go to %s", path);
    if (outputs_refuse_overwriting("-o", options->output, runs, err) < 0 ||
        !(written = html_render((const char *const *)runs->items, runs->count, &page, err)) ||
        write_page(options, path, &page, err) < 0)
        return -1;
    if (!streq(path, "-"))
        log_info("The report is in %s", name);
    json_add(written, "path", json_string(name));
    json_add(written, "bytes", json_number((double)page.len));
    return cli_write_json(options->json, written, err);
}

int command_report(int argc, char **argv)
{
    AUTO_STRLIST struct strlist runs = { 0 };
    struct options options = { 0 };
    struct error err = { 0 };
    int parsed = args_parse(&usage, argc, argv, &options, &runs, &err);

    if (parsed > 0)
        return EXIT_OK;
    if (outputs_refuse_overwriting("--json", options.json, &runs, &err) < 0)
        return cli_fail(NULL, ERROR_USAGE, &err);
    if (parsed < 0 || report(&options, &runs, &err) < 0)
        return cli_fail(options.json, ERROR_USAGE, &err);
    return EXIT_OK;
}
