#include "sandbox/machine.h"

#include "common/file.h"

#include <math.h>
#include <sched.h>

/* The number that follows key in the file, or infinity if there is none or it is not positive. */
static double read_number(const char *path, const char *key)
{
    AUTO_BUF struct buf text = { 0 };
    struct error ignored;
    const char *at;
    double number;

    file_read(AT_FDCWD, path, MIB, &text, &ignored);
    at = strstr(buf_string(&text), key);
    number = at ? strtod(at + strlen(key), NULL) : 0;
    return number > 0 ? number : INFINITY;
}

size_t machine_free_memory_mb(void)
{
    double bytes = read_number("/proc/meminfo", "MemAvailable:") * 1024;

    bytes = fmin(bytes, read_number("/sys/fs/cgroup/memory.max", ""));
    bytes = fmin(bytes, read_number("/sys/fs/cgroup/memory/memory.limit_in_bytes", ""));
    return isfinite(bytes) ? (size_t)bytes / MIB : 0;
}

double machine_cpus(void)
{
    cpu_set_t allowed;
    double cpus = sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 1;

    /* A quota is in microseconds for each period, which container runtimes leave at 100 ms. */
    cpus = fmin(cpus, read_number("/sys/fs/cgroup/cpu.max", "") / 1e5);
    return fmin(cpus, read_number("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "") / 1e5);
}
