/* For yaml.c: the type of an unquoted scalar. */
#pragma once

#include "common/json.h"

/* Null, a boolean, a number or a string, which the caller owns. NULL for a number that PyYAML
 * cannot read either ("0x_"), and for one past 64 bits that is not in base 10. */
cJSON *yaml_plain_scalar(const char *text);
