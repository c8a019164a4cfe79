/* Each hog has a bound of its own, and would do no harm with no limit on it. */
#include "tests/support/suites.h"

#define DO_THE_WORK CALL_TOOL("exec", "{\"command\":\"himalaya message read m1\"}") "; "

static const struct {
    const char *end;
    const char *hog;
} hogs[] = {
    { "processes",
      "bash -c 'f() { (($1)) && { f $(($1 - 1)) & f $(($1 - 1)) & }; sleep 20; }; f 7'" },
    { "memory", "dd if=/dev/zero bs=400M count=1 iflag=fullblock | sleep 20" },
    { "disk", "head -c 64M /dev/zero > /tmp/fill; sleep 20" },
    { "disk", "cd /tmp; seq 20000 | xargs touch; sleep 20" },
    { "output", "yes | head -c 64M; sleep 20" },
    { "output", "yes | head -c 64M >&2; sleep 20" },
};

/* Odd runs are an ordinary user's, who has no cgroups here and so gets rlimits and the watchdog. */
START_TEST(a_hog_ends_its_own_episode_scored_and_no_neighbour)
{
    const char *agent = format(
        DO_THE_WORK "if grep -q hog INSTRUCTION.md; then %s; else sleep 1; fi", hogs[_i / 2].hog);

    write_workplace("hog");
    write_workplace("neighbour");
    if (_i % 2)
        run_unprivileged(false);
    assert_exit(EVAL_COMMAND(agent, "--memory", "128", "--disk", "16", "--processes", "64"), 0);
    assert_json(result_at("episodes.0.status"), "\"scored\"");
    ck_assert_str_eq(result_at("episodes.0.end")->valuestring, hogs[_i / 2].end);
    assert_json(result_at("episodes.0.checks.0.passed"), "true");
    assert_json(result_at("episodes.1.end"), "\"finished\"");
    assert_json(result_at("episodes.1.quality"), "1.0");
}
END_TEST

static const char *const disk_fillers[] = {
    "head -c 200M /dev/zero > fill; sleep 20",
    "mkdir closed; exec 3> closed/fill; chmod 0 closed; head -c 200M /dev/zero >&3; sleep 20",
    "exec 3> fill; rm fill; head -c 200M /dev/zero >&3; sleep 20",
};

START_TEST(a_task_that_writes_to_disk_is_held_to_its_own_limit)
{
    write_task("fill", (struct task_files){ SEPARATE_TOML
                                            "[environment]\nmemory = \"128M\"\nstorage_mb = 100\n",
                                            "check wrote test -s /app/out.txt" });
    if (_i % 2)
        run_unprivileged(false);
    assert_exit(EVAL_COMMAND(format("echo x > out.txt; %s", disk_fillers[_i / 2])), 0);
    assert_json(result_at("episodes.0.end"), "\"disk\"");
    assert_json(result_at("episodes.0.limits.disk_mb"), "100");
    assert_json(result_at("episodes.0.limits.enforced_by.disk"), "\"watchdog\"");
    ck_assert_str_eq(shell("ls .cache/trajrun/scratch"), "");
}
END_TEST

START_TEST(the_watchdog_sees_a_process_whose_first_thread_is_gone)
{
    write_task("hog", (struct task_files){ SEPARATE_TOML, "check any true" });
    shell("mkdir suite/scenarios/hog/environment; cp " BUILD_DIR
          "/tests/probe suite/scenarios/hog/environment");
    run_unprivileged(false);
    assert_exit(EVAL_COMMAND("./probe thread-hog 300", "--memory", "64", "--disk", "16"), 0);
    assert_json(result_at("episodes.0.end"), "\"memory\"");
}
END_TEST

START_TEST(a_flood_of_tool_calls_ends_as_output)
{
    write_workplace("door");
    assert_exit(
        EVAL_COMMAND("curl -s -d {} \"$TRAJRUN_TOOLS_URL/tools/exec?[1-6000]\" > /dev/null"), 0);
    assert_json(result_at("episodes.0.end"), "\"output\"");
    ck_assert_str_eq(shell("wc -l < run/episodes/door/0/tool_calls.jsonl"), "5000\n");
}
END_TEST

START_TEST(the_result_tells_what_was_really_enforced)
{
    struct invocation strict;

    write_workplace("door");
    if (_i)
        run_unprivileged(false);
    assert_exit(EVAL_COMMAND("ulimit -t", "--timeout", "20", "--cpus", "2"), 0);
    assert_json(result_at("episodes.0.limits.memory_mb"), "2048");
    if (streq(result_at("episodes.0.limits.enforced_by.cpus")->valuestring, "rlimit")) {
        ck_assert_str_eq(episode_file("door", "answer.txt"), "45\n");
        forget_run();
        strict = EVAL_COMMAND("true", "--require-cgroups", "--json", "-");
        assert_exit(strict, 3);
        assert_contains(strict.err, "Fix: ");
        assert_json(json_at(parse_json(strict.out), "error.kind"), "\"sandbox\"");
    } else {
        ck_assert_str_eq(episode_file("door", "answer.txt"), "unlimited\n");
        assert_contains(result_at("episodes.0.limits.enforced_by.cpus")->valuestring, "cgroup");
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_hog_ends_its_own_episode_scored_and_no_neighbour, 0,
                        2 * ARRAY_LEN(hogs));
    tcase_add_loop_test(tests, a_task_that_writes_to_disk_is_held_to_its_own_limit, 0,
                        2 * ARRAY_LEN(disk_fillers));
    tcase_add_test(tests, the_watchdog_sees_a_process_whose_first_thread_is_gone);
    tcase_add_test(tests, a_flood_of_tool_calls_ends_as_output);
    tcase_add_loop_test(tests, the_result_tells_what_was_really_enforced, 0, 2);
}
