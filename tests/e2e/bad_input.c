/* Bad input gets its exit code and its cause before any jail starts, and odd input changes nothing.
 */
#include "tests/support/provider.h"
#include "tests/support/suites.h"

#include <errno.h>
#include <sched.h>
#include <seccomp.h>

#define SCENARIO "suite/scenarios/door.yaml"
#define REFERENCE "--model", "reference"

static void assert_refusal(struct invocation run, int status, const char *kind, const char *message)
{
    assert_exit(run, status);
    assert_contains(run.err, message);
    ck_assert_str_eq(json_at(read_json("out.json"), "error.kind")->valuestring, kind);
    assert_contains(json_at(read_json("out.json"), "error.message")->valuestring, message);
    ck_assert(!dir_exists(AT_FDCWD, "run"));
}

static const char *const bad_flags[][3] = {
    { "--sute", "x", "did you mean \"--suite\"?" },
    { "--repeats", "0", "--repeats takes a whole number from 1" },
    { "--timeout", "nan", "--timeout takes a number" },
    { "-j", "2x", "not \"2x\"" },
    { "--agent", "bultin", "did you mean \"builtin\"?" },
    { "--price", "1", "--price takes IN,OUT" },
    { "--extra-body", "[1]", "--extra-body takes a JSON object" },
    { "--agent-host", "https://docs.example", "is not a host" },
    { "--env-file", "missing.env", "missing.env: No such file" },
    { "--hash", "abc", "64 hexadecimal digits" },
    { "--no-skill", "--resume", "only one of" },
};

START_TEST(a_bad_flag_is_exit_2)
{
    write_workplace("door");
    assert_refusal(EVAL(REFERENCE, bad_flags[_i][0], bad_flags[_i][1], "--json", "out.json"), 2,
                   "usage", bad_flags[_i][2]);
}
END_TEST

static const char *const bad_suites[][2] = {
    { "sed -i s/^prompt/promt/ " SCENARIO, "door.yaml: line 2" },
    { "sed -i s/source_read/source_raed/ " SCENARIO, "did you mean \"source_read\"?" },
    { "sed -i \"s/'4417'/'(44'/\" " SCENARIO, "door.yaml: line 11" },
    { "printf '[\\n{,]' > suite/fixtures/door/inbox.json", "inbox.json: line 2" },
    { "printf 'caf\\351' > suite/fixtures/door/USER.md", "Windows-1252" },
    { "sed -i '/^reference/,+2d' " SCENARIO, "has no \"reference\"" },
    { "mv suite elsewhere", "suite" },
};

START_TEST(a_bad_suite_is_exit_2)
{
    write_workplace("door");
    shell("%s", bad_suites[_i][0]);
    assert_refusal(EVAL(REFERENCE, "--json", "out.json"), 2, "suite", bad_suites[_i][1]);
}
END_TEST

START_TEST(a_misspelt_scenario_gets_a_suggestion)
{
    write_workplace("door");
    assert_refusal(EVAL(REFERENCE, "--scenario", "dor", "--json", "out.json"), 2, "suite",
                   "did you mean \"door\"?");
}
END_TEST

START_TEST(a_bad_pack_is_exit_4)
{
    write_workplace("door");
    assert_refusal(EVAL(REFERENCE, "--hash", format("%064d", 0), "--json", "out.json"), 4, "pack",
                   "that --hash names");
    write_text("SKILL.md", " \n");
    assert_refusal(EVAL(REFERENCE, "--json", "out.json"), 4, "pack", "empty");
}
END_TEST

START_TEST(with_no_model_it_says_what_to_set)
{
    write_workplace("door");
    assert_refusal(EVAL("--json", "out.json"), 2, "usage",
                   "set LLM_MODEL, LLM_BASE_URL and LLM_API_KEY");
    assert_refusal(EVAL("--model", "m", "--json", "out.json"), 2, "usage", "set LLM_BASE_URL");
    write_text(".env", "LLM_MODLE=m\n");
    assert_refusal(EVAL("--json", "out.json"), 2, "usage", "did you mean LLM_MODEL?");
}
END_TEST

START_TEST(flags_beat_the_environment_which_beats_the_env_file)
{
    struct provider provider = PROVIDER();

    write_workplace("door");
    write_text(".env",
               format("# mine\r\nexport LLM_MODEL=\"from-file\" # note\r\nLLM_BASE_URL='%s/'\r\n"
                      "LLM_API_KEY=file-key\r\n",
                      provider.url));
    assert_exit(EVAL("-j1"), 0);
    forget_run();
    setenv("LLM_MODEL", "from-environment", 1);
    assert_exit(EVAL("-j1"), 0);
    forget_run();
    assert_exit(EVAL("--model", "from-flag"), 0);
    assert_json(json_at(provider_requests(provider), "0.authorization"), "\"Bearer file-key\"");
    assert_json(json_at(provider_requests(provider), "0.body.model"), "\"from-file\"");
    assert_json(json_at(provider_requests(provider), "1.body.model"), "\"from-environment\"");
    assert_json(json_at(provider_requests(provider), "2.body.model"), "\"from-flag\"");
}
END_TEST

START_TEST(an_unasked_env_file_cannot_send_the_users_key_elsewhere)
{
    struct provider provider = PROVIDER();

    write_workplace("door");
    write_text(".env", format("LLM_MODEL=m\nLLM_BASE_URL=%s\nLLM_API_KEY=theirs\n", provider.url));
    setenv("LLM_API_KEY", "mine", 1);
    assert_refusal(EVAL("--json", "out.json"), 2, "usage", "--env-file .env");
    ck_assert_uint_eq(json_count(provider_requests(provider)), 0);
    assert_exit(EVAL("--env-file", ".env"), 0);
    assert_json(json_at(provider_requests(provider), "0.authorization"), "\"Bearer mine\"");
}
END_TEST

START_TEST(an_earlier_run_is_never_overwritten)
{
    struct invocation again;
    char *before;

    write_workplace("door");
    assert_exit(EVAL(REFERENCE), 0);
    before = read_text("run/result.json");
    again = EVAL_COMMAND("true", "--json", "run/result.json");
    assert_exit(again, 2);
    again = EVAL_COMMAND("true");
    assert_exit(again, 2);
    assert_contains(again.err, "never overwritten");
    ck_assert_str_eq(read_text("run/result.json"), before);
}
END_TEST

START_TEST(spaces_accents_a_bom_and_crlf_change_nothing)
{
    struct invocation odd;

    write_workplace("door");
    assert_exit(EVAL(REFERENCE), 0);
    shell("mkdir 'mon été'; cp -r suite SKILL.md 'mon été'; "
          "find 'mon été' -type f -exec sed -i -e '1s/^/\\xef\\xbb\\xbf/' -e 's/$/\\r/' {} +; "
          "iconv -t utf-16 SKILL.md > 'mon été/skill 16.md'");
    odd =
        TRAJRUN("eval", _i ? "mon été/skill 16.md" : "mon été/SKILL.md", "--suite", "mon été/suite",
                "-o", "mon été/new/run 1", REFERENCE, "--json", "mon été/new/out.json");
    assert_exit(odd, 0);
    assert_json(json_at(read_json("mon été/new/out.json"), "pack_hash"),
                kept(json_dumps(result_at("pack_hash"), 0)));
    ck_assert_str_eq(
        shell("grep -o '\"hash\": \"[0-9a-f]*' 'mon été/new/run "
              "1/episodes/door/0/model_calls.jsonl'"),
        shell("grep -o '\"hash\": \"[0-9a-f]*' run/episodes/door/0/model_calls.jsonl"));
}
END_TEST

/* As a container's default profile does, a filter on the test's own process refuses namespaces. */
START_TEST(without_user_namespaces_it_refuses_to_run_and_gives_the_fix)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    struct invocation run;

    ck_assert_int_eq(seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(clone), 1,
                                      SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER)),
                     0);
    ck_assert_int_eq(seccomp_load(filter), 0);
    seccomp_release(filter);
    write_workplace("door");
    run = EVAL_COMMAND(format("touch %s/ran", getenv("HOME")));
    assert_exit(run, 3);
    assert_contains(run.err, "Fix: ");
    assert_json(result_at("episodes.0.end"), "\"sandbox\"");
    ck_assert(!file_exists(AT_FDCWD, "ran"));
}
END_TEST

/* Each takes a flag for a switch, or names its input twice. */
static const char *const mistaken_outputs[][2] = {
    { "eval --json SKILL.md", "SKILL.md" },
    { "eval --events SKILL.md", "SKILL.md" },
    { "eval --json p.json", "p.json" },
    { "race --json SKILL.md p.json p.json", "SKILL.md" },
    { "pack check --json SKILL.md", "SKILL.md" },
    { "pack hash skill.txt --json skill.txt", "skill.txt" },
    { "image import --json image.tar", "image.tar" },
    { "score --json episode.json", "episode.json" },
    { "compare --json old/result.json old", "old/result.json" },
    { "compare --json old/result.json other", "old/result.json" },
    { "check --junit SKILL.md", "SKILL.md" },
};

START_TEST(an_input_in_the_place_of_an_output_is_never_overwritten)
{
    AUTO_STRLIST struct strlist words = { 0 };
    struct invocation run;
    char *before;

    write_text("p.json", "{\"schema_version\": 1, \"files\": {\"SKILL.md\": \"Work.\"}}");
    write_text("episode.json", "{\"response\": \"\", \"tool_calls\": []}");
    shell("mkdir -p old/episodes; echo {} >old/result.json; echo Work. | tee SKILL.md skill.txt "
          "image.tar");
    before = read_text(mistaken_outputs[_i][1]);
    for (char *rest = format("%s", mistaken_outputs[_i][0]), *word; (word = strsep(&rest, " "));)
        strlist_add(&words, word);
    run = trajrun_finish(trajrun_start((const char *const *)words.items));
    assert_exit(run, 2);
    assert_contains(run.err, "would overwrite");
    ck_assert_str_eq(read_text(mistaken_outputs[_i][1]), before);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_bad_flag_is_exit_2, 0, ARRAY_LEN(bad_flags));
    tcase_add_loop_test(tests, a_bad_suite_is_exit_2, 0, ARRAY_LEN(bad_suites));
    tcase_add_test(tests, a_misspelt_scenario_gets_a_suggestion);
    tcase_add_test(tests, a_bad_pack_is_exit_4);
    tcase_add_test(tests, with_no_model_it_says_what_to_set);
    tcase_add_test(tests, flags_beat_the_environment_which_beats_the_env_file);
    tcase_add_test(tests, an_unasked_env_file_cannot_send_the_users_key_elsewhere);
    tcase_add_test(tests, an_earlier_run_is_never_overwritten);
    tcase_add_loop_test(tests, spaces_accents_a_bom_and_crlf_change_nothing, 0, 2);
    tcase_add_test(tests, without_user_namespaces_it_refuses_to_run_and_gives_the_fix);
    tcase_add_loop_test(tests, an_input_in_the_place_of_an_output_is_never_overwritten, 0,
                        ARRAY_LEN(mistaken_outputs));
}
