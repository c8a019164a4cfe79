"""An agent made of the official client, with one tool. Its argument is "stream" or "plain"."""

import json
import sys

from openai import OpenAI

TOOLS = [{"type": "function", "function": {"name": "add", "parameters": {"type": "object"}}}]


def complete(client, **request):
    if sys.argv[1] == "plain":
        return client.chat.completions.create(**request)
    usage = {"include_usage": True}
    with client.chat.completions.stream(**request, stream_options=usage) as stream:
        return stream.get_final_completion()


def main():
    client = OpenAI(max_retries=0)
    models = [model.id for model in client.models.list()]
    messages = [{"role": "user", "content": "Add them up."}]
    tokens = 0
    while True:
        completion = complete(client, model=models[0], messages=messages, tools=TOOLS)
        message = completion.choices[0].message
        tokens += completion.usage.total_tokens
        if not message.tool_calls:
            break
        messages.append(message)
        for call in message.tool_calls:
            total = sum(json.loads(call.function.arguments).values())
            messages.append({"role": "tool", "tool_call_id": call.id, "content": str(total)})
    print(json.dumps({"models": models, "answer": message.content, "tokens": tokens}))


main()
