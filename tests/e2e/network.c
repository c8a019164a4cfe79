/* The proxy, against a server of the test's own. Names that are refused are never looked up. */
#include "tests/support/origin.h"
#include "tests/support/suites.h"

#define STATUS "curl -s -o /dev/null -w '%%{http_code} '"

START_TEST(there_is_no_network_unless_asked_for)
{
    int port = origin_start();

    write_workplace("door");
    assert_exit(EVAL_COMMAND(format("env | grep -ci proxy; " STATUS " 127.0.0.1:%d; " STATUS
                                    " -x 127.0.0.11:61012 127.0.0.1:%d",
                                    port, port)),
                0);
    ck_assert_str_eq(episode_file("door", "answer.txt"), "0\n000 000 ");
    ck_assert_str_eq(read_text("origin.log"), "");
}
END_TEST

START_TEST(a_named_host_is_reached_by_http_and_connect_and_recorded)
{
    const char *host = _i ? "localhost" : "127.0.0.1";
    int port = origin_start();
    cJSON *records;

    write_workplace("door");
    assert_exit(EVAL_COMMAND(format("curl -s -H 'Host: other' 'http://%s:%d/plain?q'; "
                                    "curl -sp http://%s:%d/tunnel; " STATUS
                                    " http://elsewhere.invalid/; " CALL_TOOL(
                                        "exec", "{\"command\":\"himalaya list\"}"),
                                    host, port, host, port),
                             "--agent-host", host),
                0);
    assert_contains(episode_file("door", "answer.txt"),
                    format("GET /plain?q HTTP/1.1\r\nHost: %s:", host));
    assert_contains(episode_file("door", "answer.txt"), "GET /tunnel HTTP/1.1");
    assert_contains(episode_file("door", "answer.txt"), "403 {\"status\": \"completed\"");
    assert_lacks(read_text("origin.log"), "other");
    records = read_json_lines("run/episodes/door/0/network.jsonl");
    assert_json(json_at(records, "1.method"), "\"CONNECT\"");
    assert_json(json_at(records, "1.outcome"), "\"connected\"");
    assert_json(json_at(records, "2.host"), "\"elsewhere.invalid\"");
    assert_json(json_at(records, "2.outcome"), "\"refused\"");
}
END_TEST

START_TEST(a_wildcard_does_not_open_loopback_by_name_or_number)
{
    int port = origin_start();

    write_workplace("door");
    assert_exit(
        EVAL_COMMAND(format("for host in localhost 127.0.0.1 '[::ffff:127.0.0.1]'; do " STATUS
                            " -g --noproxy '' http://$host:%d/; done",
                            port),
                     "--agent-host", format("*:%d", port)),
        0);
    ck_assert_str_eq(episode_file("door", "answer.txt"), "403 403 403 ");
    ck_assert_str_eq(read_text("origin.log"), "");
}
END_TEST

START_TEST(a_verifier_that_was_refused_a_host_names_the_flag)
{
    struct invocation run;

    write_task("fetches", (struct task_files){ SEPARATE_TOML,
                                               "curl -sf https://files.invalid/uv && r=1\n"
                                               "echo ${r:-0} > /logs/verifier/reward.txt",
                                               _i ? "true" : NULL });
    run = EVAL_COMMAND("touch /app/out.txt");
    assert_exit(run, 3);
    assert_contains(run.err, "add: --verifier-host files.invalid");
    assert_json(result_at("error.kind"), "\"verifier\"");
    assert_json(result_at("evaluation.final_score"), "null");
}
END_TEST

START_TEST(the_verifiers_hosts_are_not_the_agents_even_on_a_shared_network)
{
    int port = origin_start();

    write_task(
        "shares",
        (struct task_files){
            "", format("check fetched curl -sf 127.0.0.1:%d/verifier\n"
                       "while [ -e /tmp/tries ] && ! grep -q 407 /tmp/tries; do sleep 0.02; done\n"
                       "check shut grep -q 407 /tmp/tries",
                       port) });
    assert_exit(
        EVAL_COMMAND(format("(while :; do " STATUS " -x 127.0.0.11:61013 127.0.0.1:%d/agent; "
                            "sleep 0.01; done) > /tmp/tries &",
                            port),
                     "--verifier-host", "127.0.0.1"),
        0);
    assert_json(result_at("episodes.0.checks.0.passed"), "true");
    assert_contains(read_text("origin.log"), "/verifier");
    assert_lacks(read_text("origin.log"), "/agent");
    assert_lacks(read_text("origin.log"), "Proxy-Authorization");
    assert_json(result_at("episodes.0.passed"), "2");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, there_is_no_network_unless_asked_for);
    tcase_add_loop_test(tests, a_named_host_is_reached_by_http_and_connect_and_recorded, 0, 2);
    tcase_add_test(tests, a_wildcard_does_not_open_loopback_by_name_or_number);
    tcase_add_loop_test(tests, a_verifier_that_was_refused_a_host_names_the_flag, 0, 2);
    tcase_add_test(tests, the_verifiers_hosts_are_not_the_agents_even_on_a_shared_network);
}
