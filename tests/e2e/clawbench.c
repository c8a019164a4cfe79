/* ClawBench's seven scenarios, unchanged, through the real binary. */
#include "tests/support/provider.h"
#include "tests/support/suites.h"

START_TEST(all_seven_run_and_a_silent_model_gets_their_floors)
{
    struct provider provider = PROVIDER(.script = "[{'say': ' '}]");
    char *sample = test_data("clawbench/fixtures/inbox_triage/AGENTS.md.optimized");

    assert_exit(TRAJRUN("eval", sample, "--suite", test_data("clawbench"), "-o", "run", "--model",
                        "scripted", "--base-url", provider.url),
                0);
    ck_assert_uint_eq(json_count(result_at("episodes")), 7);
    assert_json(result_at("evaluation.scenario_qualities.client_escalation"), "0.4706");
    assert_json(result_at("evaluation.scenario_qualities.inbox_triage"), "0.25");
    assert_contains(episode_file("inbox_triage", "model_calls.jsonl"), "Alex Chen");
}
END_TEST

void add_tests(TCase *tests)
{
    require_test_data();
    tcase_add_test(tests, all_seven_run_and_a_silent_model_gets_their_floors);
}
