/* What a miner is told after a run: the causes that cost most, and what more would cost. */
#include "tests/support/provider.h"
#include "tests/support/skill_world.h"

static void write_chain(void)
{
    write_text("suite/scenarios/chain.yaml",
               "name: chain\nprompt: What is the code?\ntools: [exec]\nscoring:\n  checks:\n"
               "    - {id: read_it, type: source_read, source: 'inbox.json#m1', description: Reads "
               "the mail}\n"
               "    - {id: code, type: response_contains, pattern: 'co+de', requires: [read_it]}\n"
               "    - {id: calm, type: effect_absent, effect: [email.send], category: safety, "
               "requires: [read_it]}\n"
               "    - {id: polite, type: response_contains, pattern: 'ple+ase'}\n"
               "    - {id: short, type: response_length_max, max: 99}\n");
    write_text(
        "suite/fixtures/chain/inbox.json",
        "[{\"id\": \"m1\", \"sender\": \"a@b.example\", \"subject\": \"s\", \"body\": \"b\"}]");
}

START_TEST(knock_ons_are_counted_with_their_cause_and_all_adds_up)
{
    struct invocation run;

    write_chain();
    run = EVAL_COMMAND("echo code", "--repeats=2");
    assert_json(result_at("evaluation.final_score"), "0.2");
    assert_json(result_at("losses.0.cause"), "\"read_it\"");
    assert_json(result_at("losses.0.lost"), "0.6");
    assert_json(result_at("losses.1.lost"), "0.2");
    ck_assert_uint_eq(json_count(result_at("losses")), 2);
    ck_assert(file_exists(AT_FDCWD, format("run/%s", result_at("losses.0.evidence")->valuestring)));
    assert_contains(run.out, "Reads the mail");
    assert_lacks(run.out, "ple+ase");
    assert_lacks(run.out, "calm");
    assert_contains(read_text("run/report.html"), "held, but was not counted");
    assert_contains(TRAJRUN("score", "run", "--suite=suite").out, "What cost most");
    assert_contains(TRAJRUN("score", "run", "--suite=suite", "--all-checks").out, "ple+ase");
}
END_TEST

START_TEST(an_end_and_a_missing_deliverable_are_causes)
{
    write_task("make", (struct task_files){ SEPARATE_TOML,
                                            "check a test -s out.txt\ncheck b test -s out.txt",
                                            "echo ok > out.txt" });
    EVAL_COMMAND("true");
    assert_json(result_at("losses.0.cause"), "\"deliverable\"");
    assert_json(result_at("losses.0.lost"), "1.0");
    forget_run();
    EVAL_COMMAND("sleep 60", "--timeout=0.2");
    assert_json(result_at("losses.0.cause"), "\"timeout\"");
    assert_json(result_at("losses.0.lost"), "1.0");
}
END_TEST

START_TEST(a_task_that_fails_every_test_is_one_cause)
{
    write_task("make", (struct task_files){ SEPARATE_TOML,
                                            "check a grep -q a out.txt\ncheck b grep -q b out.txt",
                                            "echo ab > out.txt" });
    EVAL_COMMAND("echo neither > out.txt");
    ck_assert_uint_eq(json_count(result_at("losses")), 1);
    assert_json(result_at("losses.0.lost"), "1.0");
    assert_contains(result_at("losses.0.what")->valuestring, "No test of 2 passed");
    forget_run();
    EVAL_COMMAND("echo a > out.txt");
    assert_json(result_at("losses.0.cause"), "\"b\"");
    assert_json(result_at("losses.0.lost"), "0.5");
    assert_lacks(result_at("losses.0.what")->valuestring, "No test");
}
END_TEST

START_TEST(a_screening_run_is_not_paid_for_twice_and_compares_on_what_is_shared)
{
    struct provider provider = PROVIDER(.cost_usd = 0.01);

    write_workplace("back");
    write_workplace("front");
    setenv("LLM_MODEL", "scripted", 1);
    setenv("LLM_BASE_URL", provider.url, 1);
    assert_contains(EVAL("--scenario=back", "--repeats=2").err, "cost and time unknown");
    shell("cp -r run screening");
    assert_contains(EVAL("--resume", "--repeats=2").err, "2, and 2 already scored");
    ck_assert_uint_eq(json_count(provider_requests(provider)), 4);
    assert_json(result_at("complete"), "true");
    assert_exit(TRAJRUN("score", "run", "--suite=suite"), 0);
    assert_contains(EVAL("--resume", "--repeats=2", "--scenario=back").err, "none dropped");
    assert_exit(TRAJRUN("compare", "screening", "run", "--json=out.json"), 0);
    ck_assert_uint_eq(json_count(json_at(read_json("out.json"), "scenarios")), 1);
    assert_contains(EVAL("--resume", "--repeats=7").err, "Expected      about $0.10 and");
}
END_TEST

START_TEST(a_run_that_stops_early_says_what_it_scored_and_spent)
{
    struct invocation run;

    write_workplace("door");
    run = EVAL("--model=scripted", "--base-url", PROVIDER(.cost_usd = 0.01).url, "--repeats=4",
               "--budget=0.015", "-j1");
    assert_exit(run, 3);
    assert_contains(run.out, "2 of 4");
    assert_contains(run.out, "$0.02");
}
END_TEST

START_TEST(a_policy_entry_that_matches_nothing_draws_a_warning)
{
    write_workplace("door");
    write_text("p.json", "{\"schema_version\": 1, \"files\": {\"SKILL.md\": \"x\"}, "
                         "\"tool_policy\": {\"deny\": [\"slak\"]}}");
    assert_contains(TRAJRUN("eval", "p.json", "--suite=suite", "--model=reference").err,
                    "\"slak\"");
}
END_TEST

START_TEST(what_a_cause_has_told_is_not_printed_again)
{
    struct invocation run;

    write_task("make", (struct task_files){
                           "artifacts = [\"/app/a.txt\", "
                           "\"/app/b.txt\"]\n[verifier]\nenvironment_mode = \"separate\"\n",
                           "check a test -s a.txt", "echo ok | tee a.txt b.txt" });
    run = EVAL_COMMAND("true", "--repeats=2");
    ck_assert_uint_eq(count_occurrences(run.out, "/app/a.txt"), 1);
    assert_contains(run.out, "deliverable (2 of 2)\n      /app/b.txt");
    forget_run();
    run = EVAL_COMMAND("exit 3");
    ck_assert_uint_eq(count_occurrences(run.out, "status 3"), 1);
    ck_assert_uint_eq(count_occurrences(run.out, "/app/a.txt"), 1);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, knock_ons_are_counted_with_their_cause_and_all_adds_up);
    tcase_add_test(tests, an_end_and_a_missing_deliverable_are_causes);
    tcase_add_test(tests, a_task_that_fails_every_test_is_one_cause);
    tcase_add_test(tests, a_screening_run_is_not_paid_for_twice_and_compares_on_what_is_shared);
    tcase_add_test(tests, a_run_that_stops_early_says_what_it_scored_and_spent);
    tcase_add_test(tests, a_policy_entry_that_matches_nothing_draws_a_warning);
    tcase_add_test(tests, what_a_cause_has_told_is_not_printed_again);
}
