/* What the readers of a suite can live with, but its author should hear of. */
#pragma once

#include "common/strlist.h"

/* Logs "PATH: line N: cause" as a warning, unless warnings are being collected. */
void suite_warn(const char *format, ...) PRINTF_LIKE(1, 2);
/* From now on, adds each new warning to the list instead. NULL ends that. */
void suite_collect_warnings(struct strlist *warnings);
