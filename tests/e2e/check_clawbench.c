/* What `check` says of ClawBench's scenarios, which have no references. */
#include "tests/support/checks.h"

START_TEST(idle_floors_and_the_quadratic_pattern_are_reported)
{
    struct invocation run =
        TRAJRUN("check", "--suite", test_data("clawbench"), "--json", "check.json");

    assert_exit(run, 0);
    assert_json(checked_at("scenarios.0.name"), "\"client_escalation\"");
    assert_json(checked_at("scenarios.0.probes.idle"),
                "{\"quality\": 0.4706, \"passed\": 8, \"total\": 17, \"seed\": 0}");
    assert_json(checked_at("scenarios.3.name"), "\"inbox_triage\"");
    assert_json(checked_at("scenarios.3.floor"), "0.25");
    assert_contains(run.out, " 8/17 ");
    assert_contains(run.out, " 2/8 ");
    assert_contains(run.out,
                    "hiring_debrief.yaml: line 134: the pattern of both_candidates_covered");
    assert_contains(run.out, "takes quadratic time");
    assert_contains(run.out, "has no \"reference\"");
    assert_exit(TRAJRUN("check", "--suite", test_data("clawbench"), "--scenario", "inbox_triage",
                        "--max-floor", "0.2"),
                1);
}
END_TEST

void add_tests(TCase *tests)
{
    require_test_data();
    tcase_add_test(tests, idle_floors_and_the_quadratic_pattern_are_reported);
}
