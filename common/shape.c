#include "common/shape.h"

#include "common/suggest.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

PRINTF_LIKE(4, 0)
static void describe(struct error *out, const char *owner, const cJSON *at, const char *format,
                     va_list args)
{
    char cause[sizeof(out->message)];

    vsnprintf(cause, sizeof(cause), format, args);
    error_format(out, "%s", cause);
    if (owner)
        error_prefix(out, "%s", owner);
    if (json_line(at) > 0)
        error_prefix(out, "line %d", json_line(at));
}

void shape_error(const struct shape_report *report, const cJSON *at, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    describe(report->err, report->owner, at, format, args);
    va_end(args);
}

void shape_warn(const struct shape_report *report, const cJSON *at, const char *format, ...)
{
    struct error warning = { 0 };
    va_list args;

    if (!report->warnings)
        return;
    va_start(args, format);
    describe(&warning, report->owner, at, format, args);
    va_end(args);
    strlist_add(report->warnings, warning.message);
}

static char *describe_types(int types)
{
    static const struct {
        int type;
        const char *name;
    } names[] = {
        { cJSON_String, "a string" }, { cJSON_Number, "a number" }, { SHAPE_BOOL, "true or false" },
        { cJSON_Array, "a list" },    { cJSON_Object, "a map" },
    };
    AUTO_STRLIST struct strlist wanted = { 0 };

    for (size_t i = 0; i < ARRAY_LEN(names); i++)
        if (types & names[i].type)
            strlist_add(&wanted, names[i].name);
    return strlist_join(&wanted, " or ");
}

int shape_expect(const struct shape_report *report, const cJSON *value, const char *what, int types)
{
    bool finite = types == SHAPE_ANY || !cJSON_IsNumber(value) || isfinite(value->valuedouble);
    bool quotable = types & cJSON_String && value->type & (cJSON_Number | SHAPE_BOOL);
    AUTO_FREE char *subject = NULL;
    AUTO_FREE char *wanted = NULL;

    if (value->type & types && finite)
        return 0;
    subject = what ? xstrdup(what) : xasprintf("\"%.100s\"", value->string);
    if (value->type & types)
        return shape_fail(report, value, "%s must be a finite number", subject);
    wanted = describe_types(types);
    return shape_fail(report, value, "%s must be %s, not %s%s", subject, wanted,
                      json_type_name(value), quotable ? "; put it in quotes" : "");
}

int shape_expect_whole(const struct shape_report *report, const cJSON *number, double most)
{
    if (!number || (number->valuedouble >= 0 && number->valuedouble <= most &&
                    number->valuedouble == floor(number->valuedouble)))
        return 0;
    return shape_fail(report, number, "\"%s\" must be a whole number from 0 to %.0f",
                      number->string, most);
}

int shape_expect_each(const struct shape_report *report, const cJSON *parent, int types)
{
    AUTO_FREE char *item_name = parent && parent->string
                                    ? xasprintf("each item of \"%.100s\"", parent->string)
                                    : xstrdup("each item");

    JSON_EACH(item, parent)
        if (shape_expect(report, item, cJSON_IsArray(parent) ? item_name : NULL, types) < 0)
            return -1;
    return 0;
}

const cJSON *shape_get(const cJSON *map, const char *key)
{
    const cJSON *member = json_get(map, key);

    return cJSON_IsNull(member) ? NULL : member;
}

static int check_spelling(const struct shape_report *report, const cJSON *member,
                          const struct shape_key *keys)
{
    struct suggestion suggestion = { .typed = member->string };

    for (const struct shape_key *key = keys; key->name; key++)
        if (streq(key->name, member->string))
            return 0;
    for (; keys->name; keys++)
        suggestion_consider(&suggestion, keys->name);
    if (suggestion.best)
        return shape_fail(report, member, "unknown key \"%s\"%s", member->string, suggestion.hint);
    shape_warn(report, member, "the unknown key \"%.100s\" is ignored", member->string);
    return 0;
}

int shape_expect_keys(const struct shape_report *report, const cJSON *map,
                      const struct shape_key *keys)
{
    JSON_EACH(member, map)
        if (check_spelling(report, member, keys) < 0)
            return -1;
    for (; keys->name; keys++) {
        const cJSON *member =
            (keys->required ? json_get(map, keys->name) : shape_get(map, keys->name));

        if (!member && keys->required)
            return shape_fail(report, map, "\"%s\" is missing", keys->name);
        if (member && shape_expect(report, member, NULL, keys->types) < 0)
            return -1;
    }
    return 0;
}

int shape_expect_members(const struct shape_report *report, const cJSON *map, const char *what,
                         const struct shape_key *keys)
{
    if (shape_expect(report, map, what, cJSON_Object) < 0)
        return -1;
    for (; keys->name; keys++) {
        const cJSON *value = shape_get(map, keys->name);

        if (!value && keys->required)
            return shape_fail(report, map, "%s has no \"%s\"", what, keys->name);
        if (value && shape_expect(report, value, NULL, keys->types) < 0)
            return -1;
    }
    return 0;
}

static bool is_known(const char *name, const char *const *known)
{
    while (*known && !streq(*known, name))
        known++;
    return *known != NULL;
}

int shape_expect_name(const struct shape_report *report, const cJSON *name, const char *what,
                      const char *const *known)
{
    struct suggestion suggestion;
    AUTO_BUF struct buf all = { 0 };

    if (is_known(name->valuestring, known))
        return 0;
    suggestion = suggest(name->valuestring, known);
    for (; *known; known++)
        buf_printf(&all, "%s%s", all.len ? ", " : "; it must be one of ", *known);
    return shape_fail(report, name, "unknown %s \"%.100s\"%s", what, name->valuestring,
                      suggestion.best ? suggestion.hint : buf_string(&all));
}

int shape_refuse_misspelt(const struct shape_report *report, const cJSON *name, const char *what,
                          const char *const *known)
{
    if (is_known(name->valuestring, known) || suggest(name->valuestring, known).best)
        return shape_expect_name(report, name, what, known);
    shape_warn(report, name, "there is no %s \"%.100s\"", what, name->valuestring);
    return 0;
}
