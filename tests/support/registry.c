#include "tests/support/registry.h"

#include "common/process.h"
#include "tests/support/image_files.h"

#include <netinet/in.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Keeps a port from all but a server that asks for it by number, until the socket is closed. */
static int reserve_port(struct sockaddr_in *address)
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    socklen_t len = sizeof(*address);

    *address =
        (struct sockaddr_in){ .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
    ck_assert(fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) == 0 &&
              bind(fd, (struct sockaddr *)address, len) == 0 &&
              getsockname(fd, (struct sockaddr *)address, &len) == 0);
    return fd;
}

struct registry registry_start(void)
{
    char *dir = format("%s/registry-XXXXXX", program_dir());
    struct sockaddr_in address;
    int reserved = reserve_port(&address);
    struct registry registry = { .address = format("127.0.0.1:%d", ntohs(address.sin_port)) };
    const char *config = format("%s/config.yml", mkdtemp(dir));
    const char *log = registry.log = format("%s/log", dir);

    write_text(config, format("version: 0.1\nhttp: {addr: '%s'}\n"
                              "storage: {filesystem: {rootdirectory: '%s'}}\n",
                              registry.address, dir));
    write_text(log, "");
    registry.pid = fork();
    ck_assert_int_ge(registry.pid, 0);
    if (registry.pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(open(log, O_WRONLY | O_CLOEXEC), STDERR_FILENO);
        dup2(STDERR_FILENO, STDOUT_FILENO);
        /* From version 3 it would send traces to a collector. */
        setenv("OTEL_TRACES_EXPORTER", "none", 1);
        execlp("docker-registry", "docker-registry", "serve", config, NULL);
        _exit(127);
    }
    while (!strstr(read_text(log), "listening on")) {
        ck_assert_msg(waitpid(registry.pid, NULL, WNOHANG) == 0, "docker-registry ended: %s",
                      read_text(log));
        usleep(20000);
    }
    close_fd(&reserved);
    return registry;
}

const char *registry_push(const struct registry *registry, const char *rootfs_tar, const char *name,
                          const char *settings)
{
    return registry_push_layers(registry, (const char *[]){ rootfs_tar, NULL }, name, settings);
}

const char *registry_push_layers(const struct registry *registry, const char *const *layers,
                                 const char *name, const char *settings)
{
    const char *full_name = format("%s/%s", registry->address, name);
    char *layout = format("%s/layout-XXXXXX", program_dir());

    ck_assert(mkdtemp(layout));
    write_oci_layout(layout, settings, layers);
    shell("skopeo copy --quiet --dest-tls-verify=false 'oci:%s' 'docker://%s'; rm -r '%s'", layout,
          full_name, layout);
    return full_name;
}

void registry_stop(struct registry *registry)
{
    ck_assert_int_eq(kill(registry->pid, SIGKILL), 0);
    process_wait(registry->pid);
}
