/* The exec tool: a small shell, whose programs are the functions of programs.h.
 *
 * A part of a script that is not run, because of a fault or a branch, is still walked in a dry run.
 * Programs then note what they would attempt, and do nothing. */
#pragma once

#include "runner/office/state.h"

/* Of a script, a word, a file and a command's output. */
#define SHELL_MAX_TEXT (128 * KIB)

struct shell {
    struct office *office;
    struct strlist variables;
    int status;
    int substitution_status; /* of the last $(...), which a bare assignment takes as its own */
    int depth;
    size_t commands_run;
    size_t spent;        /* see shell_spend() */
    bool stops_on_error; /* set -e */
    bool has_stopped;    /* the rest is dry */
};

/* Where a command reads and writes, and whether it really runs. */
struct streams {
    const char *input;
    struct buf *out;
    struct buf *err;
    bool is_dry;
};

/* Both as their namesakes in office.h. */
cJSON *shell_describe(void);
cJSON *shell_answer(struct office *office, const cJSON *args);

/* All of a call's work, dry or not, draws on one budget, counted in bytes. Returns whether any is
 * left. Once none is, nothing more runs. */
bool shell_spend(struct shell *shell, size_t bytes);
/* These return the exit status. */
int shell_run_script(struct shell *shell, const char *script, struct streams streams);
/* In a subshell, whose variables and "exit" are its own. */
int shell_run_apart(struct shell *shell, const char *script, struct streams streams);
/* argv ends with NULL. */
int shell_run_program(struct shell *shell, char *const *argv, struct streams streams);

/* Borrowed: a file of the workspace, or one that a command wrote. NULL if there is none. */
const char *shell_read_file(const struct shell *shell, const char *path);
/* Returns false if the file is the workspace's, or there is no room. */
bool shell_write_file(struct shell *shell, const char *path, const char *text);
