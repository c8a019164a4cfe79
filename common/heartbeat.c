#include "common/heartbeat.h"

#include "common/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

#define BEAT_SEC 0.04
/* How far the clock runs on after a beat, before it waits for the next. */
#define LEASE_SEC 0.05
/* Longer than a CPU quota holds a process back, which a jail can bring about. */
#define LEAST_PAUSE_SEC 0.2

static pid_t owner;
static sem_t has_started;

/* How long this thread has been ready to run and waited for a CPU, which is no pause. */
static double queued_seconds(int schedstat_fd)
{
    char text[96] = { 0 };
    const char *second =
        pread(schedstat_fd, text, sizeof(text) - 1, 0) > 0 ? strchr(text, ' ') : NULL;

    return second ? (double)strtoull(second, NULL, 10) / 1e9 : 0;
}

static void *beat(void *unused)
{
    double before = monotonic_raw_seconds();
    double queued_before = 0;
    int fd;

    (void)unused;
    monotonic_renew(before, 0, LEASE_SEC);
    sem_post(&has_started);
    fd = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    for (;;) {
        double now = (usleep((useconds_t)(BEAT_SEC * 1e6)), monotonic_raw_seconds());
        double queued = queued_seconds(fd);
        double pause = now - before - (queued - queued_before) - LEASE_SEC;
        /* After a SIGCONT, short stops are likely to be real. */
        bool is_real = pause > (interrupt_may_follow() ? 0 : LEAST_PAUSE_SEC);

        monotonic_renew(now, is_real ? pause : 0, LEASE_SEC);
        before = now;
        queued_before = queued;
    }
    return NULL;
}

/* The thread takes no signal, so that each still interrupts the caller's waits. */
static int start_thread(void)
{
    pthread_t thread;
    sigset_t before;
    sigset_t all;
    int errnum;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    errnum = pthread_create(&thread, NULL, beat, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return errnum ? errnum : pthread_detach(thread);
}

int heartbeat_start(struct error *err)
{
    if (owner == getpid())
        return 0;
    sem_init(&has_started, 0, 0);
    errno = start_thread();
    if (errno)
        return error_errno(err, "cannot start a thread");
    (void)TEMP_FAILURE_RETRY(sem_wait(&has_started));
    if (!owner)
        pthread_atfork(NULL, NULL, monotonic_end_lease);
    owner = getpid();
    return 0;
}
