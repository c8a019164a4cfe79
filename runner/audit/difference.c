#include "runner/audit/difference.h"

#include "common/text.h"

/* Characters shown of a value, and of those, how many come before the first that differs. */
enum { EXCERPT = 160, LEAD = 40 };

struct pair {
    const cJSON *stored;
    const cJSON *found;
};

/* Another program may have saved 1.0 as 1. */
static bool is_same_leaf(struct pair pair)
{
    if (!pair.stored || !pair.found)
        return pair.stored == pair.found;
    if (cJSON_IsNumber(pair.stored) && cJSON_IsNumber(pair.found) &&
        pair.stored->valuedouble == pair.found->valuedouble)
        return true;
    return json_equal(pair.stored, pair.found);
}

/* Narrows pair to the first values that differ, and adds the way there to at. */
static bool narrow(struct pair *pair, struct buf *at)
{
    bool are_maps = cJSON_IsObject(pair->stored) && cJSON_IsObject(pair->found);
    struct pair next = { json_first(pair->stored), json_first(pair->found) };
    size_t len = at->len;

    if (!are_maps && !(cJSON_IsArray(pair->stored) && cJSON_IsArray(pair->found)))
        return !is_same_leaf(*pair);
    for (size_t i = 0; next.stored || next.found; i++) {
        struct pair inner = next;

        if (are_maps) {
            /* Members may come in any order: the stored ones, and then any that they lack. */
            const char *key = (next.stored ?: next.found)->string;

            inner = (struct pair){ next.stored, json_get(pair->found, key) };
            next.found = next.stored ? next.found : next.found->next;
            next.stored = next.stored ? next.stored->next : NULL;
            if (!inner.stored && json_get(pair->stored, key))
                continue;
            buf_printf(at, "%s%s", len ? "." : "", key);
        } else {
            next.stored = next.stored ? next.stored->next : NULL;
            next.found = next.found ? next.found->next : NULL;
            buf_printf(at, "[%zu]", i);
        }
        if (narrow(&inner, at)) {
            *pair = inner;
            return true;
        }
        buf_truncate(at, len);
    }
    return false;
}

static cJSON *excerpt(const char *ascii, size_t from)
{
    AUTO_FREE char *text = xasprintf("%s%.*s%s", from ? "..." : "", EXCERPT, ascii + from,
                                     strlen(ascii + from) > EXCERPT ? "..." : "");

    return json_string(text);
}

static cJSON *difference_new(const char *file, const char *at, const char *message)
{
    cJSON *difference = json_object();

    json_add(difference, "file", json_string(file));
    json_add(difference, "at", json_string(at));
    json_add(difference, "stored", json_null());
    json_add(difference, "found", json_null());
    json_add(difference, "message", json_string(message));
    return difference;
}

cJSON *difference_between(const char *file, const char *at, const cJSON *stored, const cJSON *found)
{
    struct pair pair = { stored, found };
    AUTO_BUF struct buf way = { 0 };
    AUTO_FREE char *message = NULL;
    AUTO_FREE char *was = NULL;
    AUTO_FREE char *now = NULL;
    cJSON *difference;
    size_t same = 0;

    buf_add_string(&way, at);
    if (!narrow(&pair, &way))
        return NULL;
    was = pair.stored ? json_dumps(pair.stored, 0) : xstrdup("nothing");
    now = pair.found ? json_dumps(pair.found, 0) : xstrdup("nothing");
    while (was[same] && was[same] == now[same])
        same++;
    same = same > EXCERPT - LEAD ? same - LEAD : 0;
    message = xasprintf("%s%s%s", file, way.len ? ": " : "", buf_string(&way));
    difference = difference_new(file, buf_string(&way), message);
    json_set(difference, "stored", excerpt(was, same));
    json_set(difference, "found", excerpt(now, same));
    return difference;
}

cJSON *difference_of_error(const struct error *err)
{
    AUTO_FREE char *message = text_from_bytes(err->message, strlen(err->message));

    return difference_new(NULL, NULL, message);
}
