#include "runner/pack/pack.h"

#include "common/args.h"
#include "common/file.h"
#include "common/log.h"
#include "common/text.h"
#include "runner/cli/cli.h"
#include "runner/cli/commands.h"
#include "runner/cli/outputs.h"
#include "runner/pack/files.h"
#include "runner/pack/front_matter.h"
#include "runner/pack/overfit.h"
#include "runner/run/setup.h"
#include "runner/tools/tools.h"

#include <stdio.h>
#include <unistd.h>

#define FORMS "PACK is pack JSON, a SKILL.md, a skill folder, or a tar, tar.gz or zip of one."
#define JSON_FLAG                                                   \
    {                                                               \
        "--json", "F", FLAG_STRING, offsetof(struct options, json), \
            "write the report as JSON; - is standard output"        \
    }

struct options {
    const char *output;
    const char *suite;
    const char *json;
};

struct job {
    struct options options;
    const char *source;
    const struct pack *pack;
    cJSON *report; /* what --json gets */
    enum error_kind error_kind;
};

static const struct flag flags[] = {
    { "-o, --output", "F", FLAG_STRING, offsetof(struct options, output),
      "the file to write (default pack.json); - is standard output" },
    JSON_FLAG,
    { 0 },
};
static const struct flag check_flags[] = {
    { "--suite", "DIR", FLAG_STRING, offsetof(struct options, suite),
      "warn if the pack names these scenarios or repeats their checks (the bundled suite)" },
    JSON_FLAG,
    { 0 },
};
/* All but -o. */
#define REPORT_FLAGS (flags + 1)

static cJSON *describe(const char *source, const struct pack *pack)
{
    AUTO_FREE char *source_text = text_from_bytes(source, strlen(source));
    AUTO_STRLIST struct strlist files = { 0 };
    AUTO_STRLIST struct strlist tools = { 0 };
    AUTO_STRLIST struct strlist allowed = { 0 };
    AUTO_STRLIST struct strlist warnings = { 0 };
    AUTO_FREE char *why_not = pack_why_not_submittable(pack);
    cJSON *report = json_object();

    JSON_EACH(file, pack_all_files(pack))
        strlist_add(&files, file->string);
    strlist_sort(&files);
    for (const char *const *name = tool_names; *name; name++)
        strlist_add(&tools, *name);
    pack_allowed_tools(pack, &tools, &allowed);
    pack_warnings(pack, &warnings);
    pack_subnet_warnings(pack, &warnings);
    json_add(report, "source", json_string(source_text));
    json_add(report, "valid", json_bool(true));
    json_add(report, "submittable", json_bool(!why_not));
    json_add(report, "pack_hash", json_string(pack->hash.hex));
    json_add(report, "size", json_number((double)strlen(pack->canonical)));
    json_add(report, "max_size", json_number(PACK_MAX_SIZE));
    json_add(report, "files", json_strings(&files));
    json_add(report, "tools", json_strings(&allowed));
    json_add(report, "warnings", json_strings(&warnings));
    return report;
}

static void print_names(const char *label, const cJSON *names)
{
    printf("  %-7s%s", label, json_first(names) ? "" : "none");
    JSON_EACH(name, names) {
        AUTO_FREE char *safe = text_printable(name->valuestring, false);

        printf("%s%s", safe, name->next ? ", " : "");
    }
    putchar('\n');
}

static void print_report(const struct job *job, const char *path, const char *verdict)
{
    AUTO_FREE char *safe = text_printable(path, false);

    if (!cli_json_is_stdout(job->options.json) && !streq(job->options.output, "-")) {
        printf("%s: %s\n", safe, verdict);
        printf("  hash   %s\n", job->pack->hash.hex);
        printf("  size   %zu of %zu bytes\n", strlen(job->pack->canonical), PACK_MAX_SIZE);
        print_names("files", json_get(job->report, "files"));
        print_names("tools", json_get(job->report, "tools"));
        fflush(stdout);
    }
    JSON_EACH(warning, json_get(job->report, "warnings"))
        log_warning("%s", warning->valuestring);
}

/* Whether path is the source or, if that is a folder, would be read as a part of it. */
static bool is_within(const char *path, const char *source)
{
    AUTO_FREE char *real_path = realpath(path, NULL);
    AUTO_FREE char *real_source = realpath(source, NULL);
    const char *rest;

    if (!real_path || !real_source || !starts_with(real_path, real_source))
        return false;
    rest = real_path + strlen(real_source);
    return !*rest || (*rest == '/' && !strstr(rest, "/."));
}

/* The file holds the canonical text and nothing more, so its own SHA-256 is the pack's hash. */
static int write_pack(const struct job *job, const char *path, struct error *err)
{
    const char *text = job->pack->canonical;
    AUTO_FREE char *folder = path_dir(path);

    if (streq(path, "-")) {
        if (cli_json_is_stdout(job->options.json))
            return error_set(err, "-o and --json cannot both be standard output");
        return fd_write_all(STDOUT_FILENO, text, strlen(text)) < 0
                   ? error_errno(err, "cannot write to standard output")
                   : 0;
    }
    if (is_within(path, job->source))
        return error_set(err, "%s is part of what is being packed; name another file with -o",
                         path);
    if (dir_make(AT_FDCWD, folder, 0777, err) < 0)
        return -1;
    return file_write(AT_FDCWD, path, text, strlen(text), err);
}

static int build(struct job *job, struct error *err)
{
    const char *path = job->options.output ? job->options.output : "pack.json";
    AUTO_FREE char *path_text = text_from_bytes(path, strlen(path));

    if (write_pack(job, path, err) < 0)
        return -1;
    json_add(job->report, "output", json_string(path_text));
    if (is_within(path, job->source))
        json_push(json_get(job->report, "warnings"),
                  json_string("the pack was written inside the skill folder, whose hash that "
                              "changes; move it out"));
    print_report(job, path, "built");
    return 0;
}

static int check(struct job *job, struct error *err)
{
    AUTO_FREE char *suite = job->options.suite ? xstrdup(job->options.suite) : find_bundled_suite();
    AUTO_STRLIST struct strlist warnings = { 0 };
    AUTO_FREE char *skill_path = path_join(job->source, "SKILL.md");
    AUTO_FREE char *folder = file_exists(AT_FDCWD, skill_path) ? realpath(job->source, NULL) : NULL;
    AUTO(overfit_free) struct overfit *overfit = overfit_load(suite, err);

    if (!overfit) {
        job->error_kind = ERROR_SUITE;
        return -1;
    }
    front_matter_warnings(json_get_string(job->pack->files, "SKILL.md") ?: "",
                          folder ? path_base(folder) : NULL, &warnings);
    overfit_warnings(overfit, job->pack, &warnings);
    for (size_t i = 0; i < warnings.count; i++)
        json_push(json_get(job->report, "warnings"), json_string(warnings.items[i]));
    print_report(job, job->source, "valid");
    return 0;
}

/* A valid pack's names are relative, and have no "..". */
static int write_files(const struct pack *pack, int dir_fd, struct error *err)
{
    AUTO_TREE struct tree tree = { 0 };

    JSON_EACH(file, pack_all_files(pack))
        pack_file_add(file, file->string, &tree);
    return tree_write(&tree, dir_fd, ".", err);
}

static int extract(struct job *job, struct error *err)
{
    AUTO_FREE char *dir = job->options.output ? xstrdup(job->options.output)
                                              : xasprintf("pack-%.8s", job->pack->hash.hex);
    AUTO_FREE char *dir_text = text_from_bytes(dir, strlen(dir));
    AUTO_STRLIST struct strlist names = { 0 };
    AUTO_CLOSE int fd = -1;
    struct pack *again;

    if (dir_make(AT_FDCWD, dir, 0777, err) < 0 || dir_list(AT_FDCWD, dir, &names, err) < 0)
        return -1;
    if (names.count)
        return error_set(err, "%s is not empty; name a new folder with -o", dir);
    if ((fd = dir_open(AT_FDCWD, dir, err)) < 0 || write_files(job->pack, fd, err) < 0)
        return error_wrap(err, "%s", dir);
    again = pack_load_local(dir, PACK_MAX_SIZE, &(enum error_kind){ 0 }, &(struct error){ 0 });
    if (!again || !streq(again->hash.hex, job->pack->hash.hex))
        json_push(json_get(job->report, "warnings"),
                  json_string("the folder has another hash: read as a pack, it has no tool_policy, "
                              "metadata, dotfiles or CRLF"));
    pack_free(again);
    json_add(job->report, "output", json_string(dir_text));
    print_report(job, dir, "extracted");
    return 0;
}

static int hash(struct job *job, struct error *err)
{
    if (!cli_json_is_stdout(job->options.json) && (puts(job->pack->hash.hex) < 0 || fflush(stdout)))
        return error_errno(err, "cannot write to standard output");
    return 0;
}

static int run_on_pack(const struct command_usage *usage, int (*act)(struct job *, struct error *),
                       int argc, char **argv)
{
    AUTO_STRLIST struct strlist operands = { 0 };
    AUTO_JSON cJSON *report = NULL;
    struct error err = { 0 };
    struct job job = { .error_kind = ERROR_USAGE };
    enum error_kind kind = ERROR_USAGE;
    int parsed = args_parse(usage, argc, argv, &job.options, &operands, &err);
    struct pack *pack = NULL;
    bool failed;

    if (parsed > 0)
        return EXIT_OK;
    if (outputs_refuse_overwriting("--json", job.options.json, &operands, &err) < 0)
        return cli_fail(NULL, kind, &err);
    if (parsed == 0)
        pack = (act == build ? pack_load_up_to : pack_load_local)(operands.items[0], PACK_MAX_SIZE,
                                                                  &kind, &err);
    if (!pack)
        return cli_fail(job.options.json, kind, &err);
    job.source = operands.items[0];
    job.pack = pack;
    job.report = report = describe(job.source, pack);
    failed = act(&job, &err) < 0 || cli_write_json(job.options.json, report, &err) < 0;
    pack_free(pack);
    if (failed)
        return cli_fail(job.options.json, job.error_kind, &err);
    return EXIT_OK;
}

static int run_build(int argc, char **argv)
{
    static const struct command_usage usage = {
        "pack build",
        "PACK",
        "Writes a skill as the pack JSON that the subnet takes.\n" FORMS,
        1,
        1,
        flags,
    };

    return run_on_pack(&usage, build, argc, argv);
}

static int run_check(int argc, char **argv)
{
    static const struct command_usage usage = {
        "pack check",
        "PACK",
        "Validates a pack, and prints its hash, size, files and tools. Exits 4 if it is "
        "invalid.\n" FORMS,
        1,
        1,
        check_flags,
    };

    return run_on_pack(&usage, check, argc, argv);
}

static int run_extract(int argc, char **argv)
{
    static const struct flag extract_flags[] = {
        { "-o, --output", "DIR", FLAG_STRING, offsetof(struct options, output),
          "a new or empty folder (pack-HASH)" },
        JSON_FLAG,
        { 0 },
    };
    static const struct command_usage usage = {
        "pack extract", "PACK", "Writes a pack's files to a folder, to read or edit.\n" FORMS, 1, 1,
        extract_flags,
    };

    return run_on_pack(&usage, extract, argc, argv);
}

static int run_hash(int argc, char **argv)
{
    static const struct command_usage usage = {
        "pack hash", "PACK", "Prints a valid pack's hash, as the subnet computes it.\n" FORMS,
        1,           1,      REPORT_FLAGS,
    };

    return run_on_pack(&usage, hash, argc, argv);
}

int command_pack(int argc, char **argv)
{
    static const struct command commands[] = {
        { "build", run_build, "write a skill as pack JSON" },
        { "check", run_check, "validate a pack and describe it" },
        { "extract", run_extract, "write a pack's files to a folder" },
        { "hash", run_hash, "print a pack's hash" },
        { "review", command_pack_review,
          "have your model read a pack for gaming, as the subnet's does" },
        { "similar", command_pack_similar, "tell whether one pack is a copy of another" },
        { 0 },
    };

    return cli_dispatch("trajrun pack", "Builds and inspects skill packs.", commands, argc, argv);
}
