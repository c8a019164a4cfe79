/* Variables that are drawn together, or made from others. */
#include "runner/suite/variables.h"
#include "common/yaml.h"
#include "tests/support/test.h"

static cJSON *choose(const char *text, long long seed, struct error *err)
{
    cJSON *variables = kept_json(yaml_parse(text, strlen(text), err));

    ck_assert_msg(variables, "%s", err->message);
    if (variables_validate(variables, &(struct shape_report){ .err = err }) < 0)
        return NULL;
    return kept_json(variables_choose(variables, "s", seed, err));
}

START_TEST(members_differ_and_no_order_of_them_is_likelier)
{
    enum { SEEDS = 2400, ORDERS = 24 };
    int counts[444] = { 0 };
    int orders = 0;

    for (int seed = 0; seed < SEEDS; seed++) {
        const cJSON *drawn = json_at(
            choose("N: {each: [a, b, c], min: 0, max: 3}", seed, &(struct error){ 0 }), "N");
        int a = (int)json_get_number(drawn, "a", 0);
        int b = (int)json_get_number(drawn, "b", 0);
        int c = (int)json_get_number(drawn, "c", 0);

        ck_assert(a != b && b != c && a != c);
        orders += counts[100 * a + 10 * b + c]++ == 0;
    }
    ck_assert_int_eq(orders, ORDERS);
    for (size_t i = 0; i < ARRAY_LEN(counts); i++)
        ck_assert(!counts[i] || abs(counts[i] - SEEDS / ORDERS) < 40);
}
END_TEST

START_TEST(a_variable_is_made_from_those_above_it)
{
    struct error err = { 0 };

    assert_json(choose("AT: {min: 570, max: 574, step: 5, as: time}\n"
                       "N: [4]\n"
                       "END: {calc: '{{AT}} + {{N}} * 10 - 5', as: time}\n"
                       "PAIR: {of: [{count: '{{N}}', words: 'at {{END}}'}]}\n",
                       0, &err),
                "{\"AT\": \"09:30\", \"N\": 4, \"END\": \"10:05\", "
                "\"PAIR\": {\"count\": 4, \"words\": \"at 10:05\"}}");
}
END_TEST

START_TEST(a_number_stays_one_whatever_its_sign)
{
    assert_json(json_at(choose("A: [0]\nB: [-4]\nC: ['007']\n"
                               "ALL: {of: [{a: '{{A}}', b: '{{B}}', c: '{{C}}'}]}\n",
                               0, &(struct error){ 0 }),
                        "ALL"),
                "{\"a\": 0, \"b\": -4, \"c\": \"007\"}");
}
END_TEST

static const char *const slips[][2] = {
    { "N: {each: [a, b, c], min: 1, max: 2}", "more members than there are values" },
    { "N: {min: 1, max: 2, step: 0}", "at least 1" },
    { "N: {min: 1, max: 2, as: date}", "can only be \"time\"" },
    { "N: {calc: '4 / 2'}", "cannot work out" },
    { "N: {calc: '{{LATER}} + 1'}\nLATER: [1]", "only from those above it" },
};

START_TEST(a_slip_is_named_with_its_line)
{
    struct error err = { 0 };

    ck_assert_ptr_null(choose(slips[_i][0], 0, &err));
    assert_contains(err.message, "line 1");
    assert_contains(err.message, slips[_i][1]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, members_differ_and_no_order_of_them_is_likelier);
    tcase_add_test(tests, a_variable_is_made_from_those_above_it);
    tcase_add_test(tests, a_number_stays_one_whatever_its_sign);
    tcase_add_loop_test(tests, a_slip_is_named_with_its_line, 0, ARRAY_LEN(slips));
}
