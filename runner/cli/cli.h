/* What every command shares: exit codes, dispatch, and reporting to --json. */
#pragma once

#include "common/json.h"
#include "runner/record/failure.h"

enum exit_code {
    EXIT_OK = 0,
    EXIT_FAILED = 1,   /* not qualified, or a fault was found */
    EXIT_USAGE = 2,    /* bad usage or suite: nothing ran */
    EXIT_NO_SCORE = 3, /* through no fault of the pack */
    EXIT_REJECTED = 4, /* the pack is invalid */
};

struct command {
    const char *name;
    int (*run)(int argc, char **argv); /* argv[0] is its name; returns the exit code */
    const char *summary;
};

/* Runs the command that argv[1] names, from a table that ends with { 0 }. program is what the
 * user typed so far, as "trajrun pack". */
int cli_dispatch(const char *program, const char *about, const struct command *commands, int argc,
                 char **argv);

#define LOG_LEVEL_HELP "DEBUG or INFO (the default), WARNING, ERROR"
/* Applies --log-level, which may be NULL. *is_quiet tells whether progress is to be hidden. */
int cli_set_log_level(const char *level, bool *is_quiet, struct error *err);

/* Whether --json F takes the place of the usual output. */
bool cli_json_is_stdout(const char *json_path);
/* Writes value to --json F: a file, a pipe, or "-". Does nothing if json_path is NULL. */
int cli_write_json(const char *json_path, const cJSON *value, struct error *err);

/* Prints the error, writes it to --json F if that was given, and returns the exit code of its kind.
 */
int cli_fail(const char *json_path, enum error_kind kind, const struct error *err);
