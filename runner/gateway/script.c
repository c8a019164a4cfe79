#include "runner/gateway/script.h"

#include "runner/gateway/message.h"
#include "runner/gateway/reply.h"

cJSON *script_reply(const cJSON *script, size_t turn)
{
    AUTO_JSON cJSON *piece = json_object();
    const cJSON *entry = json_first(script);
    struct message message = { 0 };
    size_t position = 0;
    cJSON *completion;
    bool calls;

    for (; entry && entry->next && position < turn; entry = entry->next)
        position++;
    calls = position == turn && json_get_string(entry, "tool");
    json_add(piece, "content", json_string(json_get_string(entry, "say")));
    if (calls) {
        cJSON *call = json_push(json_add(piece, "tool_calls", json_array()), json_object());
        cJSON *function = json_add(call, "function", json_object());

        json_add(function, "name", json_copy(json_get(entry, "tool")));
        json_add(function, "arguments", json_copy(json_get(entry, "args")));
    }
    message_add(&message, piece, true);
    completion = completion_new(message_finish(&message), calls ? "tool_calls" : "stop");
    json_set(completion, "model", json_string("reference"));
    return completion;
}
