"""Lists and calls the tools with the official SDK, and prints what it saw. Arguments: URL MODE."""

import asyncio
import json
import sys

from mcp import Client


async def call(client, name, arguments):
    result = await client.call_tool(name, arguments)
    return {"text": result.content[0].text, "is_error": result.is_error}


async def main(url, mode):
    async with Client(url, mode=mode) as client:
        seen = {
            "tools": [tool.name for tool in (await client.list_tools()).tools],
            "read": await call(client, "exec", {"command": "himalaya message read m1"}),
            "unknown": await call(client, "nothing", None),
        }
    print(json.dumps(seen))


asyncio.run(main(*sys.argv[1:]))
