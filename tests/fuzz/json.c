/* The JSON reader and writer. The input's length picks the reader's flags. */
#include "tests/fuzz/fuzz.h"

static void fuzz(const char *bytes, size_t len)
{
    unsigned flags = len & (JSON_UNIQUE_KEYS | JSON_NON_FINITE | JSON_REPAIR_UTF8);
    struct error err = { 0 };
    AUTO_JSON cJSON *value = json_parse(bytes, len, flags, &err);

    if (value)
        require_round_trip(value, flags & JSON_NON_FINITE);
    else
        require(starts_with(err.message, "line "));
}
