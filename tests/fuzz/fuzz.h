/* What every fuzz target shares. Each .c file here is one target, with its seeds in seeds/NAME. */
#pragma once

#include "common/json.h"
#include "common/text.h"

#include <stdio.h>

#define require(condition) require_at(condition, #condition, __FILE__, __LINE__)

/* Each target defines this. The bytes are not followed by a NUL. */
static void fuzz(const char *bytes, size_t len);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* NOLINTNEXTLINE(misc-definitions-in-headers): a target is one file, so there is one definition */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz((const char *)data, size);
    return 0;
}

static inline void require_at(bool holds, const char *condition, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, condition);
    abort();
}

/* Both forms in which we write JSON read back, and the exact one as the same value. */
static inline void require_round_trip(const cJSON *value, unsigned parse_flags)
{
    struct error err;
    AUTO_FREE char *exact = json_dumps(value, 0);
    AUTO_FREE char *strict = json_dumps(value, JSON_UTF8 | JSON_SORTED);
    AUTO_JSON cJSON *from_exact = json_parse(exact, strlen(exact), parse_flags, &err);
    AUTO_JSON cJSON *from_strict = json_parse(strict, strlen(strict), parse_flags, &err);
    AUTO_FREE char *again = json_dumps(from_exact, 0);

    require(from_exact && from_strict);
    require(streq(exact, again));
}

/* Returns the first line as text, which the caller frees, and steps past it. */
static inline char *take_line(const char **bytes, size_t *len)
{
    const char *feed = memchr(*bytes, '\n', *len);
    size_t size = feed ? (size_t)(feed - *bytes) : *len;
    char *line = text_from_bytes(*bytes, size);

    size += feed != NULL;
    *bytes += size;
    *len -= size;
    return line;
}
