/* Drives the real trajrun binary, as a user would. */
#pragma once

#include "tests/support/test.h"

struct invocation {
    pid_t pid;
    int status; /* its exit code, or 128 plus the signal that ended it */
    char *out;  /* kept */
    char *err;  /* kept */
    int out_fd;
    int err_fd;
};

#define ARGS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define TRAJRUN(...) trajrun_run(ARGS(__VA_ARGS__))

#define assert_exit(invocation, expected) assert_exit_code(invocation, expected, __FILE__, __LINE__)
void assert_exit_code(struct invocation invocation, int expected, const char *file, int line);

struct invocation trajrun_run(const char *const *args);
/* The two halves of trajrun_run(), for a test that acts in between. */
struct invocation trajrun_start(const char *const *args);
struct invocation trajrun_finish(struct invocation started);

/* If the tests run as root, later invocations in this test run as an ordinary user, who is given
 * all that is now in the test's folder. with_subuids gives that user a range, in a private mount
 * namespace that leaves the machine's own /etc as it is. */
void run_unprivileged(bool with_subuids);
/* run_unprivileged(), and the test itself becomes that user too. */
void become_unprivileged(bool with_subuids);
