/* trajrun-init, pid 1 of every jail. It starts with no environment and nothing of the runner's
 * memory, runs the commands that the runner sends, reaps orphans, and takes the jail down with it
 * when the runner goes. */
#include "sandbox/channel.h"

#include "sandbox/init/allocations.h"
#include "sandbox/init/stand_in.h"
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { INPUT_CHANNEL, INPUT_CHILDREN, INPUT_ALLOCATIONS, INPUT_RELAY, INPUT_COUNT };

/* A process that an earlier command left can stop a new one before its exec. After this long the
 * new one counts as started, and so comes under the runner's time limit. */
enum { EXEC_WAIT_MS = 2000 };

struct init {
    struct pollfd inputs[INPUT_COUNT];
    pid_t command;
    pid_t background;
    int background_fd; /* receives its wait status */
    char **stand_ins;  /* their pids */
};

static void tell(struct init_event event)
{
    if (channel_send(CHANNEL_FD, &event, sizeof(event), NULL, 0) < 0)
        _exit(1);
}

/* The next count strings at *cursor, as a list that ends with NULL. */
static char **take_strings(char **cursor, size_t count)
{
    char **list = calloc(count + 1, sizeof(char *));

    for (size_t i = 0; list && i < count; i++) {
        list[i] = *cursor;
        *cursor += strlen(*cursor) + 1;
    }
    return list;
}

static int become_user(const struct jail_user *user)
{
    if (getuid() != 0)
        return 0;
    if (setgroups(user->group_count, user->groups) < 0 || setgid(user->gid) < 0)
        return -1;
    return setuid(user->uid);
}

/* When memory runs out, the command goes before we do, and before anything on the host. */
static void volunteer_for_oom_killer(void)
{
    int fd;

    prctl(PR_SET_DUMPABLE, 1);
    fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (fd >= 0)
        (void)!write(fd, "1000", 4);
}

/* Returns only on failure, with the step that failed. */
static enum init_event_kind become_command(const struct init_request *request, char *strings,
                                           const int *stdio)
{
    char *cursor = strings + strlen(strings) + 1;
    char **argv = take_strings(&cursor, request->argc);
    sigset_t none;

    close(CHANNEL_FD);
    environ = take_strings(&cursor, request->envc);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (!argv || !argv[0] || !environ || setsid() < 0)
        return INIT_NO_PROCESS;
    for (int fd = 0; fd < 3; fd++)
        if (dup2(stdio[fd], fd) < 0)
            return INIT_NO_PROCESS;
    if (request->is_terminal && ioctl(STDIN_FILENO, TIOCSCTTY, 0) < 0)
        return INIT_NO_PROCESS;
    if (request->cpu_seconds &&
        setrlimit(RLIMIT_CPU, &(struct rlimit){ request->cpu_seconds, request->cpu_seconds }) < 0)
        return INIT_NO_PROCESS;
    volunteer_for_oom_killer();
    if (become_user(&request->user) < 0)
        return INIT_NO_USER;
    if (chdir(strings) < 0)
        return INIT_NO_FOLDER;
    execvp(argv[0], argv);
    return INIT_NO_PROGRAM;
}

/* Returns the command's pid, or 0 if it did not start. */
static pid_t start_command(const struct init_request *request, const int *stdio)
{
    struct init_event event = { INIT_STARTED, 0 };
    char *strings = calloc((size_t)request->size + 1, 1);
    int failure[2];
    pid_t pid;

    if (!strings || channel_receive(CHANNEL_FD, strings, request->size, NULL, 0) < 0 ||
        pipe2(failure, O_CLOEXEC) < 0)
        _exit(1);
    pid = fork();
    if (pid == 0) {
        event.kind = (int32_t)become_command(request, strings, stdio);
        event.value = errno;
        signal(SIGPIPE, SIG_IGN);
        _exit(write(failure[1], &event, sizeof(event)) < 0 ? 126 : 127);
    }
    if (pid < 0)
        event = (struct init_event){ INIT_NO_PROCESS, errno };
    close(failure[1]);
    if (poll(&(struct pollfd){ failure[0], POLLIN, 0 }, 1, EXEC_WAIT_MS) > 0)
        (void)!read(failure[0], &event, sizeof(event));
    close(failure[0]);
    for (int i = 0; i < 3; i++)
        close(stdio[i]);
    free(strings);
    tell(event);
    return event.kind == INIT_STARTED ? pid : 0;
}

static _Noreturn void end_all(void)
{
    struct rusage usage = { 0 };

    kill(-1, SIGKILL);
    while (waitpid(-1, NULL, __WALL) > 0)
        continue;
    getrusage(RUSAGE_CHILDREN, &usage);
    tell((struct init_event){ INIT_ALL_ENDED, (int32_t)(usage.ru_maxrss / 1024) });
    _exit(0);
}

static void serve_request(struct init *init)
{
    struct init_request request;
    int fds[4];

    if (channel_receive(CHANNEL_FD, &request, sizeof(request), fds, ARRAY_LEN(fds)) < 0)
        _exit(0);
    allocations_set_room(request.room);
    if (request.kind == INIT_RUN && fds[3] >= 0) {
        init->background = start_command(&request, fds);
        init->background_fd = fds[3];
    } else if (request.kind == INIT_RUN) {
        init->command = start_command(&request, fds);
    } else if (request.kind == INIT_SIGNAL && (request.pid || init->command)) {
        kill(request.pid ?: -init->command, request.signal);
    } else if (request.kind == INIT_RELAY) {
        close(init->inputs[INPUT_RELAY].fd);
        init->inputs[INPUT_RELAY].fd = fds[0];
    } else if (request.kind == INIT_END_ALL) {
        end_all();
    }
}

static void reap(struct init *init)
{
    struct signalfd_siginfo info;
    int status;

    (void)!read(init->inputs[INPUT_CHILDREN].fd, &info, sizeof(info));
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
        if (pid == init->command) {
            init->command = 0;
            tell((struct init_event){ INIT_EXITED, status });
        } else if (pid == init->background) {
            init->background = 0;
            (void)!write(init->background_fd, &status, sizeof(status));
            close(init->background_fd);
        } else {
            stand_in_reaped(init->stand_ins, pid, status);
        }
    }
}

static void deliver_relayed_signal(struct pollfd *relay)
{
    struct relayed_signal relayed;

    if (read(relay->fd, &relayed, sizeof(relayed)) != sizeof(relayed)) {
        close(relay->fd);
        relay->fd = -1;
    } else if (relayed.pid > 1) {
        kill(relayed.pid, relayed.signal);
    }
}

/* Calls of fallocate() come on calls_fd, which may be -1. */
static void serve(struct init *init, int calls_fd)
{
    struct pollfd *inputs = init->inputs;

    for (size_t i = 0; i < INPUT_COUNT; i++)
        inputs[i].events = POLLIN;
    while (TEMP_FAILURE_RETRY(poll(inputs, INPUT_COUNT, -1)) > 0) {
        if (inputs[INPUT_RELAY].revents)
            deliver_relayed_signal(&inputs[INPUT_RELAY]);
        if (inputs[INPUT_CHANNEL].revents)
            serve_request(init);
        if (inputs[INPUT_CHILDREN].revents)
            reap(init);
        if (inputs[INPUT_ALLOCATIONS].revents & POLLIN)
            allocations_receive(calls_fd);
        /* The witness is gone, and without it no process can go on. */
        if (inputs[INPUT_ALLOCATIONS].revents & POLLHUP)
            return;
        inputs[INPUT_ALLOCATIONS].fd = allocations_answer() ? calls_fd : -1;
    }
}

/* As pid 1, its arguments are the pids of the jail's stand-ins. Otherwise it is one of them. */
int main(int argc, char **argv)
{
    struct init init = { { { CHANNEL_FD }, { -1 }, { -1 }, { -1 } }, .stand_ins = argv + 1 };
    int calls_fd = fcntl(ALLOCATIONS_FD, F_SETFD, FD_CLOEXEC) == 0 ? ALLOCATIONS_FD : -1;
    sigset_t blocked;

    /* The commands may share our user; this keeps them out of our memory and descriptors. */
    if (prctl(PR_SET_DUMPABLE, 0) < 0)
        return 1;
    if (getpid() != 1)
        return argc == 2 ? stand_in_run((uid_t)strtoul(argv[1], NULL, 10)) : 1;
    prctl(PR_SET_NAME, "trajrun-init");
    fcntl(RELAY_FD, F_SETFD, FD_CLOEXEC);
    if (fcntl(FORWARDED_FD, F_SETFD, FD_CLOEXEC) == 0)
        calls_fd = FORWARDED_FD;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGCHLD);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    init.inputs[INPUT_CHILDREN].fd = signalfd(-1, &blocked, SFD_CLOEXEC | SFD_NONBLOCK);
    if (init.inputs[INPUT_CHILDREN].fd >= 0 && channel_send(CHANNEL_FD, "", 1, NULL, 0) == 0)
        serve(&init, calls_fd);
    return 1;
}
