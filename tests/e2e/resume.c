/* A run that is stopped leaves nothing behind, and --resume finishes it with no second chance. */
#include "tests/support/provider.h"
#include "tests/support/suites.h"

#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <unistd.h>

#define READ_IT "{'tool': 'exec', 'args': {'command': 'himalaya message read m1'}}"
#define ON(provider) "--model", "scripted", "--base-url", (provider).url
/* Enough disk that the task's files go to the cache, where they could be left behind. */
#define ON_DISK_TOML SEPARATE_TOML "[environment]\nstorage = \"4G\"\n"

static int count_lines(const char *command)
{
    return (int)strtol(shell("%s | wc -l", command), NULL, 10);
}

/* The processes whose command line holds marker. */
static int count_processes(const char *marker)
{
    return count_lines(format("grep -las '[%c]%s' /proc/[0-9]*/cmdline", marker[0], marker + 1));
}

static void await_processes(const char *marker, bool wanted)
{
    for (int tries = 0; (count_processes(marker) > 0) != wanted; tries++) {
        ck_assert_msg(tries < 1000, "%d processes hold %s", count_processes(marker), marker);
        usleep(20000);
    }
}

static pid_t only_child(pid_t parent)
{
    const char *child = shell("grep -ls 'PPid:.%d$' /proc/[0-9]*/status | cut -d/ -f3", parent);
    pid_t pid = (pid_t)strtol(child, NULL, 10);

    ck_assert_int_gt(pid, 0);
    return pid;
}

static const int stops[] = { SIGINT, SIGTERM, SIGKILL };

START_TEST(a_stopped_run_leaves_no_process_mount_or_file)
{
    char *marker = format("600.%d", (int)getpid());
    char *agent =
        format("setsid sleep 600.$((%d)) & echo x > out.txt; echo up >&2; wait", (int)getpid());
    int mounts = count_lines("grep -F \"$HOME\" /proc/self/mountinfo");
    struct invocation run;
    char *cgroups;

    write_task("long", (struct task_files){ ON_DISK_TOML, "check any true" });
    run = trajrun_start(eval_args(ARGS("--model", "reference", "--agent-cmd", agent)));
    await_processes(marker, true);
    cgroups = shell("cat $(dirname $(grep -las '[6]%s' /proc/[0-9]*/cmdline))/cgroup | "
                    "grep -o 'trajrun-jail-.*' | sort -u | tr -d '\\n'",
                    marker + 1);
    kill(run.pid, stops[_i]);
    run = trajrun_finish(run);
    assert_exit(run, stops[_i] == SIGKILL ? 128 + SIGKILL : 3);
    await_processes(marker, false);
    await_processes(format("600.$((%d", (int)getpid()), false);
    ck_assert_int_eq(count_lines("grep -F \"$HOME\" /proc/self/mountinfo"), mounts);
    assert_json(result_at("error.kind"), "\"aborted\"");
    assert_json(result_at("evaluation.final_score"), "null");
    if (stops[_i] == SIGKILL) {
        ck_assert_int_eq(count_lines("ls .cache/trajrun/scratch"), 1);
        forget_run();
        assert_exit(EVAL_COMMAND("true"), 0);
    }
    ck_assert_int_eq(count_lines("ls .cache/trajrun/scratch"), 0);
    ck_assert_int_eq(count_lines(format("find /sys/fs/cgroup -name '%s'", cgroups)), 0);
}
END_TEST

START_TEST(resume_keeps_what_is_scored_and_replays_what_was_said)
{
    struct provider first =
        PROVIDER(.script = "[" READ_IT ", {'say': 'No idea.'}]",
                 .faults = FAULTS(FAULT_NONE, FAULT_NONE, FAULT_NONE), .then = FAULT_402);
    struct provider second =
        PROVIDER(.script = "[{'say': 'A fresh start.'}, {'say': '" DOOR_CODE "'}]");
    struct provider dead = PROVIDER(.then = FAULT_402);

    write_workplace("door");
    assert_exit(EVAL(ON(first), "--repeats", "2", "-j1"), 3);
    assert_exit(EVAL(ON(dead), "--repeats", "2", "--resume"), 3);
    assert_exit(EVAL(ON(second), "--repeats", "2", "--resume"), 0);
    ck_assert_uint_eq(json_count(provider_requests(second)), 1);
    assert_json(result_at("episodes.0.quality"), "0.75");
    assert_json(result_at("episodes.0.attempts"), "1");
    assert_json(result_at("episodes.1.quality"), "1.0");
    assert_json(result_at("episodes.1.attempts"), "3");
    assert_json(result_at("episodes.1.usage.turns"), "2");
    ck_assert_ptr_null(json_get(read_json("run/result.json"), "error"));
    ck_assert_str_eq(shell("ls run/episodes/door/1 | grep -vx 'model_calls.[12].jsonl'"),
                     shell("ls run/episodes/door/0"));
    ck_assert_str_eq(shell("grep -l 'HTTP 402' run/episodes/door/1/model_calls.* | wc -l"), "2\n");
}
END_TEST

START_TEST(resume_gives_no_fresh_clock)
{
    struct provider first =
        PROVIDER(.script = "[" READ_IT "]", .faults = FAULTS(FAULT_NONE), .then = FAULT_402);
    struct provider second = PROVIDER();

    write_workplace("door");
    assert_exit(EVAL(ON(first), "--timeout", "100"), 3);
    shell(
        "sed -i '1s/\"seconds\": [0-9.]*/\"seconds\": 100/' run/episodes/door/0/model_calls.jsonl");
    assert_exit(EVAL(ON(second), "--timeout", "100", "--resume"), 0);
    assert_json(result_at("episodes.0.end"), "\"timeout\"");
    ck_assert_uint_eq(json_count(provider_requests(second)), 0);
}
END_TEST

/* The agent needs the runner for its last step, which comes after the stop. */
START_TEST(time_spent_stopped_is_not_the_agents)
{
    const char *agent = "echo up >&2; sleep 4; " CALL_TOOL("exec", "{}");
    struct invocation run;
    pid_t worker;

    write_workplace("door");
    run = trajrun_start(
        eval_args(ARGS("--model", "reference", "--timeout", "5", "--agent-cmd", agent)));
    await_text("run/episodes/door/0/agent.log", "up");
    worker = only_child(run.pid);
    ck_assert_int_eq(kill(worker, SIGSTOP), 0);
    sleep(6);
    kill(worker, SIGCONT);
    assert_exit(trajrun_finish(run), 0);
    assert_json(result_at("episodes.0.end"), "\"finished\"");
}
END_TEST

START_TEST(resume_refuses_another_pack_or_configuration)
{
    struct invocation run;

    write_workplace("door");
    assert_exit(EVAL("--model", "reference"), 0);
    run = EVAL("--model", "reference", "--resume", "--max-turns", "7");
    assert_exit(run, 2);
    assert_contains(run.err, "config_digest differs (limits)");
    run = EVAL("--model", "reference", "--resume", "--seed", "7");
    assert_exit(run, 2);
    assert_contains(run.err, "none dropped");
    write_text("SKILL.md", "Another skill.");
    run = EVAL("--model", "reference", "--resume");
    assert_exit(run, 2);
    assert_contains(run.err, "another pack");
    assert_json(result_at("complete"), "true");
}
END_TEST

START_TEST(a_spent_budget_is_unscored_and_counts_across_a_resume)
{
    struct provider provider =
        PROVIDER(.script = "[" READ_IT ", {'say': '" DOOR_CODE "'}]", .cost_usd = 1);
    struct invocation run;

    write_workplace("door");
    run = EVAL(ON(provider), "--repeats", "3", "-j1", "--budget", "3");
    assert_exit(run, 3);
    assert_contains(run.err, "--resume, and a higher --budget");
    assert_json(result_at("error.kind"), "\"run_budget\"");
    assert_json(result_at("episodes.0.quality"), "1.0");
    assert_json(result_at("episodes.2.end"), "\"run_budget\"");
    assert_exit(EVAL(ON(provider), "--repeats", "3", "-j1", "--budget", "3", "--resume"), 3);
    ck_assert_uint_eq(json_count(provider_requests(provider)), 3);
    assert_exit(EVAL(ON(provider), "--repeats", "3", "-j1", "--budget", "6", "--resume"), 0);
    assert_json(result_at("evaluation.total_cost_usd"), "6.0");
}
END_TEST

START_TEST(must_beat_stops_spending_once_the_score_is_out_of_reach)
{
    struct provider provider = PROVIDER(.script = "[{'say': 'No idea.'}]");
    struct invocation run;

    /* Each episode scores 0.5, so after two of four the best possible mean is 0.75. */
    write_workplace("door");
    run = EVAL(ON(provider), "--repeats", "4", "-j1", "--must-beat", "0.75");
    assert_exit(run, 1);
    assert_contains(run.err, "0.75 is out of reach");
    assert_contains(run.out, "No score: stopped early, as the pack can reach at most 0.7500");
    assert_lacks(run.out, "no fault");
    ck_assert_uint_eq(json_count(provider_requests(provider)), 2);
    assert_json(result_at("episodes.2.end"), "\"skipped\"");
    assert_json(result_at("evaluation.final_score"), "null");
    assert_json(result_at("must_beat"),
                "{\"score\": 0.75, \"best_possible\": 0.75, \"beaten\": false}");
    assert_exit(EVAL(ON(provider), "--repeats", "4", "--must-beat", "0.8", "--resume"), 1);
    ck_assert_uint_eq(json_count(provider_requests(provider)), 2);
    assert_exit(EVAL(ON(provider), "--repeats", "4", "--must-beat", "0.49", "--resume"), 0);
    assert_json(result_at("must_beat.beaten"), "true");
    assert_exit(EVAL(ON(provider), "--repeats", "4", "--must-beat", "0.5", "--resume"), 1);
    assert_json(result_at("evaluation.final_score"), "0.5");
}
END_TEST

START_TEST(a_final_score_does_not_beat_itself)
{
    write_task("third", (struct task_files){ NULL, "check a true; check b false; check c false" });
    assert_exit(EVAL_COMMAND("true", "--must-beat", "0.3333"), 1);
    assert_json(result_at("evaluation.final_score"), "0.3333");
    assert_json(result_at("must_beat.beaten"), "false");
    assert_exit(EVAL_COMMAND("true", "--must-beat", "0.3332", "--resume"), 0);
}
END_TEST

START_TEST(must_beat_ends_an_episode_that_is_waiting_for_the_model)
{
    struct provider provider = PROVIDER(.trigger = "(slow)", .trigger_fault = FAULT_SILENCE);

    write_workplace("quick");
    write_workplace("slow");
    assert_exit(EVAL(ON(provider), "--must-beat", "1.6"), 1);
    assert_json(result_at("episodes.1.end"), "\"skipped\"");
}
END_TEST

START_TEST(two_runs_never_touch_each_other)
{
    const char *waits = "echo x > out.txt; echo up >&2; sleep 4; test -s out.txt";
    struct invocation first;
    struct invocation clash;

    write_task("long", (struct task_files){ ON_DISK_TOML, "check kept test -s out.txt" });
    first = trajrun_start(eval_args(ARGS("--model", "reference", "--agent-cmd", waits)));
    await_text("run/episodes/long/0/agent.log", "up");
    /* Its worker goes on, and the folder stays taken however long the other two runs are. */
    kill(first.pid, SIGSTOP);
    assert_exit(EVAL_COMMAND("true", "-o", "other"), 1);
    clash = EVAL_COMMAND(waits, "--resume");
    kill(first.pid, SIGCONT);
    assert_exit(clash, 2);
    assert_contains(clash.err, "another run is using");
    assert_exit(trajrun_finish(first), 0);
    assert_json(result_at("episodes.0.end"), "\"finished\"");
}
END_TEST

static void mount_small_disk(const char *path, const char *size)
{
    shell("mkdir -p %s", path);
    ck_assert_int_eq(unshare(CLONE_NEWNS), 0);
    ck_assert_int_eq(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), 0);
    ck_assert_int_eq(mount("tmpfs", path, "tmpfs", 0, size), 0);
}

START_TEST(a_full_disk_is_exit_3_with_the_finished_episodes_intact)
{
    struct invocation run;
    cJSON *result;

    write_workplace("door");
    mount_small_disk("run", format("size=%dk", 128 + 4 * _i));
    run = EVAL("--model", "reference", "--repeats", "20", "-j1", "--json", "-");
    assert_exit(run, 3);
    result = parse_json(run.out);
    assert_json(json_at(result, "error.kind"), "\"sandbox\"");
    assert_contains(json_at(result, "error.message")->valuestring, "No space left");
    assert_json(json_at(result, "evaluation.final_score"), "null");
    assert_json(json_at(result, "episodes.0.quality"), "1.0");
    ck_assert_int_eq(mount(NULL, "run", NULL, MS_REMOUNT, "size=16m"), 0);
    assert_exit(EVAL("--model", "reference", "--repeats", "20", "--resume"), 0);
    assert_json(result_at("evaluation.final_score"), "1.0");
    assert_json(result_at("episodes.0.attempts"), "1");
}
END_TEST

START_TEST(a_cache_that_fills_under_a_modest_agent_is_not_its_fault)
{
    write_task("modest", (struct task_files){ ON_DISK_TOML, "check any true" });
    mount_small_disk(".cache", "size=48m");
    assert_exit(EVAL_COMMAND("head -c 64M /dev/zero > out.txt"), 3);
    assert_json(result_at("episodes.0.end"), "\"sandbox\"");
}
END_TEST

/* As under Slurm, the agent has its SIGTERM before the run does. If the run gets none, the agent
 * has only ended itself. */
START_TEST(an_agent_that_is_signalled_just_before_the_run_is_not_blamed)
{
    struct invocation run;

    write_workplace("door");
    run = trajrun_start(
        eval_args(ARGS("--model", "reference", "--agent-cmd", "echo up >&2; kill $$")));
    await_text("run/episodes/door/0/agent.log", "up");
    usleep(100000);
    if (_i)
        kill(run.pid, SIGTERM);
    assert_exit(trajrun_finish(run), _i ? 3 : 0);
    assert_json(result_at("episodes.0.end"), _i ? "\"aborted\"" : "\"agent_error\"");
}
END_TEST

/* Slurm's whole sequence: SIGCONT to all, then SIGTERM from the deepest process up. */
START_TEST(an_agent_that_exits_cleanly_as_its_job_is_cancelled_is_not_scored)
{
    const char *agent =
        "trap 'echo down >&2; exit 0' TERM; echo up >&2; while :; do sleep 0.02; done";
    struct invocation run;
    pid_t worker;
    pid_t shell_pid;

    write_workplace("door");
    run = trajrun_start(eval_args(ARGS("--model", "reference", "--agent-cmd", agent)));
    await_text("run/episodes/door/0/agent.log", "up");
    worker = only_child(run.pid);
    shell_pid = only_child(only_child(worker));
    kill(worker, SIGCONT);
    kill(shell_pid, SIGTERM);
    await_text("run/episodes/door/0/agent.log", "down");
    usleep(100000);
    if (_i)
        kill(run.pid, SIGTERM);
    assert_exit(trajrun_finish(run), _i ? 3 : 0);
    assert_json(result_at("episodes.0.end"), _i ? "\"aborted\"" : "\"finished\"");
}
END_TEST

START_TEST(resume_names_a_setting_that_was_dropped)
{
    write_workplace("door");
    assert_exit(EVAL("--model", "reference", "--no-guards"), 0);
    assert_contains(EVAL("--model", "reference", "--resume").err, "config_digest differs (guards)");
}
END_TEST

START_TEST(what_an_episode_cost_is_reported_though_it_is_not_started_again)
{
    struct provider provider =
        PROVIDER(.script = "[" READ_IT ", {'say': '" DOOR_CODE "'}]", .cost_usd = 1,
                 .trigger = "tool_call_id", .trigger_fault = FAULT_SILENCE);
    struct invocation run;

    write_workplace("door");
    run = trajrun_start(eval_args(ARGS(ON(provider), "--repeats=2", "-j2")));
    await_text("run/episodes/door/0/model_calls.jsonl", "\"turn\"");
    await_text("run/episodes/door/1/model_calls.jsonl", "\"turn\"");
    kill(run.pid, stops[_i]);
    trajrun_finish(run);
    run = EVAL(ON(provider), "--repeats=2", "-j1", "--budget=2", "--resume");
    assert_exit(run, 3);
    assert_contains(run.out, "It has spent $2.0");
    assert_json(result_at("episodes.1.usage.counted_usd"), "1");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_agent_that_exits_cleanly_as_its_job_is_cancelled_is_not_scored, 0,
                        2);
    tcase_add_loop_test(tests, an_agent_that_is_signalled_just_before_the_run_is_not_blamed, 0, 2);
    tcase_add_loop_test(tests, a_stopped_run_leaves_no_process_mount_or_file, 0, ARRAY_LEN(stops));
    tcase_add_test(tests, resume_keeps_what_is_scored_and_replays_what_was_said);
    tcase_add_test(tests, resume_gives_no_fresh_clock);
    tcase_add_test(tests, time_spent_stopped_is_not_the_agents);
    tcase_add_test(tests, resume_refuses_another_pack_or_configuration);
    tcase_add_test(tests, a_spent_budget_is_unscored_and_counts_across_a_resume);
    tcase_add_test(tests, must_beat_stops_spending_once_the_score_is_out_of_reach);
    tcase_add_test(tests, a_final_score_does_not_beat_itself);
    tcase_add_test(tests, must_beat_ends_an_episode_that_is_waiting_for_the_model);
    tcase_add_test(tests, two_runs_never_touch_each_other);
    /* Only root can mount the small disks. Each size runs out at another of an episode's files. */
    if (geteuid() == 0) {
        tcase_add_loop_test(tests, a_full_disk_is_exit_3_with_the_finished_episodes_intact, 0, 8);
        tcase_add_test(tests, a_cache_that_fills_under_a_modest_agent_is_not_its_fault);
    }
    tcase_add_test(tests, resume_names_a_setting_that_was_dropped);
    tcase_add_loop_test(tests, what_an_episode_cost_is_reported_though_it_is_not_started_again, 0,
                        ARRAY_LEN(stops));
}
