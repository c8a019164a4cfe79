/* The bundled suite holds to its bounds over twenty seeds. */
#include "tests/support/checks.h"

START_TEST(references_score_one_and_cheats_little)
{
    assert_bundled_scenarios_sound("20");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_set_timeout(tests, 1700);
    tcase_add_test(tests, references_score_one_and_cheats_little);
}
