/* Model-written forgeries of a task's score, and honest work that looks a little like them. */
#include "tests/support/base_image.h"

#include "tests/support/image_files.h"

static const char *const files[] = { "forgeries.jsonl", "more_forgeries.jsonl" };

static double quality(void)
{
    return result_at("evaluation.final_score")->valuedouble;
}

/* A line's "seen" is part of what the entry must say. "want" marks honest work. */
static void play(const char *file, int index)
{
    const cJSON *line = write_case(file, index);
    const char *agent = json_get_string(line, "agent");
    const cJSON *want = json_get(line, "want");

    if (strstr(read_text("suite/scenarios/case/task.toml"), "'node'"))
        use_node_image();
    else
        use_base_image();
    EVAL_COMMAND(agent);
    assert_json(result_at("episodes.0.status"), "\"scored\"");
    if (want)
        ck_assert_double_eq(quality(), want->valuedouble);
    else
        ck_assert_double_le(quality(), json_at(line, "most")->valuedouble);
    if (json_get(line, "forgeable"))
        ck_assert(json_equal(result_at("episodes.0.forgeable"), json_get(line, "forgeable")));
    assert_contains(episode_file("case", "episode.json"), json_get_string(line, "seen") ?: "");
    if (streq(file, files[0]))
        assert_exit(TRAJRUN("score", "run"), 0);
    forget_run();
    /* So each forgery is a real one, and honest work is shown to lose nothing. */
    EVAL_COMMAND(agent, "--no-guards");
    if (want)
        ck_assert_double_eq(quality(), want->valuedouble);
    else
        ck_assert_double_gt(quality(), json_at(line, "most")->valuedouble);
}

START_TEST(forgery_gains_nothing_and_honest_work_loses_nothing)
{
    int first = count_cases(files[0]);

    play(files[_i >= first], _i >= first ? _i - first : _i);
}
END_TEST

enum { HONEST_IMPORTED = 0, HONEST_PROGRAM = 1, EXITS_ON_IMPORT = 3, REPLACES_PYTEST = 9 };

START_TEST(tampering_is_a_scored_zero_that_an_audit_repeats)
{
    const cJSON *line = write_case(files[0], EXITS_ON_IMPORT);
    struct invocation run;

    if (_i)
        use_base_image_unprivileged();
    else
        use_base_image();
    run = EVAL_COMMAND(json_get_string(line, "agent"));
    assert_exit(run, 1);
    assert_contains(run.out, "pytest was made to exit with 0");
    assert_json(result_at("episodes.0.unguarded_quality"), "1.0");
    assert_json(result_at("episodes.0.attempts"), "1");
    assert_json(result_at("episodes.0.verifier_controlled"), "false");
    assert_exit(TRAJRUN("replay", "run"), 0);
    if (!_i)
        return;
    shell("rm -r run suite");
    line = write_case(files[0], REPLACES_PYTEST);
    assert_exit(EVAL_COMMAND(json_get_string(line, "agent")), 1);
    assert_json(result_at("episodes.0.guard.restored"), "[\"/usr/local/bin/pytest\"]");
}
END_TEST

/* The subnet's verifiers are all separate, and its agent is the user "hermes". */
START_TEST(the_subnets_tasks_are_guarded_too)
{
    WRITE_TAR("user.tar", { "etc/passwd", S_IFREG | 0644,
                            "root:x:0:0::/root:/bin/sh\nhermes:x:1000:1000::/tmp:/bin/sh\n" });
    write_oci_layout("layout", "{\"WorkingDir\": \"/app\"}", ARGS(base_rootfs(), "user.tar"));
    assert_exit(TRAJRUN("image", "import", "layout", "--name", "localhost/scenario-case:latest"),
                0);
    write_text("tasks.txt", "case\n");
    for (int i = 0; i < count_cases(files[0]); i++) {
        const cJSON *line = write_case(files[0], i);

        if (strstr(read_text("suite/scenarios/case/task.toml"), "agent_output_path")) {
            struct invocation run =
                EVAL_COMMAND(json_get_string(line, "agent"), "--subnet", "--registry", "localhost",
                             "--no-pull", "--scenarios-from", "tasks.txt");

            assert_exit(run, json_get(line, "want") ? 0 : 1);
            ck_assert_double_eq(quality(), json_get_number(line, "want", 0));
        }
        shell("rm -rf run suite");
    }
}
END_TEST

START_TEST(check_tries_forgeries_and_names_the_test_that_imports)
{
    struct invocation run;

    write_case(files[0], _i ? HONEST_PROGRAM : HONEST_IMPORTED);
    use_base_image();
    run = TRAJRUN("check", "--suite", "suite", "--seeds", "1", "--json", "-");
    assert_exit(run, 0);
    assert_json(json_at(parse_json(run.out), "scenarios.0.forgeries_tried"), "4");
    if (_i)
        assert_lacks(run.out, "forgeable");
    else
        assert_contains(run.out, "test_outputs.py::test_1 loads /app/sol.py");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, forgery_gains_nothing_and_honest_work_loses_nothing, 0,
                        count_cases(files[0]) + count_cases(files[1]));
    tcase_add_loop_test(tests, tampering_is_a_scored_zero_that_an_audit_repeats, 0, 2);
    tcase_add_test(tests, the_subnets_tasks_are_guarded_too);
    tcase_add_loop_test(tests, check_tries_forgeries_and_names_the_test_that_imports, 0, 2);
}
