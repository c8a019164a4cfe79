/* The TOML reader. */
#include "common/toml.h"
#include "tests/fuzz/fuzz.h"

static void fuzz(const char *bytes, size_t len)
{
    struct error err = { 0 };
    AUTO_JSON cJSON *table = toml_parse(bytes, len, &err);

    if (!table) {
        require(starts_with(err.message, "line "));
        return;
    }
    require(toml_type(table) == TOML_TABLE);
    require_round_trip(table, JSON_NON_FINITE);
}
