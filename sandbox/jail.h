/* A jail: seven namespaces, a root of its own, a system-call allow-list and limits.
 *
 * jail_start() clones a child into new namespaces, and gives it its ids, cgroups and network. The
 * child builds its root (root.h), passes descriptors of that and of its listening sockets back,
 * drops its privileges, and executes trajrun-init (jail_child.c). If any guard cannot be had, the
 * jail does not start.
 *
 * trajrun-init is pid 1. It holds nothing of ours, and runs commands on request over a socket
 * (channel.h). The owner polls the limits from outside, and reads what the jail wrote through
 * jail_visit(). The jail dies with the thread that started it. */
#pragma once

#include "common/strlist.h"
#include "common/tree.h"
#include "sandbox/limits.h"

#include <errno.h>

#define JAIL_HOSTNAME "trajrun"
/* The address that a jail's listeners have, inside its own network. */
#define JAIL_LISTEN_ADDRESS "127.0.0.11"
/* The user of a jail on the host's /usr. */
#define JAIL_USER "agent"
#define JAIL_HOME "/home/agent"

#define JAIL_HOST_FAULT EHOSTDOWN

enum { JAIL_MAX_LISTENERS = 2, JAIL_MAX_GROUPS = 32 };

enum jail_mount_kind {
    JAIL_FILES,       /* a read-only folder that holds files; without any, it hides what is there */
    JAIL_FILES_AMONG, /* files, read-only, in a folder that keeps whatever else it has */
    JAIL_COPY,        /* files, written into a folder that is made if need be; no mount */
    JAIL_WRITABLE,    /* a folder that any user may write, at first holding files */
    JAIL_HOST,        /* the host's file or folder source, read-only */
};

struct jail_mount {
    enum jail_mount_kind kind;
    const char *path;         /* absolute, and resolved inside the jail */
    const struct tree *files; /* a new folder may have NULL */
    const char *source;
};

struct jail;
struct witness_job;

/* All borrowed until jail_start() returns. */
struct jail_spec {
    /* An image's root, under a throw-away overlay, with root and other users. If NULL, the jail
     * has the host's /usr, one user with no capability, and nothing to write but /tmp, /var/tmp
     * and its home. */
    const char *rootfs;
    /* Instead, the users, network and files of this jail, running or killed. Processes, mounts and
     * limits are the new jail's own, and the other cannot reach them. The other's processes show in
     * it (stand_ins.h). */
    const struct jail *beside;
    const struct jail_mount *mounts; /* in order; a parent before what lies in it */
    size_t mount_count;
    const struct strlist *hidden; /* host paths that must not show through /usr; may be NULL */
    uint16_t ports[JAIL_MAX_LISTENERS]; /* to listen on; 0 for none */
    struct limits limits;
    const char *hosts;       /* more lines for /etc/hosts; may be NULL */
    size_t shared_memory_mb; /* of /dev/shm; 0 for 64 */
    bool pins_cpus;          /* it runs on as many CPUs as its limit, so that nproc gives that */
    bool allow_debuggers;    /* ptrace, among the jail's own processes */
    const struct witness_job *witness; /* see witness.h; may be NULL */
};

struct jail_user {
    uid_t uid;
    gid_t gid;
    gid_t groups[JAIL_MAX_GROUPS];
    uint32_t group_count;
};

struct jail_command {
    const struct strlist *argv; /* the program is looked for on env's PATH */
    const struct strlist *env;
    const char *cwd;
    struct jail_user user;
    int stdio[3];     /* stay the caller's; -1 for /dev/null */
    bool is_terminal; /* make stdio[0] its controlling terminal */
};

/* Does the work that all jails share, so that each forked worker need not. */
int jail_prepare(struct error *err);
/* The caller ends the result with jail_free(). If the machine was at fault, err's errnum is
 * JAIL_HOST_FAULT. */
struct jail *jail_start(const struct jail_spec *spec, struct error *err);
/* The socket that listens on spec's ports[index]. The caller owns it. */
int jail_take_listener(struct jail *jail, size_t index);
/* Borrowed: the jail's "/", for open_in_root(). It outlives jail_kill(). */
int jail_root_fd(const struct jail *jail);

/* Borrowed: the socket to its witness. */
int jail_witness_fd(const struct jail *jail);
/* Returns an O_PATH descriptor of the upper layer of its overlay: each file of the image that was
 * changed or removed has a name there. Call it in jail_visit(). */
int jail_open_changes(const struct jail *jail);

/* Gives it an IPv4 address of its own, which jail_link() needs. */
int jail_set_address(struct jail *jail, const char *address, struct error *err);
/* Lets each reach the other at that address. */
int jail_link(struct jail *a, struct jail *b, struct error *err);

/* Starts a command that runs alongside those of jail_run(); a jail may have one. Returns a
 * descriptor, the caller's, that becomes readable when jail_background_status() would not block. */
int jail_run_in_background(struct jail *jail, const struct jail_command *command,
                           struct error *err);
/* As jail_wait(). */
int jail_background_status(int fd);
/* Starts the jail's command. One runs at a time; what it leaves behind lives on. */
int jail_run(struct jail *jail, const struct jail_command *command, struct error *err);
/* Borrowed: becomes readable when jail_wait() would not block. */
int jail_wait_fd(const struct jail *jail);
/* The command's wait status. If the whole jail died, that of a SIGKILL. */
int jail_wait(struct jail *jail);
/* Signals the command's process group. */
void jail_signal(struct jail *jail, int number);
/* Kills every process but pid 1, and does not wait. */
void jail_kill_commands(struct jail *jail);
/* Ends every process, and returns when they are gone. The files stay. */
void jail_kill(struct jail *jail);
/* False once jail_kill() has been called. */
bool jail_is_alive(const struct jail *jail);

/* Call about ten times a second, and with is_last once the command has ended. After a breach,
 * the caller kills the jail, and later calls give the same breach. In an image, running out of
 * memory is none: it costs the jail its largest process. */
enum breach jail_check_limits(struct jail *jail, bool is_last);
/* Whether it has lost a process so. */
bool jail_ran_out_of_memory(const struct jail *jail);
/* Whether one of its processes has exactly these arguments, which end with NULL. */
bool jail_has_process(const struct jail *jail, const char *const *argv);
/* All that its processes have used. */
double jail_cpu_seconds(const struct jail *jail);
/* Only the breaches that are the machine's. */
enum breach jail_host_fault(const struct jail *jail);

/* Seconds that the machine has taken from a jail, on top of those that monotonic_seconds() leaves
 * out. Nothing that the jail does to itself counts. */
struct jail_delay {
    double held;    /* stopped or frozen from outside */
    double starved; /* ready to run, while others had the CPUs */
};

/* Call as a command starts, and then about ten times a second while the jail is alive. */
void jail_measure_delay(struct jail *jail);
struct jail_delay jail_delay(const struct jail *jail);

/* Calls job in a child that may read and write any of the jail's files, and returns its result.
 * What it makes belongs to the jail's root, or its one user. */
int jail_visit(const struct jail *jail, int (*job)(int root_fd, void *argument, struct error *err),
               void *argument, struct error *err);
/* JAIL_FILES_AMONG, for a jail that has started. A file replaces one that was added so before. */
int jail_add_files(const struct jail *jail, const char *dir, const struct tree *files,
                   struct error *err);
/* Starts its end, and does not wait. Only jail_free() may follow. */
void jail_abandon(struct jail *jail);
/* Kills it, and removes all that it had. Accepts NULL. */
void jail_free(struct jail *jail);
/* Call before the process exits. jail_free() does not wait for a witness to end, since the kernel
 * takes some 10 ms to end a process that has used inotify. */
void jail_await_witness(void);
