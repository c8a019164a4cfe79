#include "common/log.h"

#include "common/file.h"
#include "common/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

PRINTF_LIKE(2, 0) static void log_line(const char *prefix, const char *format, va_list args)
{
    char message[4096];
    AUTO_FREE char *printable = NULL;
    AUTO_FREE char *line = NULL;

    vsnprintf(message, sizeof(message), format, args);
    printable = text_printable(message, true);
    line = xasprintf("%s%s\n", prefix, printable);
    fd_write_all(STDERR_FILENO, line, strlen(line));
}

static enum log_level least_level;

void log_set_level(enum log_level level)
{
    least_level = level;
}

#define DEFINE_LOG(name, level, prefix)     \
    void name(const char *format, ...)      \
    {                                       \
        va_list args;                       \
        va_start(args, format);             \
        if ((level) >= least_level)         \
            log_line(prefix, format, args); \
        va_end(args);                       \
    }

DEFINE_LOG(log_info, LOG_LEVEL_INFO, "")
DEFINE_LOG(log_warning, LOG_LEVEL_WARNING, "trajrun: warning: ")
DEFINE_LOG(log_error, LOG_LEVEL_ERROR, "trajrun: ")
