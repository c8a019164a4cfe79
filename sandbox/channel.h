/* The socket between the runner and a jail's pid 1, and what they say over it. */
#pragma once

#include "sandbox/jail.h"

enum { CHANNEL_FD = 3, CHANNEL_MAX_FDS = 12 };

/* With signal set, that goes to the running command's group. Otherwise this starts a command: three
 * descriptors come with it, and size bytes follow, which are the strings cwd, argv and env. */
struct init_request {
    int32_t signal;
    struct jail_user user;
    uint32_t argc;
    uint32_t envc;
    uint32_t size;
    uint32_t is_terminal;
};

enum init_event_kind {
    INIT_STARTED,
    INIT_EXITED, /* value is the wait status */
    /* For these, value is an errno. */
    INIT_NO_PROCESS,
    INIT_NO_USER,
    INIT_NO_FOLDER,
    INIT_NO_PROGRAM,
};

struct init_event {
    int32_t kind;
    int32_t value;
};

/* Both move exactly len bytes, or return -1 with errno set; a closed peer is EPIPE. */
int channel_send(int channel, const void *bytes, size_t len, const int *fds, size_t fd_count);
/* Fills fds with those that came, close-on-exec, and the rest of it with -1. */
int channel_receive(int channel, void *bytes, size_t len, int *fds, size_t fd_count);
