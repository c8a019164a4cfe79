/* The filters of a query to a Notion database. */
#include "runner/office/notion.h"

/* How the value stands to the operand, as bits. */
enum { LESS = 1, EQUAL = 2, GREATER = 4, HOLDS = 8, STARTS = 16, ENDS = 32, EMPTY = 64 };

static const struct condition {
    const char *name;
    const char *types;
    unsigned wanted; /* any of them */
    bool is_negated;
} conditions[] = {
    { "equals", "rich_text title status date number checkbox select", EQUAL },
    { "does_not_equal", "rich_text title status number checkbox select", EQUAL, true },
    { "contains", "rich_text title multi_select", HOLDS },
    { "does_not_contain", "rich_text title multi_select", HOLDS, true },
    { "starts_with", "rich_text title", STARTS },
    { "ends_with", "rich_text title", ENDS },
    { "before", "date", LESS },
    { "after", "date", GREATER },
    { "on_or_before", "date", LESS | EQUAL },
    { "on_or_after", "date", GREATER | EQUAL },
    { "less_than", "number", LESS },
    { "greater_than", "number", GREATER },
    { "less_than_or_equal_to", "number", LESS | EQUAL },
    { "greater_than_or_equal_to", "number", GREATER | EQUAL },
    { "is_empty", NULL, EMPTY },
    { "is_not_empty", NULL, EMPTY, true },
};

static unsigned of_order(int order)
{
    return order < 0 ? LESS : order > 0 ? GREATER : EQUAL;
}

static unsigned relate_texts(const char *own, const char *operand)
{
    size_t len = strlen(own);
    size_t part = strlen(operand);

    return (strcasecmp(own, operand) == 0 ? EQUAL : 0) | (strcasestr(own, operand) ? HOLDS : 0) |
           (strncasecmp(own, operand, part) == 0 ? STARTS : 0) |
           (len >= part && strcasecmp(own + len - part, operand) == 0 ? ENDS : 0);
}

static unsigned relate(const char *type, const cJSON *task, const char *name, const cJSON *operand)
{
    const cJSON *value = json_get(task, name);
    const char *text = cJSON_GetStringValue(operand) ?: "";
    time_t moment = 0;

    if (streq(type, "checkbox"))
        return cJSON_IsTrue(value) == cJSON_IsTrue(operand) ? EQUAL : 0;
    if (!value || (!json_first(value) && !*(value->valuestring ?: "")))
        return EMPTY;
    if (streq(type, "number"))
        return of_order(ORDER(value->valuedouble, operand->valuedouble));
    if (streq(type, "multi_select"))
        return state_list_has(value, text) ? HOLDS : 0;
    if (streq(type, "date") && moment_parse(text, 0, &moment))
        return of_order(ORDER(state_moment(task, name) / MOMENT_DAY, moment / MOMENT_DAY));
    return relate_texts(state_text(task, name), text);
}

static bool suits(const struct condition *condition, const char *type, const cJSON *operand)
{
    const char *at = condition->types ? strstr(condition->types, type) : NULL;
    time_t moment;

    if (!condition->types)
        return cJSON_IsTrue(operand);
    if (!at || (at > condition->types && at[-1] != ' '))
        return false;
    if (streq(type, "number") || streq(type, "checkbox"))
        return streq(type, "number") ? cJSON_IsNumber(operand) : cJSON_IsBool(operand);
    return cJSON_IsString(operand) &&
           (!streq(type, "date") || moment_parse(operand->valuestring, 0, &moment));
}

static int test_property(const cJSON *settings, const cJSON *filter, const cJSON *task,
                         struct error *err)
{
    struct property property = notion_property(settings, state_text(filter, "property"));
    const cJSON *operand;

    if (!property.name)
        return error_set(err, "Could not find property with name or id: %.100s",
                         state_text(filter, "property"));
    operand = json_first(json_get(filter, property.type)
                             ?: json_get(filter, streq(property.type, "title") ? "rich_text" : ""));
    if (!operand)
        return error_set(err, "The property %s is %s, and the filter does not match that type.",
                         property.name, property.type);
    if (operand->next)
        return error_set(err,
                         "body.filter.%s should have one condition. Join several with \"and\".",
                         property.type);
    for (const struct condition *at = conditions; at < conditions + ARRAY_LEN(conditions); at++)
        if (streq(at->name, operand->string) && suits(at, property.type, operand))
            return ((relate(property.type, task, property.name, operand) & at->wanted) != 0) !=
                   at->is_negated;
    return error_set(err, "body.filter.%s: the condition or its value is invalid.", property.type);
}

int notion_filter(const cJSON *settings, const cJSON *filter, const cJSON *task, struct error *err)
{
    enum { MAX_PARTS = 100 };
    const cJSON *all = json_get(filter, "and");
    const cJSON *parts = all ?: json_get(filter, "or");
    int result = all != NULL;

    if (!parts)
        return test_property(settings, filter, task, err);
    if (json_count(filter) > 1)
        return error_set(err, "body.filter.%s should have nothing beside it.", parts->string);
    if (!cJSON_IsArray(parts) || json_count(parts) > MAX_PARTS)
        return error_set(err, "body.filter.%s should be an array of at most %d.", parts->string,
                         MAX_PARTS);
    JSON_EACH(part, parts) {
        int own = notion_filter(settings, part, task, err);

        if (own < 0)
            return -1;
        result = all ? result && own : result || own;
    }
    return result;
}
