#include "common/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

/* Goes through a copy, since the arguments and the cause may point into the old message. */
PRINTF_LIKE(3, 0)
static void compose(struct error *err, const char *cause, const char *format, va_list args)
{
    char message[sizeof(err->message)];
    size_t len;

    vsnprintf(message, sizeof(message), format, args);
    len = strlen(message);
    if (*cause && len + 3 < sizeof(message))
        snprintf(message + len, sizeof(message) - len, ": %.*s", (int)(sizeof(message) - len - 3),
                 cause);
    memcpy(err->message, message, strlen(message) + 1);
}

void error_format(struct error *err, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    compose(err, "", format, args);
    va_end(args);
    err->errnum = 0;
}

void error_format_errno(struct error *err, const char *format, ...)
{
    va_list args;

    err->errnum = errno;
    va_start(args, format);
    compose(err, strerror(err->errnum), format, args);
    va_end(args);
}

void error_prefix(struct error *err, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    compose(err, err->message, format, args);
    va_end(args);
}
