#include "common/interrupt.h"

#include <signal.h>

enum { NOTICE_SEC = 3 };

static volatile sig_atomic_t requested;
static volatile sig_atomic_t notice_ends; /* in monotonic seconds */

static void note(int number)
{
    (void)number;
    requested = 1;
}

static void on_continued(int number)
{
    (void)number;
    monotonic_forget_pause();
    notice_ends = (sig_atomic_t)monotonic_seconds() + NOTICE_SEC;
}

void interrupt_catch(void)
{
    struct sigaction lasting = { .sa_handler = note, .sa_flags = SA_RESTART };
    struct sigaction once = { .sa_handler = note, .sa_flags = (int)(SA_RESTART | SA_RESETHAND) };
    struct sigaction hangup;

    sigaction(SIGINT, &once, NULL);
    sigaction(SIGTERM, &lasting, NULL);
    /* Under nohup it is ignored, and stays so. */
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &lasting, NULL);
    sigaction(SIGCONT, &(struct sigaction){ .sa_handler = on_continued, .sa_flags = SA_RESTART },
              NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

bool interrupt_requested(void)
{
    return requested;
}

bool interrupt_may_follow(void)
{
    return monotonic_seconds() < notice_ends;
}
