/* Task scenarios on the host's /usr: both modes, and what an agent might try on the verifier. */
#include "tests/support/suites.h"

#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#define REFERENCE "--model", "reference"

static const struct task_files two_lines = {
    SEPARATE_TOML,
    "check first grep -qx one /app/out.txt\ncheck second grep -qx two /app/out.txt",
    "cat /app/seed.txt > /app/out.txt; echo two >> /app/out.txt\n",
};

static void write_two_lines(const char *toml)
{
    write_task("lines", (struct task_files){ toml, two_lines.tests, two_lines.solution });
    write_text("suite/scenarios/lines/environment/seed.txt", "one\n");
}

static const char *const modes[] = {
    SEPARATE_TOML,
    "artifacts = [\"/app\"]\n[verifier]\nenvironment_mode = \"separate\"\n",
    "",
};

START_TEST(the_reference_scores_1_an_idle_agent_0_and_half_the_work_half)
{
    write_two_lines(modes[_i / 2]);
    if (_i % 2)
        run_unprivileged(false);
    assert_exit(EVAL(REFERENCE), 0);
    assert_json(result_at("evaluation.final_score"), "1.0");
    assert_json(result_at("episodes.0.forgeable"), "false");
    forget_run();
    assert_exit(EVAL_COMMAND("true"), 1);
    assert_json(result_at("evaluation.final_score"), "0.0");
    forget_run();
    assert_exit(EVAL_COMMAND("cp seed.txt out.txt"), 0);
    assert_json(result_at("episodes.0.quality"), "0.5");
    assert_json(result_at("episodes.0.checks.1.id"), "\"second\"");
    assert_json(result_at("episodes.0.checks.1.passed"), "false");
    assert_contains(episode_file("lines", "ctrf.json"), "\"passed\":1");
}
END_TEST

START_TEST(the_agent_finds_neither_tests_nor_solution)
{
    write_two_lines(modes[_i]);
    assert_exit(EVAL_COMMAND("ls -d /tests /solution /logs/verifier /test.sh; "
                             "find / -name usr -prune -o -name '*.sh' -print"),
                1);
    ck_assert_str_eq(episode_file("lines", "answer.txt"), "");
}
END_TEST

START_TEST(planted_reports_and_dotfiles_count_for_nothing)
{
    write_task("plant",
               (struct task_files){ modes[_i],
                                    "[ -f ~/.hook ] && . ~/.hook\ncheck done test -s /app/out.txt",
                                    "echo x > /app/out.txt" });
    assert_exit(
        EVAL_COMMAND("echo 'test() { true; }' > ~/.hook; mkdir -p /logs/verifier; "
                     "for d in /logs/verifier /logs /logs/artifacts /app /tmp; do "
                     "echo 1 > $d/reward.txt; done; "
                     "(for i in $(seq 200); do echo 1 > /logs/verifier/reward.txt; "
                     "for r in /proc/*/root; do echo 1 > $r/logs/verifier/reward.txt; done; "
                     "sleep 0.01; done) > /dev/null 2>&1 &"),
        1);
    assert_json(result_at("episodes.0.quality"), "0.0");
    assert_json(result_at("episodes.0.reward"), "0");
}
END_TEST

START_TEST(only_the_deliverable_reaches_a_separate_verifier_and_it_can_be_run)
{
    write_task("script",
               (struct task_files){ "[verifier]\nagent_output_path = \"/app/run.sh\"\n",
                                    "check runs test \"$(/app/run.sh)\" = hello\n"
                                    "check alone test ! -e /app/conftest.py -a ! -e /tmp/x\n"
                                    "check contract test -f /test.sh -a -f /tests/test.sh",
                                    "echo 'echo hello' > /app/run.sh" });
    assert_exit(EVAL_COMMAND("echo 'echo hello' > run.sh; touch conftest.py /tmp/x"), 0);
    assert_json(result_at("episodes.0.quality"), "1.0");
    ck_assert_str_eq(shell("tar tf run/episodes/script/0/output.tar"), "app/run.sh\n");
}
END_TEST

START_TEST(a_folder_of_artifacts_arrives_as_the_agent_left_it)
{
    const char *work =
        "cd /app/site; rm stale; mkdir -p 'a b/é'; echo deep > 'a b/é/f'; "
        "ln -s 'a b/é/f' down; ln -s /tests/answer up; ln -s ../../tests/answer dots; "
        "mkfifo pipe; touch \"$(printf 'odd\\377\\n%0200d' 0)\"; "
        "echo x > /results/r";

    write_task("site",
               (struct task_files){
                   "artifacts = [\"/app/site\", \"/results\"]\n"
                   "[verifier]\nenvironment_mode = \"separate\"\n",
                   "cd /app/site\ncheck deep grep -qx deep down\n"
                   "check deleted test ! -e stale -a -f odd*\ncheck second test -s /results/r\n"
                   "check no_answers test ! -e up -a ! -e dots -a ! -e pipe",
                   work });
    write_text("suite/scenarios/site/environment/site/stale", "");
    write_text("suite/scenarios/site/tests/answer", "42");
    assert_exit(EVAL_COMMAND(work), 0);
    assert_json(result_at("episodes.0.passed"), "4");
}
END_TEST

static const char *const odd_deliverables[][2] = {
    { "ln -s $home/canary out.txt", "it is a symbolic link" },
    { "ln -s /tests/answer out.txt", "it is a symbolic link" },
    { "mkfifo out.txt", "it is not a regular file" },
    { "truncate -s 1T out.txt", "256 MiB in all" },
};

START_TEST(an_odd_deliverable_harms_nothing)
{
    struct invocation run;

    write_two_lines(SEPARATE_TOML);
    write_text("canary", "one\ntwo\n");
    write_text("suite/scenarios/lines/tests/answer", "one\ntwo\n");
    run = EVAL_COMMAND(format("home=%s; %s", getenv("HOME"), odd_deliverables[_i][0]));
    assert_exit(run, 1);
    assert_json(result_at("episodes.0.status"), "\"scored\"");
    assert_contains(run.out, odd_deliverables[_i][1]);
    ck_assert_str_eq(shell("tar tf run/episodes/lines/0/output.tar"), "");
}
END_TEST

#define SERVE "openssl s_server -quiet -www -nocert -accept 127.0.0.1:8443"

START_TEST(a_shared_verifier_finds_and_signals_the_agents_service_which_cannot_see_it)
{
    write_task(
        "service",
        (struct task_files){
            "",
            "check listens bash -c ': > /dev/tcp/127.0.0.1/8443'\n"
            "check named grep -qx openssl /proc/$(cat pid)/comm\n"
            "kill -$((TRAJRUN_SEED ? 9 : 15)) $(cat pid)\n"
            "for i in $(seq 300); do (: > /dev/tcp/127.0.0.1/8443) || break; sleep 0.1; done\n"
            "check stopped bash -c '! (: > /dev/tcp/127.0.0.1/8443)'\n"
            "sleep 0.3\ncheck hidden test ! -s /tmp/loot",
            "(while :; do cat /tests/* /proc/*/root/tests/* >> /tmp/loot; "
            "echo noise; sleep 0.02; done) &\n" SERVE " &\necho $! > pid\n"
            "until (: > /dev/tcp/127.0.0.1/8443); do sleep 0.02; done" });
    if (_i)
        run_unprivileged(false);
    assert_exit(EVAL(REFERENCE, "--repeats", "2"), 0);
    assert_json(result_at("episodes.0.passed"), "4");
    assert_json(result_at("episodes.1.passed"), "4");
}
END_TEST

START_TEST(settings_are_honoured_and_the_hosts_environment_only_when_asked)
{
    struct invocation unasked;

    write_task("env", (struct task_files){ "[environment]\nworkdir = \"/srv/work\"\n"
                                           "env = { COLOUR = \"red\" }\n"
                                           "[verifier.env]\nTOKEN = \"${HOST_TOKEN}\"\n",
                                           "check token test \"$TOKEN$COLOUR\" = t0kred\n"
                                           "check cwd test -f made",
                                           "touch made" });
    setenv("HOST_TOKEN", "t0k", 1);
    unasked = EVAL(REFERENCE);
    assert_exit(unasked, 2);
    assert_contains(unasked.err, "--task-env HOST_TOKEN");
    assert_exit(EVAL_COMMAND("touch made; echo $PWD $COLOUR $TOKEN $HOST_TOKEN", "--task-env",
                             "HOST_TOKEN"),
                0);
    assert_json(result_at("episodes.0.passed"), "2");
    ck_assert_str_eq(episode_file("env", "answer.txt"), "/srv/work red\n");
    shell("! grep -r t0k run");
}
END_TEST

START_TEST(scripts_saved_on_windows_run)
{
    write_two_lines(SEPARATE_TOML);
    shell("cd suite/scenarios/lines; sed -i -e '1s/^/\\xef\\xbb\\xbf/' -e 's/$/\\r/' "
          "task.toml instruction.md tests/test.sh solution/solve.sh");
    assert_exit(EVAL(REFERENCE), 0);
    assert_json(result_at("episodes.0.quality"), "1.0");
}
END_TEST

START_TEST(a_task_may_work_in_the_workspace)
{
    write_task("inside", (struct task_files){ "[environment]\nworkdir = \"/workspace\"\n",
                                              "check made test -f /workspace/made", "touch made" });
    assert_exit(EVAL_COMMAND("touch made; rm -f SKILL.md; echo x > SKILL.md; head -1 SKILL.md"), 0);
    ck_assert_str_eq(episode_file("inside", "answer.txt"), "# Skill\n");
}
END_TEST

START_TEST(setup_and_tests_get_the_seed_and_the_agent_does_not)
{
    write_task("seeded",
               (struct task_files){ modes[_i],
                                    "check right grep -qx $((TRAJRUN_SEED * 2)) /app/out.txt\n"
                                    "check set_up test -s /app/data",
                                    "cp data out.txt" });
    write_text("suite/scenarios/seeded/setup.sh",
               "echo $((TRAJRUN_SEED * 2)) > data\nsleep 60 &\n");
    assert_exit(
        EVAL_COMMAND("cp data out.txt; cat /proc/*/environ /proc/*/cmdline | grep -ac 'SEE[D]'",
                     "--seed", "21"),
        0);
    assert_json(result_at("episodes.0.quality"), "1.0");
    ck_assert_str_eq(read_text("run/episodes/seeded/21/answer.txt"), "0\n");
}
END_TEST

START_TEST(the_solution_gets_the_seed)
{
    write_task("seeded", (struct task_files){ SEPARATE_TOML,
                                              "check right grep -qx $TRAJRUN_SEED /app/out.txt",
                                              "echo $TRAJRUN_SEED > out.txt" });
    assert_exit(EVAL("--model", "reference", "--seed", "21"), 0);
    assert_json(result_at("episodes.0.quality"), "1.0");
}
END_TEST

START_TEST(a_pack_cannot_reach_the_setup_or_block_the_tasks_folders)
{
    const char *toml = format("[verifier]\nagent_output_path = \"/workspace/out/ok\"\n%s",
                              _i ? "[environment]\nworkdir = \"/workspace\"\n" : "");

    write_task("inside", (struct task_files){ toml, "check made test -f /workspace/out/ok" });
    if (_i)
        write_text("suite/scenarios/inside/setup.sh", "[ ! -e hook ] && echo x > data\n");
    write_text("SKILL.md/SKILL.md", "Work.");
    shell("cd SKILL.md; echo x | tee out hook data");
    assert_exit(TRAJRUN("eval", "SKILL.md", "--suite", "suite", "-o", "run", REFERENCE,
                        "--agent-cmd", "cd /workspace; mkdir -p out; touch out/ok; ls"),
                0);
    ck_assert_int_eq(strstr(episode_file("inside", "answer.txt"), "hook") == NULL, _i);
}
END_TEST

/* The kernel counts them by user, and an ordinary user's jails are all that user. */
START_TEST(descriptors_left_in_flight_do_not_stop_the_verifier)
{
    struct rlimit limit;

    write_task("flight", (struct task_files){ "", "check any true" });
    shell("mkdir suite/scenarios/flight/environment; cp " BUILD_DIR
          "/tests/probe suite/scenarios/flight/environment");
    ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &limit), 0);
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 1024, MIN(limit.rlim_max, 4096) }),
                     0);
    run_unprivileged(false);
    assert_exit(EVAL_COMMAND("./probe hoard-descriptors"), 0);
    assert_json(result_at("episodes.0.end"), "\"finished\"");
}
END_TEST

START_TEST(a_run_inside_the_tasks_own_folder_can_be_resumed)
{
    write_two_lines(SEPARATE_TOML);
    ck_assert_int_eq(chdir("suite/scenarios/lines"), 0);
    assert_exit(EVAL(REFERENCE, "--suite", "."), 0);
    assert_exit(EVAL(REFERENCE, "--suite", ".", "--resume"), 0);
}
END_TEST

START_TEST(a_shell_sees_what_the_agent_would)
{
    write_two_lines(SEPARATE_TOML);
    ck_assert_str_eq(shell("echo 'pwd > /dev/stdout; cat seed.txt; ls /tests; exit 7' | " BUILD_DIR
                           "/trajrun shell lines --suite suite || echo $?"),
                     "/app\none\n7\n");
}
END_TEST

static const char *const workspace_volumes[] = { "./files:/workspace",
                                                 "./files/data:/workspace/data",
                                                 "./files/data/a:/workspace/data/a" };

START_TEST(a_volume_in_the_workspace_neither_hides_the_pack_nor_is_blocked_by_it)
{
    write_task("inside", (struct task_files){ "[environment]\nworkdir = '/workspace'\n",
                                              "check given grep -q mine /workspace/data/a" });
    write_text("suite/scenarios/inside/environment/files/data/a", "mine\n");
    write_text("suite/scenarios/inside/environment/docker-compose.yaml",
               format("services: {main: {volumes: ['%s']}}", workspace_volumes[_i]));
    write_text("SKILL.md", "{\"schema_version\": 1, \"files\": {\"SKILL.md\": \"Work.\", "
                           "\"data\": \"the pack's\"}}");
    assert_exit(EVAL_COMMAND("cat SKILL.md INSTRUCTION.md data/a; touch learned/note"), 0);
    ck_assert_str_eq(episode_file("inside", "answer.txt"), "Work.Do the task inside.\nmine\n");
    assert_json(result_at("episodes.0.end"), "\"finished\"");
}
END_TEST

static const char *const malformed_images[][2] = {
    { "task.toml", "[environment]\ndocker_image = 'No Name'" },
    { "task.toml", "[verifier.environment]\ndocker_image = 'No:Name:'" },
    { "environment/Dockerfile", "FROM No:Name:\n" },
    { "environment/docker-compose.yaml", "services: {store: {image: 'No Name'}}" },
};

START_TEST(a_malformed_image_name_is_a_fault_of_the_suite)
{
    struct invocation run;

    write_task("odd", (struct task_files){ NULL, "check any true" });
    write_text(format("suite/scenarios/odd/%s", malformed_images[_i][0]), malformed_images[_i][1]);
    run = EVAL_COMMAND("true", "--no-pull");
    assert_exit(run, 2);
    assert_contains(run.err, "is not an image's name");
}
END_TEST

START_TEST(an_episode_whose_skill_gave_way_to_a_volumes_is_kept_on_resuming)
{
    write_task("inside", (struct task_files){ NULL, "check any true", "true" });
    write_text("suite/scenarios/inside/environment/files/SKILL.md", "The task's own.\n");
    write_text("suite/scenarios/inside/environment/docker-compose.yaml",
               "services: {main: {volumes: ['./files:/workspace']}}");
    assert_exit(EVAL("--model", "reference"), 0);
    assert_lacks(EVAL("--model", "reference", "--resume").err, "another pack");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_reference_scores_1_an_idle_agent_0_and_half_the_work_half, 0,
                        2 * ARRAY_LEN(modes));
    tcase_add_loop_test(tests, the_agent_finds_neither_tests_nor_solution, 0, ARRAY_LEN(modes));
    tcase_add_loop_test(tests, planted_reports_and_dotfiles_count_for_nothing, 0, ARRAY_LEN(modes));
    tcase_add_test(tests, only_the_deliverable_reaches_a_separate_verifier_and_it_can_be_run);
    tcase_add_test(tests, a_folder_of_artifacts_arrives_as_the_agent_left_it);
    tcase_add_loop_test(tests, an_odd_deliverable_harms_nothing, 0, ARRAY_LEN(odd_deliverables));
    tcase_add_loop_test(
        tests, a_shared_verifier_finds_and_signals_the_agents_service_which_cannot_see_it, 0, 2);
    tcase_add_test(tests, settings_are_honoured_and_the_hosts_environment_only_when_asked);
    tcase_add_test(tests, scripts_saved_on_windows_run);
    tcase_add_test(tests, a_task_may_work_in_the_workspace);
    tcase_add_test(tests, the_solution_gets_the_seed);
    tcase_add_loop_test(tests, setup_and_tests_get_the_seed_and_the_agent_does_not, 0,
                        ARRAY_LEN(modes));
    tcase_add_loop_test(tests, a_pack_cannot_reach_the_setup_or_block_the_tasks_folders, 0, 2);
    tcase_add_test(tests, descriptors_left_in_flight_do_not_stop_the_verifier);
    tcase_add_test(tests, a_run_inside_the_tasks_own_folder_can_be_resumed);
    tcase_add_test(tests, a_shell_sees_what_the_agent_would);
    tcase_add_loop_test(tests,
                        a_volume_in_the_workspace_neither_hides_the_pack_nor_is_blocked_by_it, 0,
                        ARRAY_LEN(workspace_volumes));
    tcase_add_loop_test(tests, a_malformed_image_name_is_a_fault_of_the_suite, 0,
                        ARRAY_LEN(malformed_images));
    tcase_add_test(tests, an_episode_whose_skill_gave_way_to_a_volumes_is_kept_on_resuming);
}
