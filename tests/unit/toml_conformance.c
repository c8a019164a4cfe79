/* The TOML 1.0 cases of toml-lang/toml-test. */
#include "common/toml.h"
#include "tests/support/test.h"

#include <math.h>
#include <openssl/evp.h>

static cJSON *parse_case(const cJSON *row, struct error *err)
{
    const char *base64 = json_get_string(row, "toml_base64");
    AUTO_FREE unsigned char *bytes = xcalloc(strlen(base64) + 1, 1);
    int len = EVP_DecodeBlock(bytes, (const unsigned char *)base64, (int)strlen(base64));

    ck_assert_int_ge(len, 0);
    len -= ends_with(base64, "=") + ends_with(base64, "==");
    return kept_json(toml_parse((const char *)bytes, (size_t)len, err));
}

/* The suite pads some fractions of a second with zeros. */
static char *without_padding(const char *time)
{
    size_t dot = strcspn(time, ".");
    size_t end = time[dot] ? dot + 1 + strspn(time + dot + 1, "0123456789") : dot;
    size_t last = end;

    while (last > dot && time[last - 1] == '0')
        last--;
    return format("%.*s%s", (int)last, time, time + end);
}

static bool same_scalar(const cJSON *value, const char *expected)
{
    double number = strtod(expected, NULL);

    switch (toml_type(value)) {
    case TOML_STRING:
    case TOML_INTEGER:
        return streq(value->valuestring, expected);
    case TOML_BOOLEAN:
        return streq(cJSON_IsTrue(value) ? "true" : "false", expected);
    case TOML_FLOAT:
        if (isnan(number))
            return isnan(value->valuedouble);
        return value->valuedouble == number && !signbit(value->valuedouble) == !signbit(number);
    default:
        return streq(without_padding(value->valuestring), without_padding(expected));
    }
}

static bool same(const cJSON *value, const cJSON *expected)
{
    static const char *const tags[] = {
        "string",         "integer",    "float",      "bool",  "datetime",
        "datetime-local", "date-local", "time-local", "array", "table",
    };
    const cJSON *item = json_first(value);

    if (!value)
        return false;
    if (json_get_string(expected, "type"))
        return streq(tags[toml_type(value)], json_get_string(expected, "type")) &&
               same_scalar(value, json_get_string(expected, "value"));
    if (toml_type(value) != (cJSON_IsArray(expected) ? TOML_ARRAY : TOML_TABLE) ||
        json_count(value) != json_count(expected))
        return false;
    JSON_EACH(wanted, expected) {
        if (!item || !same(wanted->string ? json_get(value, wanted->string) : item, wanted))
            return false;
        item = item->next;
    }
    return true;
}

START_TEST(every_case_is_read_or_refused_as_the_suite_expects)
{
    AUTO_BUF struct buf wrong = { 0 };
    size_t count = 0;

    JSON_EACH(row, read_json_lines(test_data("toml-test/cases.jsonl"))) {
        const cJSON *expected = json_get(row, "expected");
        struct error err = { 0 };
        const cJSON *value = parse_case(row, &err);

        if (cJSON_IsNull(expected) ? value || !starts_with(err.message, "line ")
                                   : !same(value, expected))
            buf_printf(&wrong, "%s %s\n", json_get_string(row, "name"), err.message);
        count++;
    }
    ck_assert_str_eq(buf_string(&wrong), "");
    ck_assert_uint_ge(count, 709);
}
END_TEST

void add_tests(TCase *tests)
{
    require_test_data();
    tcase_add_test(tests, every_case_is_read_or_refused_as_the_suite_expects);
}
