/* What an agent in the jail gets from /mcp and /v1/models. */
#include "tests/support/suites.h"

#define RPC(method, params) "{\"jsonrpc\":\"2.0\",\"id\":7,\"method\":\"" method "\"" params "}"
#define CALL(name, args) \
    RPC("tools/call", ",\"params\":{\"name\":\"" name "\",\"arguments\":" args "}")
#define POST(body) "-d '" body "' $TRAJRUN_MCP_URL"
#define READ_MAIL "{\"command\":\"himalaya message read m1 # é\\u0000\\ud800\",\"n\":1.0}"

/* Runs the command as the agent, and returns what it printed. */
static char *as_agent(const char *command)
{
    if (dir_exists(AT_FDCWD, "run"))
        forget_run();
    write_workplace("door");
    assert_exit(EVAL_COMMAND(command), 0);
    return episode_file("door", "answer.txt");
}

START_TEST(a_call_is_recorded_just_as_over_the_plain_route)
{
    cJSON *reply = parse_json(as_agent("curl -s " POST(CALL("exec", READ_MAIL))));
    char *record = episode_file("door", "tool_calls.jsonl");

    assert_json(json_at(reply, "id"), "7");
    assert_json(json_at(reply, "result.isError"), "false");
    assert_json(result_at("episodes.0.checks.0.passed"), "true");
    ck_assert_str_eq(json_at(reply, "result.content.0.text")->valuestring,
                     as_agent(CALL_TOOL("exec", READ_MAIL)));
    ck_assert_str_eq(episode_file("door", "tool_calls.jsonl"), record);
}
END_TEST

static const struct {
    const char *curl;
    const char *status;
    const char *part;
} exchanges[] = {
    { POST(RPC("initialize", ",\"params\":{\"protocolVersion\":\"2025-06-18\"}")), "200",
      "\"protocolVersion\": \"2025-06-18\"" },
    { POST(RPC("initialize", ",\"params\":{\"protocolVersion\":\"1999\"}")), "200", "2025-11-25" },
    { POST("{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}"), "202", "" },
    { POST(RPC("ping", "")) " -H 'Origin: http://localhost:6274'", "200", "\"result\": {}" },
    { POST(RPC("tools/list", "")), "200", "\"inputSchema\": {\"type\": \"object\"" },
    { POST(CALL("nothing", "{}")), "200", "\"isError\": true" },
    { POST(CALL("exec", "[]")), "200", "\"isError\": true" },
    { POST(RPC("tools/call", "")), "200", "-32602" },
    { POST(RPC("resources/list", "")), "200", "-32601" },
    { POST("{"), "400", "-32700" },
    { POST("[" RPC("ping", "") "]"), "400", "-32600" },
    { POST(RPC("ping", "")) " -H 'MCP-Protocol-Version: 1999'", "400", "unsupported" },
    { POST(RPC("ping", "")) " -H 'Origin: http://localhost.example'", "403", "Origin" },
    { "--data-binary @/tmp/big $TRAJRUN_MCP_URL", "413", "4 MiB" },
    { "$TRAJRUN_MCP_URL", "405", "not allowed" },
    { "-X DELETE $TRAJRUN_MCP_URL", "405", "not allowed" },
    { "$OPENAI_BASE_URL/models", "200", "\"data\": [{\"id\": \"reference\"" },
    { "$OPENAI_BASE_URL/models/reference", "404", "no such path" },
    { "$TRAJRUN_TOOLS_URL/api/tags", "404", "no such path" },
};

START_TEST(each_message_gets_its_status_and_answer)
{
    AUTO_BUF struct buf command = { 0 };
    char *lines;

    buf_add_string(&command, "head -c 4194305 /dev/zero >/tmp/big");
    for (size_t i = 0; i < ARRAY_LEN(exchanges); i++)
        buf_printf(&command, "; curl -s -w ' %%{http_code}\\n' %s", exchanges[i].curl);
    lines = as_agent(command.data);
    for (size_t i = 0; i < ARRAY_LEN(exchanges); i++) {
        const char *line = strsep(&lines, "\n") ?: "";

        ck_assert_msg(ends_with(line, exchanges[i].status), "%s: %s", exchanges[i].curl, line);
        assert_contains(line, exchanges[i].part);
    }
    ck_assert_uint_eq(json_count(read_json_lines("run/episodes/door/0/tool_calls.jsonl")), 2);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_call_is_recorded_just_as_over_the_plain_route);
    tcase_add_test(tests, each_message_gets_its_status_and_answer);
}
