/* Ctrl-C, SIGTERM and SIGHUP, as a request to stop in good order. */
#pragma once

#include "common/base.h"

/* From now on those signals only set the flag; a second Ctrl-C ends the process. Writing to a
 * closed pipe, or past the limit on a file's size, becomes an ordinary error. Time spent stopped,
 * as by Ctrl-Z, is taken off the clock. Forks inherit this.
 */
void interrupt_catch(void);
bool interrupt_requested(void);
/* Whether a SIGCONT has just come. Slurm sends one to all of a job before its first SIGTERM. */
bool interrupt_may_follow(void);
