#include "runner/gateway/request.h"

#include "runner/gateway/filter.h"

#include <math.h>

/* These also keep each line of the log within what json_parse() will read back. */
enum { MAX_DEPTH = 64, MAX_VALUES = 250000 };

static bool is_within_limits(const cJSON *value, int depth, size_t *values)
{
    if (depth > MAX_DEPTH || ++*values > MAX_VALUES)
        return false;
    JSON_EACH(item, value)
        if (!is_within_limits(item, depth + 1, values))
            return false;
    return true;
}

/* With a list of known messages, asked has one stand-in in their place. This takes the list. */
static int read_body(cJSON *asked, struct request *request, struct error *err)
{
    struct known_messages *known = &request->known;
    cJSON *messages = json_get(asked, "messages");
    AUTO_JSON cJSON *body = json_object();
    bool goes_on = known->list;
    cJSON *list = json_add(body, "messages", TAKE_PTR(known->list) ?: json_array());
    /* The stand-in and the list that holds it are counted again. */
    size_t before = goes_on ? known->values - 2 : 0;
    size_t values = before;

    if (!cJSON_IsObject(asked))
        return error_set(err, "the request must be a JSON object");
    if (!is_within_limits(asked, 1, &values))
        return error_set(err, "the request is more than %d deep or holds more than %d values",
                         MAX_DEPTH, MAX_VALUES);
    if (!cJSON_IsArray(messages) || !json_first(messages))
        return error_set(err, "messages must be a list that is not empty");
    known->values = before;
    is_within_limits(messages, 1, &known->values);
    if (filter_messages(goes_on ? messages->child->next : messages->child, list, err) < 0 ||
        filter_fields(asked, body, err) < 0)
        return -1;
    request->body = TAKE_PTR(body);
    request->stream = json_get_bool(asked, "stream");
    request->stream_usage = json_get_bool(json_get(asked, "stream_options"), "include_usage");
    return 0;
}

/* The list of messages is at span in bytes, of which those already known are not copied again. */
static void remember(struct known_messages *known, const char *bytes, struct json_span span)
{
    size_t end = span.end - strlen("]");

    while (bytes[end - 1] != '}')
        end--;
    known->list_start = span.start;
    buf_add(&known->bytes, bytes + known->bytes.len, end - known->bytes.len);
}

/* Reads a request that starts as the last one did, with a stand-in for the known messages. If it is
 * in any way out of the ordinary, this returns false, and it is read whole. */
static bool read_sequel(const char *bytes, size_t len, struct request *request)
{
    static const char stand_in[] = "[{}";
    struct known_messages *known = &request->known;
    size_t skipped = known->bytes.len;
    struct json_span span = { "messages" };
    AUTO_BUF struct buf rest = { 0 };
    AUTO_JSON cJSON *asked = NULL;
    struct error ignored;

    if (!known->list || len < skipped || memcmp(bytes, known->bytes.data, skipped) != 0)
        return false;
    buf_add(&rest, bytes, known->list_start);
    buf_add_string(&rest, stand_in);
    buf_add(&rest, bytes + skipped, len - skipped);
    asked = json_parse_noting(rest.data, rest.len, JSON_REPAIR_UTF8, &span, &ignored);
    if (!asked || span.start != known->list_start || read_body(asked, request, &ignored) < 0)
        return false;
    span.end += len - rest.len;
    remember(known, bytes, span);
    return true;
}

int request_read(const char *bytes, size_t len, struct request *request, struct error *err)
{
    struct json_span span = { "messages" };
    AUTO_JSON cJSON *asked = NULL;

    if (read_sequel(bytes, len, request))
        return 0;
    request_free(request);
    asked = json_parse_noting(bytes, len, JSON_REPAIR_UTF8, &span, err);
    if (!asked || read_body(asked, request, err) < 0)
        return -1;
    remember(&request->known, bytes, span);
    return 0;
}

void request_clear(struct request *request)
{
    if (request->body)
        request->known.list = json_take(request->body, "messages");
    json_free(&request->body);
}

void request_free(struct request *request)
{
    json_free(&request->body);
    json_free(&request->known.list);
    buf_free(&request->known.bytes);
}

void request_pin(cJSON *body, const struct model_settings *settings, long long seed)
{
    AUTO_FREE char *digits = xasprintf("%lld", seed);

    json_set(body, "seed", json_integer(digits));
    if (!isnan(settings->temperature))
        json_set(body, "temperature", json_number(settings->temperature));
    if (json_get(settings->extra_body, "max_completion_tokens"))
        json_remove(body, "max_tokens");
    JSON_EACH(field, settings->extra_body) {
        if (streq(field->string, "messages"))
            continue;
        if (cJSON_IsNull(field))
            json_remove(body, field->string);
        else
            json_set(body, field->string, json_copy(field));
    }
    json_set(body, "model", json_string(settings->model));
}
