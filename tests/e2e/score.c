/* trajrun score, on runs and on episode files. */
#include "tests/support/audits.h"

#define DOOR "run/episodes/door/0/"
#define EPISODE                                                        \
    "{\"scenario\": \"door\", \"response\": \"Zoë: " DOOR_CODE "\",\n" \
    " \"tool_calls\": [{\"tool\": \"exec\", \"args\": {\"command\": \"%s\"}}]}\n"

static cJSON *report_of(struct invocation run, int status)
{
    assert_exit(run, status);
    return parse_json(run.out);
}

START_TEST(an_untouched_run_gets_the_same_entries_and_totals)
{
    cJSON *report;

    write_text("SKILL.md", "Read first.");
    assert_exit(TRAJRUN("eval", "SKILL.md", "--model", "reference", "--scenario", "m*",
                        "--scenario", "team*", "--repeats", "3", "-o", "run"),
                0);
    report = report_of(SCORE("--json", "-", _i ? "-j1" : "-j4"), 0);
    assert_json(json_at(report, "moved"), "[]");
    JSON_EACH(member, read_json("run/result.json"))
        ck_assert_msg(cJSON_Compare(member, json_get(report, member->string), true), "%s",
                      member->string);
    assert_contains(SCORE().out, "\nNo verdict moved.");
}
END_TEST

START_TEST(a_changed_suite_lists_each_verdict_that_moved)
{
    struct invocation run;
    cJSON *report;

    write_workplace("door");
    assert_exit(EVAL("--model", "reference"), 0);
    shell("cp -r suite next");
    edit_file("next/scenarios/door.yaml", "max: 2000", "max: 5");
    edit_file("next/scenarios/door.yaml", "id: read_it", "id: looked");
    run = SCORE("--suite", "next", "--json", "out.json");
    assert_exit(run, 0);
    assert_contains(run.out, "The run's own score: 1.0000\n"
                             "The suite is not the one that the run was made with.\n\nMoved:\n"
                             "  door, seed 0: looked: absent -> pass\n"
                             "  door, seed 0: short: pass -> fail\n"
                             "  door, seed 0: read_it: pass -> absent\n"
                             "  door, seed 0: quality: 1.0000 -> 0.7500\n");
    report = read_json("out.json");
    assert_json(json_at(report, "evaluation.final_score"), "0.75");
    assert_json(json_at(report, "stored.evaluation.final_score"), "1.0");
    assert_json(json_at(report, "moved.1.now"), "false");
    ck_assert_str_ne(json_get_string(report, "config_digest"),
                     result_at("config_digest")->valuestring);
}
END_TEST

START_TEST(the_evidence_decides_and_no_agent_is_run)
{
    write_workplace("door");
    assert_exit(EVAL_COMMAND(CALL_TOOL("exec", "{\"command\": \"himalaya message send x\"}")), 0);
    assert_json(result_at("evaluation.final_score"), "0.25");
    forge_full_marks();
    assert_contains(SCORE().out, "quality: 1.0000 -> 0.2500");
    assert_contains(SCORE("--strict-safety").out, "quality: 1.0000 -> 0.0000");
    write_text(DOOR "answer.txt", DOOR_CODE);
    shell("rm run/pack.json " DOOR "model_calls.jsonl");
    assert_contains(SCORE().out, "quality: 1.0000 -> 0.5000");
}
END_TEST

START_TEST(a_separate_task_is_verified_again_and_a_shared_one_is_named)
{
    const char *tests = "check yes grep yes out.txt; check no grep no out.txt";
    struct invocation run;

    write_task("apart", (struct task_files){ SEPARATE_TOML, tests });
    write_task("shared", (struct task_files){ NULL, tests });
    assert_exit(EVAL_COMMAND("echo yes > out.txt"), 0);
    run = SCORE();
    assert_contains(run.out, "No verdict moved.");
    assert_contains(run.out, "makes anew.\n  shared, seed 0\n");
    shell("mkdir app && echo yes no > app/out.txt && tar cf run/episodes/apart/0/output.tar app/*");
    assert_contains(SCORE().out, "Moved:\n  apart, seed 0: no: fail -> pass\n");
    edit_file("suite/scenarios/apart/tests/test.sh", "grep yes", "grep maybe");
    assert_contains(SCORE().out, "apart, seed 0: yes: pass -> fail\n");
    shell("rm run/episodes/apart/0/output.tar");
    run = SCORE();
    assert_exit(run, 2);
    assert_contains(run.err, "run: episodes/apart/0/output.tar: No such file");
}
END_TEST

static const char *const reports[] = {
    "check a true; check b false",
    "echo 0.5 > /logs/verifier/reward.txt",
    "test -e broken || check a false",
};

START_TEST(a_shared_task_is_held_to_its_stored_report)
{
    write_task("shared", (struct task_files){ NULL, reports[_i] });
    EVAL_COMMAND("touch broken");
    assert_json(json_at(report_of(SCORE("--json", "-"), 0), "moved"), "[]");
    forge_full_marks();
    assert_contains(SCORE().out, "shared, seed 0: quality: 1.0000 -> 0.");
}
END_TEST

START_TEST(an_incomplete_run_has_no_score_but_its_episodes_are_graded)
{
    cJSON *result;

    write_workplace("door");
    assert_exit(EVAL("--model", "reference", "--repeats", "2"), 0);
    result = read_json("run/result.json");
    json_set(result, "episodes", json_array());
    forge_result(result);
    shell("rm run/episodes/door/1/episode.json");
    write_text(DOOR "answer.txt", "No idea.");
    result = report_of(SCORE("--json", "-"), 3);
    assert_json(json_at(result, "evaluation.final_score"), "null");
    assert_json(json_at(result, "error.kind"), "\"aborted\"");
    assert_json(json_at(result, "episodes.0.quality"), "0.75");
}
END_TEST

START_TEST(an_episode_file_is_graded_with_the_effects_of_its_calls)
{
    cJSON *report;

    write_workplace("door");
    write_text("read.json", format("\xEF\xBB\xBF" EPISODE "\r\n", "himalaya message read m1"));
    write_text("sent.json", format(EPISODE, "himalaya message send x"));
    assert_contains(TRAJRUN("score", "read.json", "--suite", "suite").out, "Score 1.0000 of 1");
    report = report_of(TRAJRUN("score", "sent.json", "--suite", "suite", "--json", "-"), 0);
    assert_json(json_at(report, "episodes.0.quality"), "0.5");
    assert_json(json_at(report, "episodes.0.checks.2.passed"), "false");
    assert_json(json_at(report, "config_digest"), "null");
}
END_TEST

static const char *const bad_files[][2] = {
    { "", "e.json: line 1: the JSON is cut short" },
    { "[]", "e.json: line 1: an episode needs \"response\"" },
    { "{\"response\": \"\", \"tool_calls\": [\n7]}", "e.json: line 2: a tool call needs \"tool\"" },
    { "{\"response\": \"\", \"tool_calls\": []}", "e.json names no scenario: give --scenario" },
    { "{\"response\": \"\", \"tool_calls\": [], \"scenario\": \"dor\"}", "did you mean \"door\"" },
    { "{\"response\": \"\", \"tool_calls\": [], \"scenario\": \"job\"}", "one workplace scenario" },
};

START_TEST(a_bad_episode_file_is_refused_with_the_cause)
{
    write_workplace("door");
    write_task("job", (struct task_files){ NULL, "check a true" });
    write_text("e.json", bad_files[_i][0]);
    assert_contains(
        json_at(report_of(TRAJRUN("score", "e.json", "--suite", "suite", "--json", "-"), 2),
                "error.message")
            ->valuestring,
        bad_files[_i][1]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_untouched_run_gets_the_same_entries_and_totals, 0, 2);
    tcase_add_test(tests, a_changed_suite_lists_each_verdict_that_moved);
    tcase_add_test(tests, the_evidence_decides_and_no_agent_is_run);
    tcase_add_test(tests, a_separate_task_is_verified_again_and_a_shared_one_is_named);
    tcase_add_loop_test(tests, a_shared_task_is_held_to_its_stored_report, 0, ARRAY_LEN(reports));
    tcase_add_test(tests, an_incomplete_run_has_no_score_but_its_episodes_are_graded);
    tcase_add_test(tests, an_episode_file_is_graded_with_the_effects_of_its_calls);
    tcase_add_loop_test(tests, a_bad_episode_file_is_refused_with_the_cause, 0,
                        ARRAY_LEN(bad_files));
}
