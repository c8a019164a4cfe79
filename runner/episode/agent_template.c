#include "runner/episode/agent_template.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

/* Steps past the next placeholder and returns its name, or else past all the text and returns
 * NULL. The text on the way is added to passed. */
static char *next_placeholder(const char **cursor, struct buf *passed)
{
    for (; **cursor; buf_add_char(passed, *(*cursor)++)) {
        const char *name;
        const char *end;
        size_t len;

        if (!starts_with(*cursor, "{{"))
            continue;
        name = *cursor + 2 + strspn(*cursor + 2, " ");
        len = strspn(name, NAME_CHARACTERS);
        end = name + len + strspn(name + len, " ");
        if (len && starts_with(end, "}}")) {
            *cursor = end + 2;
            return xstrndup(name, len);
        }
    }
    return NULL;
}

int template_check(const struct shape_report *report, const cJSON *value, const char *const *known)
{
    const char *cursor = cJSON_IsString(value) ? value->valuestring : "";
    AUTO_BUF struct buf passed = { 0 };

    while (*cursor) {
        AUTO_FREE char *name = next_placeholder(&cursor, &passed);
        AUTO_JSON cJSON *found = json_at_line(json_string(name), json_line(value));

        if (name && shape_expect_name(report, found, "placeholder", known) < 0)
            return -1;
    }
    JSON_EACH(item, value)
        if (template_check(report, item, known) < 0)
            return -1;
    return 0;
}

static bool is_collection(const cJSON *value)
{
    return cJSON_IsObject(value) || cJSON_IsArray(value);
}

char *template_fill(const char *text, const cJSON *values)
{
    AUTO_BUF struct buf filled = { 0 };

    while (*text) {
        AUTO_FREE char *name = next_placeholder(&text, &filled);
        const cJSON *value = name ? json_get(values, name) : NULL;

        if (is_collection(value))
            json_dump(value, JSON_UTF8, &filled);
        else
            buf_add_string(&filled, cJSON_GetStringValue(value) ?: "");
    }
    return buf_take(&filled);
}

/* The map or list that text stands for, if it is one such placeholder and nothing else. */
static const cJSON *find_collection(const char *text, const cJSON *values)
{
    AUTO_BUF struct buf passed = { 0 };
    AUTO_FREE char *name = next_placeholder(&text, &passed);
    const cJSON *value = name && !passed.len && !*text ? json_get(values, name) : NULL;

    return is_collection(value) ? value : NULL;
}

cJSON *template_fill_all(const cJSON *value, const cJSON *values)
{
    AUTO_FREE char *text = cJSON_IsString(value) ? template_fill(value->valuestring, values) : NULL;
    const cJSON *whole = text ? find_collection(value->valuestring, values) : NULL;
    cJSON *copy;

    if (whole)
        return json_copy(whole);
    if (!json_first(value))
        return text ? json_string(text) : json_copy(value);
    copy = cJSON_IsArray(value) ? json_array() : json_object();
    JSON_EACH(item, value) {
        if (cJSON_IsArray(value))
            json_push(copy, template_fill_all(item, values));
        else
            json_add(copy, item->string, template_fill_all(item, values));
    }
    return copy;
}
