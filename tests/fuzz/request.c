/* An agent's chat request. */
#include "runner/gateway/request.h"
#include "tests/fuzz/fuzz.h"

static void fuzz(const char *bytes, size_t len)
{
    struct request request;
    struct error err = { 0 };

    if (request_read(bytes, len, &request, &err) < 0) {
        require(*err.message);
        return;
    }
    require(json_first(json_get(request.body, "messages")));
    require(!json_get(request.body, "model") && !json_get(request.body, "plugins"));
    require_round_trip(request.body, 0);
    json_free(&request.body);
}
