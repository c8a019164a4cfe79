/* Reading what providers send, on plain buffers. In this file ' stands for ". */
#include "runner/gateway/failure.h"
#include "runner/gateway/redact.h"
#include "runner/gateway/sse.h"
#include "tests/support/gateway.h"

#define DELTA(delta) "data: {'choices': [{'delta': " delta "}]}\n\n"
#define CALL(call) DELTA("{'tool_calls': [" call "]}")
#define FINISH(reason) "data: {'choices': [{'delta': {}, 'finish_reason': '" reason "'}]}\n\n"
#define WHOLE(message) "{'choices': [{'message': " message "}]}"

static cJSON *read_completion(const char *body)
{
    AUTO_REPLY struct reply reply = reply_read(quoted(body), strlen(body));

    ck_assert_msg(reply.completion, "%s %s", reply.flaw, kept(json_dumps(reply.error, 0)));
    return kept_json(TAKE_PTR(reply.completion));
}

static const char *const texts[] = {
    DELTA("{'content': 'He'}") DELTA("{'content': 'llo'}") FINISH("stop") "data: [DONE]\n\n",
    DELTA("{'content': 'Hello'}") "data: {'choices': [{'finish_reason': 'eos'}]}",
    ": hi\n\ndata:\n\nid: 1\nevent: chunk\ndata:{'choices': [{'delta': {'content': 'Hello'}}]}\r\r"
    "data: {'choices':\r\ndata: [{'finish_reason': 'stop'}], 'error': null}\r\n\r\n",
    "data: {'choices': [{'delta': {'content': 'Hello'}}]}\n"
    "data: {'choices': [{'finish_reason': 'stop'}]}\ndata: [DONE]\ndata: junk\n",
    "\xEF\xBB\xBF\n \n" WHOLE("{'content': 'Hello', 'tool_calls': []}"),
    WHOLE("{'content': [{'type': 'text', 'text': 'Hel'}, {'type': 'text', 'text': 'lo'}]}"),
};

START_TEST(every_framing_gives_the_same_choice)
{
    assert_json(json_at(read_completion(texts[_i]), "choices"),
                quoted("[{'index': 0, 'message': {'role': 'assistant', 'content': 'Hello'}, "
                       "'finish_reason': 'stop'}]"));
}
END_TEST

static const char *const tool_calls[][2] = {
    { CALL("{'index': 0, 'id': 'x', 'function': {'name': 'a', 'arguments': '[1'}}")
          CALL("{'index': 1, 'id': 'y', 'function': {'name': 'b', 'arguments': '[2'}}")
              CALL("{'index': 0, 'function': {'arguments': ']'}}")
                  CALL("{'index': 1, 'id': '', 'function': {'name': '', 'arguments': ']'}}"),
      "a[1] b[2] " },
    { CALL("{'index': 0, 'function': {'name': 'a', 'arguments': '{}'}}")
          CALL("{'index': 0, 'function': {'name': 'a', 'arguments': '{}'}}"),
      "a{} a{} " },
    { CALL("{'id': 'x', 'function': {'name': 'a'}}") CALL("{'id': 'y', 'function': {'name': 'a'}}")
          CALL("{'id': 'x', 'function': {'arguments': '[1]'}}"),
      "a[1] a{} " },
    { CALL("{'index': 0, 'function': {'name': 'a'}}")
          CALL("{'index': 0, 'function': {'name': 'b'}}"),
      "a{} b{} " },
    { CALL("{'index': 0, 'id': 'x', 'function': {'name': 'a', 'arguments': '{'}}")
          CALL("{'index': 0, 'id': 'x', 'function': {'name': 'a', 'arguments': '}'}}")
              CALL("{'index': 0, 'id': 'x', 'function': {'name': 'a', 'arguments': ''}}"),
      "a{} " },
    { CALL("{'index': 0, 'id': 'x', 'function': {'name': 'a', 'arguments': '{'}}")
          CALL("{'index': 0, 'id': 'y', 'function': {'arguments': '}'}}"),
      "a{} " },
    { CALL("{'function': {'name': 'a', 'arguments': {'n': 1.0}}}"), "a{'n':1.0} " },
    { CALL("{'function': {'name': 'a', 'arguments': '{cut of'}}"), "a{cut of " },
};

START_TEST(tool_calls_are_told_apart_without_trusting_index_or_id)
{
    cJSON *completion = read_completion(format("%s" FINISH("stop"), tool_calls[_i][0]));
    AUTO_BUF struct buf calls = { 0 };

    JSON_EACH(call, json_at(completion, "choices.0.message.tool_calls"))
        buf_printf(&calls, "%s%s ", json_at(call, "function.name")->valuestring,
                   json_at(call, "function.arguments")->valuestring);
    ck_assert_str_eq(calls.data, quoted(tool_calls[_i][1]));
    assert_json(json_at(completion, "choices.0.finish_reason"), "\"tool_calls\"");
}
END_TEST

START_TEST(an_id_that_is_missing_or_used_is_replaced)
{
    cJSON *request = parse_json(quoted("{'messages': [{'tool_calls': [{'id': 'old'}]}]}"));
    cJSON *completion =
        read_completion(WHOLE("{'tool_calls': [{'id': 'old'}, {'id': 'new'}, {'id': 'new'}, {}]}"));
    AUTO_BUF struct buf ids = { 0 };

    completion_name(completion, request, "abc", 2);
    JSON_EACH(call, json_at(completion, "choices.0.message.tool_calls"))
        buf_printf(&ids, "%s ", json_get_string(call, "id"));
    ck_assert_str_eq(ids.data, "call_abc_1 new call_abc_2 call_abc_3 ");
}
END_TEST

START_TEST(a_turn_of_reasoning_alone_is_kept_whole)
{
    static const char stream[] = DELTA(
        "{'reasoning': 'a', 'reasoning_details': [{'type': 'reasoning.text', 'text': 'a'}]}")
        DELTA("{'reasoning': 'b', 'reasoning_details': [{'type': 'reasoning.text', 'text': 'b', "
              "'signature': 's'}, {'type': 'reasoning.encrypted', 'data': 'z'}]}")
            DELTA("{'reasoning_content': 'c', 'content': null}") FINISH("sensitive");
    cJSON *completion = read_completion(stream);

    assert_json(
        completion_message(completion),
        quoted("{'role': 'assistant', 'content': '', 'reasoning_content': 'c', 'reasoning': "
               "'ab', 'reasoning_details': [{'type': 'reasoning.text', 'text': 'ab', "
               "'signature': 's'}, {'type': 'reasoning.encrypted', 'data': 'z'}]}"));
    assert_json(json_at(completion, "choices.0.finish_reason"), "\"content_filter\"");
}
END_TEST

START_TEST(what_we_stream_reads_back_the_same)
{
    cJSON *completion = read_completion(
        "{'id': 'i', 'model': 'm', 'usage': {'prompt_tokens': 3}, 'choices': [{'message': "
        "{'content'"
        ": 'a\\nb', 'tool_calls': [{'id': 'x', 'function': {'name': 'f'}}, {'id': 'y'}]}}]}");
    AUTO_BUF struct buf stream = { 0 };

    sse_write(completion, _i, &stream);
    assert_json(read_completion(stream.data), kept(json_dumps(completion, 0)));
    ck_assert((strstr(stream.data, "\"choices\":[]") != NULL) == _i);
    ck_assert(ends_with(stream.data, "data: [DONE]\n\n"));
}
END_TEST

START_TEST(no_cut_stream_passes_for_a_reply)
{
    char *stream = quoted(DELTA("{'content': 'Hello'}") FINISH("stop"));

    for (size_t len = 0; len < strlen(stream) - 2; len++) {
        AUTO_FREE char *cut = xstrndup(stream, len);
        AUTO_REPLY struct reply reply = reply_read(cut, len);

        ck_assert_msg(reply.flaw && !reply.completion, "at %zu", len);
    }
}
END_TEST

static const struct {
    int status;
    enum failure_kind kind;
    const char *body;
    const char *message;
} failures[] = {
    { 200, FAILURE_UNCLEAR, "", "neither JSON nor a stream" },
    { 200, FAILURE_UNCLEAR, "{'id': 'x'}", "no choices" },
    { 200, FAILURE_UNCLEAR, "{'choices': [", "not valid JSON" },
    { 200, FAILURE_UNCLEAR, DELTA("{'content': 'a'}") "data: [DONE]\n\n", "stopped before" },
    { 200, FAILURE_UNCLEAR, "event: error\ndata: overloaded\n\n", ": overloaded" },
    { 200, FAILURE_UNCLEAR, "data: {oops}\n\n" FINISH("stop"), "not a JSON object" },
    { 200, FAILURE_UNCLEAR, "{'choices': [{'message': {}, 'error': {'message': 'x'}}]}", ": x" },
    { 200, FAILURE_RATE_LIMIT, "{'error': {'code': 429, 'message': 'busy'}}", "busy" },
    { 200, FAILURE_LASTING, "{'error': {'code': 402, 'message': 'pay'}}", "pay" },
    { 429, FAILURE_LASTING, "{'error': {'type': 'insufficient_quota', 'message': 'q'}}", "q" },
    { 429, FAILURE_RATE_LIMIT, "{'error': {'message': 'quota for this context length'}}", "429" },
    { 403, FAILURE_LASTING, "{'detail': 'Invalid token.'}", "HTTP 403: Invalid token." },
    { 500, FAILURE_UNCLEAR, "[{'error': {'message': 'listed'}}]", "HTTP 500: listed" },
    { 504, FAILURE_UNCLEAR, "context deadline exceeded\n", "HTTP 504: context deadline" },
    { 400, FAILURE_CONTEXT, "{'object': 'error', 'message': 'maximum context length is 9'}", "9" },
    { 400, FAILURE_CONTEXT, "{'error': {'message': 'credit balance: context length'}}", "400" },
    { 400, FAILURE_CONTEXT, "{'error': {'code': '1261', 'message': 'long'}}", "long" },
    { 400, FAILURE_CONTEXT,
      "{'error': {'message': 'm', 'metadata': {'raw': 'prompt is too long'}}}", "m: prompt" },
    { 500, FAILURE_CONTEXT, "{'error': {'message': 'exceeds the available context size'}}", "500" },
    { 413, FAILURE_CONTEXT, "", "HTTP 413" },
    { 200, FAILURE_CONTEXT, FINISH("model_context_window_exceeded"), "ended with" },
};

START_TEST(failures_are_classified)
{
    struct transfer transfer = { .status = failures[_i].status };
    struct call_failure failure;
    struct reply reply;

    buf_add_string(&transfer.body, quoted(failures[_i].body));
    reply = reply_read(transfer.body.data, transfer.body.len);
    failure = failure_of(&transfer, &reply, NULL);
    ck_assert_int_eq(failure.kind, failures[_i].kind);
    assert_contains(failure.why.message, failures[_i].message);
    reply_free(&reply);
    buf_free(&transfer.body);
}
END_TEST

static const char *const redactions[][3] = {
    { "sk-a/b+c1234", "1sk-a/b+c1234sk-a/b+c12345", "1[redacted][redacted]5" },
    { "sk-a/b+c1234", "sk-a\\/b\\u002Bc1234 \\\\u0073k-a\\\\\\/b+c1234", "[redacted] [redacted]" },
    { "sk-a/b+c1234", "?key=sk-a%2Fb%2bc1234&sk-a/b+c123", "?key=[redacted]&sk-a/b+c123" },
    { "x", "max context: bad key x.", "max context: bad key [redacted]." },
    { "", "nothing", "nothing" },
};

START_TEST(the_key_is_found_however_it_is_escaped)
{
    ck_assert_str_eq(kept(redact_text(redactions[_i][1], redactions[_i][0])), redactions[_i][2]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_framing_gives_the_same_choice, 0, ARRAY_LEN(texts));
    tcase_add_loop_test(tests, tool_calls_are_told_apart_without_trusting_index_or_id, 0,
                        ARRAY_LEN(tool_calls));
    tcase_add_test(tests, an_id_that_is_missing_or_used_is_replaced);
    tcase_add_test(tests, a_turn_of_reasoning_alone_is_kept_whole);
    tcase_add_loop_test(tests, what_we_stream_reads_back_the_same, 0, 2);
    tcase_add_test(tests, no_cut_stream_passes_for_a_reply);
    tcase_add_loop_test(tests, failures_are_classified, 0, ARRAY_LEN(failures));
    tcase_add_loop_test(tests, the_key_is_found_however_it_is_escaped, 0, ARRAY_LEN(redactions));
}
