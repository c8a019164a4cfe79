/* ClawBench's server is Python, and its replies show it. These treat values as Python does. NULL
 * stands for None. */
#pragma once

#include "common/json.h"

/* bool(value) */
bool python_truth(const cJSON *value);
/* Whether the value counts as a number, as true and false do. */
bool python_number(const cJSON *value, double *number);
/* Whether the value may bound a slice. A huge one is cut to a size that is safe to add. */
bool python_index(const cJSON *value, long long *index);
/* Where items[:end] ends, among count items. */
size_t python_slice_end(long long end, size_t count);
/* a == b */
bool python_equal(const cJSON *a, const cJSON *b);
/* str(value). The caller frees it. */
char *python_str(const cJSON *value);
/* The same of a member, or "" if there is none. */
char *python_member_str(const cJSON *object, const char *key);

/* text.lower(). The caller frees it. */
char *python_lower(const char *text);
/* Whether \w matches it. */
bool python_is_word(uint32_t code_point);
