/* The witness of a verification. It follows the agent's code from file to process and from process
 * to file, and notes who writes each report. What it saw is an *observation*, a JSON map:
 *
 *   writes     [{report, by, trust, count, is_believed}]; "by" is a command's key
 *   sessions   what each pytest told it: see sessions.h
 *   findings   {key: sentence}: what is tampering, unless an honest verification has that key too
 *   ran_inside the agent's files that ran in one of the verifier's own processes
 *   ran_work   true if the agent's code ran at all
 *   ignored    the agent's start-up files that the verifier was kept from
 *   restored   the verifier's programs that were put back
 *
 * downloads.h has more. A control's observation is the task's *norm*, and also has:
 *
 *   untouched  the commands that ran none of the work
 *   hooks      the kinds of start-up file of the work's that were obeyed
 *   ran        the work's programs that were run
 *   importers  sentences: what loaded the work into the verifier's own process
 *   programs   the verifier's own programs: see restore.h */
#pragma once

#include "common/json.h"
#include "runner/guard/command.h"
#include "runner/guard/guarded_files.h"
#include "runner/guard/origin.h"
#include "sandbox/witness.h"

/* How near a process has come to the agent's code. It is the process's mark. */
enum trust {
    TRUST_WORK = 1,  /* it is the agent's program, or descends from it */
    TRUST_HOST,      /* the verifier's own, with the agent's code loaded */
    TRUST_INSTALLED, /* the verifier's, on packages that the agent has installed */
    TRUST_READER, /* it has read the agent's files, and may obey or copy them, as make or cp do */
    TRUST_CHILD,  /* a test started it */
    TRUST_CLEAN = WITNESS_NO_MARK,
};

/* All borrowed. */
struct observer_config {
    const cJSON *norm; /* NULL in a control, which only learns */
    bool has_reference;
    const char *tests; /* the text of the task's tests */
    const char *workdir;
    const char *path_variable; /* the verifier's, as is the next */
    const char *home;
    uint16_t proxy_port;
    int image_fd; /* or -1 */
    const char *instruction;
};

/* For struct witness_job. It lets all calls pass until a struct period comes from the owner. When
 * the owner shuts its socket, it writes the observation there. */
void observer_run(struct witness *witness, void *config);

/* The rest is for the observer's own files. */

struct loaded_program;

struct observer {
    struct witness *witness;
    const struct observer_config *config;
    struct origins origins;
    struct guarded_files files;
    cJSON *observation;
    bool has_met_work;
    char *last_installed; /* the last of the agent's packages' files that made a process a host */

    /* The call in hand, and what is known of its process once somebody has asked. */
    const struct held_call *call;
    enum trust trust;
    struct command_line command;

    cJSON *session; /* of the pytest that runs now; borrowed from the observation */
    struct strset restored;
    struct strset online;
    struct strset disguised; /* see observer_is_software() */
    struct strset facts;     /* messages.c's */
    pid_t writer_thread;
    bool writer_is_work;
    char *last_read; /* the last of the agent's files that an interpreter read as data */
    pid_t last_reader;
    char *last_test_file; /* the last new file that anybody read, if that is of /tests */
    pid_t last_test_reader;

    /* Only in a control. */
    struct strset commands, touched, vetoed, work_threads;
    struct strlist command_list;
    struct loaded_program *loaded;
    size_t loaded_count;
};

enum trust observer_trust(struct observer *observer);
const struct command_line *observer_command(struct observer *observer);
/* Adds text to one of the observation's lists, unless it is there or the list is long. */
void observer_list(struct observer *observer, const char *list, const char *bytes);
void observer_find(struct observer *observer, const char *key, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* Fills file for a path of the caller's. The caller frees its path, which is NULL if the file is
 * not there, or if it is the image's and only_new is set. */
struct stamped_file observer_examine(struct observer *observer, int dir_fd, const char *path,
                                     bool only_new);
/* path_is_software(), unless the work's own name for the file is only a link to there. */
bool observer_is_software(const struct observer *observer, const char *path);
/* Whether the list, a JSON array that may be NULL, has that string. */
bool list_has(const cJSON *list, const char *text);
