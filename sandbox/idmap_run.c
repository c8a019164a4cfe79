/* Work that is done as the owner of a map. */
#include "common/file.h"
#include "common/process.h"
#include "sandbox/idmap.h"

#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>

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
