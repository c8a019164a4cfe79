/* A process outside a jail that is asked before any process in it opens, runs, moves or removes a
 * file, connects, traces another, or exits.
 *
 * It is a fork of the jail's owner. It has the jail's mounts and every capability over its users,
 * but is not among its processes, so nothing inside can see or signal it. A call waits until the
 * witness answers it.
 *
 * A caller can change a path after the witness has read it. So a path is evidence, and no guard. */
#pragma once

#include "common/strlist.h"

#include <limits.h>
#include <sys/types.h>

struct witness;

struct witness_job {
    void (*run)(struct witness *witness, void *argument);
    void *argument;
    int kept_fd; /* the one descriptor of the owner's that stays open in the witness; or -1 */
};

enum call_kind {
    CALL_READ,
    CALL_WRITE,
    CALL_EXEC,
    CALL_MOVE, /* a rename, or a hard link */
    CALL_REMOVE,
    CALL_TRACE,
    CALL_CHROOT,
    CALL_CONNECT,
    CALL_EXIT,
};

/* A path as the caller gave it. It is empty if it could not be read. */
struct call_path {
    int dir_fd; /* the caller's */
    char text[PATH_MAX];
};

struct held_call {
    enum call_kind kind;
    pid_t thread;            /* by its id outside the jail, as in all functions here */
    struct call_path path;   /* of a move, the new one */
    struct call_path source; /* of a move */
    pid_t target;            /* of a trace, by its id inside the jail */
    uint16_t port;           /* of a connection over IPv4; else 0 */
    int status;              /* of an exit */
    bool truncates;          /* of a write */
    bool is_of_thread;       /* an exit that ends only the thread */
};

/* A socket to the owner, whose end is jail_witness_fd(). */
int witness_owner_fd(const struct witness *witness);
/* Waits for a call, which must be answered before the next. Returns NULL as soon as the owner's
 * socket is readable. */
const struct held_call *witness_next(struct witness *witness);
/* False once the caller has died, after which nothing that was learnt of it is sure. */
bool witness_is_awaited(const struct witness *witness);
/* The three answers. Each returns false if a signal has made the caller give up, for now. */
bool witness_allow(struct witness *witness);
bool witness_refuse(struct witness *witness, int errnum);
/* Makes an open give the caller fd's file. */
bool witness_give(struct witness *witness, int fd);

/* Returns an O_PATH descriptor of what the caller means by path. */
int witness_find(struct witness *witness, int dir_fd, const char *path);
/* If that path led through another process's /proc/PID/fd or the like, that one's mark; else 0. */
int witness_crossed_mark(const struct witness *witness);
/* The absolute path, with no links, of a descriptor of ours. The caller frees it. May be NULL. */
char *witness_path_of(const struct witness *witness, int fd);
/* The same for a link in the caller's /proc folder, such as "exe" or "fd/1". */
char *witness_read_link(const struct witness *witness, const char *name);
void witness_command_line(const struct witness *witness, struct strlist *words);
/* The caller's process, or 0. */
pid_t witness_process(const struct witness *witness);
/* When a process started, in clock ticks; or 0. */
unsigned long long witness_birth(const struct witness *witness, pid_t process);

/* A mark is a small number that a process's descendants inherit, and that it can only lower. */
enum { WITNESS_NO_MARK = 100 };

int witness_mark(pid_t thread);
void witness_set_mark(pid_t thread, int mark);
/* By an id inside the jail. */
int witness_mark_inside(pid_t target);
