#include "runner/suite/warning.h"

#include "common/log.h"

#include <stdarg.h>
#include <stdio.h>

static struct strlist *collected;

void suite_warn(const char *format, ...)
{
    char message[4096];
    va_list args;

    va_start(args, format);
    vsnprintf(message, sizeof(message), format, args);
    va_end(args);
    if (collected)
        strlist_add_unique(collected, message);
    else
        log_warning("%s", message);
}

void suite_collect_warnings(struct strlist *warnings)
{
    collected = warnings;
}
