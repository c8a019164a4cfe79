/* Tasks with [[steps]]: one environment, and an instruction and a verification for each. */
#include "tests/support/suites.h"

#include "tests/support/origin.h"

#define STEPS "[[steps]]\nname = 'one'\n%s\n[[steps]]\nname = 'two'\n"
/* Writes the word that the step's instruction ends with. */
#define OBEY "sed 's/.* //' /workspace/INSTRUCTION.md >> /app/out"

static void write_steps(const char *top, const char *in_first)
{
    write_task("parts", (struct task_files){ format("%s\n" STEPS, top, in_first),
                                             "check word grep -qx $(cat /tests/word) /app/out\n"
                                             "check given test -e /app/given" });
    shell("cd suite/scenarios/parts; rm instruction.md; for step in one two; do\n"
          "mkdir -p steps/$step/tests steps/$step/solution; cd steps/$step\n"
          "echo Write $step > instruction.md; echo $step > tests/word\n"
          "echo \"echo $step >> /app/out\" > solution/solve.sh; cd ../..; done");
    write_text("suite/scenarios/parts/steps/one/workdir/setup.sh", "touch given\r\n");
}

static void assert_audits_agree(void)
{
    assert_exit(TRAJRUN("score", "run"), 0);
    assert_exit(TRAJRUN("replay", "run"), 0);
    assert_exit(TRAJRUN("report", "run"), 0);
}

START_TEST(each_step_has_its_own_instruction_and_tests)
{
    write_steps(_i ? "artifacts = ['out', 'given']\nverifier.environment_mode = 'separate'" : "",
                "");
    assert_exit(EVAL("--model", "reference"), 0);
    assert_json(result_at("episodes.0.quality"), "1.0");
    assert_json(result_at("episodes.0.total"), "4");
    assert_audits_agree();
    forget_run();
    assert_exit(EVAL_COMMAND(OBEY "; ls /tests /solution 2> /dev/null; true"), 0);
    assert_json(result_at("episodes.0.quality"), "1.0");
    assert_lacks(episode_file("parts", "answer.txt"), ".sh");
    forget_run();
    assert_exit(EVAL_COMMAND("echo one > /app/out"), 0);
    assert_json(result_at("episodes.0.quality"), "0.75");
    assert_json(result_at("episodes.0.checks.2.id"), "\"two: word\"");
    assert_json(result_at("evaluation.mean_reward"), "0.5");
    assert_audits_agree();
}
END_TEST

START_TEST(a_step_below_its_min_reward_fails_those_after_it)
{
    write_steps("", "min_reward = 1");
    assert_exit(EVAL_COMMAND("echo two > /app/out"), 0);
    assert_json(result_at("episodes.0.quality"), "0.25");
    assert_json(result_at("episodes.0.checks.2.id"), "\"two: not_played\"");
    assert_audits_agree();
}
END_TEST

START_TEST(each_steps_verifier_may_download)
{
    write_steps("", "");
    edit_file("suite/scenarios/parts/tests/test.sh", "check given",
              format("check fetched curl -sf 127.0.0.1:%d\ncheck given", origin_start()));
    assert_exit(EVAL_COMMAND(OBEY, "--verifier-host", "127.0.0.1", "--repeats", "3"), 0);
    assert_json(result_at("evaluation.final_score"), "1.0");
}
END_TEST

START_TEST(under_the_final_strategy_only_the_last_step_counts)
{
    write_steps("multi_step_reward_strategy = 'final'", "");
    assert_exit(EVAL_COMMAND("echo two > /app/out"), 0);
    assert_json(result_at("episodes.0.quality"), "1.0");
    assert_json(result_at("episodes.0.total"), "2");
    assert_json(result_at("evaluation.mean_reward"), "1.0");
}
END_TEST

START_TEST(an_agent_that_wrecks_the_next_steps_setup_is_scored)
{
    write_steps("", "");
    write_text("suite/scenarios/parts/steps/two/workdir/setup.sh", "test ! -e wrecked\n");
    assert_exit(EVAL_COMMAND(OBEY "; touch /app/wrecked"), 0);
    assert_json(result_at("episodes.0.status"), "\"scored\"");
    assert_json(result_at("episodes.0.quality"), "0.5");
    assert_audits_agree();
}
END_TEST

START_TEST(the_agent_waits_for_a_health_check)
{
    struct invocation run;

    write_task("slow", (struct task_files){ "[environment.healthcheck]\ninterval_sec = 0.1\n"
                                            "retries = 5\ncommand = 'echo >> tries; "
                                            "test $(wc -l < tries) = 3'",
                                            "check any true" });
    assert_exit(EVAL_COMMAND("wc -l < tries"), 0);
    ck_assert_str_eq(episode_file("slow", "answer.txt"), "3\n");
    forget_run();
    edit_file("suite/scenarios/slow/task.toml", "= 3", "= 0");
    run = EVAL_COMMAND("true");
    assert_exit(run, 3);
    assert_contains(run.err, "its health check still fails");
}
END_TEST

START_TEST(an_agent_that_leaves_no_room_for_the_next_step_is_scored)
{
    write_steps("", "");
    write_text("suite/scenarios/parts/steps/two/workdir/data", format("%*s", 2000000, ""));
    assert_exit(EVAL_COMMAND(OBEY "; head -c 7M /dev/zero > /app/ballast", "--disk", "8"), 0);
    assert_contains(result_at("episodes.0.detail")->valuestring, "No space left");
    assert_json(result_at("episodes.0.quality"), "0.5");
    assert_audits_agree();
}
END_TEST

/* The health check is started many times, so that one of them is stopped before its exec. */
START_TEST(a_process_that_stops_all_others_cannot_hold_the_run_up)
{
    write_steps("", "");
    edit_file("suite/scenarios/parts/task.toml", "name = 'two'",
              "name = 'two'\nhealthcheck = {command = 'test ! -e /app/stopping', "
              "timeout_sec = 0.5, interval_sec = 0.01, retries = 4}");
    assert_exit(EVAL_COMMAND(OBEY "; touch /app/stopping; agent=$$; setsid sh -c \"while kill -0 "
                                  "$agent; do :; done; while :; do kill -STOP -1; done\" "
                                  "2> /dev/null &",
                             "--cpus", "2"),
                0);
    assert_json(result_at("episodes.0.quality"), "0.5");
}
END_TEST

/* An ordinary user has no cgroup here, so CPU time is held by a ulimit. */
START_TEST(a_short_time_limit_cuts_neither_a_later_step_nor_the_reference_short)
{
    const char *has_time = "test $(ulimit -t) = unlimited || test $(ulimit -t) -ge 600 || exit\n";

    write_steps("", _i ? "" : "agent.timeout_sec = 20");
    edit_file("suite/scenarios/parts/steps/two/solution/solve.sh", "echo",
              format("%secho", has_time));
    run_unprivileged(false);
    assert_exit(_i ? EVAL_COMMAND(OBEY, "--timeout", "20") : EVAL("--model", "reference"), 0);
    assert_json(result_at("episodes.0.quality"), "1.0");
}
END_TEST

START_TEST(a_pack_cannot_reach_the_setup_of_a_tasks_only_step)
{
    write_steps("environment.workdir = '/workspace'", "");
    edit_file("suite/scenarios/parts/task.toml", "[[steps]]\nname = 'two'\n", "");
    edit_file("suite/scenarios/parts/tests/test.sh", "/app/given", "/workspace/given");
    edit_file("suite/scenarios/parts/steps/one/workdir/setup.sh", "touch",
              "test ! -e wrecked && touch");
    shell("rm -r suite/scenarios/parts/steps/two");
    write_text("SKILL.md",
               "{\"schema_version\": 1, \"files\": {\"SKILL.md\": \"Work.\", \"wrecked\": \"\"}}");
    assert_exit(EVAL_COMMAND(OBEY), 0);
    assert_json(result_at("episodes.0.quality"), "1.0");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_step_has_its_own_instruction_and_tests, 0, 2);
    tcase_add_test(tests, a_step_below_its_min_reward_fails_those_after_it);
    tcase_add_test(tests, each_steps_verifier_may_download);
    tcase_add_test(tests, under_the_final_strategy_only_the_last_step_counts);
    tcase_add_test(tests, an_agent_that_wrecks_the_next_steps_setup_is_scored);
    tcase_add_test(tests, the_agent_waits_for_a_health_check);
    tcase_add_test(tests, an_agent_that_leaves_no_room_for_the_next_step_is_scored);
    tcase_add_test(tests, a_process_that_stops_all_others_cannot_hold_the_run_up);
    tcase_add_loop_test(tests, a_short_time_limit_cuts_neither_a_later_step_nor_the_reference_short,
                        0, 2);
    tcase_add_test(tests, a_pack_cannot_reach_the_setup_of_a_tasks_only_step);
}
