#include "sandbox/jail.h"

#include "common/embedded.h"
#include "common/file.h"
#include "common/process.h"
#include "sandbox/channel.h"
#include "sandbox/host_cgroups.h"
#include "sandbox/jail_private.h"
#include "sandbox/network.h"
#include "sandbox/rlimits.h"
#include "sandbox/syscalls.h"

#include "sandbox/cpus.h"
#include "sandbox/witness_private.h"
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The others follow: see enter_namespaces() and network_make(). */
#define FIRST_NAMESPACES (CLONE_NEWNS | CLONE_NEWPID)
#define STORE_NAME "store"
/* MFD_EXEC, from Linux 6.3. */
#define MEMFD_EXECUTABLE 0x10U

DECLARE_EMBEDDED(trajrun_init);

/* trajrun-init, sealed, and shared by every jail. */
static int init_fd = -1;
/* Killed, and not yet waited for. */
static pid_t last_witness;

int jail_prepare(struct error *err)
{
    unsigned flags = MFD_CLOEXEC | MFD_ALLOW_SEALING;
    AUTO_CLOSE int fd = -1;

    if (init_fd >= 0)
        return 0;
    if (rlimits_prepare(err) < 0 || syscalls_compile(err) < 0)
        return -1;
    fd = memfd_create("trajrun-init", flags | MEMFD_EXECUTABLE);
    if (fd < 0 && errno == EINVAL)
        fd = memfd_create("trajrun-init", flags);
    if (fd < 0 && errno == EACCES)
        return error_set(err, "programs may not run from memory here. "
                              "Fix: sudo sysctl -w vm.memfd_noexec=1");
    if (fd < 0 || fd_write_all(fd, trajrun_init, EMBEDDED_SIZE(trajrun_init)) < 0 ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE) < 0)
        return error_errno(err, "cannot load trajrun-init");
    init_fd = TAKE_FD(fd);
    return 0;
}

static int make_store(struct jail *jail, struct error *err)
{
    AUTO_CLOSE int fd = -1;

    if (scratch_make(&jail->scratch, err) < 0)
        return -1;
    fd = idmap_make_dir(&jail->map, jail->scratch.lock_fd, STORE_NAME, err);
    jail->store_dir = path_join(jail->scratch.path, STORE_NAME);
    return fd < 0 ? -1 : 0;
}

/* Returns the child's pid, or a negated errno. */
static pid_t clone_child(const struct jail *jail, const struct jail_spec *spec, unsigned long flags,
                         int channel)
{
    long pid;

    flags |= FIRST_NAMESPACES | (spec->beside ? 0 : CLONE_NEWUSER);
    pid = syscall(SYS_clone, flags | SIGCHLD, NULL, NULL, NULL, NULL);
    if (pid == 0) {
        close(jail->channel);
        jail_child(jail, spec, channel, init_fd);
    }
    return pid < 0 ? -errno : (pid_t)pid;
}

/* A go-between can join another jail, which the runner itself must not do. And being a real fork,
 * it frees the locks of the runner's other threads, which a bare clone would leave held. */
static pid_t clone_by_go_between(const struct jail *jail, const struct jail_spec *spec, int channel)
{
    pid_t go_between = fork();
    pid_t pid = -EIO;

    if (go_between == 0) {
        const int *fds = spec->beside ? spec->beside->fds : NULL;
        bool joined = !fds || (setns(fds[JAIL_FD_USER], CLONE_NEWUSER) == 0 &&
                               setns(fds[JAIL_FD_NETWORK], CLONE_NEWNET) == 0 &&
                               setns(fds[JAIL_FD_MOUNTS], CLONE_NEWNS) == 0);

        pid = joined ? clone_child(jail, spec, CLONE_PARENT, channel) : -errno;
        _exit(channel_send(channel, &pid, sizeof(pid), NULL, 0) < 0);
    }
    if (go_between < 0)
        return -errno;
    if (process_wait(go_between) == 0)
        channel_receive(jail->channel, &pid, sizeof(pid), NULL, 0);
    return pid;
}

static int start_child(struct jail *jail, const struct jail_spec *spec, struct error *err)
{
    AUTO_CLOSE int child_end = -1;
    int ends[2];
    pid_t pid;

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(err, "socketpair");
    jail->channel = ends[0];
    child_end = ends[1];
    pid = spec->beside || !__libc_single_threaded ? clone_by_go_between(jail, spec, child_end)
                                                  : clone_child(jail, spec, 0, child_end);
    if (pid < 0)
        return idmap_refused_namespaces(-pid, err);
    jail->pid = pid;
    return spec->beside ? 0 : idmap_write(&jail->map, pid, err);
}

/* Gives the child its cgroups, which tells it to go on, and then its network. If it has gone,
 * await_child() says why. */
static int supply_child(struct jail *jail, const struct jail_spec *spec, struct error *err)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/ns/user", (int)jail->pid);
    /* Now, as the child's files in /proc are closed to us once it has changed its user. */
    AUTO_CLOSE int user_fd = spec->beside ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    AUTO_CLOSE int network_fd = -1;
    int doors[CONTROLLER_COUNT];
    size_t count;

    if (!spec->beside && user_fd < 0)
        return idmap_refused_namespaces(errno, err);
    jail->cgroup = cgroup_make(&spec->limits, err);
    if (!jail->cgroup)
        return -1;
    count = cgroup_doors(jail->cgroup, doors);
    channel_send(jail->channel, &count, sizeof(count), doors, count);
    if (spec->beside)
        return 0;
    network_fd = network_make(user_fd, &jail->network_control_fd, err);
    if (network_fd < 0)
        return -1;
    channel_send(jail->channel, "", 1, &network_fd, 1);
    return 0;
}

/* The child cannot execute init until its witness answers. */
static int await_child(struct jail *jail, const struct jail_spec *spec, struct error *err)
{
    struct child_report report = { 0 };

    if (channel_receive(jail->channel, &report, sizeof(report), jail->fds, JAIL_FD_COUNT) == 0 &&
        !report.failed) {
        if (spec->witness && witness_start(jail, spec->witness, err) < 0)
            return -1;
        /* init's first byte is 0, where a second report starts with its true "failed". */
        if (channel_receive(jail->channel, &report, 1, NULL, 0) == 0 && !report.failed)
            return 0;
        channel_receive(jail->channel, (char *)&report + 1, sizeof(report) - 1, NULL, 0);
    }
    if (!report.failed)
        return error_set(err, "the jail ended while it was starting");
    *err = report.err;
    return -1;
}

static void close_childs_ends(struct jail *jail)
{
    close_fd(&jail->relay_fd);
    close_fd(&jail->allocation_fds[0]);
    close_fd(&jail->allocation_fds[1]);
}

/* The neighbour's pid 1 delivers the signals that this jail's stand-ins get. */
static void open_relay(struct jail *jail, const struct jail *beside)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
        return;
    jail_request(beside, (struct init_request){ INIT_RELAY }, ends, 1);
    close(ends[0]);
    jail->relay_fd = ends[1];
}

/* A jail beside another takes that one's CPUs, as one container would. */
static void choose_cpus(struct jail *jail, const struct jail_spec *spec)
{
    if (spec->beside && spec->beside->limits.cpus == spec->limits.cpus)
        jail->cpus = spec->beside->cpus;
    else
        jail->cpus_fd = cpus_claim(spec->pins_cpus ? spec->limits.cpus : CPU_SETSIZE, &jail->cpus);
}

static int start(struct jail *jail, const struct jail_spec *spec, struct error *err)
{
    if (spec->beside)
        jail->map = spec->beside->map;
    else if ((spec->rootfs ? idmap_range : idmap_single)(&jail->map, err) < 0)
        return -1;
    if (jail_prepare(err) < 0)
        return -1;
    if (!spec->beside && limits_need_disk(&spec->limits, spec->rootfs) && make_store(jail, err) < 0)
        return -1;
    if (spec->beside)
        open_relay(jail, spec->beside);
    if (spec->witness && pipe2(jail->allocation_fds, O_CLOEXEC | O_NONBLOCK) < 0)
        return error_errno(err, "pipe");
    choose_cpus(jail, spec);
    if (start_child(jail, spec, err) < 0 || supply_child(jail, spec, err) < 0 ||
        await_child(jail, spec, err) < 0)
        return -1;
    close_childs_ends(jail);
    jail->watchdog = (struct watchdog){
        .limits = spec->limits,
        .user_fd = jail->fds[JAIL_FD_USER],
        .proc_fd = jail->fds[JAIL_FD_PROC],
        .store_fd = jail->fds[JAIL_FD_STORE],
        .store_is_on_disk = jail->store_dir != NULL,
    };
    return 0;
}

static void blame_host(const struct jail *jail, struct error *err)
{
    enum breach breach = jail_host_fault(jail);

    if (!breach)
        return;
    error_prefix(err, "%s", breach_describe(breach));
    err->errnum = JAIL_HOST_FAULT;
}

struct jail *jail_start(const struct jail_spec *spec, struct error *err)
{
    struct jail *jail = xcalloc(1, sizeof(*jail));

    jail->channel = jail->network_control_fd = jail->relay_fd = jail->cpus_fd = -1;
    jail->witness_fd = jail->allocation_fds[0] = jail->allocation_fds[1] = -1;
    for (size_t i = 0; i < JAIL_FD_COUNT; i++)
        jail->fds[i] = -1;
    jail->limits = spec->limits;
    jail->begun_at = monotonic_seconds();
    jail->host_refused_forks = host_cgroups_refused_forks();
    jail->host_oom_kills = cgroups_version(CONTROLLER_MEMORY) ? 0 : host_cgroups_oom_kills();
    if (start(jail, spec, err) < 0) {
        blame_host(jail, err);
        jail_free(jail);
        return NULL;
    }
    return jail;
}

int jail_take_listener(struct jail *jail, size_t index)
{
    return take_fd(&jail->fds[JAIL_FD_LISTENERS + index]);
}

int jail_root_fd(const struct jail *jail)
{
    return jail->fds[JAIL_FD_ROOT];
}

int jail_witness_fd(const struct jail *jail)
{
    return jail->witness_fd;
}

int jail_open_changes(const struct jail *jail)
{
    return openat(jail->fds[JAIL_FD_STORE], "upper", O_PATH | O_CLOEXEC);
}

void jail_kill(struct jail *jail)
{
    if (!jail->pid)
        return;
    /* Pid 1 is reaped only after every other process of its namespace. */
    kill(jail->pid, SIGKILL);
    process_wait(jail->pid);
    jail->pid = 0;
}

bool jail_is_alive(const struct jail *jail)
{
    return jail->pid != 0;
}

void jail_abandon(struct jail *jail)
{
    /* With these closed, its own last process takes its mounts down, and we need not. */
    watchdog_stop(&jail->watchdog);
    for (size_t i = 0; i < JAIL_FD_COUNT; i++)
        close_fd(&jail->fds[i]);
    close_fd(&jail->network_control_fd);
    close_childs_ends(jail);
    close_fd(&jail->cpus_fd);
    if (jail->witness_pid > 0)
        kill(jail->witness_pid, SIGKILL);
    if (jail->pid)
        kill(jail->pid, SIGKILL);
}

void jail_await_witness(void)
{
    if (last_witness)
        process_wait(last_witness);
    last_witness = 0;
}

void jail_free(struct jail *jail)
{
    struct error ignored;

    if (!jail)
        return;
    jail_abandon(jail);
    jail_kill(jail);
    close_fd(&jail->channel);
    cgroup_remove(jail->cgroup);
    if (jail->store_dir)
        idmap_remove_dir(&jail->map, jail->scratch.lock_fd, STORE_NAME, &ignored);
    scratch_remove(&jail->scratch);
    if (jail->witness_pid > 0) {
        jail_await_witness();
        last_witness = jail->witness_pid;
    }
    close_fd(&jail->witness_fd);
    free(jail->store_dir);
    free(jail);
}
