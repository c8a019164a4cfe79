#include "runner/suite/variables.h"

#include "common/hash.h"
#include "common/moment.h"
#include "common/suggest.h"

#include <math.h>

#define MAX_BOUND 1e15 /* so that a double holds every value, and their count */
enum { MAX_MEMBERS = 100, MINUTES_A_DAY = 24 * 60 };

static int validate_names(const cJSON *map, const struct shape_report *report)
{
    JSON_EACH(member, map)
        if (!*member->string || member->string[fill_name_size(member->string)])
            return shape_fail(report, member,
                              "the name \"%.100s\" must be made of letters, digits and \"_\"",
                              member->string);
    return 0;
}

static int validate_range(const cJSON *range, const struct shape_report *report)
{
    static const struct shape_key keys[] = {
        { "min", cJSON_Number, true }, { "max", cJSON_Number, true }, { "step", cJSON_Number },
        { "as", cJSON_String },        { "each", cJSON_Array },       { NULL },
    };

    if (shape_expect_keys(report, range, keys) < 0)
        return -1;
    for (const struct shape_key *key = keys; key->types == cJSON_Number; key++) {
        const cJSON *bound = shape_get(range, key->name);

        if (bound && (!json_is_integer(bound) || fabs(bound->valuedouble) > MAX_BOUND))
            return shape_fail(report, bound, "\"%s\" must be a whole number from -10^15 to 10^15",
                              key->name);
    }
    if (json_get_number(range, "min", 0) > json_get_number(range, "max", 0))
        return shape_fail(report, range, "\"min\" is above \"max\"");
    if (json_get_number(range, "step", 1) < 1)
        return shape_fail(report, range, "\"step\" must be at least 1");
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

static uint64_t count_values(const cJSON *variable)
{
    const cJSON *choices = cJSON_IsArray(variable) ? variable : shape_get(variable, "of");
    double span = json_get_number(variable, "max", 0) - json_get_number(variable, "min", 0);

    return choices ? json_count(choices)
                   : (uint64_t)(span / json_get_number(variable, "step", 1)) + 1;
}

static int validate_map(const cJSON *variable, const struct shape_report *report)
{
    static const struct shape_key of_keys[] = { { "of", cJSON_Array, true },
                                                { "each", cJSON_Array },
                                                { NULL } };
    static const struct shape_key calc_keys[] = { { "calc", cJSON_String, true },
                                                  { "as", cJSON_String },
                                                  { NULL } };
    const cJSON *choices = shape_get(variable, "of");
    const cJSON *each = shape_get(variable, "each");
    const cJSON *form = shape_get(variable, "as");

    if ((shape_get(variable, "calc") ? shape_expect_keys(report, variable, calc_keys)
         : choices
             ? shape_expect_keys(report, variable, of_keys) ?: validate_choices(choices, report)
             : validate_range(variable, report)) < 0 ||
        shape_expect_each(report, each, cJSON_String) < 0)
        return -1;
    if (form && !streq(form->valuestring, "time"))
        return shape_fail(report, form, "\"as\" can only be \"time\"");
    if (json_count(each) > MAX_MEMBERS || json_count(each) > count_values(variable))
        return shape_fail(report, each,
                          "\"each\" names more members than there are values, or than %d",
                          MAX_MEMBERS);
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

        if ((cJSON_IsArray(variable) ? validate_choices : validate_map)(variable, &own) < 0)
            return -1;
    }
    return 0;
}

struct chooser {
    const char *scenario;
    long long seed;
    struct filler filler; /* with the variables that are chosen so far */
    struct error *err;
};

static cJSON *present(const cJSON *variable, double number)
{
    long minutes = (long)fmod(fmod(number, MINUTES_A_DAY) + MINUTES_A_DAY, MINUTES_A_DAY);

    return shape_get(variable, "as") ? json_string(moment_format(minutes * 60, "%H:%M").text)
                                     : json_number(number);
}

/* A whole number or a time, in minutes. Returns the rest, or NULL. */
static const char *read_term(const char *text, double *term)
{
    char *end;

    *term = (double)strtoll(text, &end, 10);
    if (end > text && *end == ':')
        *term = *term * 60 + (double)strtoll(end + 1, &end, 10);
    return end > text ? end + strspn(end, " ") : NULL;
}

static cJSON *calculate(const cJSON *variable, const char *text, struct error *err)
{
    double sum = 0;
    double product = 1;
    const char *at = text;

    for (double term; (at = read_term(at, &term)); at++) {
        product *= term;
        if (*at == '*')
            continue;
        sum += product;
        product = *at == '-' ? -1 : 1;
        if (!*at && fabs(sum) <= MAX_BOUND)
            return present(variable, sum);
        if (*at != '+' && *at != '-')
            break;
    }
    error_format(
        err,
        "line %d: cannot work out \"%.200s\": it takes whole numbers and times, with +, - and *",
        json_line(variable), text);
    return NULL;
}

static bool has_placeholder(const cJSON *tree)
{
    JSON_EACH(item, tree)
        if (has_placeholder(item))
            return true;
    return cJSON_IsString(tree) && strstr(tree->valuestring, "{{");
}

/* As JSON writes one. */
static bool is_whole_number(const char *text)
{
    const char *digits = text + (*text == '-');

    return streq(text, "0") ||
           (*digits >= '1' && *digits <= '9' && !digits[strspn(digits, "0123456789")]);
}

/* '{{COUNT}}' has to be quoted in YAML, but a fixture may need the number. */
static void keep_numbers(const cJSON *written, cJSON *filled)
{
    const char *text = cJSON_GetStringValue(filled);
    cJSON *member = json_first(filled);

    JSON_EACH(own, written) {
        keep_numbers(own, member);
        member = member->next;
    }
    if (text && is_whole_number(text) && starts_with(written->valuestring, "{{") &&
        ends_with(written->valuestring, "}}")) {
        filled->type = cJSON_Number;
        filled->valuedouble = strtod(text, NULL);
    }
}

/* A copy, filled with the variables that come before. */
static cJSON *fill_copy(struct chooser *chooser, const cJSON *written)
{
    AUTO_JSON cJSON *copy = json_copy(written);

    if (variables_fill_tree(&chooser->filler, copy, FILL_PLAIN, chooser->err) < 0)
        return NULL;
    keep_numbers(written, copy);
    if (!has_placeholder(copy))
        return TAKE_PTR(copy);
    error_format(chooser->err, "line %d: a variable can be made only from those above it",
                 json_line(written));
    return NULL;
}

static uint64_t draw(const struct chooser *chooser, const char *name, const char *member)
{
    AUTO_FREE char *origin = xasprintf("%lld/%s/%s%s%s", chooser->seed, chooser->scenario, name,
                                       member ? "." : "", member ?: "");
    struct digest digest = hash_bytes(origin, strlen(origin));
    uint64_t number = 0;

    for (size_t i = 0; i < 8; i++)
        number = number << 8 | digest.bytes[i];
    return number;
}

static cJSON *value_at(struct chooser *chooser, const cJSON *variable, uint64_t index)
{
    if (cJSON_IsArray(variable))
        return json_copy(cJSON_GetArrayItem(variable, (int)index));
    if (shape_get(variable, "of"))
        return fill_copy(chooser, cJSON_GetArrayItem(json_get(variable, "of"), (int)index));
    return present(variable, json_get_number(variable, "min", 0) +
                                 (double)index * json_get_number(variable, "step", 1));
}

/* Each member draws among the values that those before it have left. */
static cJSON *choose_each(struct chooser *chooser, const cJSON *variable)
{
    AUTO_JSON cJSON *members = json_object();
    uint64_t taken[MAX_MEMBERS + 1] = { 0 }; /* in order */
    size_t count = 0;

    JSON_EACH(member, json_get(variable, "each")) {
        uint64_t index =
            draw(chooser, variable->string, member->valuestring) % (count_values(variable) - count);
        size_t place = 0;
        cJSON *value;

        for (; place < count && taken[place] <= index; place++)
            index++;
        memmove(taken + place + 1, taken + place, (count++ - place) * sizeof(*taken));
        taken[place] = index;
        if (!(value = value_at(chooser, variable, index)))
            return NULL;
        json_set(members, member->valuestring, value);
    }
    return TAKE_PTR(members);
}

static cJSON *choose(struct chooser *chooser, const cJSON *variable)
{
    if (shape_get(variable, "calc")) {
        AUTO_JSON cJSON *text = fill_copy(chooser, json_get(variable, "calc"));

        return text ? calculate(variable, text->valuestring, chooser->err) : NULL;
    }
    if (shape_get(variable, "each"))
        return choose_each(chooser, variable);
    return value_at(chooser, variable,
                    draw(chooser, variable->string, NULL) % count_values(variable));
}

cJSON *variables_choose(const cJSON *variables, const char *scenario, long long seed,
                        struct error *err)
{
    AUTO_JSON cJSON *values = json_object();
    struct chooser chooser = { scenario, seed, { values }, err };

    JSON_EACH(variable, variables) {
        cJSON *value = choose(&chooser, variable);

        if (!value)
            return NULL;
        json_add(values, variable->string, value);
    }
    return TAKE_PTR(values);
}
