"""The official SDK as the client. It tries the 2026-07-28 revision first, and must yet connect."""

import asyncio
import json
import os

import pytest

from tests.support.players import Script
from tests.support.projects import LAUNCH, REQUEST, append

mcp = pytest.importorskip("mcp.client.stdio") and pytest.importorskip("mcp")


async def whole_run(project):
    forms = []
    script = Script()

    async def user(context, params):
        forms.append(params.message)
        return mcp.types.ElicitResult(action="accept", content={"choice": "approve"})

    server = mcp.StdioServerParameters(
        command=LAUNCH[0], args=[*LAUNCH[1:], "serve"], cwd=project, env=dict(os.environ)
    )
    async with mcp.Client(mcp.stdio_client(server), elicitation_callback=user) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result
            return json.loads(result.content[0].text)

        assert len((await client.list_tools()).tools) == 16
        step = await call("start", arguments=f"feature --supervised {REQUEST}")
        while step["step"] in ("dispatch", "execute"):
            for agent in step.get("agents", ()):
                answer = script.answer(**await call("seat", ticket=agent["ticket"]))
                await call("seat", ticket=agent["ticket"], answer=answer)
            if step["step"] == "execute":
                append(project)
            step = await call("advance", run=step["run"], executed=step.get("id"))
        return step, forms


def test_the_sdk_drives_a_whole_run(project):
    done, forms = asyncio.run(whole_run(project))
    assert done["outcome"] == "passed"
    assert len(forms) == 5
