/* The part of the TOML reader that reads strings, numbers and dates. */
#pragma once

#include "common/toml.h"

struct toml_input {
    const char *at; /* valid UTF-8 with no control but tabs and line feeds, up to a NUL */
    int line;
    struct error *err;
};

/* Yields -1. */
#define toml_fail(input, ...) \
    (error_format((input)->err, __VA_ARGS__), error_wrap((input)->err, "line %d", (input)->line))

/* Fails with "expected WHAT, not" whatever is next. */
int toml_expected(struct toml_input *input, const char *what);
/* Reads a bare or quoted key, without any dot that follows, as text. */
int toml_read_key(struct toml_input *input, struct buf *key);
/* Reads any value but an array or a table. The caller owns the result. */
cJSON *toml_read_scalar(struct toml_input *input);
