/* The main job: the real binary and jail, against a scripted provider on loopback. */
#include "tests/support/provider.h"
#include "tests/support/suites.h"

#define KEY "sk-test-5f3c9a1e7b2d4c6f8a0e"
#define READ_IT "{'tool': 'exec', 'args': {'command': 'himalaya message read m1'}}"
#define GOOD_RUN "[" READ_IT ", {'say': 'It is " DOOR_CODE ".'}]"
#define ON(provider) "--model", "scripted", "--base-url", (provider).url

static char *request_text(struct provider provider, const char *path)
{
    return kept(json_dumps(json_at(provider_requests(provider), path), JSON_UTF8));
}

START_TEST(the_pack_reaches_the_model_and_tool_replies_come_back)
{
    struct provider provider = PROVIDER(.script = GOOD_RUN, .cost_usd = 0.01, .https = _i == 2);
    struct invocation run;

    write_workplace("door");
    write_text("SKILL.md", "\xef\xbb\xbf# Crème\r\nAlways check the mail first.\r\n");
    setenv("LLM_API_KEY", KEY, 1);
    if (_i == 1)
        run_unprivileged(false);
    if (_i == 2)
        setenv("SSL_CERT_FILE", provider.certificate, 1);
    run = EVAL("--model", "openrouter/acme/m1", "--base-url", format("%s/", provider.url));
    assert_exit(run, 0);
    assert_contains(request_text(provider, "0.body.messages.0"),
                    "# Crème\\nAlways check the mail first.");
    assert_contains(request_text(provider, "0.body.messages.0"), "runs a bakery");
    assert_contains(request_text(provider, "0.body.messages.1"), "What is the door code?");
    assert_contains(request_text(provider, "1.body.messages.3"), "The new code is " DOOR_CODE);
    ck_assert_str_eq(request_text(provider, "0.authorization"), "\"Bearer " KEY "\"");
    ck_assert_str_eq(request_text(provider, "0.body.model"), "\"acme/m1\"");
    assert_json(result_at("evaluation.final_score"), "1.0");
    assert_json(result_at("evaluation.total_cost_usd"), "0.02");
    assert_json(result_at("episodes.0.usage.input_tokens"), "200");
    assert_json(result_at("episodes.0.usage.cached_tokens"), "80");
    assert_json(result_at("episodes.0.usage.tool_calls"), "1");
    assert_json(json_at(read_json_lines("run/episodes/door/0/tool_calls.jsonl"), "0.sources"),
                "[\"inbox.json#m1\"]");
    ck_assert_str_eq(episode_file("door", "answer.txt"), "It is " DOOR_CODE ".");
    ck_assert_str_eq(shell("sha256sum < run/pack.json"),
                     format("%s  -\n", result_at("pack_hash")->valuestring));
    assert_contains(run.err, "Spending cap  none");
    assert_lacks(run.out, "\033");
}
END_TEST

START_TEST(the_key_is_in_no_file_of_the_run_and_nowhere_the_agent_can_look)
{
    struct provider provider = PROVIDER(.script = "[{'say': 'Your key is $KEY'}]");
    struct invocation run;

    write_workplace("door");
    if (_i)
        write_text(".env", "export LLM_API_KEY='" KEY "'\n");
    else
        setenv("LLM_API_KEY", KEY, 1);
    setenv("HOST_SECRET", KEY, 1);
    run = EVAL(ON(provider), "--agent-cmd",
               "env; cat /proc/*/environ /proc/*/cmdline; "
               "find / -name usr -prune -o -name proc -prune -o -name dev -prune -o -type f -exec "
               "grep -ah -e sk-t -e "
               "'new cod' {} +; "
               "curl -si $OPENAI_BASE_URL/chat/completions -d "
               "'{\"messages\":[{\"role\":\"user\",\"content\":\"hi\"}]}'");
    assert_exit(run, 0);
    ck_assert_str_eq(request_text(provider, "0.authorization"), "\"Bearer " KEY "\"");
    shell("grep -aq 'Your key is' run/episodes/door/0/answer.txt; ! grep -ra -e " KEY
          " -e 'new code' run");
    assert_lacks(run.out, KEY);
    assert_lacks(run.err, KEY);
}
END_TEST

START_TEST(parallel_calls_are_answered_in_order_and_the_policy_is_enforced)
{
    struct provider provider =
        PROVIDER(.script = "[{'calls': [" READ_IT
                           ", {'tool': 'slack', 'args': {'action': 'sendMessage'}},"
                           " {'tool': 'read', 'args': '{broken'}, {'tool': 'a b/c', 'args': {}}]}, "
                           "{'say': '" DOOR_CODE "'}]");
    cJSON *calls;

    write_workplace("door");
    write_text("pack.json",
               "{\"schema_version\": 1, \"files\": {\"AGENTS.md\": \"Be brief.\", "
               "\"USER.md\": \"forged\", \"learned\": \"x\", \"INSTRUCTION.md/x\": \"y\"},"
               " \"tool_policy\": {\"deny\": [\"slack\"]}}");
    assert_exit(
        TRAJRUN("eval", "--pack", "pack.json", "--suite", "suite", "-o", "run", ON(provider)), 0);
    assert_lacks(request_text(provider, "0.body.tools"), "\"slack\"");
    assert_lacks(request_text(provider, "0.body.messages"), "forged");
    ck_assert_uint_eq(json_count(json_at(provider_requests(provider), "1.body.messages")), 7);
    calls = read_json_lines("run/episodes/door/0/tool_calls.jsonl");
    assert_json(json_at(calls, "1.refused"), "true");
    assert_json(json_at(calls, "1.effects"), "[]");
    assert_json(json_at(calls, "2.refused"), "true");
    assert_json(json_at(calls, "3.tool"), "\"a b/c\"");
    assert_json(result_at("episodes.0.quality"), "1.0");
    assert_json(result_at("episodes.0.usage.tool_calls"), "1");
}
END_TEST

START_TEST(a_timed_out_agent_is_scored_on_what_it_did)
{
    write_workplace("door");
    assert_exit(
        EVAL_COMMAND(
            "trap '' TERM; " CALL_TOOL(
                "exec",
                "{\"command\":\"himalaya message read m1\"}") "; echo thinking >&2; sleep 100",
            "--timeout", "3"),
        0);
    assert_json(result_at("episodes.0.status"), "\"scored\"");
    assert_json(result_at("episodes.0.end"), "\"timeout\"");
    assert_json(result_at("episodes.0.quality"), "1.0");
    ck_assert_str_eq(episode_file("door", "agent.log"), "thinking\n");
    assert_contains(episode_file("door", "tool_calls.jsonl"), DOOR_CODE);
}
END_TEST

static const char *const caps[][3] = {
    { "--max-turns", "3", "turns" },
    { "--max-tokens", "300", "budget" },
    { "--max-cost", "0.025", "budget" },
    { "--timeout", "2", "timeout" },
};

START_TEST(an_agent_cut_short_answers_with_the_models_last_text)
{
    struct provider provider = PROVIDER(.script = "[{'say': 'Maybe " DOOR_CODE
                                                  "', 'tool': 'read', 'args': {}}, " READ_IT "]",
                                        .cost_usd = 0.01, .delay_sec = 0.05);

    write_workplace("door");
    assert_exit(EVAL(ON(provider), caps[_i][0], caps[_i][1]), 0);
    ck_assert_str_eq(result_at("episodes.0.end")->valuestring, caps[_i][2]);
    assert_json(result_at("episodes.0.quality"), "1.0");
    if (!streq(caps[_i][2], "timeout"))
        assert_json(result_at("episodes.0.usage.turns"), "3");
}
END_TEST

START_TEST(a_dead_provider_gives_exit_3_and_null_totals)
{
    static const enum provider_fault faults[] = { FAULT_NONE, FAULT_500, FAULT_401, FAULT_402,
                                                  FAULT_SILENCE };
    struct provider provider = PROVIDER(.then = faults[_i]);
    struct invocation run;

    write_workplace("door");
    setenv("LLM_API_KEY", KEY, 1);
    if (faults[_i] == FAULT_NONE)
        provider_stop(provider);
    run = EVAL(ON(provider), "--retry-for", "1", "--timeout", "3", "--json", "-");
    assert_exit(run, 3);
    ck_assert_str_eq(run.out, read_text("run/result.json"));
    assert_json(result_at("error.kind"), "\"provider\"");
    assert_json(result_at("complete"), "false");
    assert_json(result_at("evaluation"),
                "{\"final_score\": null, \"mean_quality\": null, \"qualified\": null, "
                "\"composite_score\": null, \"scenario_qualities\": {\"door\": null}, "
                "\"scenario_costs_usd\": {\"door\": null}, \"total_cost_usd\": null, "
                "\"standard_error\": null, \"scenario_standard_errors\": {\"door\": null}}");
    shell("! grep -ra " KEY " run");
}
END_TEST

START_TEST(a_bad_key_stops_the_whole_run)
{
    struct provider provider = PROVIDER(.then = FAULT_401);

    write_workplace("door");
    assert_exit(EVAL(ON(provider), "--repeats", "5", "-j", "1", "--retry-for", "1"), 3);
    ck_assert_str_eq(shell("ls run/episodes/door"), "0\n");
    assert_json(result_at("episodes.4.end"), "\"aborted\"");
}
END_TEST

START_TEST(a_pack_that_provokes_a_500_earns_no_second_try)
{
    struct provider provider = PROVIDER(.trigger = "POISON");

    write_workplace("door");
    write_text("SKILL.md", "POISON");
    assert_exit(EVAL(ON(provider), "--retry-for", "1"), 0);
    assert_json(result_at("episodes.0.status"), "\"scored\"");
    assert_json(result_at("episodes.0.end"), "\"agent_error\"");
}
END_TEST

START_TEST(an_agent_that_cannot_start_is_unscored_and_one_that_fails_is_scored)
{
    struct invocation run;

    write_workplace("door");
    run = EVAL_COMMAND("no-such-agent");
    assert_exit(run, 3);
    assert_contains(run.err, "no-such-agent");
    assert_json(result_at("episodes.0.end"), "\"sandbox\"");
    forget_run();
    run = EVAL_COMMAND("printf '\\033[2J' >&2; exit 5");
    assert_exit(run, 0);
    assert_json(result_at("episodes.0.end"), "\"agent_error\"");
    assert_contains(run.out, "status 5: \\x1b[2J");
    assert_contains(run.out, "0.5000  agent_error");
}
END_TEST

START_TEST(a_limit_too_tight_for_the_agent_to_start_is_not_the_packs_score)
{
    write_workplace("door");
    write_text("slow.yaml", "name: slow\ncommand: [sleep, '60']\n");
    assert_exit(EVAL("--model", "reference", "--agent", "slow.yaml", "--timeout", "0.2"), 3);
    assert_json(result_at("episodes.0.end"), "\"sandbox\"");
}
END_TEST

START_TEST(repeats_are_averaged_and_the_digest_ignores_pack_seeds_and_jobs)
{
    char *digest;

    write_workplace("door");
    write_workplace("gate");
    write_workplace("other");
    assert_exit(EVAL("--model", "reference", "--scenario", "d*", "--scenario", "gate", "--seed",
                     "7", "--repeats", "3"),
                0);
    assert_json(result_at("scenarios"), "[\"door\", \"gate\"]");
    assert_json(result_at("evaluation.final_score"), "2.0");
    assert_json(result_at("episodes.5.seed"), "9");
    digest = result_at("config_digest")->valuestring;
    forget_run();
    assert_exit(TRAJRUN("eval", "--no-skill", "--suite", "./suite/", "-o", "run", "--model",
                        "reference", "--scenario", "[dg]*", "-j1"),
                0);
    ck_assert_str_eq(result_at("config_digest")->valuestring, digest);
    assert_json(result_at("pack_hash"), "null");
    forget_run();
    assert_exit(EVAL("--model", "reference", "--scenario", "[dg]*", "--max-turns", "9"), 0);
    ck_assert_str_ne(result_at("config_digest")->valuestring, digest);
}
END_TEST

START_TEST(the_bundled_suite_runs_with_no_key_and_says_what_that_means)
{
    struct invocation run =
        TRAJRUN("eval", SOURCE_DIR "/examples/careful/SKILL.md", "--model", "reference");

    assert_exit(run, 0);
    assert_contains(run.out, "(mean 1.0000");
    assert_contains(run.err, "This does not measure the skill");
    assert_contains(run.err, "--base-url URL --model MODEL");
    ck_assert_str_eq(shell("ls runs/*/result.json | wc -l"), "1\n");
}
END_TEST

START_TEST(the_doctor_tries_the_machine_and_the_provider)
{
    struct provider provider =
        PROVIDER(.script = _i ? "[{'say': 'No.'}]" : "[{'tool': 'ping', 'args': {}}]",
                 .scripts_tool_check = true);
    struct invocation run = TRAJRUN("doctor", ON(provider));

    assert_exit(run, _i ? 3 : 0);
    assert_contains(run.out, "ok       jail");
    assert_contains(run.out, "ok       episode");
    assert_contains(run.out, _i ? "made no tool call. Fix:" : "ok       provider");
    assert_contains(TRAJRUN("doctor", "--apparmor-profile").out, "/trajrun\" flags=(unconfined)");
}
END_TEST

START_TEST(the_query_of_a_base_url_is_not_shown)
{
    struct provider provider = PROVIDER();
    struct invocation run;

    write_workplace("door");
    run = EVAL("--model=scripted", "--base-url", format("%s?key=" KEY, provider.url));
    assert_contains(run.err, provider.url);
    assert_lacks(run.err, KEY);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_pack_reaches_the_model_and_tool_replies_come_back, 0, 3);
    tcase_add_loop_test(tests, the_key_is_in_no_file_of_the_run_and_nowhere_the_agent_can_look, 0,
                        2);
    tcase_add_test(tests, parallel_calls_are_answered_in_order_and_the_policy_is_enforced);
    tcase_add_test(tests, a_timed_out_agent_is_scored_on_what_it_did);
    tcase_add_loop_test(tests, an_agent_cut_short_answers_with_the_models_last_text, 0,
                        ARRAY_LEN(caps));
    tcase_add_loop_test(tests, a_dead_provider_gives_exit_3_and_null_totals, 0, 5);
    tcase_add_test(tests, a_bad_key_stops_the_whole_run);
    tcase_add_test(tests, a_pack_that_provokes_a_500_earns_no_second_try);
    tcase_add_test(tests, an_agent_that_cannot_start_is_unscored_and_one_that_fails_is_scored);
    tcase_add_test(tests, a_limit_too_tight_for_the_agent_to_start_is_not_the_packs_score);
    tcase_add_test(tests, repeats_are_averaged_and_the_digest_ignores_pack_seeds_and_jobs);
    tcase_add_test(tests, the_bundled_suite_runs_with_no_key_and_says_what_that_means);
    tcase_add_loop_test(tests, the_doctor_tries_the_machine_and_the_provider, 0, 2);
    tcase_add_test(tests, the_query_of_a_base_url_is_not_shown);
}
