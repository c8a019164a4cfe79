#include "runner/cli/cli.h"

#include "common/file.h"
#include "common/log.h"
#include "common/suggest.h"
#include "runner/cli/outputs.h"

#include <stdio.h>
#include <strings.h>
#include <unistd.h>

static void print_commands(FILE *out, const char *program, const char *about,
                           const struct command *commands)
{
    fprintf(out, "Usage: %s COMMAND [ARGS]\n\n%s\n\nCommands:\n", program, about);
    for (; commands->name; commands++)
        fprintf(out, "  %-9s%s\n", commands->name, commands->summary);
    fprintf(out, "\nRun \"%s COMMAND --help\" for a command's flags.\n", program);
}

int cli_dispatch(const char *program, const char *about, const struct command *commands, int argc,
                 char **argv)
{
    struct suggestion suggestion = { .typed = argc > 1 ? argv[1] : "" };

    if (argc < 2 || streq(argv[1], "--help") || streq(argv[1], "-h") || streq(argv[1], "help")) {
        print_commands(argc < 2 ? stderr : stdout, program, about, commands);
        return argc < 2 ? EXIT_USAGE : EXIT_OK;
    }
    for (; commands->name; commands++) {
        if (streq(commands->name, argv[1]))
            return commands->run(argc - 1, argv + 1);
        suggestion_consider(&suggestion, commands->name);
    }
    log_error("unknown command \"%s\"%s (see %s --help)", argv[1], suggestion.hint, program);
    return EXIT_USAGE;
}

int cli_set_log_level(const char *level, bool *is_quiet, struct error *err)
{
    static const char *const names[] = { "INFO", "WARNING", "ERROR", "DEBUG", NULL };
    static const enum log_level levels[] = { LOG_LEVEL_INFO, LOG_LEVEL_WARNING, LOG_LEVEL_ERROR,
                                             LOG_LEVEL_INFO };
    const char *name = level ?: "INFO";

    for (size_t i = 0; i < ARRAY_LEN(levels); i++) {
        if (strcasecmp(names[i], name) == 0) {
            log_set_level(levels[i]);
            *is_quiet = levels[i] != LOG_LEVEL_INFO;
            return 0;
        }
    }
    return error_set(err, "--log-level takes DEBUG, INFO, WARNING or ERROR, not \"%s\"%s", name,
                     suggest(name, names).hint);
}

bool cli_json_is_stdout(const char *json_path)
{
    return streq(json_path, "-");
}

int cli_write_json(const char *json_path, const cJSON *value, struct error *err)
{
    AUTO_BUF struct buf text = { 0 };
    struct stat st;

    if (!json_path)
        return 0;
    json_dump(value, JSON_INDENT, &text);
    buf_add_char(&text, '\n');
    fflush(stdout);
    if (cli_json_is_stdout(json_path))
        return fd_write_all(STDOUT_FILENO, text.data, text.len) < 0
                   ? error_errno(err, "cannot write to standard output")
                   : 0;
    if (outputs_refuse_input("--json", json_path, err) < 0)
        return -1;
    /* A rename would put a file in the place of a link, a pipe or a device. */
    if (lstat(json_path, &st) == 0 && !S_ISREG(st.st_mode))
        return file_write(AT_FDCWD, json_path, text.data, text.len, err);
    return file_store(AT_FDCWD, json_path, text.data, text.len, err);
}

static int exit_code_of(enum error_kind kind)
{
    if (kind == ERROR_USAGE || kind == ERROR_SUITE)
        return EXIT_USAGE;
    return kind == ERROR_PACK ? EXIT_REJECTED : EXIT_NO_SCORE;
}

int cli_fail(const char *json_path, enum error_kind kind, const struct error *err)
{
    AUTO_JSON cJSON *report = json_object();
    struct error unwritten = { 0 };

    log_error("%s", err->message);
    json_add(report, "error", failure_describe(&(struct failure){ kind, *err }));
    if (outputs_is_runs_record(json_path))
        log_error("--json %s would overwrite a run's own record", json_path);
    else if (cli_write_json(json_path, report, &unwritten) < 0)
        log_error("--json: %s", unwritten.message);
    return exit_code_of(kind);
}
