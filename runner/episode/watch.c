#include "runner/episode/watch.h"

#include "common/file.h"
#include "common/heartbeat.h"
#include "common/interrupt.h"
#include "common/text.h"

#include <errno.h>
#include <event2/event.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STREAM_OUTPUT, STREAM_ERROR };
enum { LAST_WORDS = 300 };
#define GRACE_SEC 1.0

static void add_to_log(struct watch *watch, const char *bytes, size_t len)
{
    size_t kept = MIN(len, WATCH_MAX_LOG - watch->logged);

    if (watch->log_fd >= 0 && fd_write_all(watch->log_fd, bytes, kept) < 0)
        ending_set(&watch->ending, END_SANDBOX, "cannot write %s: %s", watch->log_name,
                   strerror(errno));
    watch->logged += kept;
    if (kept < len && watch->is_agent)
        ending_set(&watch->ending, END_OUTPUT, "it wrote over %zu MiB to standard error",
                   WATCH_MAX_LOG / MIB);
    buf_add(&watch->last_words, bytes + len - MIN(len, LAST_WORDS), MIN(len, LAST_WORDS));
    buf_drop(&watch->last_words, MAX(watch->last_words.len, LAST_WORDS) - LAST_WORDS);
}

/* Returns how much it read. What comes after the exit is read only so that its writer lives on. */
static size_t read_stream(struct watch *watch, size_t stream)
{
    char chunk[65536];
    ssize_t got = read(event_get_fd(watch->streams[stream]), chunk, sizeof(chunk));

    if (got == 0)
        event_del(watch->streams[stream]);
    if (got <= 0 || watch->has_exited)
        return 0;
    if (stream == STREAM_OUTPUT && watch->is_agent)
        buf_add(&watch->answer, chunk, (size_t)got);
    else
        add_to_log(watch, chunk, (size_t)got);
    if (watch->answer.overflowed)
        ending_set(&watch->ending, END_OUTPUT, "it wrote over %zu MiB to standard output",
                   WATCH_MAX_ANSWER / MIB);
    return (size_t)got;
}

static void on_stream(evutil_socket_t fd, short what, void *argument)
{
    struct watch *watch = argument;
    struct event *output = watch->streams[STREAM_OUTPUT];

    (void)what;
    read_stream(watch, output && event_get_fd(output) == fd ? STREAM_OUTPUT : STREAM_ERROR);
}

static void check_limits(struct watch *watch, bool is_last)
{
    static const enum end own_ends[] = {
        [BREACH_MEMORY] = END_MEMORY,
        [BREACH_PROCESSES] = END_PROCESSES,
        [BREACH_DISK] = END_DISK,
    };
    enum breach breach = jail_check_limits(watch->jail, is_last);

    if (!breach)
        return;
    ending_set(&watch->ending, breach_is_hosts(breach) ? END_SANDBOX : own_ends[breach], "%s",
               breach_describe(breach));
    jail_kill(watch->jail);
}

static void check_delay(struct watch *watch)
{
    struct jail_delay delay = jail_delay(watch->jail);
    double starved = delay.starved - watch->delay_before.starved;

    /* Tests that share the jail would find its services dead, and cannot be given time back. */
    if ((watch->has_exited || watch->is_background) && delay.held > watch->held_at_exit + GRACE_SEC)
        ending_set(&watch->ending, END_SANDBOX, "the jail was stopped or frozen from outside");
    if (watch->has_exited)
        return;
    if (watch_paused_seconds(watch) > WATCH_MAX_PAUSE_SEC)
        ending_set(&watch->ending, END_SANDBOX,
                   "it was stopped or frozen from outside for over %g seconds",
                   WATCH_MAX_PAUSE_SEC);
    if (watch->seconds > 0 && starved > (WATCH_MAX_SLOWDOWN - 1) * watch->seconds)
        ending_set(&watch->ending, END_SANDBOX,
                   "other processes kept it from the CPU for %.0f seconds; lower -j", starved);
}

static void on_tick(evutil_socket_t fd, short what, void *argument)
{
    struct watch *watch = argument;

    (void)fd;
    (void)what;
    if (interrupt_requested())
        ending_set(&watch->ending, END_ABORTED, "the run was interrupted");
    if (!jail_is_alive(watch->jail))
        return;
    jail_measure_delay(watch->jail);
    check_delay(watch);
    check_limits(watch, false);
}

/* Slurm signals a job's processes one by one, the deepest first, so ours may be still to come.
 * A command that traps the signal can exit with any status. */
static void await_own_signal(int status)
{
    double deadline = monotonic_seconds() + GRACE_SEC;
    int number = WIFEXITED(status) ? WEXITSTATUS(status) - 128 : WTERMSIG(status);
    bool is_expected = number == SIGTERM || interrupt_may_follow();

    while (is_expected && !interrupt_requested() && monotonic_seconds() < deadline)
        usleep(10000);
}

/* By SIGKILL, or so its shell says. */
static bool was_killed(int status)
{
    return WIFEXITED(status) ? WEXITSTATUS(status) == 128 + SIGKILL : WTERMSIG(status) == SIGKILL;
}

static void on_exited(evutil_socket_t fd, short what, void *argument)
{
    struct watch *watch = argument;
    int status = watch->is_background ? jail_background_status(fd) : jail_wait(watch->jail);

    (void)what;
    for (size_t stream = 0; stream < ARRAY_LEN(watch->streams); stream++) {
        int waiting = 0;

        if (watch->streams[stream])
            ioctl(event_get_fd(watch->streams[stream]), FIONREAD, &waiting);
        for (size_t got = 1; waiting > 0 && got; waiting -= (int)got)
            got = read_stream(watch, stream);
    }
    check_delay(watch);
    watch->has_exited = true;
    watch->held_at_exit = jail_delay(watch->jail).held;
    watch->status = status;
    check_limits(watch, true);
    if (watch->ends_others)
        jail_kill_commands(watch->jail);
    if (was_killed(status) && jail_ran_out_of_memory(watch->jail))
        ending_set(&watch->ending, END_MEMORY, "%s", breach_describe(BREACH_MEMORY));
    if (!watch->is_stopping)
        await_own_signal(status);
    /* A service manager that stops the run signals the jail's processes too. */
    if (interrupt_requested())
        ending_set(&watch->ending, END_ABORTED, "the run was interrupted");
    else if (status == 0)
        ending_set(&watch->ending, END_FINISHED, "%s", "");
    else if (WIFEXITED(status))
        ending_set(&watch->ending, END_AGENT_ERROR, "it exited with status %d",
                   WEXITSTATUS(status));
    else
        ending_set(&watch->ending, END_AGENT_ERROR, "it was ended by signal %d", WTERMSIG(status));
}

/* Returns the end to write to. */
static int open_stream(struct watch *watch, size_t stream, struct error *err)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(err, "pipe");
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    /* So that the jail's users can open /dev/stdout. */
    fchmod(ends[1], 0622);
    watch->streams[stream] =
        must_allocate(event_new(watch->base, ends[0], EV_READ | EV_PERSIST, on_stream, watch));
    event_add(watch->streams[stream], NULL);
    return ends[1];
}

/* Returns a descriptor that becomes readable when the command has ended. */
static int start_command(const struct watch *watch, const struct jail_command *command,
                         struct error *err)
{
    if (watch->is_background)
        return jail_run_in_background(watch->jail, command, err);
    return jail_run(watch->jail, command, err) < 0 ? -1 : jail_wait_fd(watch->jail);
}

int watch_start(struct watch *watch, struct jail_command command, struct error *err)
{
    AUTO_CLOSE int output = -1;
    AUTO_CLOSE int errors = -1;
    int exit_fd;

    if (heartbeat_start(err) < 0)
        return -1;
    watch->answer.limit = WATCH_MAX_ANSWER;
    jail_measure_delay(watch->jail);
    watch->delay_before = jail_delay(watch->jail);
    watch->paused_before = monotonic_paused_seconds();
    if (command.stdio[STDOUT_FILENO] < 0) {
        output = open_stream(watch, STREAM_OUTPUT, err);
        if (output < 0 || (watch->is_agent && (errors = open_stream(watch, STREAM_ERROR, err)) < 0))
            return -1;
        command.stdio[STDOUT_FILENO] = output;
        command.stdio[STDERR_FILENO] = watch->is_agent ? errors : output;
    }
    exit_fd = start_command(watch, &command, err);
    if (exit_fd < 0)
        return -1;
    watch->exit = must_allocate(event_new(watch->base, exit_fd, EV_READ, on_exited, watch));
    watch->tick = must_allocate(event_new(watch->base, -1, EV_PERSIST, on_tick, watch));
    event_add(watch->exit, NULL);
    event_add(watch->tick, &(struct timeval){ .tv_usec = 100000 });
    return 0;
}

/* We may ourselves have waited long for a CPU since the last tick, and the jail with us. */
static bool is_past(struct watch *watch, double deadline)
{
    double now = monotonic_seconds();

    if (now >= deadline + watch_withheld_seconds(watch) && jail_is_alive(watch->jail))
        jail_measure_delay(watch->jail);
    return now >= deadline + watch_withheld_seconds(watch);
}

void watch_wait(struct watch *watch, double seconds)
{
    double deadline = monotonic_seconds() + seconds;

    watch->seconds = seconds;
    while (!watch->ending.end) {
        event_base_loop(watch->base, EVLOOP_ONCE);
        if (is_past(watch, deadline))
            ending_set(&watch->ending, END_TIMEOUT, "it ran out of its %g seconds", seconds);
    }
    watch_stop(watch);
}

double watch_withheld_seconds(struct watch *watch)
{
    struct jail_delay delay = jail_delay(watch->jail);

    return delay.held - watch->delay_before.held + delay.starved - watch->delay_before.starved;
}

double watch_paused_seconds(const struct watch *watch)
{
    return jail_delay(watch->jail).held - watch->delay_before.held + monotonic_paused_seconds() -
           watch->paused_before;
}

void watch_stop(struct watch *watch)
{
    static const int signals[] = { SIGTERM, SIGKILL };

    if (!watch->exit)
        return;
    watch->is_stopping = true;
    for (size_t i = 0; i < ARRAY_LEN(signals) && !watch->has_exited; i++) {
        double deadline = monotonic_seconds() + GRACE_SEC;

        jail_signal(watch->jail, signals[i]);
        while (!watch->has_exited && monotonic_seconds() < deadline && !interrupt_requested())
            event_base_loop(watch->base, EVLOOP_ONCE);
    }
    if (!watch->has_exited)
        jail_kill(watch->jail);
    while (!watch->has_exited)
        event_base_loop(watch->base, EVLOOP_ONCE);
}

char *watch_last_words(const struct watch *watch)
{
    AUTO_FREE char *text = text_from_bytes(buf_string(&watch->last_words), watch->last_words.len);
    const char *line_end = strchr(text, '\n');
    bool is_cut = watch->logged > watch->last_words.len && line_end && line_end[1];

    return text_trim(is_cut ? line_end + 1 : text);
}

void watch_free(struct watch *watch)
{
    for (size_t i = 0; i < ARRAY_LEN(watch->streams); i++) {
        if (watch->streams[i]) {
            int fd = event_get_fd(watch->streams[i]);

            event_free(watch->streams[i]);
            close(fd);
        }
    }
    if (watch->exit) {
        int fd = event_get_fd(watch->exit);

        event_free(watch->exit);
        event_free(watch->tick);
        if (watch->is_background)
            close(fd);
    }
    buf_free(&watch->answer);
    buf_free(&watch->last_words);
    *watch = (struct watch){ 0 };
}
