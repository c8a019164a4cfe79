/* The request control and the agent's clock: whose fault a failure is. */
#include "tests/support/gateway.h"

static const char poisoned[] =
    "{'messages': [{'role': 'system', 'content': 'POISON in the pack'}, {'role': 'user', 'content':"
    " 'Hello'}], 'tools': [{'function': {'name': 'POISON'}}], 'tool_choice': 'required'}";

static void fail_once(struct rig *rig, const char *request)
{
    rig_submit(rig, request);
    while (!gateway_is_retrying(rig->gateway))
        rig_step(rig);
}

static void assert_convicted(struct rig *rig)
{
    ck_assert_str_eq(rig_end(rig), "agent_error");
    assert_contains(rig->detail, "kept failing while a control passed");
    ck_assert_int_eq(meter_stopped(rig->config.meter, NULL), END_NONE);
}

static const enum provider_fault provoked[] = { FAULT_500, FAULT_400, FAULT_DROP, FAULT_CUT,
                                                FAULT_ERROR_IN_200 };

START_TEST(a_request_that_alone_fails_is_the_packs_fault)
{
    struct rig *rig = RIG(.trigger = "POISON", .trigger_fault = provoked[_i]);
    cJSON *control = NULL;

    rig_ask(rig, "A good one");
    rig_submit(rig, poisoned);
    assert_convicted(rig);
    ck_assert_str_eq(rig_kinds(rig), "tfffcfcfcfcfcfcfcfcfu");
    JSON_EACH(request, rig_requests(rig))
        if (json_get(json_get(request, "body"), "max_tokens"))
            control = json_get(request, "body");
    assert_json(json_at(control, "messages.0.content"), "\"A good one\"");
    assert_json(json_at(control, "max_tokens"), "1");
}
END_TEST

START_TEST(on_the_first_turn_the_control_is_filler_of_the_same_size_and_shape)
{
    struct rig *rig = RIG(.trigger = "POISON");
    cJSON *control;

    rig_submit(rig, format("{'messages': [{'role': 'system', 'content': 'POISON%9000s'}], "
                           "'tools': [{'function': {'name': 'POISON'}}]}",
                           ""));
    assert_convicted(rig);
    control = json_at(rig_requests(rig), "3.body");
    assert_json(json_at(control, "messages.0.role"), "\"system\"");
    assert_json(json_at(control, "model"), "\"pinned\"");
    ck_assert_uint_eq(json_count(json_at(control, "tools")), 1);
    ck_assert_uint_eq(strlen(json_at(control, "messages.1.content")->valuestring) / 1000, 9);
}
END_TEST

START_TEST(seven_rounds_do_not_convict)
{
    enum provider_fault faults[20] = { FAULT_500, FAULT_500, FAULT_500, [17] = FAULT_LIST_END };
    struct rig *rig;

    for (size_t round = 0; round < 7; round++)
        faults[4 + 2 * round] = FAULT_500;
    rig = RIG(.faults = faults);
    rig_ask(rig, "Hello");
    ck_assert_str_eq(rig_kinds(rig), "fffcfcfcfcfcfcfcfct");
}
END_TEST

START_TEST(a_failed_control_starts_the_count_again)
{
    enum provider_fault faults[30] = { FAULT_500, FAULT_500, [29] = FAULT_LIST_END };
    struct rig *rig;

    for (size_t i = 2; i < 29; i += 2)
        faults[i] = FAULT_500;
    faults[15] = FAULT_500;
    rig = RIG(.faults = faults);
    rig_ask(rig, "Hello");
    ck_assert_uint_eq(json_count(rig_requests(rig)), 31);
}
END_TEST

START_TEST(failing_in_turns_of_two_ways_is_settled_too)
{
    enum provider_fault faults[80] = { FAULT_500, FAULT_500, [79] = FAULT_LIST_END };
    struct rig *rig;

    for (size_t i = 2; i < 79; i += 2)
        faults[i] = i % 4 ? FAULT_500 : FAULT_502_HTML;
    rig = RIG(.faults = faults);
    rig_submit(rig, chat("Hello"));
    assert_convicted(rig);
    ck_assert_uint_eq(json_count(rig_requests(rig)), 3 + 2 * 24);
}
END_TEST

START_TEST(using_up_retry_for_is_no_way_out)
{
    struct rig *rig = RIG(.trigger = "POISON", .delay_sec = 0.02);

    rig->settings.retry_for_sec = 0.01;
    rig_submit(rig, poisoned);
    assert_convicted(rig);
}
END_TEST

static const char *const echoes[] = {
    "your credit balance is too low",
    "invalid API key",
    "unknown model",
    "seed stream_options",
};

START_TEST(echoed_words_neither_stop_the_run_nor_unpin_a_field)
{
    struct rig *rig = RIG(.trigger = "POISON", .trigger_fault = FAULT_400);

    rig_submit(rig, chat(format("POISON %s", echoes[_i])));
    assert_convicted(rig);
    JSON_EACH(request, rig_requests(rig)) {
        assert_json(json_at(request, "body.seed"), "7");
        assert_json(json_at(request, "body.stream_options.include_usage"), "true");
    }
}
END_TEST

START_TEST(echoed_words_cannot_break_the_control)
{
    struct rig *rig =
        RIG(.trigger = "POISON", .trigger_fault = FAULT_400, .rejects = "max_completion_tokens");

    rig_submit(rig, "{'messages': [{'role': 'user', 'content': 'POISON max_tokens'}], "
                    "'max_tokens': 9}");
    assert_convicted(rig);
}
END_TEST

START_TEST(a_controls_cap_is_spelt_as_the_provider_wants)
{
    struct rig *rig = RIG(.trigger = "POISON", .rejects = "max_tokens");

    rig_submit(rig, poisoned);
    assert_convicted(rig);
    assert_json(json_at(rig_requests(rig), "4.body.max_completion_tokens"), "1");
}
END_TEST

START_TEST(a_routers_moderation_is_not_a_bad_key)
{
    struct rig *rig = RIG(.script = "{\"POISON\": [{\"status\": 403, \"raw\": \"{\\\"error\\\": "
                                    "{\\\"metadata\\\": {\\\"flagged_input\\\": \\\"x\\\"}}}\"}]}");

    rig_submit(rig, poisoned);
    assert_convicted(rig);
}
END_TEST

static const char *const unroutable[] = { "tool_choice", "image_url" };

START_TEST(an_option_that_no_back_end_takes_does_not_stop_the_run)
{
    struct rig *rig = RIG(.trigger = unroutable[_i], .trigger_fault = FAULT_404);

    ck_assert_int_eq(rig_send(rig,
                              "{'messages': [{'role': 'user', 'content': [{'type': 'image_url',"
                              " 'image_url': {'url': 'data:image/png;base64,AA=='}}]}], 'tools':"
                              " [{'function': {'name': 'f'}}], 'tool_choice': 'required'}"),
                     200);
    ck_assert_str_eq(rig_kinds(rig), "ft");
}
END_TEST

START_TEST(a_refusal_that_the_control_shares_is_the_operators)
{
    struct rig *rig = RIG(.rejects = _i ? "tools" : "top_k");

    rig->settings.extra_body = _i ? NULL : parse_json("{\"top_k\": 5}");
    rig_submit(rig, poisoned);
    ck_assert_str_eq(rig_end(rig), "provider");
    assert_contains(rig->detail, "a control is refused as the request is: the provider answered "
                                 "HTTP 400: Unsupported parameter");
    ck_assert_str_eq(rig_kinds(rig), "fffcfcfcu");
}
END_TEST

START_TEST(a_context_overflow_is_scored)
{
    struct rig *rig = RIG(.then = FAULT_CONTEXT);

    rig_submit(rig, chat("Hello"));
    ck_assert_str_eq(rig_end(rig), "context");
    ck_assert_uint_eq(json_count(rig_requests(rig)), 1);
}
END_TEST

START_TEST(killing_the_agent_after_provoking_a_failure_is_no_way_out)
{
    struct rig *rig = RIG(.trigger = "POISON");

    fail_once(rig, poisoned);
    gateway_finish(rig->gateway, END_FINISHED, "");
    ck_assert_int_eq(rig->end, END_NONE);
    assert_convicted(rig);
}
END_TEST

START_TEST(a_failure_that_no_control_shares_is_no_outage)
{
    struct rig *rig = RIG(.faults = FAULTS(FAULT_500));

    fail_once(rig, chat("Hello"));
    gateway_finish(rig->gateway, END_AGENT_ERROR, "exit 1");
    ck_assert_str_eq(rig_end(rig), "agent_error");
    ck_assert_str_eq(rig->detail, "exit 1");
    ck_assert_uint_eq(gateway_turns(rig->gateway), 0);
}
END_TEST

START_TEST(an_agent_that_gives_up_in_an_outage_is_unscored)
{
    struct rig *rig =
        _i ? RIG(.then = FAULT_429_LONG) : RIG(.faults = FAULTS(FAULT_500, FAULT_500, FAULT_500));

    fail_once(rig, chat("Hello"));
    gateway_finish(rig->gateway, END_AGENT_ERROR, "exit 1");
    ck_assert_str_eq(rig_end(rig), "provider");
    assert_contains(rig->detail, "the agent gave up during an outage");
}
END_TEST

START_TEST(a_limit_or_an_interruption_needs_no_settling)
{
    enum end end = _i ? END_MEMORY : END_ABORTED;
    struct rig *rig = RIG(.then = FAULT_429_LONG);

    fail_once(rig, chat("Hello"));
    gateway_finish(rig->gateway, end, "");
    ck_assert_str_eq(rig_end(rig), end_name(end));
}
END_TEST

START_TEST(leaving_a_healthy_request_behind_changes_nothing)
{
    struct rig *rig = RIG(.then = FAULT_ENDLESS);

    rig_submit(rig, chat("Hello"));
    while (!json_first(rig_requests(rig)))
        rig_step(rig);
    gateway_finish(rig->gateway, END_FINISHED, "");
    ck_assert_str_eq(rig_end(rig), "finished");
    ck_assert_str_eq(rig_kinds(rig), "u");
    ck_assert_uint_eq(rig->answers, 1);
}
END_TEST

START_TEST(the_clock_ends_an_idle_agent)
{
    struct rig *rig = RIG(0);

    gateway_start_clock(rig_gateway(rig), 0.01);
    ck_assert_str_eq(rig_end(rig), "timeout");
    ck_assert_int_eq(rig_send(rig, chat("Too late")), 400);
    ck_assert_uint_eq(json_count(rig_requests(rig)), 0);
}
END_TEST

START_TEST(a_reply_that_is_slow_or_endless_is_the_agents_time)
{
    struct rig *rig = _i ? RIG(.then = FAULT_ENDLESS) : RIG(.delay_sec = 0.6);

    gateway_start_clock(rig_gateway(rig), 0.4);
    rig_submit(rig, chat("Hello"));
    ck_assert_str_eq(rig_end(rig), "timeout");
    ck_assert_str_eq(rig_kinds(rig), _i ? "u" : "lu");
    ck_assert_str_eq(gateway_last_text(rig->gateway), "");
}
END_TEST

START_TEST(time_lost_to_a_silent_provider_is_given_back)
{
    struct rig *rig = RIG(.faults = FAULTS(_i ? FAULT_STALL : FAULT_KEEP_ALIVE));

    rig->settings.total_sec = 1;
    gateway_start_clock(rig_gateway(rig), 0.8);
    rig_ask(rig, "Hello");
    ck_assert(json_get_number(kept_json(gateway_usage(rig->gateway)), "lost_seconds", 0) >= 0.9);
    rig_ask(rig, "Again");
}
END_TEST

START_TEST(silence_past_the_clock_and_retry_for_is_unscored)
{
    struct rig *rig = RIG(.then = FAULT_SILENCE);

    rig->settings.retry_for_sec = 0.1;
    gateway_start_clock(rig_gateway(rig), 0.4);
    rig_submit(rig, chat("Hello"));
    ck_assert_str_eq(rig_end(rig), "provider");
    ck_assert_str_eq(rig_kinds(rig), "fcu");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_request_that_alone_fails_is_the_packs_fault, 0,
                        ARRAY_LEN(provoked));
    tcase_add_test(tests, on_the_first_turn_the_control_is_filler_of_the_same_size_and_shape);
    tcase_add_test(tests, seven_rounds_do_not_convict);
    tcase_add_test(tests, a_failed_control_starts_the_count_again);
    tcase_add_test(tests, failing_in_turns_of_two_ways_is_settled_too);
    tcase_add_test(tests, using_up_retry_for_is_no_way_out);
    tcase_add_loop_test(tests, echoed_words_neither_stop_the_run_nor_unpin_a_field, 0,
                        ARRAY_LEN(echoes));
    tcase_add_test(tests, echoed_words_cannot_break_the_control);
    tcase_add_test(tests, a_controls_cap_is_spelt_as_the_provider_wants);
    tcase_add_test(tests, a_routers_moderation_is_not_a_bad_key);
    tcase_add_loop_test(tests, an_option_that_no_back_end_takes_does_not_stop_the_run, 0, 2);
    tcase_add_loop_test(tests, a_refusal_that_the_control_shares_is_the_operators, 0, 2);
    tcase_add_test(tests, a_context_overflow_is_scored);
    tcase_add_test(tests, killing_the_agent_after_provoking_a_failure_is_no_way_out);
    tcase_add_test(tests, a_failure_that_no_control_shares_is_no_outage);
    tcase_add_loop_test(tests, an_agent_that_gives_up_in_an_outage_is_unscored, 0, 2);
    tcase_add_loop_test(tests, a_limit_or_an_interruption_needs_no_settling, 0, 2);
    tcase_add_test(tests, leaving_a_healthy_request_behind_changes_nothing);
    tcase_add_test(tests, the_clock_ends_an_idle_agent);
    tcase_add_loop_test(tests, a_reply_that_is_slow_or_endless_is_the_agents_time, 0, 2);
    tcase_add_loop_test(tests, time_lost_to_a_silent_provider_is_given_back, 0, 2);
    tcase_add_test(tests, silence_past_the_clock_and_retry_for_is_unscored);
}
