/* The time that the machine keeps a jail from running. */
#include "sandbox/channel.h"
#include "sandbox/host_cgroups.h"
#include "sandbox/jail_private.h"
#include "sandbox/machine.h"
#include "sandbox/processes.h"

#include <linux/sockios.h>
#include <math.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#define LEAST_INTERVAL_SEC 0.05

static double cpu_seconds_of(__rusage_who_t who)
{
    struct rusage usage = { 0 };

    getrusage(who, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

double jail_cpu_seconds(const struct jail *jail)
{
    double seconds = cgroup_cpu_seconds(jail->cgroup);

    return isnan(seconds) ? processes_cpu_seconds(jail->fds[JAIL_FD_PROC]) : seconds;
}

static void measure_starvation(struct jail *jail, double now)
{
    double cpus = fmin(jail->limits.cpus, machine_allowed_cpus());
    /* Within a cgroup, a low priority yields only to the jail's other threads. */
    bool counts_nice = cgroups_version(CONTROLLER_CPU);
    struct cpu_sample sample = {
        .time = now,
        .used =
            jail_cpu_seconds(jail) + cpu_seconds_of(RUSAGE_SELF) + cpu_seconds_of(RUSAGE_CHILDREN),
        .idle = machine_idle_seconds(&jail->cpus),
        .throttled = host_cgroups_throttled_seconds(),
        .runnable = processes_runnable(jail->fds[JAIL_FD_PROC], cpus, counts_nice),
    };

    if (cpus > 0)
        starvation_add(&jail->starvation, sample, cpus);
}

/* Nothing in a jail can stop its pid 1, so that stands for the whole. A frozen process looks like
 * a sleeping one, but does not wake for a message. Each call leaves one for the next to look at. */
static bool init_is_held(const struct jail *jail)
{
    int unread = 0;
    char state = processes_stat(jail->fds[JAIL_FD_PROC], "1").state;

    ioctl(jail->channel, SIOCOUTQ, &unread);
    if (!unread)
        jail_request(jail, (struct init_request){ INIT_WAKE }, NULL, 0);
    return state == 'T' || state == 't' || (unread && (state == 'S' || state == 'D'));
}

/* One sight of it could be a moment's wait inside the kernel, so it takes two in a row. */
static void measure_hold(struct jail *jail, double now)
{
    struct hold *hold = &jail->hold;
    bool is_held = init_is_held(jail);

    if (is_held && hold->was_held)
        hold->seconds += now - hold->counted_until;
    if (!is_held || hold->was_held || hold->counted_until <= 0)
        hold->counted_until = now;
    hold->was_held = is_held;
}

void jail_measure_delay(struct jail *jail)
{
    double now = monotonic_seconds();

    /* Two commands' watches may both call. A jail that has started quickly can wait for a tick. */
    if (now < fmax(jail->starvation.last.time, jail->begun_at) + LEAST_INTERVAL_SEC)
        return;
    measure_starvation(jail, now);
    measure_hold(jail, now);
}

struct jail_delay jail_delay(const struct jail *jail)
{
    return (struct jail_delay){ jail->hold.seconds, jail->starvation.seconds };
}
