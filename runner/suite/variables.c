#include "runner/suite/variables.h"

#include "common/hash.h"
#include "common/suggest.h"
#include "verifiers/pattern.h"

#include <ctype.h>
#include <math.h>

#define MAX_BOUND 1e15 /* so that a double holds every value, and their count */
#define MAX_FILLED (64 * MIB)
/* Any short name is a slip away from any other. */
#define SHORTEST_MISSPELLING 4

static size_t name_size(const char *text)
{
    size_t size = 0;

    while (isalnum((unsigned char)text[size]) || text[size] == '_' || text[size] & 0x80)
        size++;
    return size;
}

static int validate_names(const cJSON *map, const struct shape_report *report)
{
    JSON_EACH(member, map)
        if (!*member->string || member->string[name_size(member->string)])
            return shape_fail(report, member,
                              "the name \"%.100s\" must be made of letters, digits and \"_\"",
                              member->string);
    return 0;
}

static int validate_range(const cJSON *range, const struct shape_report *report)
{
    static const struct shape_key keys[] = {
        { "min", cJSON_Number, true },
        { "max", cJSON_Number, true },
        { NULL },
    };

    if (shape_expect_keys(report, range, keys) < 0)
        return -1;
    for (const struct shape_key *key = keys; key->name; key++) {
        const cJSON *bound = json_get(range, key->name);

        if (!json_is_integer(bound) || fabs(bound->valuedouble) > MAX_BOUND)
            return shape_fail(report, bound, "\"%s\" must be a whole number from -10^15 to 10^15",
                              key->name);
    }
    if (json_get_number(range, "min", 0) > json_get_number(range, "max", 0))
        return shape_fail(report, range, "\"min\" is above \"max\"");
    return 0;
}

/* Whatever fills a placeholder for one seed must do so for all. */
static int validate_fields(const cJSON *choice, const cJSON *first,
                           const struct shape_report *report)
{
    if (validate_names(choice, report) < 0 || shape_expect_each(report, choice, SHAPE_SCALAR) < 0)
        return -1;
    JSON_EACH(field, choice) {
        struct suggestion suggestion = { .typed = field->string };

        if (json_get(first, field->string))
            continue;
        JSON_EACH(known, first)
            suggestion_consider(&suggestion, known->string);
        return shape_fail(report, field, "the first choice has no field \"%.100s\"%s",
                          field->string, suggestion.hint);
    }
    JSON_EACH(field, first)
        if (!json_get(choice, field->string))
            return shape_fail(report, choice, "this choice lacks the field \"%.100s\"",
                              field->string);
    return 0;
}

static int validate_choices(const cJSON *choices, const struct shape_report *report)
{
    const cJSON *first = json_first(choices);

    if (!first)
        return shape_fail(report, choices, "it has no choices");
    if (!cJSON_IsObject(first))
        return shape_expect_each(report, choices, SHAPE_SCALAR);
    if (shape_expect_each(report, choices, cJSON_Object) < 0)
        return -1;
    JSON_EACH(choice, choices)
        if (validate_fields(choice, first, report) < 0)
            return -1;
    return 0;
}

int variables_validate(const cJSON *variables, const struct shape_report *report)
{
    if (validate_names(variables, report) < 0 ||
        shape_expect_each(report, variables, cJSON_Array | cJSON_Object) < 0)
        return -1;
    JSON_EACH(variable, variables) {
        AUTO_FREE char *owner = xasprintf("variable \"%.100s\"", variable->string);
        const struct shape_report own = { owner, report->warnings, report->err };

        if ((cJSON_IsArray(variable) ? validate_choices : validate_range)(variable, &own) < 0)
            return -1;
    }
    return 0;
}

static cJSON *choose(const cJSON *variable, const char *scenario, long long seed)
{
    AUTO_FREE char *origin = xasprintf("%lld/%s/%s", seed, scenario, variable->string);
    struct digest digest = hash_bytes(origin, strlen(origin));
    double min = json_get_number(variable, "min", 0);
    uint64_t number = 0;

    for (size_t i = 0; i < 8; i++)
        number = number << 8 | digest.bytes[i];
    if (cJSON_IsArray(variable))
        return json_copy(cJSON_GetArrayItem(variable, (int)(number % json_count(variable))));
    number %= (uint64_t)(json_get_number(variable, "max", 0) - min) + 1;
    return json_number(min + (double)number);
}

cJSON *variables_choose(const cJSON *variables, const char *scenario, long long seed)
{
    cJSON *values = json_object();

    JSON_EACH(variable, variables)
        json_add(values, variable->string, choose(variable, scenario, seed));
    return values;
}

/* The size of the "{{NAME}}" or "{{NAME.field}}" that text starts with, or 0. */
static size_t placeholder_size(const char *text)
{
    size_t size = text[0] == '{' && text[1] == '{' ? 2 + name_size(text + 2) : 0;

    if (size <= 2)
        return 0;
    if (text[size] == '.' && name_size(text + size + 1))
        size += 1 + name_size(text + size + 1);
    return starts_with(text + size, "}}") ? size + 2 : 0;
}

static struct suggestion nearest_key(const cJSON *map, const char *typed)
{
    struct suggestion suggestion = { .typed = typed };

    JSON_EACH(member, map)
        suggestion_consider(&suggestion, member->string);
    return suggestion;
}

/* Sets *value to the string or number that a placeholder stands for, or to NULL if it stays. */
static int look_up(const char *placeholder, const cJSON *values, const cJSON *context,
                   const cJSON **value, struct error *err)
{
    AUTO_FREE char *name = xstrndup(placeholder + 2, name_size(placeholder + 2));
    const char *dot = placeholder + 2 + strlen(name);
    AUTO_FREE char *field = *dot == '.' ? xstrndup(dot + 1, name_size(dot + 1)) : NULL;
    const cJSON *variable = json_get(values, name);

    *value = field ? json_get(variable, field) : variable;
    if (!variable && !field && shape_get(context, name)) {
        *value = json_get(context, name);
    } else if (!variable) {
        struct suggestion suggestion = nearest_key(values, name);

        if (suggestion.best && strlen(name) >= SHORTEST_MISSPELLING)
            return error_set(err, "unknown variable \"%s\"%s", name, suggestion.hint);
    } else if (!*value) {
        return error_set(err, "the variable \"%.100s\" has no field \"%.100s\"%s", name, field,
                         nearest_key(variable, field).hint);
    } else if (cJSON_IsObject(*value)) {
        return error_set(err, "the variable \"%.100s\" is a map; write {{%.100s.FIELD}}", name,
                         name);
    }
    return 0;
}

static void add_value(struct buf *out, const cJSON *value, enum fill_style style, bool in_string)
{
    AUTO_FREE char *quoted = NULL;
    AUTO_FREE char *escaped = NULL;
    const char *text = value->valuestring;

    if (cJSON_IsString(value) &&
        (style == FILL_JSON || style == FILL_JSON_STRING || style == FILL_JSON_PATTERN)) {
        text = quoted = json_dumps(value, 0);
        if (in_string || style != FILL_JSON) {
            quoted[strlen(quoted) - 1] = '\0';
            text++;
        }
    }
    if (style == FILL_PATTERN || style == FILL_JSON_PATTERN)
        text = escaped = pattern_escape(text);
    buf_add_string(out, text);
}

char *variables_fill(struct filler *filler, const char *text, int first_line, enum fill_style style,
                     struct error *err)
{
    const cJSON *context = style == FILL_MARKDOWN ? filler->user_context : NULL;
    AUTO_BUF struct buf out = { 0 };
    bool in_string = false;
    int line = first_line;

    while (*text && filler->written + out.len <= MAX_FILLED) {
        size_t size = placeholder_size(text);
        const cJSON *value = NULL;

        if (size && look_up(text, filler->values, context, &value, err) < 0) {
            error_prefix(err, "line %d", line);
            return NULL;
        }
        if (value) {
            add_value(&out, value, style, in_string);
        } else {
            size = text[0] == '\\' && (text[1] == '"' || text[1] == '\\') ? 2 : 1;
            size += strcspn(text + size, "{\\\"\n");
            in_string ^= *text == '"';
            line += *text == '\n';
            buf_add(&out, text, size);
        }
        text += size;
    }
    filler->written += out.len;
    if (filler->written <= MAX_FILLED)
        return buf_take(&out);
    error_format(err,
                 "line %d: with its variables filled in, the scenario is over the limit of %zu MiB",
                 line, MAX_FILLED / MIB);
    return NULL;
}

int variables_fill_tree(struct filler *filler, cJSON *tree, enum fill_style style,
                        struct error *err)
{
    if (tree && cJSON_IsString(tree)) {
        char *filled = variables_fill(filler, tree->valuestring, json_line(tree), style, err);

        if (!filled)
            return -1;
        free(tree->valuestring);
        tree->valuestring = filled;
    }
    JSON_EACH(item, tree)
        if (variables_fill_tree(filler, item, style, err) < 0)
            return -1;
    return 0;
}
