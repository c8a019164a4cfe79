/* Ctrl-C, SIGTERM and SIGHUP, as a request to stop in good order. */
#pragma once

#include "common/base.h"

/* From now on those signals only set the flag; a second Ctrl-C ends the process. Writing to a
 * closed pipe, or past the limit on a file's size, becomes an ordinary error. Forks inherit this.
 */
void interrupt_catch(void);
bool interrupt_requested(void);
