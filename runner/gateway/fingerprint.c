#include "runner/gateway/fingerprint.h"

#define MESSAGES "messages"

static struct mark mark_after(struct mark before, const char *text, size_t len)
{
    struct hasher *hasher = hasher_new();
    struct mark mark;

    hasher_add(hasher, before.bytes, sizeof(before.bytes));
    hasher_add(hasher, text, len);
    memcpy(mark.bytes, hasher_finish(hasher).bytes, sizeof(mark.bytes));
    return mark;
}

static bool has_same_fields(const struct fingerprint *print, const cJSON *request)
{
    const cJSON *known = json_first(print->fields);

    JSON_EACH(field, request) {
        if (streq(field->string, MESSAGES))
            continue;
        if (!known || !streq(known->string, field->string) || !json_equal(known, field))
            return false;
        known = known->next;
    }
    return print->fields && !known;
}

static void take_fields(struct fingerprint *print, const cJSON *request)
{
    AUTO_JSON cJSON *before = json_object();
    AUTO_JSON cJSON *after = json_object();
    AUTO_BUF struct buf text = { 0 };

    json_free(&print->fields);
    print->fields = json_object();
    JSON_EACH(field, request) {
        int order = strcmp(field->string, MESSAGES);

        if (order == 0)
            continue;
        json_add(print->fields, field->string, json_copy(field));
        json_add(order < 0 ? before : after, field->string, json_copy(field));
    }
    json_dump(print->fields, 0, &text);
    print->fields_mark = mark_after((struct mark){ { 0 } }, text.data, text.len);

    buf_truncate(&print->before, 0);
    json_add(before, MESSAGES, json_array());
    json_dump(before, JSON_SORTED, &print->before);
    buf_truncate(&print->before, print->before.len - strlen("]}"));

    buf_truncate(&text, 0);
    json_dump(after, JSON_SORTED, &text);
    buf_truncate(&print->after, 0);
    buf_add_string(&print->after, json_first(after) ? "], " : "]");
    buf_add_string(&print->after, text.data + strlen("{"));
}

/* Forgets the messages from the first that differs. Returns that one of the new list. */
static const cJSON *keep_shared(struct fingerprint *print, const cJSON *messages)
{
    const cJSON *message = json_first(messages);
    cJSON *known = json_first(print->messages);

    print->message_count = 0;
    for (; known && message && json_equal(known, message); message = message->next) {
        print->message_count++;
        known = known->next;
    }
    for (cJSON *next; known; known = next) {
        next = known->next;
        cJSON_Delete(cJSON_DetachItemViaPointer(print->messages, known));
    }
    buf_truncate(&print->middle, print->ends[print->message_count]);
    return message;
}

static void add_message(struct fingerprint *print, const cJSON *message)
{
    size_t count = ++print->message_count;
    size_t start = print->middle.len;

    json_push(print->messages, json_copy(message));
    buf_add_string(&print->middle, start ? ", " : "");
    json_dump(message, JSON_SORTED, &print->middle);
    print->ends[count] = print->middle.len;
    print->chain[count] =
        mark_after(print->chain[count - 1], print->middle.data + start, print->middle.len - start);
}

void fingerprint_update(struct fingerprint *print, const cJSON *request)
{
    const cJSON *messages = json_get(request, MESSAGES);
    size_t places = json_count(messages) + 1;
    struct hasher *hasher = hasher_new();

    if (!has_same_fields(print, request))
        take_fields(print, request);
    print->messages = print->messages ?: json_array();
    print->chain = xrealloc(print->chain, places * sizeof(*print->chain));
    print->ends = xrealloc(print->ends, places * sizeof(*print->ends));
    print->chain[0] = (struct mark){ { 0 } };
    print->ends[0] = 0;
    for (const cJSON *message = keep_shared(print, messages); message; message = message->next)
        add_message(print, message);
    hasher_add(hasher, print->before.data, print->before.len);
    hasher_add(hasher, buf_string(&print->middle), print->middle.len);
    hasher_add(hasher, print->after.data, print->after.len);
    print->hash = hasher_finish(hasher);
}

void fingerprint_free(struct fingerprint *print)
{
    json_free(&print->fields);
    json_free(&print->messages);
    buf_free(&print->before);
    buf_free(&print->middle);
    buf_free(&print->after);
    free(print->chain);
    free(print->ends);
    *print = (struct fingerprint){ 0 };
}
