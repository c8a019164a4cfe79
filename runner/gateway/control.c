#include "runner/gateway/control.h"

enum {
    FAILURES_BEFORE_CONTROL = 3,
    SAME_ROUNDS_TO_CONVICT = 8,
    /* So that a request cannot stay unsettled for ever by failing in more than one way. */
    MIXED_ROUNDS_TO_CONVICT = 24,
    SHARED_REFUSALS_TO_GIVE_UP = 3,
};

/* Far more than any honest first request. Without a limit, one too large for the provider would
 * take its control down with it. */
#define MAX_FILLER_BYTES (256 * KIB)

void control_note_failure(struct control *control, const struct call_failure *failure)
{
    bool same = failure->signature == control->signature;

    control->rounds = control->passed ? control->rounds + 1 : 0;
    control->same_rounds = control->passed && same ? control->same_rounds + 1 : 0;
    control->passed = false;
    control->signature = failure->signature;
    control->failures++;
}

void control_note_outcome(struct control *control, const struct call_failure *failure)
{
    bool shared = failure_is_refusal(failure) && failure->signature == control->signature;

    control->passed = failure->kind == FAILURE_NONE;
    control->shared_refusals = shared ? control->shared_refusals + 1 : 0;
}

bool control_is_due(const struct control *control)
{
    return control->failures >= FAILURES_BEFORE_CONTROL;
}

bool control_convicts(const struct control *control)
{
    return control->same_rounds >= SAME_ROUNDS_TO_CONVICT ||
           control->rounds >= MIXED_ROUNDS_TO_CONVICT;
}

bool control_blames_setup(const struct control *control)
{
    return control->shared_refusals >= SHARED_REFUSALS_TO_GIVE_UP;
}

static void add_message(cJSON *messages, const char *role, const char *text)
{
    cJSON *message = json_push(messages, json_object());

    json_add(message, "role", json_string(role));
    json_add(message, "content", json_string(text));
}

static cJSON *filler_tools(void)
{
    static const char text[] =
        "[{\"type\": \"function\", \"function\": {\"name\": \"wait\", \"description\": \"Waits.\","
        "\"parameters\": {\"type\": \"object\", \"properties\": {\"why\": {\"type\": "
        "\"string\"}}}}}]";
    struct error ignored;

    return must_allocate(json_parse(text, strlen(text), 0, &ignored));
}

cJSON *control_filler(const cJSON *request, bool same_size)
{
    const char *first_role = json_get_string(json_first(json_get(request, "messages")), "role");
    AUTO_FREE char *original = json_dumps(same_size ? request : NULL, JSON_COMPACT | JSON_UTF8);
    size_t size = strnlen(original, MAX_FILLER_BYTES);
    AUTO_BUF struct buf text = { 0 };
    cJSON *filler = json_object();
    cJSON *messages = json_add(filler, "messages", json_array());

    /* A server that takes no system message or no tools must fail this as it fails the request. */
    if (streq(first_role, "system") || streq(first_role, "developer"))
        add_message(messages, first_role, "This is a check of the connection.");
    buf_add_string(&text, "Say OK.");
    while (text.len < size)
        buf_add_string(&text, " This sentence is only here to take up room.");
    add_message(messages, "user", text.data);
    if (json_get(request, "tools"))
        json_add(filler, "tools", filler_tools());
    return filler;
}
