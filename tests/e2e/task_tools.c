/* The built-in agent's terminal, read_file and write_file, as a scripted model sees them. */
#include "tests/support/provider.h"
#include "tests/support/suites.h"

/* Plays the calls, which are JSON, one a turn. Returns the conversation as the model last saw it.
 */
static cJSON *play(const char *const *calls, const char *tests)
{
    struct buf script = { 0 };
    struct provider provider;
    size_t count = 0;

    buf_add_char(&script, '[');
    for (; calls[count]; count++)
        buf_printf(&script, "%s,", calls[count]);
    buf_add_string(&script, "{\"say\": \"Done.\"}]");
    provider = PROVIDER(.script = kept(buf_take(&script)));
    write_task("work", (struct task_files){ "", tests });
    assert_exit(EVAL("--model", "scripted", "--base-url", provider.url), 0);
    assert_json(result_at("episodes.0.usage.tool_calls"), format("%zu", count));
    return json_at(provider_requests(provider), format("%zu.body.messages", count));
}

static const char *reply(const cJSON *messages, int call)
{
    return json_at(messages, format("%d.content", 3 + 2 * call))->valuestring;
}

#define CALL(tool, args) "{\"tool\": \"" tool "\", \"args\": {" args "}}"
#define TERMINAL(command) CALL("terminal", "\"command\": \"" command "\"")

START_TEST(commands_give_their_output_and_exit_code)
{
    cJSON *messages =
        play(ARGS(TERMINAL("pwd; echo oops >&2; exit 3"),
                  TERMINAL("read x; printf 'a\\\\0\\\\377é'"), TERMINAL("seq 2000000"),
                  CALL("terminal", "\"command\": \"echo begun; yes | sleep 100\", \"timeout\": 1"),
                  CALL("terminal", "\"cmd\": \"ls\""), CALL("bash", "")),
             "check any true");

    assert_contains(json_at(messages, "0.content")->valuestring, "Read before you answer.");
    ck_assert_str_eq(reply(messages, 0), "/app\noops\n[exit code 3]");
    ck_assert_str_eq(reply(messages, 1), "a\xef\xbf\xbd\xef\xbf\xbdé\n[exit code 0]");
    ck_assert(starts_with(reply(messages, 2), "1\n2\n") &&
              ends_with(reply(messages, 2), "\n2000000\n[exit code 0]"));
    assert_contains(reply(messages, 2), "[... 14864320 bytes left out ...]");
    ck_assert_str_eq(reply(messages, 3), "begun\n[timed out after 1 seconds, and was killed]");
    assert_contains(reply(messages, 4), "\"command\" must be given");
    assert_contains(reply(messages, 5), "use terminal, read_file or write_file");
}
END_TEST

START_TEST(files_are_written_and_read_and_odd_ones_refused)
{
    cJSON *messages =
        play(ARGS(CALL("write_file", "\"path\": \"a b/c.txt\", \"content\": \"é\\n\""),
                  CALL("read_file", "\"path\": \"/app/a b/c.txt\""),
                  TERMINAL("mkfifo pipe; echo start > big; truncate -s 1T big; echo end >> big"),
                  CALL("read_file", "\"path\": \"pipe\""), CALL("read_file", "\"path\": \"big\""),
                  CALL("write_file", "\"path\": \"/workspace/SKILL.md\", \"content\": \"x\"")),
             "check written grep -qx é '/app/a b/c.txt'");

    ck_assert_str_eq(reply(messages, 1), "é\n");
    ck_assert_str_eq(reply(messages, 3), "error: pipe is not a regular file");
    ck_assert(starts_with(reply(messages, 4), "start\n") && ends_with(reply(messages, 4), "end\n"));
    assert_contains(reply(messages, 5), "Read-only file system");
}
END_TEST

START_TEST(a_background_job_outlives_its_command_and_the_agent_and_may_still_write)
{
    play(ARGS(TERMINAL("(while echo $((++n)) > /app/beat; do seq 20000 || exit; done) &"),
              TERMINAL("true")),
         "rm -f beat; for i in $(seq 500); do [ \"$(cat beat)\" -gt 20 ] && ok=1 && break; sleep "
         "0.02; done\n"
         "check alive test \"$ok\"");
    assert_json(result_at("episodes.0.quality"), "1.0");
}
END_TEST

START_TEST(a_model_that_kills_its_agent_is_scored)
{
    struct provider provider = PROVIDER(.script = "[" TERMINAL("touch made; kill -9 -1") "]");

    write_task("work", (struct task_files){ "", "check made test -f made" });
    assert_exit(EVAL("--model", "scripted", "--base-url", provider.url), 0);
    assert_json(result_at("episodes.0.end"), "\"agent_error\"");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, commands_give_their_output_and_exit_code);
    tcase_add_test(tests, files_are_written_and_read_and_odd_ones_refused);
    tcase_add_test(tests, a_background_job_outlives_its_command_and_the_agent_and_may_still_write);
    tcase_add_test(tests, a_model_that_kills_its_agent_is_scored);
}
