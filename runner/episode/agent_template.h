/* Text with {{placeholders}}. Braces around anything but a plain name are left as they are. */
#pragma once

#include "common/shape.h"

/* Each placeholder in value, or in any string below it, must be one of known, which ends with
 * NULL. */
int template_check(const struct shape_report *report, const cJSON *value, const char *const *known);
/* values maps names to text, or to maps and lists, which are filled in as JSON. Neither is searched
 * in its turn. The caller frees the result. */
char *template_fill(const char *text, const cJSON *values);
/* A copy of value with each string filled. A string that is only the placeholder of a map or a list
 * becomes that. The caller owns it. */
cJSON *template_fill_all(const cJSON *value, const cJSON *values);
