#include "runner/record/layout.h"

#include "common/shape.h"

#include <math.h>

#define EACH_MEMBER(member, of) \
    for (const struct member *(member) = (of)->members; (member)->key; (member)++)
/* What lies at offset in record, as an lvalue of that type. */
#define AT(type, record, offset) (*(type *)((char *)(record) + (offset)))

static const int json_types[] = {
    [MEMBER_TEXT] = cJSON_String,  [MEMBER_TEXTS] = cJSON_Array,   [MEMBER_NUMBER] = cJSON_Number,
    [MEMBER_FLOAT] = cJSON_Number, [MEMBER_WHOLE] = cJSON_Number,  [MEMBER_BOOL] = SHAPE_BOOL,
    [MEMBER_MAYBE] = SHAPE_BOOL,   [MEMBER_ENUM] = cJSON_String,   [MEMBER_MAP] = cJSON_Object,
    [MEMBER_TREE] = SHAPE_ANY,     [MEMBER_STRUCT] = cJSON_Object, [MEMBER_ARRAY] = cJSON_Array,
};

static void *item_at(const struct member *member, const void *record, size_t index)
{
    return AT(char *, record, member->offset) + index * member->layout->size;
}

void layout_init(const struct layout *layout, void *record)
{
    EACH_MEMBER(member, layout)
    {
        if (member->type == MEMBER_NUMBER || member->type == MEMBER_FLOAT)
            AT(double, record, member->offset) = NAN;
        else if (member->type == MEMBER_WHOLE)
            AT(long long, record, member->offset) = -1;
        else if (member->type == MEMBER_STRUCT)
            layout_init(member->layout, &AT(char, record, member->offset));
    }
}

static void note_flaw(struct error *flaw, const struct error *found)
{
    if (!*flaw->message)
        *flaw = *found;
}

static int check_value(const struct member *member, const cJSON *value, struct error *err)
{
    const struct shape_report report = { .err = err };
    bool is_whole = member->type == MEMBER_WHOLE;
    double number = value->valuedouble;

    if (shape_expect(&report, value, NULL, json_types[member->type]) < 0)
        return -1;
    if (member->type == MEMBER_TEXTS)
        return shape_expect_each(&report, value, cJSON_String);
    if (member->most == 0 || (number >= member->least && number <= member->most &&
                              (!is_whole || number == floor(number))))
        return 0;
    if (isinf(member->most))
        return shape_fail(&report, value, "\"%s\" must be null, or a number from %.16g up",
                          member->key, member->least);
    return shape_fail(&report, value, "\"%s\" must be %sfrom %.16g to %.16g", member->key,
                      is_whole ? "a whole number " : "", member->least, member->most);
}

static int index_of(const char *const *names, const char *name)
{
    for (int i = 0; names[i]; i++)
        if (streq(names[i], name))
            return i;
    return 0;
}

static void read_array(const struct member *member, void *record, cJSON *list, struct error *flaw)
{
    size_t *count = &AT(size_t, record, member->count_offset);
    char **items = &AT(char *, record, member->offset);

    while (json_first(list)) {
        void *item;

        *items = array_grow(*items, *count, member->layout->size);
        item = item_at(member, record, (*count)++);
        layout_init(member->layout, item);
        layout_read(member->layout, item, cJSON_DetachItemViaPointer(list, json_first(list)), flaw);
    }
}

/* Takes over value, which has passed check_value(). */
static void read_value(const struct member *member, void *record, cJSON *value, struct error *flaw)
{
    void *to = &AT(char, record, member->offset);

    switch (member->type) {
    case MEMBER_TEXT:
        *(char **)to = xstrdup(value->valuestring);
        break;
    case MEMBER_TEXTS:
        JSON_EACH(item, value)
            strlist_add(to, item->valuestring);
        break;
    case MEMBER_NUMBER:
    case MEMBER_FLOAT:
        *(double *)to = value->valuedouble;
        break;
    case MEMBER_WHOLE:
        *(long long *)to = (long long)value->valuedouble;
        break;
    case MEMBER_BOOL:
        *(bool *)to = cJSON_IsTrue(value);
        break;
    case MEMBER_MAYBE:
        *(enum maybe *)to = maybe_of(cJSON_IsTrue(value));
        break;
    case MEMBER_ENUM:
        *(int *)to = index_of(member->names, value->valuestring);
        break;
    case MEMBER_MAP:
    case MEMBER_TREE:
        *(cJSON **)to = TAKE_PTR(value);
        break;
    case MEMBER_STRUCT:
        layout_read(member->layout, to, TAKE_PTR(value), flaw);
        break;
    case MEMBER_ARRAY:
        read_array(member, record, value, flaw);
        break;
    }
    json_free(&value);
}

/* Moves the member from map to record, if it can be read. */
static void read_member(const struct layout *layout, const struct member *member, void *record,
                        cJSON *map, struct error *flaw)
{
    const cJSON *value = shape_get(map, member->key);
    struct error found;

    if (!value && member->presence == REQUIRED) {
        shape_error(&(struct shape_report){ .err = &found }, map, "%s has no \"%s\"", layout->what,
                    member->key);
        note_flaw(flaw, &found);
    }
    if (!value)
        json_remove(map, member->key);
    else if (check_value(member, value, &found) < 0)
        note_flaw(flaw, &found);
    else if (member->type != MEMBER_ENUM || index_of(member->names, value->valuestring))
        read_value(member, record, json_take(map, member->key), flaw);
}

void layout_read(const struct layout *layout, void *record, cJSON *map, struct error *flaw)
{
    struct error found;

    if (shape_expect(&(struct shape_report){ .err = &found }, map, layout->what, cJSON_Object) <
        0) {
        note_flaw(flaw, &found);
        json_free(&map);
        return;
    }
    EACH_MEMBER(member, layout)
    read_member(layout, member, record, map, flaw);
    if (!json_first(map))
        json_free(&map);
    AT(cJSON *, record, layout->extra_offset) = map;
}

static cJSON *write_array(const struct member *member, const void *record)
{
    cJSON *list = json_array();

    for (size_t i = 0; i < AT(size_t, record, member->count_offset); i++)
        json_push(list, layout_write(member->layout, item_at(member, record, i)));
    return list;
}

static cJSON *write_value(const struct member *member, const void *record)
{
    const void *from = &AT(char, record, member->offset);

    switch (member->type) {
    case MEMBER_TEXT:
        return json_string(*(char *const *)from);
    case MEMBER_TEXTS:
        return json_strings(from);
    case MEMBER_NUMBER:
        return json_number(*(const double *)from);
    case MEMBER_FLOAT:
        return json_float_or_null(*(const double *)from);
    case MEMBER_WHOLE:
        return json_number(*(const long long *)from < 0 ? NAN : (double)*(const long long *)from);
    case MEMBER_BOOL:
        return json_bool(*(const bool *)from);
    case MEMBER_MAYBE:
        return json_maybe(*(const enum maybe *)from);
    case MEMBER_ENUM:
        return json_string(*(const int *)from ? member->names[*(const int *)from] : NULL);
    case MEMBER_STRUCT:
        return layout_write(member->layout, from);
    case MEMBER_ARRAY:
        return write_array(member, record);
    default:
        return json_copy(*(cJSON *const *)from);
    }
}

/* value is from write_value(). */
static bool is_unknown(const struct member *member, const cJSON *value)
{
    if (member->type == MEMBER_TEXTS)
        return !json_first(value);
    if (member->type == MEMBER_BOOL)
        return cJSON_IsFalse(value);
    if (member->type != MEMBER_STRUCT)
        return cJSON_IsNull(value);
    JSON_EACH(inner, value)
        if (!cJSON_IsNull(inner))
            return false;
    return true;
}

static bool has_row(const struct layout *layout, const char *key)
{
    EACH_MEMBER(member, layout)
    {
        if (streq(member->key, key))
            return true;
    }
    return false;
}

cJSON *layout_write(const struct layout *layout, const void *record)
{
    cJSON *map = json_object();

    EACH_MEMBER(member, layout)
    {
        AUTO_JSON cJSON *value = write_value(member, record);

        if (member->presence != OPTIONAL || !is_unknown(member, value) ||
            (member->is_due && member->is_due(record)))
            json_add(map, member->key, TAKE_PTR(value));
    }
    /* Only a known key can be in the map already, and a stranger's file may have many others. */
    JSON_EACH(extra, AT(cJSON *, record, layout->extra_offset)) {
        (has_row(layout, extra->string) ? json_set : json_add)(map, extra->string,
                                                               json_copy(extra));
    }
    return map;
}

cJSON *layout_copy_unknown(const struct layout *layout, const void *record)
{
    cJSON *map = json_object();

    JSON_EACH(extra, AT(cJSON *, record, layout->extra_offset))
        if (!has_row(layout, extra->string))
            json_add(map, extra->string, json_copy(extra));
    if (!json_first(map))
        json_free(&map);
    return map;
}

static void clear_member(const struct member *member, void *record)
{
    void *at = &AT(char, record, member->offset);

    if (member->type == MEMBER_ARRAY) {
        for (size_t *count = &AT(size_t, record, member->count_offset); *count;)
            layout_clear(member->layout, item_at(member, record, --*count));
    }
    if (member->type == MEMBER_TEXT || member->type == MEMBER_ARRAY)
        free_pointer(at);
    else if (member->type == MEMBER_TEXTS)
        strlist_free(at);
    else if (member->type == MEMBER_MAP || member->type == MEMBER_TREE)
        json_free(at);
    else if (member->type == MEMBER_STRUCT)
        layout_clear(member->layout, at);
}

void layout_clear(const struct layout *layout, void *record)
{
    EACH_MEMBER(member, layout)
    clear_member(member, record);
    json_free(&AT(cJSON *, record, layout->extra_offset));
    memset(record, 0, layout->size);
    layout_init(layout, record);
}
