#include "tests/support/trajrun.h"

#include "common/process.h"

#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOBODY = 65534 };

static bool as_nobody;

void assert_exit_code(struct invocation invocation, int expected, const char *file, int line)
{
    ck_assert_msg(invocation.status == expected, "%s:%d: exit %d, not %d:\n%.8000s%.8000s",
                  path_base(file), line, invocation.status, expected, invocation.out,
                  invocation.err);
}

void run_unprivileged(bool with_subuids)
{
    static const char *const tables[] = { "/etc/subuid", "/etc/subgid" };

    if (geteuid() != 0)
        return;
    as_nobody = true;
    write_text(".subids", with_subuids ? "nobody:1900000000:65536\n" : "");
    shell("chown -R %d:%d .", NOBODY, NOBODY);
    ck_assert_int_eq(unshare(CLONE_NEWNS), 0);
    ck_assert_int_eq(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), 0);
    for (size_t i = 0; i < ARRAY_LEN(tables); i++)
        if (with_subuids || file_exists(AT_FDCWD, tables[i]))
            ck_assert_int_eq(mount(".subids", tables[i], NULL, MS_BIND, NULL), 0);
}

static bool drop_to_nobody(void)
{
    return setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0;
}

void become_unprivileged(bool with_subuids)
{
    run_unprivileged(with_subuids);
    if (as_nobody)
        ck_assert(drop_to_nobody() && prctl(PR_SET_DUMPABLE, 1) == 0);
    as_nobody = false;
}

static _Noreturn void become_trajrun(const char *const *args, const struct invocation *invocation)
{
    /* Opened first, as the build may lie where the ordinary user cannot go. */
    int program = open(BUILD_DIR "/trajrun", O_RDONLY | O_CLOEXEC);
    struct strlist argv = { 0 };

    strlist_add(&argv, "trajrun");
    for (; *args; args++)
        strlist_add(&argv, *args);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(invocation->out_fd, STDOUT_FILENO);
    dup2(invocation->err_fd, STDERR_FILENO);
    if (as_nobody && !drop_to_nobody())
        _exit(126);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    process_reset_signals();
    fexecve(program, argv.items, environ);
    _exit(127);
}

static int make_capture(void)
{
    int fd = memfd_create("capture", MFD_CLOEXEC);

    ck_assert(fd >= 0 && fcntl(fd, F_SETFL, O_APPEND) == 0);
    return fd;
}

struct invocation trajrun_start(const char *const *args)
{
    struct invocation invocation = { .out_fd = make_capture(), .err_fd = make_capture() };

    invocation.pid = fork();
    ck_assert_int_ge(invocation.pid, 0);
    if (invocation.pid == 0)
        become_trajrun(args, &invocation);
    return invocation;
}

struct invocation trajrun_finish(struct invocation started)
{
    int status = process_wait(started.pid);

    started.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    started.out = read_text(format("/proc/self/fd/%d", started.out_fd));
    started.err = read_text(format("/proc/self/fd/%d", started.err_fd));
    close_fd(&started.out_fd);
    close_fd(&started.err_fd);
    /* A worker's report does not show in the exit code. */
    assert_lacks(started.err, "Sanitizer");
    assert_lacks(started.err, "runtime error:");
    return started;
}

struct invocation trajrun_run(const char *const *args)
{
    return trajrun_finish(trajrun_start(args));
}
