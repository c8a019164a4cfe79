#include "common/process.h"

#include "common/file.h"
#include "common/text.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { QUOTED_BYTES = 1200 };

void process_reset_signals(void)
{
    sigset_t none;

    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

int process_wait(pid_t pid)
{
    int status = 0;

    return TEMP_FAILURE_RETRY(waitpid(pid, &status, __WALL)) < 0 ? -1 : status;
}

bool process_exists(const char *name)
{
    const char *path = getenv("PATH");
    AUTO_FREE char *folders = xstrdup(path ? path : "/bin:/usr/bin");

    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        AUTO_FREE char *program = path_join(folder, name);

        if (file_exists(AT_FDCWD, program) && access(program, X_OK) == 0)
            return true;
    }
    return false;
}

static _Noreturn void become(const struct process *process, int output_fd, int messages_fd)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    process_reset_signals();
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(process->output ? output_fd : messages_fd, STDOUT_FILENO);
    dup2(messages_fd, STDERR_FILENO);
    for (const char *const *variable = process->env; variable && *variable; variable++)
        putenv(xstrdup(*variable));
    execvp(process->argv[0], (char *const *)process->argv);
    dprintf(STDERR_FILENO, "%s\n", strerror(errno));
    _exit(127);
}

/* Reads both pipes to their ends, keeping the last of the messages. */
static void collect(const struct process *process, int output_fd, int messages_fd,
                    struct buf *messages)
{
    struct pollfd pipes[] = { { output_fd, POLLIN, 0 }, { messages_fd, POLLIN, 0 } };
    char chunk[16384];

    while ((pipes[0].fd >= 0 || pipes[1].fd >= 0) && TEMP_FAILURE_RETRY(poll(pipes, 2, -1)) > 0) {
        size_t i = pipes[0].revents ? 0 : 1;
        ssize_t got = read(pipes[i].fd, chunk, sizeof(chunk));

        if (got <= 0) {
            pipes[i].fd = -1;
            continue;
        }
        buf_add(i == 0 && process->output ? process->output : messages, chunk, (size_t)got);
        if (i == 1 && process->show_messages)
            fd_write_all(STDERR_FILENO, chunk, (size_t)got);
        if (messages->len > QUOTED_BYTES)
            buf_drop(messages, messages->len - QUOTED_BYTES);
    }
}

int process_run(const struct process *process, struct error *err)
{
    AUTO_BUF struct buf messages = { 0 };
    AUTO_FREE char *text = NULL;
    AUTO_FREE char *quote = NULL;
    int fds[4] = { -1, -1, -1, -1 };
    pid_t pid = pipe2(fds, O_CLOEXEC) == 0 && pipe2(fds + 2, O_CLOEXEC) == 0 ? fork() : -1;
    int status;

    if (pid == 0)
        become(process, fds[1], fds[3]);
    close_fd(&fds[1]);
    close_fd(&fds[3]);
    if (pid > 0)
        collect(process, fds[0], fds[2], &messages);
    close_fd(&fds[0]);
    close_fd(&fds[2]);
    status = pid < 0 ? -1 : process_wait(pid);
    if (status < 0)
        return error_errno(err, "cannot run %s", process->argv[0]);
    if (status == 0)
        return 0;
    text = text_from_bytes(buf_string(&messages), messages.len);
    quote = text_trim(text);
    return error_set(err, "%s %s %d%s%s", process->argv[0],
                     WIFEXITED(status) ? "failed with status" : "was ended by signal",
                     WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status), *quote ? ": " : "",
                     quote);
}
