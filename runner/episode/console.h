/* Puts the user's terminal through to a jail. The jail gets a pseudo-terminal of its own, and never
 * the user's, on which it could type. */
#pragma once

#include "common/error.h"

#include <termios.h>

struct event;
struct event_base;

struct console {
    int outer_fd;
    int inner_fd; /* for the jail's command */
    struct termios saved;
    struct event *events[3];
};

/* root_fd is the jail's. Standard input must be a terminal. It is raw until console_close(). */
int console_open(struct console *console, struct event_base *base, int root_fd, struct error *err);
/* Shows what is still waiting. Accepts a zeroed one. */
void console_close(struct console *console);
