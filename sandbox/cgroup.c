#include "sandbox/cgroup.h"

#include "common/file.h"

#include <errno.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/random.h>
#include <unistd.h>

#define JAIL_PREFIX "trajrun-jail-"
#define RUNNER_LEAF "trajrun-runner"
#define CPU_PERIOD_US 100000.0

static const char *const controller_names[CONTROLLER_COUNT] = { "memory", "pids", "cpu" };

/* The runner's own group, for each controller. Under v2 they are all one folder. */
static struct parent {
    char *path;
    int version;
} parents[CONTROLLER_COUNT];
/* The v2 group that the runner left for RUNNER_LEAF, if it did. */
static char *vacated;

struct cgroup {
    char name[48];
    size_t memory_bytes;
    /* A folder is locked while it is in use, so that a sweep can tell it from a killed run's. */
    int dir_fds[CONTROLLER_COUNT];
    int join_fds[CONTROLLER_COUNT];
};

static bool has_word(const char *list, const char *word, const char *separators)
{
    for (list += strspn(list, separators); *list; list += strspn(list, separators)) {
        size_t len = strcspn(list, separators);

        if (len == strlen(word) && strncmp(list, word, len) == 0)
            return true;
        list += len;
    }
    return false;
}

/* Empty if the file cannot be read. The caller frees it. */
static char *read_setting(int dir_fd, const char *name)
{
    struct buf text = { 0 };
    struct error ignored;

    file_read(dir_fd, name, 16 * MIB, &text, &ignored);
    return buf_take(&text);
}

static int write_setting(int dir_fd, const char *name, const char *value)
{
    AUTO_CLOSE int fd = openat(dir_fd, name, O_WRONLY | O_CLOEXEC);

    return fd < 0 ? -1 : fd_write_all(fd, value, strlen(value));
}

/* Our path in the hierarchy that has the controller, or in the v2 one if controller is NULL. */
static char *own_path(const char *controller)
{
    AUTO_FREE char *table = read_setting(AT_FDCWD, "/proc/self/cgroup");

    for (char *rest = table, *line; (line = strsep(&rest, "\n"));) {
        const char *controllers = (strsep(&line, ":"), strsep(&line, ":"));

        if (line && (controller ? has_word(controllers, controller, ",") : !*controllers))
            return xstrdup(line);
    }
    return NULL;
}

static bool holds_us(const char *dir)
{
    AUTO_FREE char *path = path_join(dir, "cgroup.procs");
    AUTO_FREE char *members = access(dir, W_OK) == 0 ? read_setting(AT_FDCWD, path) : xstrdup("");
    AUTO_FREE char *pid = xasprintf("%d", (int)getpid());

    return has_word(members, pid, "\n");
}

/* Our own group's folder, if we may write it. In a container the mount may start at that group. */
static char *find_own_folder(const char *controller)
{
    AUTO_FREE char *own = own_path(controller);
    FILE *mounts = own ? setmntent("/proc/self/mounts", "re") : NULL;
    char *found = NULL;

    for (struct mntent *mount; mounts && !found && (mount = getmntent(mounts));) {
        AUTO_FREE char *dir = NULL;

        if (!streq(mount->mnt_type, controller ? "cgroup" : "cgroup2") ||
            (controller && !hasmntopt(mount, controller)))
            continue;
        dir = xasprintf("%s%s", mount->mnt_dir, own);
        if (holds_us(dir))
            found = TAKE_PTR(dir);
        else if (holds_us(mount->mnt_dir))
            found = xstrdup(mount->mnt_dir);
    }
    if (mounts)
        endmntent(mounts);
    return found;
}

/* A v2 group that hands controllers down may hold no process. If we are its only one, we move to a
 * leaf; anyone else's process is not ours to move. */
static bool vacate(int dir_fd, const char *dir)
{
    AUTO_FREE char *members = read_setting(dir_fd, "cgroup.procs");
    AUTO_FREE char *only_us = xasprintf("%d\n", (int)getpid());

    if (!streq(members, only_us) || (mkdirat(dir_fd, RUNNER_LEAF, 0755) < 0 && errno != EEXIST))
        return false;
    vacated = xstrdup(dir);
    return write_setting(dir_fd, RUNNER_LEAF "/cgroup.procs", "0") == 0;
}

static void open_v2(void)
{
    AUTO_FREE char *dir = find_own_folder(NULL);
    AUTO_CLOSE int fd = dir ? open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    AUTO_FREE char *available = fd >= 0 ? read_setting(fd, "cgroup.controllers") : NULL;
    AUTO_FREE char *enabled = fd >= 0 ? read_setting(fd, "cgroup.subtree_control") : NULL;
    bool may_enable;

    if (!available || !has_word(available, "memory", " \n"))
        return;
    may_enable = !has_word(enabled, "memory", " \n") && vacate(fd, dir);
    for (size_t i = 0; i < CONTROLLER_COUNT; i++) {
        AUTO_FREE char *request = xasprintf("+%s", controller_names[i]);

        if (has_word(enabled, controller_names[i], " \n") ||
            (may_enable && write_setting(fd, "cgroup.subtree_control", request) == 0))
            parents[i] = (struct parent){ xstrdup(dir), 2 };
    }
}

static void sweep(const char *dir)
{
    struct error ignored;
    AUTO_CLOSE int dir_fd = dir_open(AT_FDCWD, dir, &ignored);
    AUTO_STRLIST struct strlist names = { 0 };

    if (dir_fd < 0 || flock(dir_fd, LOCK_EX) < 0 || dir_list(dir_fd, ".", &names, &ignored) < 0)
        return;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        AUTO_CLOSE int fd = starts_with(name, JAIL_PREFIX) ? dir_open(dir_fd, name, &ignored) : -1;

        if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
            unlinkat(dir_fd, name, AT_REMOVEDIR);
    }
}

void cgroups_open(void)
{
    open_v2();
    for (size_t i = 0; i < CONTROLLER_COUNT; i++) {
        char *dir = parents[i].path ? NULL : find_own_folder(controller_names[i]);

        if (dir)
            parents[i] = (struct parent){ dir, 1 };
        if (parents[i].path)
            sweep(parents[i].path);
    }
}

void cgroups_close(void)
{
    AUTO_FREE char *dir = TAKE_PTR(vacated);
    AUTO_CLOSE int fd = dir ? open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;

    for (size_t i = 0; i < CONTROLLER_COUNT; i++) {
        if (parents[i].path)
            sweep(parents[i].path);
        free(parents[i].path);
        parents[i] = (struct parent){ 0 };
    }
    if (fd >= 0) {
        write_setting(fd, "cgroup.subtree_control", "-memory -pids -cpu");
        write_setting(fd, "cgroup.procs", "0");
        unlinkat(fd, RUNNER_LEAF, AT_REMOVEDIR);
    }
}

int cgroups_version(enum controller controller)
{
    return parents[controller].version;
}

int cgroups_require(struct error *err)
{
    for (size_t i = 0; i < CONTROLLER_COUNT; i++)
        if (!parents[i].version)
            return error_set(err,
                             "no %s cgroup can be made beneath this process's own. Fix: start "
                             "trajrun with: systemd-run %s--scope -p Delegate=yes trajrun ...",
                             controller_names[i], geteuid() == 0 ? "" : "--user ");
    return 0;
}

static int set_limit(int fd, enum controller controller, const struct limits *limits)
{
    bool v2 = parents[controller].version == 2;
    char value[32];

    if (controller == CONTROLLER_PIDS) {
        snprintf(value, sizeof(value), "%u", limits->processes);
        return write_setting(fd, "pids.max", value);
    }
    if (controller == CONTROLLER_CPU) {
        snprintf(value, sizeof(value), "%.0f", limits->cpus * CPU_PERIOD_US);
        /* v1 refuses a quota above the parent's, which then binds in its place. */
        if (write_setting(fd, v2 ? "cpu.max" : "cpu.cfs_quota_us", value) < 0 &&
            (v2 || errno != EINVAL))
            return -1;
        return 0;
    }
    snprintf(value, sizeof(value), "%zu", limits->memory_mb * MIB);
    if (write_setting(fd, v2 ? "memory.max" : "memory.limit_in_bytes", value) < 0)
        return -1;
    /* The file is missing where swap is not accounted. */
    if (write_setting(fd, v2 ? "memory.swap.max" : "memory.memsw.limit_in_bytes",
                      v2 ? "0" : value) < 0 &&
        errno != ENOENT)
        return -1;
    return 0;
}

static int make_folder(struct cgroup *cgroup, enum controller controller,
                       const struct limits *limits, struct error *err)
{
    const struct parent *parent = &parents[controller];
    AUTO_CLOSE int parent_fd = dir_open(AT_FDCWD, parent->path, err);
    int *fd = &cgroup->dir_fds[controller];
    bool is_new;

    /* The parent's lock keeps a sweep away until the new folder has its own. */
    if (parent_fd < 0 || TEMP_FAILURE_RETRY(flock(parent_fd, LOCK_SH)) < 0)
        return error_errno(err, "%s", parent->path);
    is_new = mkdirat(parent_fd, cgroup->name, 0755) == 0;
    if (!is_new && errno != EEXIST)
        return error_errno(err, "cannot make a cgroup in %s", parent->path);
    *fd = dir_open(parent_fd, cgroup->name, err);
    if (*fd < 0 || flock(*fd, LOCK_SH) < 0 || set_limit(*fd, controller, limits) < 0)
        return error_errno(err, "cannot set the %s limit in %s", controller_names[controller],
                           parent->path);
    if (!is_new)
        return 0;
    /* "tasks" takes no machine-wide lock, and is some forty times quicker than "cgroup.procs". */
    cgroup->join_fds[controller] =
        openat(*fd, parent->version == 2 ? "cgroup.procs" : "tasks", O_WRONLY | O_CLOEXEC);
    return cgroup->join_fds[controller] < 0 ? error_errno(err, "%s", parent->path) : 0;
}

struct cgroup *cgroup_make(const struct limits *limits, struct error *err)
{
    struct cgroup *cgroup = xcalloc(1, sizeof(*cgroup));
    unsigned long long id = (unsigned long long)getpid();

    (void)!getrandom(&id, sizeof(id), 0);
    snprintf(cgroup->name, sizeof(cgroup->name), JAIL_PREFIX "%016llx", id);
    cgroup->memory_bytes = limits->memory_mb * MIB;
    for (size_t i = 0; i < CONTROLLER_COUNT; i++)
        cgroup->dir_fds[i] = cgroup->join_fds[i] = -1;
    for (size_t i = 0; i < CONTROLLER_COUNT; i++) {
        if (parents[i].version && make_folder(cgroup, (enum controller)i, limits, err) < 0) {
            cgroup_remove(cgroup);
            return NULL;
        }
    }
    return cgroup;
}

size_t cgroup_doors(const struct cgroup *cgroup, int doors[CONTROLLER_COUNT])
{
    size_t count = 0;

    for (size_t i = 0; i < CONTROLLER_COUNT; i++)
        if (cgroup->join_fds[i] >= 0)
            doors[count++] = cgroup->join_fds[i];
    return count;
}

int cgroup_join(const int *doors, size_t count, struct error *err)
{
    for (size_t i = 0; i < count; i++)
        if (fd_write_all(doors[i], "0", 1) < 0)
            return error_errno(err, "cannot join the jail's cgroups");
    return 0;
}

/* The number after key at the start of a line of the file, or 0. */
static unsigned long long read_counter(int dir_fd, const char *name, const char *key)
{
    AUTO_FREE char *text = dir_fd >= 0 ? read_setting(dir_fd, name) : NULL;

    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        if (starts_with(line, key))
            return strtoull(line + strlen(key), NULL, 10);
    return 0;
}

enum breach cgroup_breach(const struct cgroup *cgroup)
{
    bool v2 = parents[CONTROLLER_MEMORY].version == 2;
    int fd = cgroup->dir_fds[CONTROLLER_MEMORY];

    if (read_counter(fd, v2 ? "memory.events" : "memory.oom_control", "oom_kill ")) {
        /* The machine's own OOM killer counts there too. */
        unsigned long long peak = MAX(read_counter(fd, "memory.max_usage_in_bytes", ""),
                                      read_counter(fd, "memory.memsw.max_usage_in_bytes", ""));
        bool met_limit = v2 ? read_counter(fd, "memory.events", "oom ") > 0
                            : peak >= cgroup->memory_bytes / 10 * 9;

        return met_limit ? BREACH_MEMORY : BREACH_HOST_MEMORY;
    }
    if (read_counter(cgroup->dir_fds[CONTROLLER_PIDS], "pids.events", "max "))
        return BREACH_PROCESSES;
    return BREACH_NONE;
}

void cgroup_remove(struct cgroup *cgroup)
{
    for (size_t i = 0; cgroup && i < CONTROLLER_COUNT; i++) {
        AUTO_FREE char *path = parents[i].path ? path_join(parents[i].path, cgroup->name) : NULL;

        close_fd(&cgroup->join_fds[i]);
        if (path)
            rmdir(path);
        close_fd(&cgroup->dir_fds[i]);
    }
    free(cgroup);
}
