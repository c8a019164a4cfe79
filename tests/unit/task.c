#include "runner/suite/task.h"
#include "tests/support/test.h"

#include <stdio.h>
#include <unistd.h>

static struct task *loaded;

static struct task *try_load(const char *config, struct error *err)
{
    write_text("t/task.toml", config);
    if (!file_exists(AT_FDCWD, "t/instruction.md")) {
        write_text("t/instruction.md", "Do it.\n");
        write_text("t/tests/test.sh", "true\n");
    }
    task_free(loaded);
    loaded = task_load("t", err);
    return loaded;
}

static struct task *load(const char *config)
{
    struct error err = { 0 };

    ck_assert_msg(try_load(config, &err), "%s", err.message);
    return loaded;
}

static char *refusal(const char *config)
{
    struct error err = { 0 };

    ck_assert_ptr_null(try_load(config, &err));
    return format("%s", err.message);
}

static char *joined(const struct strlist *list)
{
    return kept(strlist_join(list, " "));
}

START_TEST(empty_file_gives_the_defaults)
{
    const struct task *task = load("");

    ck_assert(task->agent_timeout_sec == 600 && task->verifier_timeout_sec == 600);
    ck_assert(!task->docker_image && !task->workdir && !task->agent_user && !task->verifier_user);
    ck_assert(!task->separate_verifier && !task->wants_network && !task->has_solution);
    ck_assert(!task->has_environment && !task->has_dockerfile && !task->memory_mb);
    ck_assert_str_eq(task->instruction, "Do it.\n");
}
END_TEST

START_TEST(every_setting_is_read)
{
    const struct task *task;

    write_text("t/solution/solve.sh", "");
    write_text("t/environment/Dockerfile", "");
    task = load("[agent]\ntimeout_sec = 90.5\nuser = 1000\n"
                "[verifier]\ntimeout_sec = '30'\nuser = 'root:staff'\nenv = {A = 'b=c'}\n"
                "[solution.env]\nS = '${S}'\n"
                "[environment]\ndocker_image = 'x/y:1'\nworkdir = '/w'\ncpus = 1.5\ngpus = 0\n"
                "memory_mb = 512\nstorage_mb = 1024\nnetwork_mode = 'public'\nos = 'Linux'\n"
                "mcp_servers = []\nenv.E = ''\n");
    ck_assert(task->agent_timeout_sec == 90.5 && task->verifier_timeout_sec == 30);
    ck_assert(task->cpus == 1.5 && task->memory_mb == 512 && task->storage_mb == 1024);
    ck_assert(task->has_solution && task->has_environment && task->has_dockerfile);
    ck_assert(task->wants_network);
    ck_assert_str_eq(task->agent_user, "1000");
    ck_assert_str_eq(task->verifier_user, "root:staff");
    ck_assert_str_eq(task->docker_image, "x/y:1");
    ck_assert_str_eq(task->workdir, "/w");
    ck_assert_str_eq(joined(&task->env), "E=");
    ck_assert_str_eq(joined(&task->verifier_env), "A=b=c");
    ck_assert_str_eq(joined(&task->solution_env), "S=${S}");
}
END_TEST

START_TEST(old_spellings_are_read)
{
    const struct task *task =
        load("[environment]\nmemory = '1.5G'\nstorage = '512m'\nallow_internet = true");

    ck_assert(task->memory_mb == 1536 && task->storage_mb == 512 && task->wants_network);
    task = load("[environment]\nallow_internet = true\nnetwork_mode = 'no-network'");
    ck_assert(!task->wants_network);
}
END_TEST

START_TEST(agent_output_path_is_the_only_deliverable)
{
    const struct task *task = load("artifacts = ['/x']\nverifier.agent_output_path = '/app/a.sh'");

    ck_assert(task->separate_verifier && task->has_agent_output_path);
    ck_assert_str_eq(joined(&task->deliverables), "/app/a.sh");
}
END_TEST

START_TEST(artifacts_come_as_paths_or_tables)
{
    const struct task *task =
        load("artifacts = ['/app//out/', {source = '/srv', destination = 'd', service = 'main', "
             "exclude = ['*.pyc', 'cache', './top']}, '/app/out']\n"
             "[verifier]\nenvironment_mode = 'separate'");

    ck_assert(task->separate_verifier && !task->has_agent_output_path);
    ck_assert_str_eq(joined(&task->deliverables), "/app/out /srv /logs/artifacts");
    ck_assert(task_excludes(task, "/srv/a/b.pyc") && task_excludes(task, "/srv/a/cache/x"));
    ck_assert(task_excludes(task, "/srv/top") && !task_excludes(task, "/srv/a/top"));
    ck_assert(!task_excludes(task, "/srv/cached") && !task_excludes(task, "/app/out/b.pyc"));
    ck_assert(!task_excludes(task, "/srv2/b.pyc") && !task_excludes(task, "/srv"));

    task = load("[[artifacts]]\nsource = '/a'\n[verifier.environment]\ncpus = 1");
    ck_assert(task->separate_verifier);
    ck_assert_str_eq(joined(&task->deliverables), "/a /logs/artifacts");
    ck_assert(!load("artifacts = ['/a']")->separate_verifier);
}
END_TEST

static const char *const faults[][2] = {
    { "[environment]\ngpus = 1", "line 2: gpus: trajrun cannot run a task with GPUs" },
    { "\n[[steps]]\nname = 'a'", "line 2: steps: trajrun cannot run a task with [[steps]]" },
    { "environment.tpu.type = 'v4'", "line 1: tpu: trajrun cannot" },
    { "environment.os = 'windows'", "line 1: os: trajrun cannot" },
    { "[[environment.mcp_servers]]", "line 1: mcp_servers: trajrun cannot" },
    { "environment.healthcheck.command = 'x'", "line 1: healthcheck: trajrun cannot" },
    { "environment.skills_dir = '/s'", "line 1: skills_dir: trajrun cannot" },
    { "[[verifier.collect]]", "line 1: collect: trajrun cannot" },
    { "verifier.environment.docker_image = 'x'", "line 1: docker_image: trajrun cannot" },
    { "artifacts = [{source = '/a', service = 'db'}]", "line 1: service: trajrun cannot" },
    { "artifacts = ['/a/../b']", "line 1: an artifact must be an absolute path" },
    { "artifacts = ['/']", "line 1: an artifact must be an absolute path" },
    { "artifacts = [{}]", "line 1: the artifact has no source" },
    { "artifacts = '/a'", "line 1: artifacts must be a list, not a string" },
    { "verifier.agent_output_path = 'a'", "line 1: agent_output_path must be an absolute path" },
    { "verifier.environment_mode = 'seperate'",
      "line 1: environment_mode must be \"shared\" or \"separate\", not \"seperate\"; did you "
      "mean \"separate\"?" },
    { "[verifier]\nenvironment_mode = 'shared'\nagent_output_path = '/a'",
      "line 2: environment_mode is \"shared\", but agent_output_path" },
    { "agent = 1", "line 1: agent must be a table, not a whole number" },
    { "agent.timeout_sec = nan", "line 1: timeout_sec must be above 0" },
    { "agent.timeout_sec = '10m'", "line 1: timeout_sec must be a number, not a string" },
    { "agent.timeout_sec = true", "line 1: timeout_sec must be a number, not true or false" },
    { "agent.user = \"a\\u0000\"", "line 1: user holds a NUL character" },
    { "environment.memory = 2", "line 1: memory must be a size in quotes" },
    { "[environment]\nmemory = '1G'\nmemory_mb = 5", "line 3: memory_mb is 5 MB, but its other" },
    { "environment.workdir = 'app'", "line 1: workdir must be an absolute path" },
    { "environment.env.PORT = 80", "line 1: PORT must be a string, not a whole number" },
    { "environment.env.'A=B' = ''", "line 1: \"A=B\" cannot be a variable's name" },
    { "[agent", "line 1: expected \"]\"" },
};

START_TEST(fault_is_refused_by_name_and_line)
{
    assert_contains(refusal(faults[_i][0]), format("t/task.toml: %s", faults[_i][1]));
}
END_TEST

START_TEST(files_that_we_cannot_run_are_refused)
{
    write_text("t/tests/Dockerfile", "");
    load("");
    assert_contains(refusal("verifier.environment_mode = 'separate'"),
                    "t/tests/Dockerfile: trajrun cannot run a task with another image");
    write_text("t/instruction.md", " \n");
    ck_assert_str_eq(refusal(""), "t/instruction.md: is empty");
    shell("rm t/tests/test.sh");
    assert_contains(refusal(""), "t/tests/test.sh: is missing");
    write_text("t/environment/docker-compose.yaml", "");
    assert_contains(refusal(""), "docker-compose.yaml: trajrun cannot run a task with Docker");
}
END_TEST

START_TEST(near_miss_is_a_warning_and_other_keys_are_ignored)
{
    ck_assert_int_ge(dup2(creat("messages", 0600), STDERR_FILENO), 0);
    load("colour = 1\n[metadata]\nagnet = 1\n[agent]\ntimeout_secs = 5\n[verifier]\ntimeout = 5\n"
         "artifacts = []\n[enviroment]");
    ck_assert_str_eq(read_text("messages"),
                     "trajrun: warning: t/task.toml: line 5: the unknown key \"timeout_secs\" is "
                     "ignored; did you mean \"timeout_sec\"?\n"
                     "trajrun: warning: t/task.toml: line 7: the unknown key \"timeout\" is "
                     "ignored; did you mean \"timeout_sec\"?\n"
                     "trajrun: warning: t/task.toml: line 8: \"artifacts\" is ignored here; it "
                     "belongs above the first [table]\n"
                     "trajrun: warning: t/task.toml: line 9: the unknown key \"enviroment\" is "
                     "ignored; did you mean \"environment\"?\n");
}
END_TEST

START_TEST(canary_comments_are_kept_from_the_agent)
{
    struct digest before = load("")->digest;

    write_text("t/instruction.md", "<!-- a canary -->\r\n# CANARY 1\r\n\r\n# Feed the canary\r\n");
    ck_assert_str_eq(load("")->instruction, "# Feed the canary\n");
    ck_assert_str_ne(loaded->digest.hex, before.hex);
}
END_TEST

START_TEST(variables_come_only_from_what_the_user_gave)
{
    const struct task *task = load("[environment.env]\nA = '${KEY}'\nB = '${UNSET:-x:y}'\n"
                                   "C = '${KEY:-z}'\nD = '${KEY}/bin'\nE = '${NONE:-}'");
    AUTO_STRLIST struct strlist given = { 0 };
    AUTO_STRLIST struct strlist env = { 0 };
    struct error err = { 0 };

    setenv("KEY", "secret", 1);
    setenv("UNSET", "secret", 1);
    ck_assert_int_eq(task_expand_env(&task->env, &given, &env, &err), -1);
    assert_contains(err.message, "Add --task-env KEY=VALUE");
    strlist_add(&given, "KEY=k");
    assert_ok(task_expand_env(&task->env, &given, &env, &err), err);
    ck_assert_str_eq(joined(&env), "A=k B=x:y C=k D=${KEY}/bin E=");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, empty_file_gives_the_defaults);
    tcase_add_test(tests, every_setting_is_read);
    tcase_add_test(tests, old_spellings_are_read);
    tcase_add_test(tests, agent_output_path_is_the_only_deliverable);
    tcase_add_test(tests, artifacts_come_as_paths_or_tables);
    tcase_add_loop_test(tests, fault_is_refused_by_name_and_line, 0, ARRAY_LEN(faults));
    tcase_add_test(tests, files_that_we_cannot_run_are_refused);
    tcase_add_test(tests, near_miss_is_a_warning_and_other_keys_are_ignored);
    tcase_add_test(tests, canary_comments_are_kept_from_the_agent);
    tcase_add_test(tests, variables_come_only_from_what_the_user_gave);
}
