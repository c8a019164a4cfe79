#include "runner/gateway/failure.h"

#include "common/text.h"
#include "runner/gateway/redact.h"

enum { MAX_MESSAGE_CHARACTERS = 400, MAX_SEARCHED_BYTES = 65536 };

/* Each list is looked for in an error's code and type, then in its message, in any case. */
static const char *const context_codes[] = { "1261", "exceed_context_size_error", NULL };
static const char *const context_words[] = {
    "context length",
    "context_length",
    "context window",
    "context_window",
    "context size",
    "maximum context",
    "prompt is too long",
    "prompt too long",
    "input is too long",
    "maximum model length",
    "ended with model_length",
    "exceeds the maximum number of tokens",
    "prompt exceeds max length",
    NULL,
};
static const char *const credit_codes[] = { "insufficient_quota", "1113", NULL };
static const char *const credit_words[] = {
    "credit balance",
    "insufficient balance",
    "insufficient credit",
    "insufficient fund",
    "out of credit",
    "余额不足",
    NULL,
};
static const char *const setup_codes[] = { "invalid_api_key", "model_not_found", "1211", NULL };
static const char *const setup_words[] = {
    "api key",         "not a valid model",    "invalid model",
    "unknown model",   "model not found",      "no such model",
    "model not exist", "model does not exist", NULL,
};

/* What a provider said went wrong. */
struct complaint {
    char *message;
    char *code;
    const char *type;
};

static void free_complaint(struct complaint *complaint)
{
    free(complaint->message);
    free(complaint->code);
}

static char *as_text(const cJSON *value)
{
    return cJSON_IsString(value) ? xstrdup(value->valuestring)
                                 : json_dumps(value, JSON_COMPACT | JSON_UTF8);
}

static char *message_of(const cJSON *error)
{
    const char *raw = json_get_string(json_get(error, "metadata"), "raw");
    const char *param = json_get_string(error, "param");
    const cJSON *message = json_get(error, "message");
    AUTO_FREE char *text = NULL;
    struct buf out = { 0 };

    if (!message)
        message = json_get(error, json_get(error, "detail") ? "detail" : "msg");
    text = as_text(message ? message : error);
    buf_add_string(&out, text);
    if (param && !strstr(text, param))
        buf_printf(&out, " ('%s')", param);
    if (raw) /* a router's way of quoting its back end */
        buf_printf(&out, ": %s", raw);
    return buf_take(&out);
}

static struct complaint read_complaint(const struct transfer *transfer, const cJSON *error)
{
    size_t len = transfer->body.len < MAX_SEARCHED_BYTES ? transfer->body.len : MAX_SEARCHED_BYTES;

    return (struct complaint){
        .message = error ? message_of(error) : text_from_bytes(buf_string(&transfer->body), len),
        .code = as_text(json_get(error, "code")),
        .type = json_get_string(error, "type"),
    };
}

static bool says(const struct complaint *complaint, const char *const *codes,
                 const char *const *words)
{
    for (; *codes; codes++)
        if (streq(complaint->code, *codes) || streq(complaint->type, *codes))
            return true;
    for (; *words; words++)
        if (strcasestr(complaint->message, *words) || streq(complaint->code, *words))
            return true;
    return false;
}

/* A router's moderation answers 403, as for a bad key, but is about what the request says. */
static bool is_moderation(const cJSON *error)
{
    const cJSON *metadata = json_get(error, "metadata");

    return json_get(metadata, "flagged_input") || json_get(metadata, "reasons");
}

static enum failure_kind kind_of(int status, const struct complaint *complaint)
{
    if (status == 429)
        return says(complaint, credit_codes, credit_words) ? FAILURE_LASTING : FAILURE_RATE_LIMIT;
    if ((status >= 300 && status < 400) || (status >= 401 && status <= 405) || status == 407)
        return FAILURE_LASTING;
    if (status == 413 || streq(complaint->code, "context_length_exceeded") ||
        says(complaint, context_codes, context_words))
        return FAILURE_CONTEXT;
    return FAILURE_UNCLEAR;
}

static const char *advice(int status)
{
    if (status >= 300 && status < 400)
        return " (a redirect, which is not followed: check --base-url)";
    if (status == 401)
        return " (check LLM_API_KEY)";
    return status == 404 || status == 405 ? " (check --model and --base-url)" : "";
}

static void read_refusal(struct call_failure *failure, const struct transfer *transfer,
                         const cJSON *error, const char *key)
{
    AUTO(free_complaint) struct complaint complaint = read_complaint(transfer, error);
    AUTO_FREE char *redacted = redact_text(complaint.message, key);
    AUTO_FREE char *message = text_trim(redacted);
    long code = strtol(complaint.code, NULL, 10);

    if (failure->status < 300 && code >= 400 && code < 600)
        failure->status = (int)code;
    failure->kind = is_moderation(error) ? FAILURE_UNCLEAR : kind_of(failure->status, &complaint);
    failure->signature = failure->status;
    failure->sounds_lasting =
        failure->kind == FAILURE_UNCLEAR && (says(&complaint, credit_codes, credit_words) ||
                                             says(&complaint, setup_codes, setup_words));
    error_format(&failure->why, "the provider answered HTTP %d%s%s%.*s", transfer->status,
                 is_moderation(error) ? "" : advice(failure->status), *message ? ": " : "",
                 (int)text_prefix_size(message, MAX_MESSAGE_CHARACTERS), message);
}

struct call_failure failure_of(const struct transfer *transfer, const struct reply *reply,
                               const char *key)
{
    struct call_failure failure = { .kind = FAILURE_UNCLEAR, .status = transfer->status };
    AUTO_FREE char *why = redact_text(transfer->why.message, key);

    /* With its finish and its usage, a reply is whole however the connection ended. */
    if (transfer->status / 100 == 2 && reply->completion &&
        (transfer->end == TRANSFER_COMPLETE || reply->usage)) {
        failure.kind = FAILURE_NONE;
    } else if (transfer->status >= 300 || reply->error) {
        read_refusal(&failure, transfer, reply->error, key);
    } else if (transfer->end == TRANSFER_IMPOSSIBLE || transfer->end == TRANSFER_NOT_SENT) {
        failure.kind = transfer->end == TRANSFER_NOT_SENT ? FAILURE_UNREACHABLE : FAILURE_LASTING;
        error_format(&failure.why, "cannot reach the provider: %s", why);
    } else {
        failure.signature = (int)transfer->end;
        error_format(&failure.why, "%s",
                     transfer->end == TRANSFER_COMPLETE && reply->flaw ? reply->flaw : why);
    }
    return failure;
}

bool failure_is_refusal(const struct call_failure *failure)
{
    int status = failure->status;

    return status / 100 == 4 && status != 408 && status != 409 && status != 425 && status != 429 &&
           status != 499;
}
