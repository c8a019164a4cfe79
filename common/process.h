/* Running one of the host's programs, outside any jail. */
#pragma once

#include "common/buf.h"
#include "common/error.h"

#include <sys/types.h>

struct process {
    const char *const *argv; /* argv[0] is looked for on PATH */
    const char *const *env;  /* "NAME=VALUE" to add to ours, ending with NULL; may be NULL */
    struct buf *output;      /* receives its standard output; if NULL, that joins its messages */
    bool show_messages;      /* pass its messages on to our standard error as they come */
};

/* Runs it with no input, and waits. It dies if we do. Any status but 0 is an error, which quotes
 * the end of its messages. */
int process_run(const struct process *process, struct error *err);
/* Whether the program is on PATH. */
bool process_exists(const char *name);
/* waitpid() for a child, through interruptions. Returns its wait status, or -1. */
int process_wait(pid_t pid);
/* For a new child: unblocks every signal and gives each its default action. */
void process_reset_signals(void);
