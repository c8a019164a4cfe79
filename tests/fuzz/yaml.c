/* The YAML reader: encodings, typing of scalars, aliases and merges. */
#include "common/yaml.h"
#include "tests/fuzz/fuzz.h"

static void fuzz(const char *bytes, size_t len)
{
    struct error err = { 0 };
    AUTO_JSON cJSON *value = yaml_parse(bytes, len, &err);

    if (value)
        require_round_trip(value, JSON_NON_FINITE);
    else
        require(*err.message);
}
