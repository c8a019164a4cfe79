#include "runner/episode/console.h"

#include "common/file.h"

#include <event2/event.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool copy_some(int from, int to)
{
    char chunk[4096];
    ssize_t got = read(from, chunk, sizeof(chunk));

    return got > 0 && fd_write_all(to, chunk, (size_t)got) == 0;
}

static void on_typed(evutil_socket_t fd, short what, void *argument)
{
    const struct console *console = argument;

    (void)what;
    copy_some(fd, console->outer_fd);
}

static void on_shown(evutil_socket_t fd, short what, void *argument)
{
    (void)what;
    (void)argument;
    copy_some(fd, STDOUT_FILENO);
}

static void on_resized(evutil_socket_t number, short what, void *argument)
{
    const struct console *console = argument;
    struct winsize window;

    (void)number;
    (void)what;
    if (ioctl(STDIN_FILENO, TIOCGWINSZ, &window) == 0)
        ioctl(console->outer_fd, TIOCSWINSZ, &window);
}

int console_open(struct console *console, struct event_base *base, int root_fd, struct error *err)
{
    struct termios raw;

    console->outer_fd = open_in_root(root_fd, "/dev/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK, 0);
    if (console->outer_fd < 0 || unlockpt(console->outer_fd) < 0 ||
        (console->inner_fd = ioctl(console->outer_fd, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC)) <
            0 ||
        tcgetattr(STDIN_FILENO, &console->saved) < 0)
        return error_errno(err, "cannot open a terminal for the jail");
    on_resized(0, 0, console);
    console->events[0] = event_new(base, STDIN_FILENO, EV_READ | EV_PERSIST, on_typed, console);
    console->events[1] =
        event_new(base, console->outer_fd, EV_READ | EV_PERSIST, on_shown, console);
    console->events[2] = evsignal_new(base, SIGWINCH, on_resized, console);
    for (size_t i = 0; i < ARRAY_LEN(console->events); i++)
        event_add(must_allocate(console->events[i]), NULL);
    raw = console->saved;
    cfmakeraw(&raw);
    tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    return 0;
}

void console_close(struct console *console)
{
    if (!console->events[0])
        return;
    for (int chunks = 0; chunks < 64 && copy_some(console->outer_fd, STDOUT_FILENO); chunks++)
        continue;
    tcsetattr(STDIN_FILENO, TCSADRAIN, &console->saved);
    for (size_t i = 0; i < ARRAY_LEN(console->events); i++)
        event_free(TAKE_PTR(console->events[i]));
    close_fd(&console->inner_fd);
    close_fd(&console->outer_fd);
}
