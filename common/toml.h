/* TOML 1.0, read into the trees of common/json.h, with lines.
 *
 * Integers are spelt in decimal, and floats may be infinite or NaN. A date or time is a string,
 * written as RFC 3339 has it, that toml_type() tells apart from a quoted one. */
#pragma once

#include "common/json.h"

#define TOML_MAX_BYTES MIB
#define TOML_MAX_DEPTH 64

enum toml_type {
    TOML_STRING,
    TOML_INTEGER,
    TOML_FLOAT,
    TOML_BOOLEAN,
    TOML_OFFSET_DATE_TIME,
    TOML_LOCAL_DATE_TIME,
    TOML_LOCAL_DATE,
    TOML_LOCAL_TIME,
    TOML_ARRAY,
    TOML_TABLE,
};

/* Both return a table that the caller owns, or NULL. Errors name the line. */
cJSON *toml_parse(const char *bytes, size_t len, struct error *err);
/* Reads the file as text_read_file() does. Errors name the path too. */
cJSON *toml_read_file(int dir_fd, const char *path, struct error *err);

/* For a value from this reader. */
enum toml_type toml_type(const cJSON *value);
/* "a string", "a table", "a date" and so on, for messages. */
const char *toml_type_name(enum toml_type type);
