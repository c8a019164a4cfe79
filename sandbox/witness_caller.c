/* What a witness can learn of a call, and of the process that makes it. */
#include "common/file.h"
#include "sandbox/witness_private.h"

#include <netinet/in.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* The kernel has enforced no such limit since 2003, but still keeps it for each process. */
#define MARK_LIMIT RLIMIT_LOCKS
#define MARK_LIMIT_NAME "Max file locks"

enum { PAGE = 4096, MAX_COMMAND_LINE = 16384 };

/* Where a call has its arguments, counted from 1. 0 for one that it lacks. */
static const struct form {
    long number;
    enum call_kind kind;
    int dir, path, flags, source_dir, source, target;
} forms[] = {
    { SYS_openat, CALL_READ, 1, 2, 3 },
    { SYS_openat2, CALL_READ, 1, 2, 3 },
    { SYS_execve, CALL_EXEC, 0, 1 },
    { SYS_execveat, CALL_EXEC, 1, 2 },
    { SYS_renameat, CALL_MOVE, 3, 4, 0, 1, 2 },
    { SYS_renameat2, CALL_MOVE, 3, 4, 0, 1, 2 },
    { SYS_linkat, CALL_MOVE, 3, 4, 0, 1, 2 },
    { SYS_unlinkat, CALL_REMOVE, 1, 2 },
    { SYS_ptrace, CALL_TRACE, .target = 2 },
    { SYS_process_vm_writev, CALL_TRACE, .target = 1 },
    { SYS_chroot, CALL_CHROOT },
    { SYS_connect, CALL_CONNECT },
#ifdef SYS_open
    { SYS_open, CALL_READ, 0, 1, 2 },
    { SYS_unlink, CALL_REMOVE, 0, 1 },
    { SYS_creat, CALL_WRITE, 0, 1 },
    { SYS_rename, CALL_MOVE, 0, 2, 0, 0, 1 },
    { SYS_link, CALL_MOVE, 0, 2, 0, 0, 1 },
#endif
    { -1, CALL_EXIT },
};

static bool read_memory(pid_t thread, uint64_t address, void *bytes, size_t len)
{
    struct iovec theirs = { .iov_len = len };

    memcpy(&theirs.iov_base, &address, sizeof(theirs.iov_base));
    return process_vm_readv(thread, &(struct iovec){ bytes, len }, 1, &theirs, 1, 0) ==
           (ssize_t)len;
}

/* In pieces, as the page after the path may not be there. */
static void read_path(const struct witness *witness, int dir, int at, struct call_path *path)
{
    const __u64 *arguments = witness->notice.data.args;

    path->dir_fd = dir ? (int)arguments[dir - 1] : AT_FDCWD;
    for (size_t done = 0, len; at && done < PATH_MAX; done += len) {
        uint64_t address = arguments[at - 1] + done;

        len = PAGE - address % PAGE;
        len = len < PATH_MAX - done ? len : PATH_MAX - done;
        if (!read_memory(witness->call.thread, address, path->text + done, len))
            break;
        if (memchr(path->text + done, '\0', len))
            return;
    }
    *path->text = '\0';
}

void witness_decode(struct witness *witness)
{
    const struct seccomp_data *data = &witness->notice.data;
    struct held_call *call = &witness->call;
    const struct form *form = forms;
    struct sockaddr_in address = { 0 };
    uint64_t flags;

    while (form->number >= 0 && form->number != data->nr)
        form++;
    call->thread = (pid_t)witness->notice.pid;
    call->target = form->target ? (pid_t)data->args[form->target - 1] : 0;
    call->is_of_thread = data->nr == SYS_exit;
    call->status = (int)(data->args[0] & 0xFF);
    if (form->kind == CALL_CONNECT)
        read_memory(call->thread, data->args[1], &address, sizeof(address));
    call->port = address.sin_family == AF_INET ? ntohs(address.sin_port) : 0;
    flags = form->flags ? data->args[form->flags - 1] : 0;
    if (data->nr == SYS_openat2)
        read_memory(call->thread, flags, &flags, sizeof(flags));
    call->kind = flags & (O_ACCMODE | O_CREAT | O_TRUNC) ? CALL_WRITE : form->kind;
    call->truncates = flags & O_TRUNC;
    read_path(witness, form->dir, form->path, &call->path);
    read_path(witness, form->source_dir, form->source, &call->source);
}

int witness_open_in_proc(const struct witness *witness, const char *name, int flags)
{
    AUTO_FREE char *path = xasprintf("%d/%s", (int)witness->call.thread, name);

    return openat(witness->proc_fd, path, flags | O_CLOEXEC);
}

static char *read_link(const struct witness *witness, const char *path)
{
    char target[PATH_MAX];
    ssize_t len = readlinkat(witness->proc_fd, path, target, sizeof(target));

    return len > 0 && *target == '/' ? xstrndup(target, (size_t)len) : NULL;
}

char *witness_path_of(const struct witness *witness, int fd)
{
    AUTO_FREE char *path = xasprintf("self/fd/%d", fd);

    return read_link(witness, path);
}

char *witness_read_link(const struct witness *witness, const char *name)
{
    AUTO_FREE char *path = xasprintf("%d/%s", (int)witness->call.thread, name);

    return read_link(witness, path);
}

/* Takes over fd. Returns how many bytes came, which a NUL follows. */
static size_t read_start(int fd, char *text, size_t size)
{
    ssize_t len = read(fd, text, size - 1);

    close_fd(&fd);
    text[len > 0 ? len : 0] = '\0';
    return len > 0 ? (size_t)len : 0;
}

void witness_command_line(const struct witness *witness, struct strlist *words)
{
    char line[MAX_COMMAND_LINE];
    size_t len = read_start(witness_open_in_proc(witness, "cmdline", O_RDONLY), line, sizeof(line));

    for (size_t at = 0; at < len; at += strlen(line + at) + 1)
        strlist_add(words, line + at);
}

/* The number after the label in a file of /proc, or otherwise. */
static long read_labelled(int fd, const char *label, long otherwise)
{
    char text[PAGE];
    const char *at = read_start(fd, text, sizeof(text)) ? strstr(text, label) : NULL;
    char *end = NULL;
    long number = at ? strtol(at + strlen(label), &end, 10) : 0;

    return at && end != at + strlen(label) ? number : otherwise;
}

pid_t witness_process(const struct witness *witness)
{
    return (pid_t)read_labelled(witness_open_in_proc(witness, "status", O_RDONLY), "\nTgid:", 0);
}

/* It is the 20th field after the program's name, which may hold anything. */
unsigned long long witness_birth(const struct witness *witness, pid_t process)
{
    AUTO_FREE char *path = xasprintf("%d/stat", (int)process);
    char text[PAGE];
    const char *at;

    read_start(openat(witness->proc_fd, path, O_RDONLY | O_CLOEXEC), text, sizeof(text));
    at = strrchr(text, ')');
    for (int field = 0; at && field < 20; field++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}

int witness_mark(pid_t thread)
{
    struct rlimit limit = { 0 };

    prlimit(thread, MARK_LIMIT, NULL, &limit);
    return limit.rlim_max < WITNESS_NO_MARK ? (int)limit.rlim_max : WITNESS_NO_MARK;
}

void witness_set_mark(pid_t thread, int mark)
{
    prlimit(thread, MARK_LIMIT, &(struct rlimit){ (rlim_t)mark, (rlim_t)mark }, NULL);
}

int witness_mark_inside(pid_t target)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/limits", (int)target);

    return (int)read_labelled(open(path, O_RDONLY | O_CLOEXEC), MARK_LIMIT_NAME, WITNESS_NO_MARK);
}
