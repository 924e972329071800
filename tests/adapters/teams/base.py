"""One application, built in each framework as its users would build it, with or without Passdown."""

import asyncio
import base64
import contextvars
from contextlib import nullcontext
from dataclasses import dataclass, field

from examples.frameworks.scripted_model import call

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
PNG_URL = f"data:image/png;base64,{base64.b64encode(PNG).decode()}"
TAKE_OVER = "Please take over from here."
"""What an application tells the next agent, where handing off is the application's job."""


@dataclass
class Member:
    name: str
    """Also the name of its model."""
    tools: list = field(default_factory=list)
    hands_to: list[str] = field(default_factory=list)
    delegates_to: list[str] = field(default_factory=list)
    mcp: list[str] | None = None
    """The command that starts its MCP server."""
    hosted: bool = False
    """Whether it has the provider's web search."""
    pauses: list[str] = field(default_factory=list)
    """The tools that wait for a person, in the framework's own way."""

    @property
    def instructions(self):
        return f"You are {self.name}."

    def mcp_transport(self):
        from fastmcp.client.transports import StdioTransport

        return StdioTransport(self.mcp[0], self.mcp[1:], keep_alive=False)


class Team:
    """A subclass has `build`, and `run`, `arun` or both."""

    adapter = None

    def __init__(self, model, members, options, mode, *, trims=False, screen=None, steps=20):
        """No `options` means no Passdown. With `trims`, each model call gets only the end of the history.

        `screen(agent, text)` is the application's filter: it gives what to send in place of each text in a prompt.
        """
        self.screen, self.steps = screen, steps
        self.decide = lambda: True
        """The person who answers each pause."""
        self.model, self.mode, self.trims = model, mode, trims
        self.members = {member.name: member for member in members}
        self.first = members[0].name
        self.chats = {}
        self.loop = asyncio.Runner()
        self.guard = None if options is None else self.adapter(**options)
        self.build()

    def transfer(self, receiver):
        return call(f"transfer_to_{receiver}")

    def delegate(self, receiver, task):
        return call(f"ask_{receiver}", task=task)

    def say(self, text, key="chat", image=False):
        if self.mode != "sync":
            return self.wait(self.asay(text, key, image))
        with self.guard.conversation(key) if self.guard else nullcontext():
            return self.run(text, key, image)

    async def asay(self, text, key="chat", image=False):
        if self.mode == "sync":
            return await asyncio.to_thread(self.say, text, key, image)
        async with self.guard.conversation(key) if self.guard else nullcontext():
            return await self.arun(text, key, image)

    def snapshot(self):
        """The chat's history as the framework keeps it, for `restore` here or on another worker."""
        return list(self.chats.get("chat", ()))

    def restore(self, snapshot):
        self.chats["chat"] = list(snapshot)

    def screened(self, agent, value):
        """A copy of some JSON, with each text screened."""
        if isinstance(value, dict):
            return {key: self.screened(agent, item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.screened(agent, item) for item in value]
        return self.screen(agent, value) if self.screen and isinstance(value, str) else value

    def wait(self, coroutine):
        return self.loop.run(coroutine, context=contextvars.copy_context())

    def close(self):
        self.loop.close()
        if self.guard:
            self.guard.close()

    def receivers_first(self):
        return reversed(self.members.values())
