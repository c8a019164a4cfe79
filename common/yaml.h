/* One YAML document as a cJSON tree with lines (common/json.h), read as PyYAML's safe_load() reads
 * it: YAML 1.1 scalars, aliases and "<<" merges. Keys and dates stay strings, as written. A
 * repeated key, a second document and a tag with no JSON value are refused. */
#pragma once

#include "common/json.h"

#define YAML_MAX_SIZE MIB
#define YAML_MAX_DEPTH 64
#define YAML_MAX_KEYS 1000 /* in one map */
#define YAML_MAX_ANCHORS 1000
#define YAML_MAX_EXPANDED (16 * MIB) /* of memory, with every alias written out */

/* Both decode as text_decode() does, and return a tree that the caller owns, or NULL. Errors name
 * the line, and the path if there is one. */
cJSON *yaml_parse(const char *bytes, size_t len, struct error *err);
cJSON *yaml_read_file(int dir_fd, const char *path, struct error *err);
/* As Docker Compose reads it: 33:33 is text, and not the number 2013. */
cJSON *yaml_read_file_without_base_60(int dir_fd, const char *path, struct error *err);
