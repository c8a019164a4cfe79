#include "tests/support/site.h"

#include "tests/support/origin.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* Returns false to leave the client waiting. */
static bool answer(int client, int log_fd)
{
    AUTO_BUF struct buf head = { 0 };
    AUTO_BUF struct buf body = { 0 };
    AUTO_FREE char *path = NULL;
    AUTO_FREE char *raw = NULL;
    struct error ignored;
    const char *target;
    char byte;

    while (!ends_with(buf_string(&head), "\r\n\r\n") && read(client, &byte, 1) == 1)
        buf_add_char(&head, byte);
    target = strchr(buf_string(&head), '/') ?: "/";
    path = xasprintf("site%.*s", (int)strcspn(target, "? "), target);
    raw = xasprintf("%s.raw", path);
    dprintf(log_fd, "%s\n", path + strlen("site"));
    if (file_read(AT_FDCWD, raw, GIB, &body, &ignored) == 0 && !body.len)
        return false;
    if (!body.len) {
        bool is_found = file_read(AT_FDCWD, path, GIB, &body, &ignored) == 0;

        dprintf(client, "HTTP/1.1 %s\r\nContent-Length: %zu\r\n\r\n",
                is_found ? "200 OK" : "404 Not Found", body.len);
    }
    fd_write_all(client, body.data, body.len);
    return true;
}

char *site_start(void)
{
    AUTO_CLOSE int log_fd = open("site.log", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
    int port;
    AUTO_CLOSE int fd = listen_on_loopback(&port);

    if (fork() != 0)
        return format("127.0.0.1:%d", port);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGPIPE, SIG_IGN);
    for (;;) {
        int client = accept(fd, NULL, NULL);

        if (answer(client, log_fd))
            close_fd(&client);
    }
}

void site_redirect(const char *name, const char *location)
{
    write_text(format("site/%s.raw", name),
               format("HTTP/1.1 302 Found\r\nLocation: %s\r\nContent-Length: 0\r\n\r\n", location));
}
