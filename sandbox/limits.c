#include "sandbox/limits.h"

#include "sandbox/cgroup.h"

bool limits_need_disk(const struct limits *limits, bool has_image)
{
    /* Files in a tmpfs count as the jail's memory, so they must leave room for its programs. */
    return has_image || limits->disk_mb > limits->memory_mb / 2;
}

static const char *means(enum controller controller, const char *fallback)
{
    int version = cgroups_version(controller);

    return version == 2 ? "cgroup2" : version == 1 ? "cgroup1" : fallback;
}

struct enforcement limits_enforcement(const struct limits *limits, bool has_image)
{
    return (struct enforcement){
        .memory = means(CONTROLLER_MEMORY, "watchdog"),
        .processes = means(CONTROLLER_PIDS, "rlimit"),
        .cpus = means(CONTROLLER_CPU, "rlimit"),
        .disk = limits_need_disk(limits, has_image) ? "watchdog" : "tmpfs",
    };
}
