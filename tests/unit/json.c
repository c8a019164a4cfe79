#include "tests/support/test.h"

#include <math.h>

/* Each right side is what Python's json.dumps(json.loads(left)) prints. */
static const char *const round_trips[][2] = {
    { "{\"b\":1,\"a\":[true,null,{}],\"b\":2,\"b\":3}", "{\"b\": 3, \"a\": [true, null, {}]}" },
    { "\"a\\u0000b\\ud83d \\ud83d\\ude00 é\\/\x7f\"",
      "\"a\\u0000b\\ud83d \\ud83d\\ude00 \\u00e9/\\u007f\"" },
    { "[1.0,1e2,-0,-0.0,1e16,1e15,1.5e-7,0.0001,0.00001,2.50]",
      "[1.0, 100.0, 0, -0.0, 1e+16, 1000000000000000.0, 1.5e-07, 0.0001, 1e-05, 2.5]" },
    { "[12345678901234567890123,5e-324,1.7976931348623157e308]",
      "[12345678901234567890123, 5e-324, 1.7976931348623157e+308]" },
    { "5.9604644775390625e-08", "5.960464477539063e-08" },
};

START_TEST(prints_as_python_does)
{
    assert_json(parse_json(round_trips[_i][0]), round_trips[_i][1]);
}
END_TEST

/* Strings are handled a word and a piece at a time, so each kind of character is tried at every
 * place near their edges. */
START_TEST(any_character_survives_at_any_place_in_a_long_string)
{
    static const char *const kinds[][2] = {
        { "\"", "\\\"" },      { "\\", "\\\\" },      { "\n", "\\n" },    { "\t", "\\t" },
        { "\x1f", "\\u001f" }, { "\x7f", "\\u007f" }, { "é", "\\u00e9" }, { "~", "~" },
    };

    for (size_t i = 0; i < ARRAY_LEN(kinds); i++) {
        for (int place = 0; place < 2100; place += place % 1000 == 60 ? 940 : 1) {
            AUTO_FREE char *text = xasprintf("%*s%s%s.", place, "", kinds[i][0], kinds[i][0]);
            AUTO_FREE char *json = xasprintf("\"%*s%s%s.\"", place, "", kinds[i][1], kinds[i][1]);
            const cJSON *value = parse_json(json);

            ck_assert_str_eq(value->valuestring, text);
            assert_json(value, json);
        }
    }
}
END_TEST

static const char *const refusals[][2] = {
    { "", "line 1: the JSON is cut short: expected a value" },
    { "{\n\"a\": 1,\n}", "line 3: invalid JSON: expected a key in double quotes, found '}'" },
    { "[1] 2", "line 1: invalid JSON: expected nothing after the value, found '2'" },
    { "[01]", "line 1: invalid JSON: expected ',' or ']', found '1'" },
    { "\"\xe9\"", "line 1: a string is not valid UTF-8" },
    { "\"\xc0\x80\"", "line 1: a string is not valid UTF-8" },
    { "\"\\q\"", "line 1: invalid JSON: unknown escape after '\\'" },
    { "NaN", "line 1: invalid JSON: expected a value, found 'N'" },
    { "1e999", "line 1: a number is too large" },
    { "{\"a\":1,\n\"a\":2}", "line 2: duplicate key \"a\"" },
};

START_TEST(bad_json_is_refused_with_its_line)
{
    struct error err = { 0 };

    ck_assert_ptr_null(
        json_parse(refusals[_i][0], strlen(refusals[_i][0]), JSON_UNIQUE_KEYS, &err));
    ck_assert_str_eq(err.message, refusals[_i][1]);
}
END_TEST

START_TEST(deep_nesting_is_refused)
{
    char text[100000];
    struct error err = { 0 };

    memset(text, '[', sizeof(text));
    ck_assert_ptr_null(json_parse(text, sizeof(text), 0, &err));
    assert_contains(err.message, "nested too deeply");
}
END_TEST

START_TEST(keys_sort_by_code_point)
{
    cJSON *value = parse_json("{\"\\ud83d\\ude00\":1,\"\\uffff\":2,\"a\":3,\"\\u0000\":4,\"\":5}");

    ck_assert_str_eq(kept(json_dumps(value, JSON_SORTED | JSON_COMPACT)),
                     "{\"\":5,\"\\u0000\":4,\"a\":3,\"\\uffff\":2,\"\\ud83d\\ude00\":1}");
}
END_TEST

START_TEST(output_for_peers_is_valid_unicode)
{
    ck_assert_str_eq(kept(json_dumps(parse_json("\"é\\ud83d\\u0000\""), JSON_UTF8)),
                     "\"é\xef\xbf\xbd\\u0000\"");
}
END_TEST

START_TEST(unknown_numbers_are_null_and_whole_ones_plain)
{
    cJSON *value = kept_json(json_object());

    json_add(value, "a", json_number(NAN));
    json_add(value, "b", json_number(3));
    json_add(value, "c", json_number(0.25));
    json_set(value, "a", json_float(1));
    ck_assert_str_eq(kept(json_dumps(value, JSON_INDENT)),
                     "{\n  \"a\": 1.0,\n  \"b\": 3,\n  \"c\": 0.25\n}");
}
END_TEST

static cJSON *parse_many(const char *item, unsigned flags, struct error *err)
{
    AUTO_BUF struct buf text = { 0 };

    buf_add_char(&text, '[');
    for (int i = 0; i < 1000001; i++)
        buf_add_string(&text, item);
    buf_add_string(&text, "null]");
    return json_parse(text.data, text.len, flags, err);
}

START_TEST(only_a_large_result_may_pass_a_million_values)
{
    struct error err = { 0 };
    AUTO_JSON cJSON *large = parse_many("        true,", JSON_LARGE, &err);

    ck_assert_uint_eq(json_count(large), 1000002);
    ck_assert_ptr_null(parse_many("        true,", 0, &err));
    ck_assert_str_eq(err.message, "line 1: the JSON holds more than 1,000,000 values");
    ck_assert_ptr_null(parse_many("true,", JSON_LARGE, &err));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, prints_as_python_does, 0, ARRAY_LEN(round_trips));
    tcase_add_loop_test(tests, bad_json_is_refused_with_its_line, 0, ARRAY_LEN(refusals));
    tcase_add_test(tests, any_character_survives_at_any_place_in_a_long_string);
    tcase_add_test(tests, deep_nesting_is_refused);
    tcase_add_test(tests, only_a_large_result_may_pass_a_million_values);
    tcase_add_test(tests, keys_sort_by_code_point);
    tcase_add_test(tests, output_for_peers_is_valid_unicode);
    tcase_add_test(tests, unknown_numbers_are_null_and_whole_ones_plain);
}
