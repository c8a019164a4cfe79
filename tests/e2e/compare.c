#include "tests/support/suites.h"

#include <math.h>

#define QUALITIES(...) (double[]){ __VA_ARGS__ }, sizeof((double[]){ __VA_ARGS__ }) / sizeof(double)
#define HEAD "{\"format\": 1, \"config_digest\": \"d\", \"config\": {},\n"
#define EPISODE "{\"scenario\": \"s\", \"seed\": 0, \"status\": \"scored\""

/* A result of one scenario, with an episode for each quality; NAN is an unscored one. Its one check
 * passes above 0.5, and has the scenario's name. */
static void write_run(const char *path, const char *name, const double *qualities, size_t count)
{
    cJSON *result = parse_json(HEAD "\"episodes\": []}");

    json_add(result, "source", json_string(name));
    json_add(result, "pack_hash", json_string(name));
    for (size_t i = 0; i < count; i++) {
        cJSON *entry = json_push(json_get(result, "episodes"), json_object());
        cJSON *check = json_push(json_add(entry, "checks", json_array()), json_object());

        json_add(entry, "scenario", json_string(name));
        json_add(entry, "seed", json_number((double)i));
        json_add(entry, "status", json_string(isnan(qualities[i]) ? "unscored" : "scored"));
        json_add(entry, "end", json_string(isnan(qualities[i]) ? "provider" : "finished"));
        json_add(entry, "quality_exact", json_number(qualities[i]));
        json_add(json_add(entry, "usage", json_object()), "cost_usd", json_number(0.25));
        json_add(check, "id", json_string(name));
        json_add(check, "passed", json_bool(qualities[i] > 0.5));
    }
    write_text(path, kept(json_dumps(result, 0)));
}

static const char *compared(const char *a, const char *b)
{
    struct invocation run = TRAJRUN("compare", a, b, "--json", "report.json");

    assert_exit(run, 0);
    return run.out;
}

static cJSON *report_at(const char *path)
{
    return json_at(read_json("report.json"), path);
}

START_TEST(the_difference_is_b_minus_a)
{
    write_run("low/result.json", "s", QUALITIES(0.25, 0.25, 0.5, 0.25));
    write_run("é high.json", "s", QUALITIES(1, 0.75, 1, 1));
    assert_contains(compared("low", "é high.json"), "B is better than A, by 0.6250.");
    assert_json(report_at("scenarios.0.flipped"), "[{\"id\": \"s\", \"gained\": 4, \"lost\": 0}]");
    assert_contains(compared("é high.json", "low"), "B is worse than A, by 0.6250.");
    assert_json(report_at("total.difference"), "-0.625");
    assert_json(report_at("scenarios.0.flipped.0.lost"), "4");
}
END_TEST

START_TEST(what_is_unscored_or_unpaired_is_named_and_never_a_zero)
{
    const char *out;

    write_run("a", "s", QUALITIES(0.25, NAN, 0.5, 0.25, 1));
    write_run("b", "s", QUALITIES(0.75, 1, 0.5, 0.5));
    out = compared("a", "b");
    assert_contains(out, "s, seed 1: A unscored: provider, B scored");
    assert_contains(out, "s, seed 4: A scored, B absent");
    assert_contains(out, "Too close to call: about 7 repeats");
    assert_contains(out, "3 of 5 pairs");
    assert_json(report_at("total"),
                "{\"pairs\": 3, \"a\": 0.3333, \"b\": 0.5833, \"difference\": 0.25, "
                "\"standard_error\": 0.1443, \"degrees_of_freedom\": 2.0, \"low\": -0.371, "
                "\"high\": 0.871, \"a_cost_usd\": 0.75, \"b_cost_usd\": 0.75}");
    write_run("b", "s", QUALITIES(NAN, 1));
    assert_contains(TRAJRUN("compare", "a", "b").err, "no episode is scored in both a and b");
}
END_TEST

START_TEST(one_repeat_gets_no_verdict_and_text_stays_text)
{
    const char *out;

    write_run("a", "\033[2J", QUALITIES(0));
    write_run("b", "\033[2J", QUALITIES(1));
    out = compared("a", "b");
    assert_contains(out, "cannot estimate noise, since a scenario has only one pair");
    assert_contains(out, "\\x1b[2J: B gained it in 1");
    assert_lacks(out, "\033");
    assert_json(report_at("verdict"), "\"unknown\"");
    assert_json(report_at("total.low"), "null");
}
END_TEST

START_TEST(real_runs_give_the_lift_and_need_force_when_made_differently)
{
    struct invocation run;

    write_workplace("door");
    write_workplace("gate");
    assert_exit(TRAJRUN("eval", "--no-skill", "--suite", "suite", "--model", "reference",
                        "--repeats", "2", "-o", "bare"),
                0);
    run = EVAL("--model", "reference", "--repeats", "2", "--max-turns", "9");
    assert_contains(run.out, "QUALITY  STD ERR");
    assert_contains(run.out, "Standard error 0.0000 over 2 repeats: no variance seen");
    run = TRAJRUN("compare", "bare", "run");
    assert_exit(run, 2);
    assert_contains(run.err, "limits.max_turns (500 in A, 9 in B)");
    run = TRAJRUN("compare", "bare", "run/result.json", "--force");
    assert_exit(run, 0);
    assert_contains(run.out, "differ in limits.max_turns");
    assert_contains(run.out, "the lift of B's skill");
    assert_contains(run.out, "TOTAL         4   2.0000   2.0000   +0.0000  no variance seen");
}
END_TEST

START_TEST(the_report_never_replaces_a_result)
{
    const char *before;

    write_run("a/result.json", "s", QUALITIES(1));
    write_run("b", "s", QUALITIES(0));
    before = shell("cat a/result.json b");
    assert_exit(TRAJRUN("compare", "a", "b", "--json", "./a/result.json"), 2);
    assert_contains(TRAJRUN("compare", "a", "b", "--json", "b").err, "would overwrite");
    ck_assert_str_eq(shell("cat a/result.json b"), before);
}
END_TEST

static const struct {
    const char *text;
    const char *message;
} bad_results[] = {
    { "[]", "b: line 1: " },
    { "{\"files\": {}}", "b: line 1: a run's result has no \"format\"" },
    { HEAD "\"episodes\": [7]}", "b: line 2: " },
    { HEAD "\"episodes\": [" EPISODE "}]}", "line 2: a scored episode has no \"quality_exact\"" },
    { HEAD "\"episodes\": [" EPISODE ", \"quality_exact\": 1.5}]}", "must be from 0 to 1" },
    { HEAD "\"episodes\": [" EPISODE ", \"quality_exact\": 1, \"checks\": [{}]}]}", "no \"id\"" },
    { HEAD "\"episodes\": [" EPISODE ", \"quality_exact\": 1}, " EPISODE
           ", \"quality_exact\": 0}]}",
      "seed 0 of \"s\" is there twice" },
    { "{\"format\": 2, \"config_digest\": \"d\", \"config\": {}, \"episodes\": []}", "format 1" },
    { "{\"format\": 1, \"config_digest\": \"e\", \"config\": {}, \"episodes\": []}",
      "config_digest (\"d\" in A, \"e\" in B)" },
};

START_TEST(a_bad_result_is_refused_with_its_cause)
{
    struct invocation run;

    write_run("a", "s", QUALITIES(1));
    write_text("b", bad_results[_i].text);
    run = TRAJRUN("compare", "a", "b", "--json", "-");
    assert_exit(run, 2);
    assert_contains(run.err, bad_results[_i].message);
    assert_json(json_at(parse_json(run.out), "error.kind"), "\"usage\"");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_difference_is_b_minus_a);
    tcase_add_test(tests, what_is_unscored_or_unpaired_is_named_and_never_a_zero);
    tcase_add_test(tests, one_repeat_gets_no_verdict_and_text_stays_text);
    tcase_add_test(tests, real_runs_give_the_lift_and_need_force_when_made_differently);
    tcase_add_test(tests, the_report_never_replaces_a_result);
    tcase_add_loop_test(tests, a_bad_result_is_refused_with_its_cause, 0, ARRAY_LEN(bad_results));
}
