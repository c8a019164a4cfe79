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

#define DEFINE_LOG(name, prefix)        \
    void name(const char *format, ...)  \
    {                                   \
        va_list args;                   \
        va_start(args, format);         \
        log_line(prefix, format, args); \
        va_end(args);                   \
    }

DEFINE_LOG(log_info, "")
DEFINE_LOG(log_warning, "trajrun: warning: ")
DEFINE_LOG(log_error, "trajrun: ")
