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
    FILL_JSON,        /* the text is JSON: escaped inside a string, and a JSON value outside one */
    FILL_JSON_STRING, /* as json_dump() writes it inside a string */
    FILL_PATTERN,
    FILL_JSON_PATTERN, /* a pattern for what FILL_JSON_STRING gives */
};

/* Fills each {{NAME}} and {{NAME.field}} in one pass, from values and then from context, which may
 * be NULL. An unknown name stays, unless it looks like a misspelt variable. That, and a wrong
 * field, are errors that name the line, counted from first_line. The caller frees the result. */
char *variables_fill(const char *text, int first_line, const cJSON *values, const cJSON *context,
                     enum fill_style style, struct error *err);
/* Fills every string in the tree, which may be NULL. Keys stay as they are. */
int variables_fill_tree(cJSON *tree, const cJSON *values, enum fill_style style, struct error *err);
