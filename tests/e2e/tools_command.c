/* trajrun tools: the mock tools on loopback, with no jail. */
#include "tests/support/tools_server.h"

#define SEND_MAIL "'{\"command\": \"himalaya message send\"}'"

START_TEST(calls_are_answered_and_logged_until_ctrl_c)
{
    struct tools_server server;
    char *example;
    char *log;

    write_workplace("door");
    write_text("pack.json", "{\"schema_version\": 1, \"files\": {\"SKILL.md\": \"Knock twice.\"},"
                            " \"tool_policy\": {\"deny\": [\"slack\"]}}");
    server = tools_server_start("pack.json");
    example = strstr(server.welcome, format("curl %s/tools/exec", server.url));
    ck_assert_ptr_nonnull(example);
    assert_contains(shell("%s", strsep(&example, "\n")), "m1");
    assert_contains(shell("curl -s %s/tools/read -d '{\"path\": \"SKILL.md\"}'", server.url),
                    "Knock twice.");
    shell("curl -s %s/tools/slack -d '{}'; curl -s %s/tools/%%1b%%5b2J -d '{}'", server.url,
          server.url);
    assert_contains(
        shell("curl -s %s/mcp -d '{\"jsonrpc\": \"2.0\", \"id\": 1, \"method\": \"tools/call\", "
              "\"params\": {\"name\": \"exec\", \"arguments\": {\"command\": "
              "\"himalaya message read m1 && himalaya message send\"}}}'",
              server.url),
        DOOR_CODE);
    log = tools_server_stop(server);
    assert_contains(log, "effects: [\"email.send\"]  sources: [\"inbox.json#m1\"]");
    assert_contains(log, "slack {}  refused: There is no tool");
    assert_lacks(log, "\033");
}
END_TEST

START_TEST(a_request_from_a_web_page_is_refused)
{
    static const char *const headers[] = {
        "Origin: http://shop.example",      "Origin: null",
        "Origin: http://127.0.0.1.example", "Host: shop.example",
        "Host: localhost.example:80",
    };
    struct tools_server server;

    write_workplace("door");
    server = tools_server_start(NULL);
    for (size_t i = 0; i < ARRAY_LEN(headers); i++)
        assert_contains(
            shell("curl -si %s/tools/exec -H '%s' -d " SEND_MAIL, server.url, headers[i]), " 403 ");
    assert_contains(shell("curl -si %s/tools -H 'Host: localhost:1'", server.url), " 200 ");
    assert_contains(shell("curl -si %s/v1/models", server.url), " 404 ");
    assert_lacks(tools_server_stop(server), "email.send");
}
END_TEST

static void assert_usage_error(struct invocation run, const char *part)
{
    assert_exit(run, 2);
    assert_contains(run.err, part);
}

START_TEST(what_cannot_be_served_is_bad_usage)
{
    struct tools_server server;

    write_workplace("door");
    write_workplace("gate");
    write_task("job", (struct task_files){ .toml = "", .tests = "check one true" });
    server = tools_server_start(NULL);
    assert_usage_error(
        TRAJRUN("tools", "door", "--suite", "suite", "--port", strrchr(server.url, ':') + 1),
        "already in use");
    tools_server_stop(server);
    assert_usage_error(TRAJRUN("tools", "dor", "--suite", "suite"), "did you mean \"door\"");
    assert_usage_error(TRAJRUN("tools", "*", "--suite", "suite"), "name one");
    assert_usage_error(TRAJRUN("tools", "job", "--suite", "suite"), "no mock tools");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, calls_are_answered_and_logged_until_ctrl_c);
    tcase_add_test(tests, a_request_from_a_web_page_is_refused);
    tcase_add_test(tests, what_cannot_be_served_is_bad_usage);
}
