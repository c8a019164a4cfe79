/* A function that fails returns -1 (or NULL) and fills an error. Each caller adds only what it
 * alone knows, and the top level prints once: "pack.json: line 3: duplicate key "files"". */
#pragma once

#include "common/base.h"

struct error {
    char message[2048];
    int errnum; /* the errno behind error_errno(), else 0 */
};

void error_format(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_format_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

static inline int error_returned(void)
{
    return -1;
}

/* Each yields -1. They are macros so that the compiler and the analyzer can see that. */
#define error_set(...) (error_format(__VA_ARGS__), error_returned())
/* "MESSAGE: what errno means" */
#define error_errno(...) (error_format_errno(__VA_ARGS__), error_returned())
/* "MESSAGE: the message so far" */
#define error_wrap(...) (error_prefix(__VA_ARGS__), error_returned())
