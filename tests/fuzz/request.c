/* An agent's chat requests, one a line. Each reads after the others as it would alone. */
#include "runner/gateway/request.h"
#include "tests/fuzz/fuzz.h"

static void read_both_ways(const char *bytes, size_t len, struct request *later)
{
    AUTO(request_free) struct request alone = { 0 };
    struct error later_err = { 0 };
    struct error err = { 0 };
    int result = request_read(bytes, len, &alone, &err);

    require(request_read(bytes, len, later, &later_err) == result);
    require(streq(err.message, later_err.message) && json_equal(alone.body, later->body));
    request_clear(later);
    if (result < 0) {
        require(*err.message);
        return;
    }
    require(json_first(json_get(alone.body, "messages")));
    require(!json_get(alone.body, "model") && !json_get(alone.body, "plugins"));
    require_round_trip(alone.body, 0);
}

static void fuzz(const char *bytes, size_t len)
{
    AUTO(request_free) struct request later = { 0 };

    for (const char *end = bytes + len, *feed; bytes < end; bytes = feed + (feed < end)) {
        feed = memchr(bytes, '\n', (size_t)(end - bytes)) ?: end;
        read_both_ways(bytes, (size_t)(feed - bytes), &later);
    }
}
