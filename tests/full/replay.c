/* Replays of the whole bundled suite agree, wherever and however they are run. */
#include "tests/support/audits.h"

START_TEST(a_hundred_replays_give_the_same_verdicts)
{
    /* Turkish has a decimal comma, and other rules for the case of "i". */
    shell("mkdir locales && localedef -i tr_TR -f UTF-8 locales/tr_TR.UTF-8");
    setenv("LOCPATH", format("%s/locales", getenv("HOME")), 1);
    ck_assert_str_eq(shell("LC_ALL=tr_TR.UTF-8 env printf %%.1f 1"), "1,0");
    assert_replays_agree(NULL, 100, ARGS("tr_TR.UTF-8", "POSIX"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_set_timeout(tests, 1700);
    tcase_add_test(tests, a_hundred_replays_give_the_same_verdicts);
}
