/* A file that the build puts inside the program: see embed() in cmake/embed.cmake. */
#pragma once

#include <stddef.h>

/* The bytes are followed by a NUL that EMBEDDED_SIZE() does not count. */
#define DECLARE_EMBEDDED(name) \
    extern const char(name)[]; \
    extern const size_t name##_size
#define EMBEDDED_SIZE(name) name##_size
