/* What the two sides of jail_start() share. */
#pragma once

#include "sandbox/cache.h"
#include "sandbox/cgroup.h"
#include "sandbox/channel.h"
#include "sandbox/jail.h"
#include "sandbox/starvation.h"
#include "sandbox/watchdog.h"
#include <sched.h>

/* The descriptors that the child passes out, in order. The namespaces' keep its files and network
 * there once its processes are gone. */
enum jail_fd {
    JAIL_FD_USER,
    JAIL_FD_MOUNTS,
    JAIL_FD_NETWORK,
    JAIL_FD_ROOT,
    JAIL_FD_PROC,
    JAIL_FD_STORE,
    JAIL_FD_CALLS, /* for a witness. Without one, it only holds the place */
    JAIL_FD_LISTENERS,
    JAIL_FD_COUNT = JAIL_FD_LISTENERS + JAIL_MAX_LISTENERS,
};

/* For how long pid 1 has been stopped or frozen. */
struct hold {
    double seconds;
    double counted_until;
    bool was_held;
};

struct jail {
    pid_t pid; /* 0 once it is gone */
    int channel;
    int fds[JAIL_FD_COUNT];
    int network_control_fd;
    uint32_t address; /* in network order */
    int links;
    int relay_fd; /* for the child's stand-ins */
    pid_t witness_pid;
    int witness_fd;
    int allocation_fds[2]; /* a pipe from the witness to pid 1 */
    cpu_set_t cpus;
    int cpus_fd; /* holds the claim on them */
    struct idmap map;
    struct cgroup *cgroup;
    struct scratch scratch;
    char *store_dir; /* in scratch; NULL if the jail writes to memory */
    struct limits limits;
    struct watchdog watchdog;
    double begun_at;
    struct starvation starvation;
    struct hold hold;
    enum breach breach;
    bool lost_process; /* to the watchdog, for memory */
    /* The host's counts when the jail started. */
    uint64_t host_refused_forks;
    uint64_t host_oom_kills;
};

/* The child sends one that is not failed, with the descriptors, and then executes init. */
struct child_report {
    bool failed;
    struct error err;
};

/* Sends it to pid 1, with the room on the disk filled in. */
int jail_request(const struct jail *jail, struct init_request request, const int *fds,
                 size_t fd_count);

/* Runs in the new namespaces, and ends as trajrun-init, which is init_fd. */
_Noreturn void jail_child(const struct jail *jail, const struct jail_spec *spec, int channel,
                          int init_fd);
