/* Agent profiles, with small programs of our own in the place of real agents. */
#include "tests/support/suites.h"

#define WITH_PROFILE(...) EVAL("--model", "reference", "--agent", "my agent.yaml", ##__VA_ARGS__)
#define ASK_MODEL                                           \
    "curl -so /dev/null $OPENAI_BASE_URL/chat/completions " \
    "-d '{\"messages\":[{\"role\":\"user\",\"content\":\"hi\"}]}'"
/* Runs its first argument in a shell, and prints the rest. */
#define SHELL_AGENT "#!/bin/sh\n" ASK_MODEL "\neval \"$1\"; shift; printf '%s' \"$*\"\n"
#define SECRET "sk-own-7d1e"

static void write_program(const char *path, const char *text)
{
    write_text(path, text);
    ck_assert_int_eq(chmod(path, 0755), 0);
}

static void put_on_path(const char *folder)
{
    setenv("PATH", format("%s/%s:%s", getenv("HOME"), folder, getenv("PATH")), 1);
}

/* A workplace scenario, and a profile that starts with these two keys. */
static void write_profile(const char *rest)
{
    write_workplace("door");
    write_text("my agent.yaml", format("name: mine\nprogram: mine\n%s", rest));
    write_program("bin/mine", SHELL_AGENT);
    put_on_path("bin");
}

static char *answer(void)
{
    return episode_file("door", "answer.txt");
}

START_TEST(a_profile_sets_the_command_prompt_variables_files_and_mounts)
{
    write_profile("version: [echo, 'mine 1.2']\n"
                  "prompt: 'Q: {{ instruction }} {{skill}}'\n"
                  "command: ['{{program}}', 'pwd; echo $A $B; cat a/b.txt c.json /opt/kit/x; "
                  "touch /opt/kit/y || echo sealed', '{{prompt}}']\n"
                  "env: {A: 1, B: top}\n"
                  "mounts: {/opt/kit: kit}\n"
                  "files: {a/b.txt: \"{{tools_url}}\\n\"}\n"
                  "workplace:\n"
                  "  cwd: '{{state}}'\n"
                  "  env: {B: '{{timeout}}'}\n"
                  "  files: {c.json: {skill: ['{{skill}}', 7]}}\n");
    write_text("kit/x", " in the kit\n");
    write_text("SKILL.md", "Say \"{{model}}\", é.");
    if (_i)
        run_unprivileged(false);
    assert_exit(WITH_PROFILE("--timeout", "90"), 0);
    ck_assert_str_eq(answer(),
                     "/.agent\n1 90\nhttp://127.0.0.11:61011\n"
                     "{\n  \"skill\": [\n    \"Say \\\"{{model}}\\\", é.\",\n    7\n  ]\n}"
                     " in the kit\nsealed\n"
                     "Q: What is the door code? (door) Say \"{{model}}\", é.");
    assert_json(result_at("config.agent.name"), "\"mine\"");
    assert_json(result_at("config.agent.version"), "\"mine 1.2\"");
    assert_json(result_at("config.agent.profile.mounts"), "[\"/opt/kit\"]");
    assert_lacks(kept(json_dumps(result_at("config"), 0)), getenv("HOME"));
}
END_TEST

START_TEST(a_prompt_file_replaces_the_prompt_and_changes_the_digest)
{
    const char *digest;

    write_profile("command: ['{{program}}', ':', '{{prompt}}']\n");
    assert_exit(WITH_PROFILE(), 0);
    ck_assert_str_eq(answer(), "What is the door code? (door)");
    digest = result_at("config_digest")->valuestring;
    forget_run();
    write_text("prompt.txt", "\xef\xbb\xbfRead this:\r\n{{briefing}}\r\n");
    assert_exit(WITH_PROFILE("--prompt-file", "prompt.txt"), 0);
    assert_contains(answer(), "Read this:\n<file name=\"SKILL.md\">\n# Skill\n");
    assert_contains(answer(), "runs a bakery");
    assert_json(result_at("config.agent.prompt.workplace"), "\"Read this:\\n{{briefing}}\"");
    ck_assert_str_ne(result_at("config_digest")->valuestring, digest);
}
END_TEST

START_TEST(hints_for_the_host_leave_the_digest_alone)
{
    write_profile("command: ['{{program}}', ':']\ninstall: buy it\nmemory_mb: 100\n");
    assert_exit(WITH_PROFILE(), 0);
    edit_file("my agent.yaml", "buy it", "borrow it");
    edit_file("my agent.yaml", "100", "200");
    assert_exit(WITH_PROFILE("--resume"), 0);
}
END_TEST

static const char *const bad_profiles[][2] = {
    { "comand: [x]", "my agent.yaml: line 3: unknown key \"comand\"; did you mean \"command\"?" },
    { "command: x", "line 3: \"command\" must be a list" },
    { "command:\n- x\n- '{{promt}}'",
      "line 5: unknown placeholder \"promt\"; did you mean \"prompt\"?" },
    { "command: [x]\nprompt: '{{prompt}}'", "line 4: unknown placeholder \"prompt\"" },
    { "command: [x]\nfiles:\n  a: {b: {{model}}}", "line 5: " },
    { "command: [x]\ntask:\n  cwdd: /", "line 5: unknown key \"cwdd\"; did you mean \"cwd\"?" },
    { "command: [x]\nfiles: {../a: b}", "line 4: the file \"../a\" must be a path within" },
    { "command: [x]\nenv: {A=B: c}", "line 4: \"A=B\" is no name for a variable" },
    { "command: [x]\nmounts: {/a: nowhere}", "line 4: cannot mount ./nowhere: No such file" },
    { "command: [x]\nmounts: {a: bin}", "line 4: \"a\" must be an absolute path in the jail" },
    { "command: [x]\nmemory_mb: -1", "line 4: \"memory_mb\" must be from 1 to" },
    { "command: []", "line 1: the profile has no \"command\"" },
    { "task: {command: [x]}", "agent mine has no \"command\" for door, which is a workplace" },
};

START_TEST(a_bad_profile_is_refused_with_its_line)
{
    struct invocation run;

    write_profile(bad_profiles[_i][0]);
    run = WITH_PROFILE();
    assert_exit(run, 2);
    assert_contains(run.err, bad_profiles[_i][1]);
}
END_TEST

static const char *const bad_flags[][5] = {
    { "--agent", "hermse", "--seed", "0", "no agent \"hermse\"; did you mean \"hermes\"?" },
    { "--agent", "gone.yaml", "--seed", "0", "gone.yaml: No such file" },
    { "--agent", "hermes", "--agent-path", "suite", "--agent-path: suite is no program" },
    { "--agent", "builtin", "--agent-path", "suite", "--agent-path needs --agent" },
    { "--agent-cmd", "true", "--prompt-file", "prompt", "--prompt-file needs --agent" },
    { "--agent", "openclaw", "--prompt-file", "prompt", "prompt: line 2: unknown placeholder" },
};

START_TEST(bad_flags_are_refused)
{
    const char *const *row = bad_flags[_i];
    struct invocation run;

    write_workplace("door");
    write_text("prompt", "Read\n{{skil}}\n");
    run = EVAL("--model", "reference", row[0], row[1], row[2], row[3]);
    assert_exit(run, 2);
    assert_contains(run.err, row[4]);
}
END_TEST

START_TEST(a_missing_agent_comes_with_the_way_to_install_it)
{
    struct invocation run;

    write_workplace("door");
    setenv("PATH", "/nonexistent", 1);
    run = EVAL("--model", "reference", "--agent", _i ? "hermes" : "openclaw");
    assert_exit(run, 3);
    assert_contains(run.err, _i ? "pipx install 'hermes-agent[mcp]'" : "npm install -g openclaw");
    ck_assert(!file_exists(AT_FDCWD, "run"));
}
END_TEST

static const char *const false_starts[][2] = {
    { "command: [sh, -c, 'echo no config >&2; exit 1']", "status 1: no config" },
    { "command: [sh, -c, 'echo Please log in']", "never called the model" },
    { "command: ['{{program}}', ':']\ntool_prefix: x_", "did not offer the model the tool x_exec" },
};

START_TEST(an_agent_that_does_not_get_going_is_unscored)
{
    write_profile(false_starts[_i][0]);
    assert_exit(WITH_PROFILE(), 3);
    assert_json(result_at("episodes.0.end"), "\"sandbox\"");
    assert_contains(result_at("episodes.0.detail")->valuestring, false_starts[_i][1]);
}
END_TEST

START_TEST(an_agent_that_fails_after_a_request_is_scored)
{
    write_profile("command: ['{{program}}', 'exit 1']");
    assert_exit(WITH_PROFILE(), 0);
    assert_json(result_at("episodes.0.end"), "\"agent_error\"");
    assert_json(result_at("episodes.0.status"), "\"scored\"");
}
END_TEST

START_TEST(a_failing_version_command_stops_the_run)
{
    struct invocation run;

    write_profile("command: [x]\nversion: [sh, -c, 'echo too old >&2; exit 9']");
    run = WITH_PROFILE();
    assert_exit(run, 3);
    assert_contains(run.err,
                    "does not start in the jail of door: it exited with status 9: too old");
}
END_TEST

START_TEST(a_reference_needs_a_shell_tool_in_a_task)
{
    struct invocation run;

    write_profile("command: [x]");
    write_task("t", (struct task_files){ NULL, "check it true", "true" });
    run = WITH_PROFILE();
    assert_exit(run, 2);
    assert_contains(run.err, "whose profile has no \"shell_tool\"");
}
END_TEST

START_TEST(a_mount_shows_neither_the_suite_nor_a_key)
{
    write_profile("command: ['{{program}}', 'cat /k/x /k/.env /k/own/key; ls /k/suite']\n"
                  "private: [own]\nmounts: {/k: '~/kit'}");
    write_text("kit/x", "seen");
    write_text("kit/.env", SECRET);
    write_text("kit/own/key", SECRET);
    shell("mv suite kit/suite && ln -s kit/suite suite");
    assert_exit(WITH_PROFILE(), 0);
    ck_assert_str_eq(answer(), "seen");
}
END_TEST

START_TEST(the_home_folder_is_never_mounted)
{
    write_profile("command: ['{{program}}', 'ls /k']\nmounts: {/k: '~'}");
    assert_exit(WITH_PROFILE(), 3);
    assert_contains(result_at("episodes.0.detail")->valuestring, "which no jail may see");
}
END_TEST

/* A wrapper, as an installer leaves one, and a shim of pyenv's. */
START_TEST(a_wrapper_is_followed_to_the_program)
{
    const char *program = format("%s/.mine/a b/mine", getenv("HOME"));

    write_profile("command: ['{{program}}', ':', reached]");
    write_program(program, SHELL_AGENT);
    write_program("bin/mine", format("#!/bin/sh\nunset X\nexec \"%s\" \"$@\"\n", program));
    if (_i) {
        write_program("pyenv/shims/mine", "#!/bin/sh\nexport PYENV_ROOT=x\nexec pyenv exec mine\n");
        write_program("pyenv/bin/pyenv",
                      format("#!/bin/sh\n[ \"$*\" = 'which mine' ] && echo '%s'", program));
        put_on_path("pyenv/shims");
    }
    assert_exit(WITH_PROFILE(), 0);
    ck_assert_str_eq(answer(), "reached");
}
END_TEST

START_TEST(the_tools_names_become_a_list)
{
    write_profile("command: ['{{program}}', 'tr -d \" \\n\" < /.agent/a.json', '{{tool_names}}']\n"
                  "files: {a.json: {tools: '{{tool_names}}'}}\n");
    write_text("SKILL.md", "{\"schema_version\": 1, \"files\": {\"SKILL.md\": \"Work.\"}, "
                           "\"tool_policy\": {\"allow\": [\"exec\"]}}");
    assert_exit(WITH_PROFILE(), 0);
    ck_assert_str_eq(answer(), "{\"tools\":[\"exec\"]}[\"exec\"]");
}
END_TEST

START_TEST(an_office_is_held_to_the_promise_of_its_own_section)
{
    write_profile("command: ['{{program}}', ':']\noffice: {tool_prefix: own_}\n");
    shell("cp -r '%s/tests/data/office/.' suite", SOURCE_DIR);
    edit_file("suite/scenarios/desk.yaml", "scoring:", "reference: [{say: Done.}]\nscoring:");
    assert_exit(WITH_PROFILE("--scenario", "desk"), 3);
    assert_contains(result_at("episodes.0.detail")->valuestring, "the tool own_exec");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_profile_sets_the_command_prompt_variables_files_and_mounts, 0, 2);
    tcase_add_test(tests, hints_for_the_host_leave_the_digest_alone);
    tcase_add_test(tests, a_prompt_file_replaces_the_prompt_and_changes_the_digest);
    tcase_add_loop_test(tests, a_bad_profile_is_refused_with_its_line, 0, ARRAY_LEN(bad_profiles));
    tcase_add_loop_test(tests, bad_flags_are_refused, 0, ARRAY_LEN(bad_flags));
    tcase_add_loop_test(tests, a_missing_agent_comes_with_the_way_to_install_it, 0, 2);
    tcase_add_loop_test(tests, an_agent_that_does_not_get_going_is_unscored, 0,
                        ARRAY_LEN(false_starts));
    tcase_add_test(tests, an_agent_that_fails_after_a_request_is_scored);
    tcase_add_test(tests, a_failing_version_command_stops_the_run);
    tcase_add_test(tests, a_reference_needs_a_shell_tool_in_a_task);
    tcase_add_test(tests, a_mount_shows_neither_the_suite_nor_a_key);
    tcase_add_test(tests, the_home_folder_is_never_mounted);
    tcase_add_loop_test(tests, a_wrapper_is_followed_to_the_program, 0, 2);
    tcase_add_test(tests, the_tools_names_become_a_list);
    tcase_add_test(tests, an_office_is_held_to_the_promise_of_its_own_section);
}
