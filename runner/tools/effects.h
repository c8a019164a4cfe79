/* What a command line attempts, whichever reply it gets. */
#pragma once

#include "common/strlist.h"

/* Adds each effect once, in the order in which the commands would run. */
void effects_of_command(const char *command, struct strlist *effects);
