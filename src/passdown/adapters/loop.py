"""Passdown for a loop of your own on the OpenAI or Anthropic client.

guard = Passdown(rules="passdown.toml")
triage = guard.agent("triage", {"lookup_order": lookup_order}, api="openai")
with guard.conversation("ticket-17"):
    reply = client.chat.completions.create(model=model, **triage.request(messages, tools))
    step = triage.respond(reply)
    messages += step.messages
"""

import asyncio
import inspect
import re
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from passdown.adapters import core
from passdown.adapters.core import (
    Answer,
    Conversation,
    Coverage,
    CoverageWarning,
    Guard,
    Job,
    NoConversation,
    Request,
    Router,
    Seat,
    ToolCall,
    UnsupportedSetup,
)
from passdown.adapters.core.providers import PROVIDERS, Called, Reply, Stop, name_of, parameters_of
from passdown.contract import Json, UsageError

__all__ = [
    "Conversation",
    "Coverage",
    "CoverageWarning",
    "LoopAgent",
    "LoopStep",
    "NoConversation",
    "Passdown",
    "UnsupportedSetup",
]

_NO_ARGUMENTS = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}

_UNFINISHED = {"cut": "was cut off at the token limit", "refused": "was a refusal", "failed": "did not complete"}


class _Router(Router):
    hands_off_in_code = True


class Passdown(Guard):
    """Within one block, prompting one agent after another has answered is a handoff."""

    _router_class = _Router

    def agent(
        self,
        name: str,
        functions: Mapping[str, Callable[..., Any]] | Iterable[Callable[..., Any]] = (),
        *,
        api: Literal["openai", "responses", "anthropic"] = "openai",
        handoffs: Iterable[str] = (),
    ) -> "LoopAgent":
        """`functions` are its tools. It is offered a `transfer_to_…` tool for each agent in `handoffs`."""
        if api not in PROVIDERS:
            raise UsageError(f"there is no api {api!r}: choose from {', '.join(PROVIDERS)}")
        named = dict(functions) if isinstance(functions, Mapping) else {each.__name__: each for each in functions}
        receivers = [handoffs] if isinstance(handoffs, str) else handoffs
        transfers = {f"transfer_to_{re.sub(r'[^A-Za-z0-9_-]', '_', each)}"[:63]: each for each in receivers}
        self._router.roster.add(name, [*named, *transfers])
        return LoopAgent(self._router, name, named, transfers, api)


@dataclass(frozen=True)
class LoopStep:
    """What came of one reply."""

    messages: list[Json]
    """The reply and a result for each of its calls, to append to your history."""
    text: str
    done: bool
    """Whether the agent has nothing more to do."""
    next_agent: str
    """Who to prompt next: this agent, unless it handed off."""
    stopped: Stop | None = None
    """Why the reply is not whole: `cut`, `paused`, `refused` or `failed`."""


class LoopAgent:
    """What `Passdown.agent` returns."""

    def __init__(
        self, router: Router, name: str, functions: dict[str, Callable[..., Any]], transfers: dict[str, str], api: str
    ) -> None:
        self.name = name
        self._router, self._functions, self._transfers, self._provider = router, functions, transfers, PROVIDERS[api]
        self._dialect = core.json_dialect(self._provider.format)
        self._own_tools = [
            *(
                self._provider.declare(tool, f"Hand the conversation to {to}.", _NO_ARGUMENTS)
                for tool, to in transfers.items()
            ),
            *(
                self._provider.declare(each.name, each.description, each.schema())
                for each in router.record_tools.values()
            ),
        ]

    def request(self, messages: Sequence[Json], tools: Sequence[Json] = ()) -> dict[str, Json]:
        """The messages and tools to pass to the client, as keyword arguments. Your own lists are left as they are."""
        return self._arguments(self._seat().prompt(messages, self._dialect).now(), tools)

    async def arequest(self, messages: Sequence[Json], tools: Sequence[Json] = ()) -> dict[str, Json]:
        return self._arguments(await self._seat().prompt(messages, self._dialect), tools)

    def respond(self, response: Any) -> LoopStep:
        """Record a whole response, and run its calls through the gate in order. A tool's error goes to the model."""
        seat, reply = self._seat(), self._read(response)
        for call in filter(self._is_async, reply.calls):
            raise UsageError(f"{call.name} is async, so use arespond")
        for job in _recording(seat, reply):
            job.now()
        return self._step(reply, [_unfinished(reply, call) or self._run(seat, call) for call in reply.calls])

    async def arespond(self, response: Any) -> LoopStep:
        """The same, for functions of which any may be async. The others run in a thread."""
        seat, reply = self._seat(), self._read(response)
        for job in _recording(seat, reply):
            await job
        return self._step(reply, [_unfinished(reply, call) or await self._arun(seat, call) for call in reply.calls])

    def _seat(self) -> Seat:
        """Runs of one agent in parallel are in different tasks or threads."""
        try:
            line: object = asyncio.current_task()
        except RuntimeError:
            line = threading.current_thread()
        return Seat(self._router, self.name, line=line)

    def _arguments(self, request: Request[Json], tools: Sequence[Json]) -> dict[str, Json]:
        named = [(name_of(tool), tool) for tool in (*tools, *self._own_tools)]
        local = {*self._functions, *self._transfers, *self._router.record_tools}
        self._router.roster.add(self.name, (), [name for name, _ in named if name not in local])
        for name, tool in named:
            self._router.roster.describe(name, partial(parameters_of, tool))
        offered = [tool for name, tool in named if request.offers(name)]
        return {self._provider.messages_key: request.messages} | ({"tools": offered} if offered else {})

    def _read(self, response: Any) -> Reply:
        return self._provider.read(response if isinstance(response, Mapping) else response.to_dict(mode="json"))

    def _run(self, seat: Seat, call: Called) -> Answer:
        if receiver := self._transfers.get(call.name):
            stopped = seat.transfer(receiver, call.name, call.args, passes_history=True).now()
            return stopped or Answer(f"Transferred to {receiver}.")
        try:
            return _answer(ToolCall(seat, call.name, call.args, id=call.id).run(partial(self._call, call)))
        except Exception as error:
            return _failure(error)

    async def _arun(self, seat: Seat, call: Called) -> Answer:
        if not self._is_async(call):
            return await core.in_thread(lambda: self._run(seat, call))
        try:
            return _answer(await ToolCall(seat, call.name, call.args, id=call.id).arun(partial(self._call, call)))
        except Exception as error:
            return _failure(error)

    def _is_async(self, call: Called) -> bool:
        return inspect.iscoroutinefunction(self._functions.get(call.name))

    def _call(self, call: Called) -> Any:
        if call.name not in self._functions:
            raise LookupError(f"{self.name} has no tool {call.name}")
        function = self._functions[call.name]
        return function(call.args["input"]) if call.custom else function(**call.args)

    def _step(self, reply: Reply, answers: list[Answer]) -> LoopStep:
        pairs = list(zip(reply.calls, answers, strict=True))
        sent = (
            self._transfers[call.name] for call, answer in pairs if call.name in self._transfers and not answer.refused
        )
        results = self._provider.results(pairs) if pairs else []
        return LoopStep([*reply.messages, *results], reply.text, _ends(reply), next(sent, self.name), reply.stop)


def _recording(seat: Seat, reply: Reply) -> list[Job[None]]:
    final = _ends(reply) and not reply.stop
    jobs = [seat.replied(reply.text, final=final, tokens=reply.tokens, items=reply.messages)]
    return [*jobs, seat.failed(f"its reply {_UNFINISHED[reply.stop]}")] if reply.stop and _ends(reply) else jobs


def _ends(reply: Reply) -> bool:
    return reply.stop in ("refused", "failed") or not (reply.calls or reply.stop == "paused")


def _unfinished(reply: Reply, call: Called) -> Answer | None:
    """Arguments that were cut off may still parse, and then mean something else."""
    if reply.stop not in _UNFINISHED:
        return None
    return Answer(f"{call.name} did not run, because your reply {_UNFINISHED[reply.stop]}.", refused=True)


def _answer(result: object) -> Answer:
    return result if isinstance(result, Answer) else Answer(result)


def _failure(error: Exception) -> Answer:
    return Answer(f"Error: {type(error).__name__}: {error}", refused=True)
