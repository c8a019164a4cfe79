#include "sandbox/idmap.h"

#include "common/file.h"
#include "common/process.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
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

/* The id that a process takes to own things inside: 0 of a range, or the single id. */
static uid_t owner_of(const struct idmap *map)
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
    AUTO_FREE char *uids = xasprintf("%u %u %d\n", owner_of(map), map->host_uid, count);
    AUTO_FREE char *gids = xasprintf("%u %u %d\n", owner_of(map), map->host_gid, count);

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
    uid_t id = owner_of(map);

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
