#include "common/base.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

void close_fd(int *fd)
{
    int saved = errno;

    if (*fd >= 0)
        close(take_fd(fd));
    errno = saved;
}

int take_fd(int *fd)
{
    int taken = *fd;

    *fd = -1;
    return taken;
}

void *array_grow(void *array, size_t count, size_t item_size)
{
    /* The capacity is the next power of two, so it need not be stored. */
    if (!array || (count & (count - 1)) == 0)
        array = must_allocate(reallocarray(array, count ? count * 2 : 1, item_size));
    memset((char *)array + count * item_size, 0, item_size);
    return array;
}

void *must_allocate(void *allocated)
{
    if (!allocated) {
        fputs("trajrun: out of memory\n", stderr);
        _exit(3);
    }
    return allocated;
}

void *xcalloc(size_t count, size_t size)
{
    return must_allocate(calloc(count ? count : 1, size ? size : 1));
}

void *xrealloc(void *pointer, size_t size)
{
    return must_allocate(realloc(pointer, size ? size : 1));
}

char *xstrdup(const char *string)
{
    return must_allocate(strdup(string));
}

char *xstrndup(const char *string, size_t len)
{
    return must_allocate(strndup(string, len));
}

char *xasprintf(const char *format, ...)
{
    char *string = NULL;
    va_list args;

    va_start(args, format);
    if (vasprintf(&string, format, args) < 0)
        string = NULL;
    va_end(args);
    return must_allocate(string);
}

bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *string, const char *suffix)
{
    size_t len = strlen(string);
    size_t suffix_len = strlen(suffix);

    return len >= suffix_len && strcmp(string + len - suffix_len, suffix) == 0;
}

static volatile double last_reading;
static volatile double paused;

double monotonic_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    last_reading = (double)now.tv_sec + (double)now.tv_nsec / 1e9;
    return last_reading - paused;
}

void monotonic_forget_pause(void)
{
    double before = last_reading;

    monotonic_seconds();
    paused += before > 0 ? last_reading - before : 0;
}
