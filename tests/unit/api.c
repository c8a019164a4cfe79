/* Messages and Responses, to and from chat. In the texts here, ' stands for ". */
#include "runner/gateway/endpoint.h"
#include "runner/gateway/reply.h"
#include "runner/gateway/request.h"
#include "runner/gateway/usage.h"
#include "runner/run/setup.h"
#include "tests/support/test.h"

static char *requote(const char *text, char from, char to)
{
    char *copy = format("%s", text);

    for (char *at = copy; (at = strchr(at, from));)
        *at = to;
    return copy;
}

static char *shown(const cJSON *value)
{
    return requote(kept(json_dumps(value, JSON_SORTED)), '"', '\'');
}

static cJSON *parsed(const char *text)
{
    return parse_json(requote(text, '\'', '"'));
}

/* The request in chat's form, or the error. */
static char *as_chat(const struct agent_api *api, struct chat_request *request, const char *text)
{
    struct error err = { 0 };
    const char *asked = strchr(text, '"') ? text : requote(text, '\'', '"');

    request_clear(request);
    return request_read(asked, strlen(asked), api, request, &err) < 0 ? format("%s", err.message)
                                                                      : shown(request->body);
}

static const struct {
    const struct agent_api *api;
    const char *asked;
    const char *has;
    const char *lacks;
} requests[] = {
    { &messages_agent_api,
      "{'system': [{'type': 'text', 'text': 'x-anthropic-billing-header: a'}, {'type': 'text', "
      "'text': 'S'}], 'messages': [{'role': 'user', 'content': 'U'}, {'role': 'system', 'content': "
      "'L'}]}",
      "[{'content': 'S', 'role': 'system'}, {'content': 'U\\n\\nL', 'role': 'user'}]", "billing" },
    { &messages_agent_api,
      "{'messages': [{'role': 'assistant', 'content': [{'type': 'tool_use', 'id': 'a', 'name': "
      "'f', 'input': {}}]}, {'role': 'user', 'content': [{'type': 'tool_result', 'tool_use_id': "
      "'a', 'content': [{'type': 'image', 'source': {'type': 'base64', 'media_type': 'image/png', "
      "'data': 'AA'}}]}, {'type': 'tool_result', 'tool_use_id': 'b', 'content': 'no', 'is_error': "
      "true}]}]}",
      "{'content': 'Error: no', 'role': 'tool', 'tool_call_id': 'b'}, {'content': [{'image_url': "
      "{'url': 'data:image/png;base64,AA'}",
      "tool_result" },
    { &messages_agent_api,
      "{'messages': [{'role': 'user', 'content': [{'type': 'image', 'source': {'type': 'url', "
      "'url': 'http://out.test'}}]}], 'tools': [{'type': 'web_search_20250305', 'name': "
      "'out.test'}, {'name': 'f', 'input_schema': {'$ref': 'http://out.test'}}], 'mcp_servers': "
      "[{'url': 'http://out.test'}], 'tool_choice': {'type': 'any'}, 'model': 'out.test'}",
      "'tool_choice': 'required', 'tools': [{'function': {'name': 'f', 'parameters': {}}",
      "out.test" },
    { &messages_agent_api, "{'messages': [{'role': 'tool', 'content': ''}]}", "role must be", "{" },
    { &responses_agent_api, "{'instructions': 'S', 'input': 'U', 'max_output_tokens': 9}",
      "{'max_tokens': 9, 'messages': [{'content': 'S', 'role': 'system'}, {'content': 'U', 'role': "
      "'user'}]}",
      "input" },
    { &responses_agent_api,
      "{'input': [{'role': 'user', 'content': [{'type': 'input_image', 'image_url': "
      "'http://out.test'}, {'type': 'input_file', 'file_url': 'http://out.test'}]}], 'tools': "
      "[{'type': 'mcp', 'name': 'out.test'}, {'type': 'namespace', 'name': 'n', 'tools': [{'type': "
      "'custom', 'name': 'f'}]}], 'prompt': {'id': 'out.test'}}",
      "'name': 'n__f', 'parameters': {'properties': {'input'", "out.test" },
    { &responses_agent_api, "{'input': 'U', 'previous_response_id': 'resp_9'}",
      "none of the last 4", "{" },
    { &responses_agent_api, "{'input': [{'type': 'item_reference', 'id': 'x'}]}", "item_reference",
      "{" },
};

START_TEST(a_request_becomes_chat_with_nothing_for_the_provider_to_fetch_or_run)
{
    AUTO(request_free) struct chat_request request = { 0 };
    char *chat = as_chat(requests[_i].api, &request, requests[_i].asked);

    assert_contains(chat, requests[_i].has);
    assert_lacks(chat, requests[_i].lacks);
}
END_TEST

#define TURN                                                                                    \
    "{'content': 'T', 'reasoning_content': 'R', 'reasoning_details': [{'data': 'D'}], 'role': " \
    "'assistant', 'tool_calls': [{'extra_content': {'k': 1}, 'function': {'arguments': '{}', "  \
    "'name': 'n__f'}, 'id': 'c', 'type': 'function'}]}"

static cJSON *answer_of(const struct agent_api *api, struct chat_request *request)
{
    AUTO_JSON cJSON *completion = completion_new(json_copy(parsed(TURN)), "tool_calls");
    AUTO_BUF struct buf out = { 0 };

    api->write(completion, 1, request->notes, false, &out);
    return parse_json(out.data);
}

START_TEST(a_turn_comes_back_from_the_agent_as_the_provider_gave_it)
{
    AUTO(request_free) struct chat_request request = { 0 };
    cJSON *answer;

    as_chat(&responses_agent_api, &request,
            "{'input': 'U', 'tools': [{'type': 'namespace', 'name': 'n', 'tools': [{'type': "
            "'function', 'name': 'f'}]}]}");
    answer = answer_of(&responses_agent_api, &request);
    assert_contains(shown(json_at(answer, "output.2")), "'name': 'f', 'namespace': 'n'");
    assert_contains(
        as_chat(&responses_agent_api, &request,
                format("{\"input\": %s}", kept(json_dumps(json_at(answer, "output"), 0)))),
        TURN);
    assert_contains(
        as_chat(&responses_agent_api, &request, "{'input': 'V', 'previous_response_id': 'resp_1'}"),
        "'U', 'role': 'user'}, " TURN ", {'content': 'V'");
    assert_contains(as_chat(&responses_agent_api, &request,
                            "{'input': [{'type': 'item_reference', 'id': 'item_1_2'}]}"),
                    "'content': 'T'");
    answer = answer_of(&messages_agent_api, &request);
    assert_contains(as_chat(&messages_agent_api, &request,
                            format("{\"messages\": [%s]}", kept(json_dumps(answer, 0)))),
                    TURN);
}
END_TEST

#define CHAT                                                                                       \
    "{'seed': 1, 'stream_options': {}, 'stop': 'E', 'own': 1, 'reasoning_effort': 'low', "         \
    "'tool_choice': 'required', 'tools': [{'type': 'function', 'function': {'name': 'f'}}], "      \
    "'messages': [{'role': 'system', 'content': 'S'}, {'role': 'user', 'content': 'U'}, {'role': " \
    "'assistant', 'content': ' ', 'reasoning_details': [{'type': 'reasoning.encrypted', 'data': "  \
    "'D', 'id': 'stored'}], 'tool_calls': [{'id': 'c', 'function': {'name': 'f', 'arguments': "    \
    "'{}'}}]}, {'role': 'tool', 'tool_call_id': 'c', 'content': 'R'}, {'role': 'user', "           \
    "'content': 'V'}]}"

START_TEST(a_provider_is_asked_in_its_own_form)
{
    cJSON *messages = parsed(CHAT);
    cJSON *responses = parsed(CHAT);

    messages_provider_api.ask(messages);
    ck_assert_str_eq(
        shown(messages),
        "{'max_tokens': 32000, 'messages': [{'content': [{'text': 'U', 'type': 'text'}], 'role': "
        "'user'}, {'content': [{'data': 'D', 'type': 'redacted_thinking'}, {'id': 'c', 'input': "
        "{}, 'name': 'f', 'type': 'tool_use'}], 'role': 'assistant'}, {'content': [{'content': "
        "[{'text': 'R', 'type': 'text'}], 'tool_use_id': 'c', 'type': 'tool_result'}, "
        "{'cache_control': {'type': 'ephemeral'}, 'text': 'V', 'type': 'text'}], 'role': 'user'}], "
        "'output_config': {'effort': 'low'}, 'own': 1, 'stop_sequences': ['E'], 'system': "
        "[{'cache_control': {'type': 'ephemeral'}, 'text': 'S', 'type': 'text'}], 'tool_choice': "
        "{'type': 'any'}, 'tools': [{'input_schema': {'type': 'object'}, 'name': 'f'}]}");
    responses_provider_api.ask(responses);
    assert_contains(shown(responses),
                    "{'encrypted_content': 'D', 'summary': [], 'type': 'reasoning'}");
    assert_contains(shown(responses),
                    "{'call_id': 'c', 'output': 'R', 'type': 'function_call_output'}");
    assert_contains(shown(responses),
                    "'own': 1, 'reasoning': {'effort': 'low'}, 'store': false, 'tool_choice': "
                    "'required', 'tools': [{'name': 'f', 'parameters': {'properties': {}, 'type': "
                    "'object'}, 'strict': false, 'type': 'function'}]}");
}
END_TEST

START_TEST(reading_and_writing_the_cache_are_priced)
{
    const char *body =
        requote("{'type': 'message', 'content': [{'type': 'text', 'text': 'A'}], 'stop_reason': "
                "'end_turn', 'usage': {'input_tokens': 100, 'cache_read_input_tokens': 1000, "
                "'cache_creation_input_tokens': 400, 'output_tokens': 10}}",
                '\'', '"');
    struct model_settings settings = {
        .input_price = 4, .output_price = 20, .cached_price = 0.4, .api = &messages_provider_api
    };
    AUTO_REPLY struct reply reply = reply_read(body, strlen(body), settings.api);

    ck_assert(reply.has_text && reply.finish == FINISH_STOP);
    ck_assert_double_eq(usage_tokens(reply.usage).input, 1500);
    ck_assert_double_eq_tol(usage_cost(reply.usage, &settings),
                            (100 * 4 + 1000 * 0.4 + 400 * 5 + 10 * 20) / 1e6, 1e-12);
}
END_TEST

START_TEST(a_later_zero_erases_no_count_and_an_hours_cache_costs_double)
{
    const char *body =
        requote("data: {'type': 'message_start', 'message': {'usage': {'input_tokens': 100, "
                "'cache_creation_input_tokens': 400, 'cache_creation': "
                "{'ephemeral_1h_input_tokens': 300}}}}\n\n"
                "data: {'type': 'message_delta', 'delta': {'stop_reason': 'end_turn'}, 'usage': "
                "{'input_tokens': 0, 'cache_creation_input_tokens': 0, 'output_tokens': 10}}\n\n",
                '\'', '"');
    struct model_settings settings = { .input_price = 4,
                                       .output_price = 20,
                                       .api = &messages_provider_api };
    AUTO_REPLY struct reply reply = reply_read(body, strlen(body), settings.api);

    ck_assert_double_eq_tol(usage_cost(reply.usage, &settings),
                            (100 * 4 + 100 * 5 + 300 * 8 + 10 * 20) / 1e6, 1e-12);
}
END_TEST

START_TEST(commentary_is_no_part_of_a_final_answer_and_the_phase_goes_back)
{
    const char *body =
        requote("{'status': 'completed', 'output': [{'type': 'message', 'phase': 'commentary', "
                "'content': [{'text': 'Friday?'}]}, {'type': 'message', 'phase': 'final_answer', "
                "'content': [{'text': 'Tuesday.'}]}]}",
                '\'', '"');
    AUTO_REPLY struct reply reply = reply_read(body, strlen(body), &responses_provider_api);
    cJSON *request = parsed("{'messages': []}");

    json_push(json_at(request, "messages"), json_copy(completion_message(reply.completion)));
    responses_provider_api.ask(request);
    ck_assert_str_eq(shown(json_at(request, "input")),
                     "[{'content': 'Tuesday.', 'phase': 'final_answer', 'role': 'assistant', "
                     "'type': 'message'}]");
}
END_TEST

static const char *const hosts[][3] = {
    { "https://api.anthropic.com", "ANTHROPIC_API_KEY",
      "anthropic-version: 2023-06-01|x-api-key: K" },
    { "https://api.openai.com:443/v1", "OPENAI_API_KEY", "Authorization: Bearer K" },
    { "https://openrouter.ai/api/v1/messages", "OPENROUTER_API_KEY",
      "anthropic-version: 2023-06-01|Authorization: Bearer K|x-api-key: K" },
    { "https://mine.openai.azure.com/openai/v1", NULL, "api-key: K" },
    { "https://notazure.com/v1", NULL, "Authorization: Bearer K" },
    { "http://api.openai.com/v1", NULL, "Authorization: Bearer K" },
    { "https://api.openai.com:8443/v1", NULL, "Authorization: Bearer K" },
    { "https://api.openai.com.a.test/api.openai.com", NULL, "Authorization: Bearer K" },
    { "https://a.openrouter.ai/v1", NULL, "Authorization: Bearer K" },
};

/* No connection is made. */
START_TEST(a_companys_key_is_only_for_its_own_url)
{
    const struct provider_api *api;
    char *url = kept(endpoint_choose(hosts[_i][0], NULL, &api, &(struct error){ 0 }));
    AUTO_STRLIST struct strlist headers = { 0 };

    ck_assert_pstr_eq(endpoint_key_variable(url), hosts[_i][1]);
    endpoint_headers(url, api, "K", &headers);
    ck_assert_str_eq(kept(strlist_join(&headers, "|")), hosts[_i][2]);
}
END_TEST

START_TEST(the_model_takes_that_key_unless_it_has_its_own)
{
    struct run_options options = { .model = "m", .base_url = "https://api.anthropic.com" };
    struct model model = { 0 };
    struct error err;

    setenv("OPENAI_API_KEY", "theirs", 1);
    write_text(".env",
               _i ? "ANTHROPIC_API_KEY=right\n" : "ANTHROPIC_API_KEY=other\nLLM_API_KEY=right\n");
    assert_ok(model_choose(&options, &model, &err), err);
    ck_assert_str_eq(model.api_key, "right");
    model_free(&model);
}
END_TEST

START_TEST(a_companys_key_leaves_the_environment_and_is_still_found)
{
    const char *variable = hosts[_i][1];
    struct run_options options = { .model = "m", .base_url = hosts[_i][0] };
    struct model model = { 0 };
    struct error err;

    setenv(variable, "right", 1);
    model_hide_key();
    ck_assert_str_eq(shell("printf %%s \"$%s\"", variable), "");
    assert_ok(model_choose(&options, &model, &err), err);
    ck_assert_str_eq(model.api_key, "right");
    model_free(&model);
    strlist_add(&options.task_env, variable);
    assert_ok(setup_check_flags(&options, &err), err);
    strlist_free(&options.task_env);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_request_becomes_chat_with_nothing_for_the_provider_to_fetch_or_run,
                        0, ARRAY_LEN(requests));
    tcase_add_test(tests, a_turn_comes_back_from_the_agent_as_the_provider_gave_it);
    tcase_add_test(tests, a_provider_is_asked_in_its_own_form);
    tcase_add_test(tests, reading_and_writing_the_cache_are_priced);
    tcase_add_loop_test(tests, a_companys_key_is_only_for_its_own_url, 0, ARRAY_LEN(hosts));
    tcase_add_loop_test(tests, the_model_takes_that_key_unless_it_has_its_own, 0, 2);
    tcase_add_test(tests, a_later_zero_erases_no_count_and_an_hours_cache_costs_double);
    tcase_add_test(tests, commentary_is_no_part_of_a_final_answer_and_the_phase_goes_back);
    tcase_add_loop_test(tests, a_companys_key_leaves_the_environment_and_is_still_found, 0, 3);
}
