#include "tests/support/tools_server.h"

#include <signal.h>

struct tools_server tools_server_start(const char *pack)
{
    struct tools_server server = {
        trajrun_start(ARGS("tools", "door", "--suite", "suite", pack ? "--pack" : NULL, pack)),
    };
    const char *output = format("/proc/self/fd/%d", server.process.out_fd);
    const char *url;

    await_text(output, "Ctrl-C");
    server.welcome = read_text(output);
    url = strstr(server.welcome, "http://") ?: "";
    server.url = kept(xstrndup(url, strcspn(url, "\n")));
    return server;
}

char *tools_server_stop(struct tools_server server)
{
    struct invocation stopped;

    kill(server.process.pid, SIGINT);
    stopped = trajrun_finish(server.process);
    assert_exit(stopped, 0);
    return stopped.err;
}
