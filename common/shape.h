/* Holds a tree that was read from a file to the shape that its format asks for. Each message
 * reads "line N: OWNER: cause". */
#pragma once

#include "common/json.h"

struct shape_report {
    const char *owner;        /* what the values belong to, as in 'check "x"'; may be NULL */
    struct strlist *warnings; /* NULL to drop them */
    struct error *err;
};

/* Types are cJSON's bits, and these. */
enum {
    SHAPE_BOOL = cJSON_True | cJSON_False,
    SHAPE_SCALAR = cJSON_String | cJSON_Number, /* its text is in valuestring */
    SHAPE_ANY = 0xFF,
};

struct shape_key {
    const char *name;
    int types;
    bool required; /* any other may be left out, or null */
};

void shape_error(const struct shape_report *report, const cJSON *at, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* Yields -1. */
#define shape_fail(...) (shape_error(__VA_ARGS__), error_returned())
void shape_warn(const struct shape_report *report, const cJSON *at, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* A number must also be finite. Messages call the value by its key, unless what is given. */
int shape_expect(const struct shape_report *report, const cJSON *value, const char *what,
                 int types);
/* A number, which may be NULL, must be a whole one from 0 to most. */
int shape_expect_whole(const struct shape_report *report, const cJSON *number, double most);
/* shape_expect() for each item of a list or map, which may be NULL. */
int shape_expect_each(const struct shape_report *report, const cJSON *parent, int types);
/* Checks a map against keys, which end with a NULL name. A key that is close to one of them is
 * refused as misspelt, and any other unknown key gets a warning. */
int shape_expect_keys(const struct shape_report *report, const cJSON *map,
                      const struct shape_key *keys);
/* For a file that a program wrote, to which a later version may add: any other key is let be. what
 * names the map, as "an episode". */
int shape_expect_members(const struct shape_report *report, const cJSON *map, const char *what,
                         const struct shape_key *keys);
/* The string must be one of known, which ends with NULL. what is "tool" or the like. */
int shape_expect_name(const struct shape_report *report, const cJSON *name, const char *what,
                      const char *const *known);
/* The same, but a name that is close to none of them gets only a warning. */
int shape_refuse_misspelt(const struct shape_report *report, const cJSON *name, const char *what,
                          const char *const *known);
/* json_get(), but NULL for a member that is null. */
const cJSON *shape_get(const cJSON *map, const char *key);
