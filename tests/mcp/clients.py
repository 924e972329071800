"""The official client, as a model would use it."""

from contextlib import asynccontextmanager

from mcp import Client

from passdown.server import Principal
from passdown.server.mcp import mcp_server


class Model:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, /, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content[0].text
        assert result.content[0].text == result.structured_content["text"]
        return result.structured_content

    async def error(self, tool, /, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text

    async def take(self, readback="r1"):
        claim = (await self("claim"))["claim"]
        await self("accept", claim=claim, readback=readback)
        return claim


@asynccontextmanager
async def connected(server, **options):
    async with Client(server, **options) as client:
        yield Model(client)


def acting_as(store, name, run=None, **options):
    return connected(mcp_server(store, Principal(name, run_id=run), **options))
