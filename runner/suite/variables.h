/* A scenario's variables: what a seed chooses for them, and the filling of {{NAME}}. */
#pragma once

#include "common/shape.h"

/* variables is the scenario's map, or NULL. */
int variables_validate(const cJSON *variables, const struct shape_report *report);
/* Returns {name: value} for valid variables. The caller owns it. */
cJSON *variables_choose(const cJSON *variables, const char *scenario, long long seed);

/* How a value is written into the text around it. */
enum fill_style {
    FILL_PLAIN,
    FILL_MARKDOWN,    /* the same, and the user's context is filled too */
    FILL_JSON,        /* the text is JSON: escaped inside a string, and a JSON value outside one */
    FILL_JSON_STRING, /* as json_dump() writes it inside a string */
    FILL_PATTERN,
    FILL_JSON_PATTERN, /* a pattern for what FILL_JSON_STRING gives */
};

/* Fills the texts of one world. */
struct filler {
    const cJSON *values;       /* from variables_choose() */
    const cJSON *user_context; /* may be NULL */
    size_t written;            /* by all calls so far, which share one limit */
};

/* Fills each {{NAME}} and {{NAME.field}} in one pass. An unknown name stays, unless it looks like a
 * misspelt variable. That, and a wrong field, are errors that name the line, counted from
 * first_line. The caller frees the result. */
char *variables_fill(struct filler *filler, const char *text, int first_line, enum fill_style style,
                     struct error *err);
/* Fills every string in the tree, which may be NULL. Keys stay as they are. */
int variables_fill_tree(struct filler *filler, cJSON *tree, enum fill_style style,
                        struct error *err);
