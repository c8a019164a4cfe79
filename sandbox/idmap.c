#include "sandbox/idmap.h"

#include "common/file.h"
#include "common/process.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Root needs no entry in /etc/subuid. This lies above all that useradd and systemd hand out. */
#define ROOT_DEFAULT_BASE 0x70100000U
#define NOBODY 65534U

/* Reads up to count numbers, each after any separators. Returns how many it read. */
static size_t read_numbers(const char *line, unsigned long *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char *end;

        line += strspn(line, " :");
        numbers[i] = strtoul(line, &end, 10);
        if (end == line)
            return i;
        line = end;
    }
    return count;
}

static bool read_small_file(const char *path, struct buf *out)
{
    struct error ignored;

    return file_read(AT_FDCWD, path, 64 * MIB, out, &ignored) == 0;
}

/* Whether count ids from first exist in our own user namespace. */
static bool ids_exist(const char *map_path, unsigned long first, unsigned long count)
{
    AUTO_BUF struct buf map = { 0 };
    char *rest = read_small_file(map_path, &map) ? map.data : NULL;
    unsigned long row[3];

    for (char *line; (line = strsep(&rest, "\n"));)
        if (read_numbers(line, row, 3) == 3 && first >= row[0] && first + count <= row[0] + row[2])
            return true;
    return false;
}

static bool root_can_map(unsigned long uid, unsigned long gid, unsigned long count)
{
    return ids_exist("/proc/self/uid_map", uid, count) &&
           ids_exist("/proc/self/gid_map", gid, count);
}

static char *user_name(void)
{
    const struct passwd *user = getpwuid(geteuid());

    return user ? xstrdup(user->pw_name) : xasprintf("%u", geteuid());
}

/* Finds our first whole range in /etc/subuid or /etc/subgid, and where the last of anyone's ends.
 */
static bool find_subordinate(const char *path, unsigned *first, unsigned long *free_from)
{
    AUTO_FREE char *name = user_name();
    AUTO_FREE char *number = xasprintf("%u", geteuid());
    AUTO_BUF struct buf table = { 0 };
    char *rest = read_small_file(path, &table) ? table.data : NULL;
    unsigned long row[2];

    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *owner = strsep(&line, ":");

        if (!line || read_numbers(line, row, 2) != 2)
            continue;
        if ((streq(owner, name) || streq(owner, number)) && row[0] && row[1] >= IDMAP_RANGE_SIZE) {
            *first = (unsigned)row[0];
            return true;
        }
        if (row[0] + row[1] > *free_from)
            *free_from = row[0] + row[1];
    }
    return false;
}

int idmap_range(struct idmap *map, struct error *err)
{
    AUTO_FREE char *name = user_name();
    unsigned long from = 100000;
    bool has_uids = find_subordinate("/etc/subuid", &map->host_uid, &from);
    bool has_gids = find_subordinate("/etc/subgid", &map->host_gid, &from);
    unsigned long to = from + IDMAP_RANGE_SIZE - 1;

    map->is_range = true;
    if (geteuid() == 0) {
        if (!has_uids || !has_gids)
            map->host_uid = map->host_gid = ROOT_DEFAULT_BASE;
        if (root_can_map(map->host_uid, map->host_gid, IDMAP_RANGE_SIZE))
            return 0;
        return error_set(err,
                         "this container has no spare range of %d user ids. Fix: run it without "
                         "user remapping (docker run --userns=host), or name a range of its own "
                         "ids for root in /etc/subuid and /etc/subgid",
                         IDMAP_RANGE_SIZE);
    }
    if (!has_uids || !has_gids)
        return error_set(err,
                         "user %s has no %d subordinate ids in /etc/subuid and /etc/subgid. Fix: "
                         "sudo usermod --add-subuids %lu-%lu --add-subgids %lu-%lu %s",
                         name, IDMAP_RANGE_SIZE, from, to, from, to, name);
    if (!process_exists("newuidmap") || !process_exists("newgidmap"))
        return error_set(err, "subordinate ids need newuidmap. Fix: sudo apt-get install uidmap");
    return 0;
}

int idmap_single(struct idmap *map, struct error *err)
{
    *map = (struct idmap){ .host_uid = geteuid(), .host_gid = getegid() };
    if (geteuid() != 0)
        return 0;
    map->host_uid = map->host_gid = ROOT_DEFAULT_BASE + IDMAP_RANGE_SIZE;
    if (!root_can_map(map->host_uid, map->host_gid, 1))
        map->host_uid = map->host_gid = NOBODY;
    if (!root_can_map(map->host_uid, map->host_gid, 1))
        return error_set(err, "root is the only user here, and a jail never runs as root. "
                              "Fix: run trajrun outside this user namespace");
    return 0;
}

uid_t idmap_owner(const struct idmap *map)
{
    return map->is_range ? 0 : IDMAP_SINGLE_ID;
}

static int write_proc(pid_t pid, const char *name, const char *value, struct error *err)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/%s", (int)pid, name);

    return file_write(AT_FDCWD, path, value, strlen(value), err);
}

static int write_with_helper(const char *helper, pid_t pid, unsigned first, struct error *err)
{
    AUTO_FREE char *target = xasprintf("%d", (int)pid);
    AUTO_FREE char *host = xasprintf("%u", first);
    AUTO_FREE char *count = xasprintf("%d", IDMAP_RANGE_SIZE);
    const char *argv[] = { helper, target, "0", host, count, NULL };

    return process_run(&(struct process){ .argv = argv }, err);
}

int idmap_write(const struct idmap *map, pid_t pid, struct error *err)
{
    int count = map->is_range ? IDMAP_RANGE_SIZE : 1;
    AUTO_FREE char *uids = xasprintf("%u %u %d\n", idmap_owner(map), map->host_uid, count);
    AUTO_FREE char *gids = xasprintf("%u %u %d\n", idmap_owner(map), map->host_gid, count);

    if (geteuid() != 0 && map->is_range) {
        if (write_with_helper("newuidmap", pid, map->host_uid, err) < 0)
            return -1;
        return write_with_helper("newgidmap", pid, map->host_gid, err);
    }
    if ((geteuid() != 0 && write_proc(pid, "setgroups", "deny", err) < 0) ||
        write_proc(pid, "uid_map", uids, err) < 0 || write_proc(pid, "gid_map", gids, err) < 0)
        return idmap_explain_refusal(err);
    return 0;
}

int idmap_enter(const struct idmap *map, struct error *err)
{
    uid_t id = idmap_owner(map);

    /* Raw calls: after a raw clone, libc's would wait for the parent's other threads. The kernel
     * lets an unprivileged user's single id keep its groups only. */
    if (syscall(SYS_setgroups, 0, NULL) < 0 && (map->is_range || errno != EPERM))
        return error_errno(err, "cannot drop groups");
    if (syscall(SYS_setresgid, id, id, id) < 0 || syscall(SYS_setresuid, id, id, id) < 0)
        return error_errno(err, "cannot change user");
    /* A change of user clears this, so it comes last. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
        return error_errno(err, "cannot set the parent-death signal");
    return 0;
}

struct job_report {
    int result;
    struct error err;
};

/* The child reports twice: once it has its namespace, and once the job is done. */
static _Noreturn void run_job(const struct idmap *map, int (*job)(void *, struct error *),
                              void *argument, int channel)
{
    struct job_report report = { 0 };
    pid_t parent = getppid();
    char go;

    if (unshare(CLONE_NEWUSER) < 0) {
        error_format_errno(&report.err, "cannot make a user namespace");
        report.result = idmap_explain_refusal(&report.err);
    }
    if (fd_write_all(channel, &report, sizeof(report)) < 0 || fd_read_exactly(channel, &go, 1) < 0)
        _exit(1);
    report.result = idmap_enter(map, &report.err);
    if (report.result == 0 && getppid() == parent)
        report.result = job(argument, &report.err);
    _exit(fd_write_all(channel, &report, sizeof(report)) < 0);
}

static int read_report(int channel, struct error *err)
{
    struct job_report report;

    if (fd_read_exactly(channel, &report, sizeof(report)) < 0)
        return error_set(err, "a helper process ended before its work was done");
    if (report.result < 0)
        *err = report.err;
    return report.result;
}

int idmap_run(const struct idmap *map, int (*job)(void *argument, struct error *err),
              void *argument, struct error *err)
{
    int channel[2];
    int result;
    pid_t pid;

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) < 0)
        return error_errno(err, "socketpair");
    pid = fork();
    if (pid == 0) {
        close(channel[0]);
        run_job(map, job, argument, channel[1]);
    }
    close_fd(&channel[1]);
    result = pid < 0 ? error_errno(err, "fork") : read_report(channel[0], err);
    if (result == 0)
        result = idmap_write(map, pid, err);
    if (result == 0) {
        send(channel[0], "", 1, MSG_NOSIGNAL);
        result = read_report(channel[0], err);
    }
    close(channel[0]);
    if (pid > 0)
        process_wait(pid);
    return result;
}

struct place {
    int parent_fd;
    const char *name;
};

static int make_dir_job(void *argument, struct error *err)
{
    const struct place *place = argument;

    umask(022);
    if (mkdirat(place->parent_fd, place->name, 0755) < 0)
        return error_errno(err, "cannot make the folder %s", place->name);
    return 0;
}

static int remove_dir_job(void *argument, struct error *err)
{
    const struct place *place = argument;

    return remove_tree(place->parent_fd, place->name, err);
}

/* An unprivileged caller cannot give a folder away, so the mapped owner makes and removes it, in a
 * parent that is open to it. The private folder above keeps everyone else out. */
static int run_in_open_parent(const struct idmap *map, int (*job)(void *, struct error *),
                              struct place place, struct error *err)
{
    if (fchmodat(place.parent_fd, ".", 0777, 0) < 0)
        return error_errno(err, "cannot open up the parent of %s", place.name);
    return idmap_run(map, job, &place, err);
}

int idmap_make_dir(const struct idmap *map, int parent_fd, const char *name, struct error *err)
{
    if (geteuid() == 0) {
        if (mkdirat(parent_fd, name, 0755) < 0 || fchmodat(parent_fd, name, 0755, 0) < 0 ||
            fchownat(parent_fd, name, map->host_uid, map->host_gid, AT_SYMLINK_NOFOLLOW) < 0)
            return error_errno(err, "cannot make the folder %s", name);
    } else if (run_in_open_parent(map, make_dir_job, (struct place){ parent_fd, name }, err) < 0) {
        return -1;
    }
    return dir_open(parent_fd, name, err);
}

int idmap_remove_dir(const struct idmap *map, int parent_fd, const char *name, struct error *err)
{
    if (geteuid() == 0 || !dir_exists(parent_fd, name))
        return remove_tree(parent_fd, name, err);
    return run_in_open_parent(map, remove_dir_job, (struct place){ parent_fd, name }, err);
}

int idmap_explain_refusal(struct error *err)
{
    static const struct {
        const char *path;
        const char *value;
        const char *advice;
    } causes[] = {
        { "/proc/sys/user/max_user_namespaces", "0\n",
          "User namespaces are turned off. Fix: sudo sysctl -w user.max_user_namespaces=63000" },
        { "/proc/sys/kernel/unprivileged_userns_clone", "0\n",
          "Only root may make user namespaces here. "
          "Fix: sudo sysctl -w kernel.unprivileged_userns_clone=1" },
    };
    AUTO_BUF struct buf restricted = { 0 };
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);

    for (size_t i = 0; i < ARRAY_LEN(causes); i++) {
        AUTO_BUF struct buf value = { 0 };

        if (read_small_file(causes[i].path, &value) && streq(value.data, causes[i].value))
            return error_set(err, "%s. %s", err->message, causes[i].advice);
    }
    if (file_exists(AT_FDCWD, "/.dockerenv") || file_exists(AT_FDCWD, "/run/.containerenv"))
        return error_set(err,
                         "%s. A container's default profiles stop the jail. Fix: docker run "
                         "--security-opt seccomp=unconfined --security-opt apparmor=unconfined "
                         "--security-opt systempaths=unconfined ...",
                         err->message);
    if (read_small_file("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", &restricted) &&
        streq(restricted.data, "1\n") && self)
        return error_set(err,
                         "%s. AppArmor restricts user namespaces. Fix: '%s' doctor "
                         "--apparmor-profile | sudo tee /etc/apparmor.d/trajrun | sudo "
                         "apparmor_parser -r",
                         err->message, self);
    if (err->errnum == ENOSPC)
        return error_set(err,
                         "%s. The limit on namespaces is reached. "
                         "Fix: sudo sysctl -w user.max_user_namespaces=63000",
                         err->message);
    return error_set(err,
                     "%s. A chroot, a seccomp filter or a security module forbids the jail's "
                     "namespaces. Fix: run trajrun outside it (\"unshare -Urnmpf --mount-proc "
                     "true\" must succeed)",
                     err->message);
}
