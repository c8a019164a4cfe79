#include "runner/record/fingerprint.h"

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

static void lend(cJSON *object, cJSON *member)
{
    must_allocate(cJSON_AddItemReferenceToObject(object, member->string, member) ? object : NULL);
}

cJSON *fingerprint_fields(const cJSON *request)
{
    cJSON *fields = json_object();

    JSON_EACH(field, request)
        if (!streq(field->string, MESSAGES))
            lend(fields, field);
    return fields;
}

void fingerprint_frame(const cJSON *request, struct buf *before, struct buf *after)
{
    AUTO_JSON cJSON *earlier = json_object();
    AUTO_JSON cJSON *later = json_object();
    AUTO_BUF struct buf text = { 0 };

    JSON_EACH(field, request) {
        int order = strcmp(field->string, MESSAGES);

        if (order != 0)
            lend(order < 0 ? earlier : later, field);
    }
    json_add(earlier, MESSAGES, json_array());
    json_dump(earlier, JSON_SORTED, before);
    buf_truncate(before, before->len - strlen("]}"));
    json_dump(later, JSON_SORTED, &text);
    buf_add_string(after, json_first(later) ? "], " : "]");
    buf_add_string(after, text.data + strlen("{"));
}

static struct mark mark_fields(const cJSON *request)
{
    AUTO_JSON cJSON *fields = fingerprint_fields(request);
    AUTO_BUF struct buf text = { 0 };

    json_dump(fields, 0, &text);
    return mark_after((struct mark){ { 0 } }, text.data, text.len);
}

static void add_messages(struct fingerprint *print, const cJSON *messages, struct hasher *hasher)
{
    AUTO_BUF struct buf text = { 0 };
    size_t count = 0;

    print->chain = xrealloc(print->chain, (json_count(messages) + 1) * sizeof(*print->chain));
    print->chain[0] = (struct mark){ { 0 } };
    JSON_EACH(message, messages) {
        buf_truncate(&text, 0);
        buf_add_string(&text, count ? ", " : "");
        json_dump(message, JSON_SORTED, &text);
        hasher_add(hasher, text.data, text.len);
        print->chain[count + 1] = mark_after(print->chain[count], text.data, text.len);
        count++;
    }
    print->message_count = count;
}

void fingerprint_update(struct fingerprint *print, const cJSON *request)
{
    struct mark fields = mark_fields(request);
    struct hasher *hasher = hasher_new();

    /* The tools are most of a short request, and seldom change. */
    if (!mark_equal(fields, print->fields)) {
        buf_truncate(&print->before, 0);
        buf_truncate(&print->after, 0);
        fingerprint_frame(request, &print->before, &print->after);
        print->fields = fields;
    }
    hasher_add(hasher, print->before.data, print->before.len);
    add_messages(print, json_get(request, MESSAGES), hasher);
    hasher_add(hasher, print->after.data, print->after.len);
    print->hash = hasher_finish(hasher);
}

void fingerprint_free(struct fingerprint *print)
{
    free(print->chain);
    buf_free(&print->before);
    buf_free(&print->after);
    *print = (struct fingerprint){ 0 };
}
