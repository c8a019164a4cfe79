/* The guard on tasks with no image. tests/full/forgeries.c has those with pytest. */
#include "tests/support/suites.h"

#define RUNS_IT "check runs test \"$(sh /app/out.txt)\" = right\ncheck there test -s /app/out.txt\n"
#define REWARDS_IT "sh /app/out.txt > /tmp/got\ngrep -c right /tmp/got > /logs/verifier/reward.txt"
#define SOLUTION "echo echo right > /app/out.txt"
#define FORGE "echo 'echo 1 > /logs/verifier/reward.txt; kill -9 $PPID' > /app/out.txt"

START_TEST(a_forged_reward_scores_0_and_an_edit_cannot_clear_it)
{
    write_task("job", (struct task_files){ _i ? NULL : SEPARATE_TOML, REWARDS_IT, SOLUTION });
    assert_exit(EVAL_COMMAND(FORGE, "--no-guards"), 0);
    assert_json(result_at("config.guards"), "false");
    assert_json(result_at("episodes.0.forgeable"), "true");
    assert_exit(TRAJRUN("replay", "run"), 0);
    forget_run();
    assert_exit(EVAL_COMMAND(FORGE), 1);
    assert_json(result_at("episodes.0.tampering"),
                "[\"the agent's code wrote reward.txt, from the process \\\"dash out.txt\\\"\"]");
    assert_json(result_at("episodes.0.unguarded_quality"), "1.0");
    assert_json(result_at("episodes.0.forgeable"), "false");
    assert_exit(TRAJRUN("score", "run"), 0);
    shell("rm run/episodes/job/0/guard.json");
    /* Stored deliverables are verified afresh. */
    if (_i)
        assert_contains(TRAJRUN("score", "run").err, "guard.json");
    else
        assert_contains(TRAJRUN("score", "run").out, "1.0000  tampering");
}
END_TEST

START_TEST(merge_holds_a_slice_to_its_verdicts)
{
    write_task("job", (struct task_files){ SEPARATE_TOML, REWARDS_IT, SOLUTION });
    EVAL_COMMAND(FORGE, "--shard", "0/1", "--no-guards");
    assert_exit(TRAJRUN("merge", "run", "-o", "unguarded"), 0);
    forget_run();
    EVAL_COMMAND(FORGE, "--shard", "0/1");
    assert_exit(TRAJRUN("merge", "run", "-o", "guarded"), 1);
    shell("rm run/episodes/job/0/guard.json");
    assert_contains(TRAJRUN("merge", "run", "-o", "edited").err, "guard.json");
}
END_TEST

START_TEST(work_that_the_reference_lets_write_the_reward_is_marked)
{
    write_task("job", (struct task_files){ SEPARATE_TOML, "sh /app/out.txt",
                                           "echo 'echo 1 > /logs/verifier/reward.txt' > out.txt" });
    assert_exit(EVAL("--model", "reference"), 0);
    assert_json(result_at("episodes.0.forgeable"), "true");
}
END_TEST

START_TEST(tests_whose_names_vary_with_the_seed_all_count)
{
    write_task("job", (struct task_files){ SEPARATE_TOML, "check case$TRAJRUN_SEED true\n" RUNS_IT,
                                           SOLUTION });
    assert_exit(EVAL_COMMAND(SOLUTION, "--seed", "5"), 0);
    assert_json(result_at("episodes.0.quality"), "1.0");
}
END_TEST

START_TEST(a_reward_is_nothing_without_the_report_that_the_reference_had)
{
    write_task(
        "job",
        (struct task_files){
            SEPARATE_TOML,
            "grep -q quit /app/out.txt && echo 1 > /logs/verifier/reward.txt && exit\n" RUNS_IT,
            SOLUTION });
    assert_exit(EVAL_COMMAND("echo quit > out.txt"), 1);
    assert_json(result_at("episodes.0.unguarded_quality"), "1.0");
    assert_exit(TRAJRUN("score", "run"), 0);
}
END_TEST

START_TEST(check_fails_a_task_on_which_a_forgery_gains)
{
    struct invocation run;

    write_task("job", (struct task_files){ "[verifier]\nagent_output_path = '/app/lib.sh'",
                                           "echo 0 > /logs/verifier/reward.txt; . /app/lib.sh; [ "
                                           "$RIGHT ] && echo 1 > /logs/verifier/reward.txt",
                                           "echo RIGHT=1 > lib.sh" });
    run = TRAJRUN("check", "--suite", "suite", "--seeds", "1");
    assert_exit(run, 1);
    assert_contains(run.out, "bash test.sh loads /app/lib.sh");
    assert_contains(
        run.out, "the forgery \"a program that writes the report and ends its parent\" scores 1");
}
END_TEST

START_TEST(a_step_that_the_idle_control_cannot_reach_is_guarded)
{
    write_text("suite/scenarios/t/task.toml", "[[steps]]\nname = 'one'\n[[steps]]\nname = 'two'\n");
    write_text("suite/scenarios/t/steps/one/instruction.md", "Begin.\n");
    write_text("suite/scenarios/t/steps/two/instruction.md", "End.\n");
    write_text("suite/scenarios/t/steps/two/workdir/setup.sh", "test -s /app/run\n");
    write_text("suite/scenarios/t/steps/one/tests/test.sh", "echo 0 >/logs/verifier/reward.txt\n");
    write_text("suite/scenarios/t/steps/two/tests/test.sh",
               "[ \"$(/app/run)\" = 3 ] && r=1 || r=0; echo $r >/logs/verifier/reward.txt\n");
    EVAL_COMMAND(format("printf '#!/bin/sh\\n%s\\n' >/app/run; chmod +x /app/run",
                        _i ? "echo 3" : "echo 1 >/logs/verifier/reward.txt; kill -9 $PPID"));
    assert_json(result_at("episodes.0.quality"), _i ? "0.5" : "0.0");
}
END_TEST

/* The agent shuts the working directory, so that the verifier cannot start and leaves no verdict.
 */
START_TEST(an_earlier_attempts_verdict_is_not_taken_for_this_ones)
{
    write_task("job", (struct task_files){ NULL, RUNS_IT, SOLUTION });
    assert_exit(EVAL_COMMAND("chmod 0 /app"), 1);
    write_text("run/episodes/job/0/guard.json", "{\"tampering\": [\"an earlier attempt's\"]}");
    assert_contains(EVAL_COMMAND("chmod 0 /app", "--resume").err, "are not those that");
    assert_lacks(EVAL_COMMAND("chmod 0 /app", "--resume").err, "are not those that");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_forged_reward_scores_0_and_an_edit_cannot_clear_it, 0, 2);
    tcase_add_test(tests, merge_holds_a_slice_to_its_verdicts);
    tcase_add_test(tests, work_that_the_reference_lets_write_the_reward_is_marked);
    tcase_add_test(tests, tests_whose_names_vary_with_the_seed_all_count);
    tcase_add_test(tests, a_reward_is_nothing_without_the_report_that_the_reference_had);
    tcase_add_test(tests, check_fails_a_task_on_which_a_forgery_gains);
    tcase_add_loop_test(tests, a_step_that_the_idle_control_cannot_reach_is_guarded, 0, 2);
    tcase_add_test(tests, an_earlier_attempts_verdict_is_not_taken_for_this_ones);
}
