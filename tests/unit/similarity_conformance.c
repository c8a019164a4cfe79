/* The values are those of the subnet's own code. */
#include "runner/pack/similarity.h"
#include "tests/support/test.h"

START_TEST(every_pair_gets_the_subnets_similarity)
{
    cJSON *cases = read_json_lines(test_data("conformance/similarity.jsonl"));

    ck_assert_uint_gt(json_count(cases), 0);
    JSON_EACH(item, cases) {
        AUTO(likeness_free) struct likeness a = likeness_of(json_get_string(item, "a"));
        AUTO(likeness_free) struct likeness b = likeness_of(json_get_string(item, "b"));

        ck_assert_double_eq(similarity_between(&a, &b), json_get_number(item, "expected", -1));
    }
}
END_TEST

void add_tests(TCase *tests)
{
    require_test_data();
    tcase_add_test(tests, every_pair_gets_the_subnets_similarity);
}
