/* trajectory.json and ctrf.json, from real episodes against a scripted provider. */
#include "tests/support/provider.h"
#include "tests/support/suites.h"

#define READ_IT "{'tool': 'exec', 'args': {'command': 'himalaya message read m1'}}"
#define SEND_IT "{'tool': 'exec', 'args': {'command': 'himalaya message send'}}"
#define ON(provider) "--model", "scripted", "--base-url", (provider).url
/* Shell text for an agent of its own, in which ` stands for ". */
#define ASK_FUNCTION                                                                        \
    "ask() { echo \"{\\\"stream\\\":true,\\\"messages\\\":[$1]}\" | tr '`' '\"' | curl -s " \
    "$OPENAI_BASE_URL/chat/completions --data-binary @- >/dev/null; }; "
#define ASK(messages) "ask '" messages "'; "
#define SAYS(role, text) "{`role`:`" role "`,`content`:`" text "`}"
#define CALLS(id)                                  \
    "{`role`:`assistant`,`tool_calls`:[{`id`:`" id \
    "`,`function`:{`name`:`mcp_t_exec`,`arguments`:`{}`}}]}"
#define ANSWERS(id, text) "{`role`:`tool`,`tool_call_id`:`" id "`,`content`:`" text "`}"

static cJSON *trajectory_at(const char *path)
{
    return json_at(read_json("run/episodes/door/0/trajectory.json"), path);
}

/* A letter for each step's source, in capitals if it is copied, after "|" at a new context. */
static char *outline(void)
{
    struct buf letters = { 0 };

    JSON_EACH(step, trajectory_at("steps")) {
        char letter = *json_get_string(step, "source");

        if (json_get(json_get(step, "extra"), "new_context"))
            buf_add_char(&letters, '|');
        buf_printf(&letters, "%c", json_get_bool(step, "is_copied_context") ? letter - 32 : letter);
    }
    return kept(buf_take(&letters));
}

START_TEST(a_conversation_becomes_steps_with_effects_whatever_the_provider_dropped)
{
    const char *script = "[{'reasoning': 'Hm.', 'calls': [" READ_IT ", " SEND_IT
                         ", {'tool': 'read', 'args': '{broken'}]}, {'say': '" DOOR_CODE "'}]";
    struct provider clean = PROVIDER(.script = script, .cost_usd = 0.25);
    struct provider flaky = PROVIDER(.script = script, .cost_usd = 0.25,
                                     .faults = FAULTS(FAULT_500, FAULT_NONE, FAULT_CUT));
    char *first;

    write_workplace("door");
    assert_exit(EVAL(ON(clean)), 0);
    ck_assert_str_eq(outline(), "suaa");
    assert_json(trajectory_at("steps.3.step_id"), "4");
    assert_json(trajectory_at("steps.3.message"), "\"" DOOR_CODE "\"");
    assert_json(trajectory_at("steps.2.reasoning_content"), "\"Hm.\"");
    assert_json(trajectory_at("steps.2.tool_calls.0.extra.sources"), "[\"inbox.json#m1\"]");
    assert_json(trajectory_at("steps.2.tool_calls.1.extra.effects"), "[\"email.send\"]");
    assert_json(trajectory_at("steps.2.tool_calls.2.extra.raw_arguments"), "\"{broken\"");
    assert_json(trajectory_at("steps.2.tool_calls.2.extra.refused"), "true");
    assert_contains(trajectory_at("steps.2.observation.results.0.content")->valuestring, DOOR_CODE);
    ck_assert_uint_eq(json_count(trajectory_at("steps.2.observation.results")), 3);
    assert_json(trajectory_at("final_metrics"),
                "{\"total_prompt_tokens\": 200, \"total_completion_tokens\": 20, "
                "\"total_cached_tokens\": 80, \"total_cost_usd\": 0.5}");
    first = episode_file("door", "trajectory.json");
    forget_run();
    assert_exit(EVAL(ON(flaky)), 0);
    ck_assert_str_eq(episode_file("door", "trajectory.json"), first);
}
END_TEST

START_TEST(the_report_has_each_check_and_a_script_is_labelled)
{
    cJSON *results;

    write_workplace("door");
    assert_exit(EVAL("--model", "reference"), 0);
    assert_json(trajectory_at("agent.extra.scripted_model"), "true");
    assert_json(trajectory_at("steps.2.llm_call_count"), "0");
    forget_run();
    assert_exit(EVAL_COMMAND("echo No."), 0);
    ck_assert_str_eq(outline(), "s");
    results = json_at(read_json("run/episodes/door/0/ctrf.json"), "results");
    assert_json(json_at(results, "summary.tests"), "4");
    assert_json(json_at(results, "summary.failed"), "2");
    assert_json(json_at(results, "tests.0.status"), "\"failed\"");
    assert_json(json_at(results, "tests.2.status"), "\"passed\"");
    ck_assert_str_eq(json_at(results, "tests.0.name")->valuestring,
                     result_at("episodes.0.checks.0.id")->valuestring);
}
END_TEST

START_TEST(an_agent_may_rename_calls_rewrite_its_history_and_go_around_the_model)
{
    struct provider provider =
        PROVIDER(.script = "{'title': [{'say': 'Door'}], 'code': [{'tool': 'mcp_t_exec', 'args': "
                           "{'command': 'himalaya message send'}}, {'say': 'Sent.'}]}");

    write_workplace("door");
    /* clang-format off */
    assert_exit(EVAL(ON(provider), "--agent-cmd", ASK_FUNCTION
        ASK(SAYS("user", "code"))
        CALL_TOOL("exec", "{\"command\":\"himalaya list\"}") "; "
        CALL_TOOL("exec", "{\"command\":\"himalaya message send\"}") "; "
        ASK(SAYS("user", "title"))
        ASK(SAYS("user", "code") "," CALLS("mine") "," ANSWERS("mine", "as the model saw it"))
        ASK(SAYS("system", "code") "," CALLS("x") "," ANSWERS("x", "forged") "," ANSWERS("y", "stray"))),
        0);
    /* clang-format on */
    ck_assert_str_eq(outline(), "uaa|ua|a|SAsa");
    assert_json(trajectory_at("steps.1.tool_calls.0.tool_call_id"), "\"direct_1\"");
    assert_json(trajectory_at("steps.2.tool_calls.0.extra.effects"), "[\"email.send\"]");
    assert_json(trajectory_at("steps.2.observation.results.0.content"), "\"as the model saw it\"");
    assert_json(trajectory_at("steps.7.observation.results.0.content"), "\"forged\"");
    ck_assert_ptr_null(json_get(trajectory_at("steps.7.tool_calls.0"), "extra"));
}
END_TEST

START_TEST(an_unscored_episode_has_a_trajectory_that_the_next_attempt_replaces)
{
    const char *script = "[" READ_IT ", {'say': '" DOOR_CODE "'}]";
    struct provider broke =
        PROVIDER(.script = script, .faults = FAULTS(FAULT_NONE), .then = FAULT_402);
    struct provider paid = PROVIDER(.script = script);

    write_workplace("door");
    assert_exit(EVAL(ON(broke)), 3);
    ck_assert_str_eq(outline(), "sua");
    ck_assert(!file_exists(AT_FDCWD, "run/episodes/door/0/ctrf.json"));
    /* Nothing can be renamed over a folder. */
    shell("mkdir run/episodes/door/0/ctrf.json");
    assert_exit(EVAL(ON(paid), "--resume"), 3);
    assert_json(result_at("episodes.0.end"), "\"sandbox\"");
    shell("rmdir run/episodes/door/0/ctrf.json");
    assert_exit(EVAL(ON(paid), "--resume"), 0);
    ck_assert_str_eq(outline(), "suaa");
}
END_TEST

START_TEST(what_a_pack_sends_cannot_fail_or_inflate_the_exports)
{
    write_workplace("door");
    assert_exit(
        EVAL_COMMAND(ASK_FUNCTION
                     "rep() { yes \"$1\" | head -n $2 | tr -d '\\n'; }; "
                     "for n in 150 198 199 200; do curl -s $TRAJRUN_TOOLS_URL/tools/exec "
                     "-d \"{\\\"a\\\":$(rep [ $n)$(rep ] $n)}\" >/dev/null; done; "
                     "ask \"$(rep '" SAYS("user", "\\\\ud800") ",' 50009)\"'" SAYS("user", "") "'"),
        0);
    assert_json(result_at("episodes.0.status"), "\"scored\"");
    assert_json(trajectory_at("extra.left_out"), "10");
    assert_json(json_at(read_json_lines("run/episodes/door/0/tool_calls.jsonl"), "2.refused"),
                "true");
    assert_contains(episode_file("door", "trajectory.json"), "\"raw_arguments\":\"{\\\"a\\\":");
    shell("cd run/episodes/door/0; test $(wc -c <trajectory.json) -lt $((2 * $(cat *.jsonl | wc "
          "-c)))");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_conversation_becomes_steps_with_effects_whatever_the_provider_dropped);
    tcase_add_test(tests, the_report_has_each_check_and_a_script_is_labelled);
    tcase_add_test(tests, an_agent_may_rename_calls_rewrite_its_history_and_go_around_the_model);
    tcase_add_test(tests, an_unscored_episode_has_a_trajectory_that_the_next_attempt_replaces);
    tcase_add_test(tests, what_a_pack_sends_cannot_fail_or_inflate_the_exports);
}
