"""A connection to one remote agent, which shows its task as a series of whole snapshots."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Collection
from contextlib import aclosing, asynccontextmanager, suppress
from fnmatch import fnmatch
from typing import cast
from urllib.parse import urlsplit

import httpx
from a2a.client import A2ACardResolver, A2AClientError, Client, ClientCallContext, ClientConfig, ClientFactory
from a2a.extensions.common import HTTP_EXTENSION_HEADER, find_extension_by_uri
from a2a.types import (
    AgentCard,
    CancelTaskRequest,
    GetTaskRequest,
    Message,
    SendMessageRequest,
    StreamResponse,
    SubscribeToTaskRequest,
    Task,
    TaskState,
    TaskStatus,
)
from a2a.utils.constants import AGENT_CARD_WELL_KNOWN_PATH
from a2a.utils.errors import A2AError, InternalError, InvalidParamsError, UnsupportedOperationError
from google.protobuf import json_format

from passdown.contract import PassdownError
from passdown.contract.text import clip, one_line
from passdown.server.a2a.extension import EXTENSION
from passdown.server.settings import LOOPBACK
from passdown.text.redaction import redact

# Protobuf lets the last three out for a huge number, deep nesting, and half a surrogate pair in a key.
_UNREADABLE = (json_format.Error, ValueError, OverflowError, RecursionError, SystemError)
FAULTS = (A2AError, *_UNREADABLE, httpx.HTTPError, httpx.InvalidURL)
"""What the SDK raises when a peer cannot be reached, refuses, or answers nonsense."""

_SILENCE = 60
_TIMEOUT = httpx.Timeout(_SILENCE, connect=10)


class PeerError(PassdownError):
    """A remote A2A agent cannot be used."""


class NoReply(PeerError):
    """It took a message and has not answered, so it may be doing the work."""


class Peer:
    def __init__(self, url: str, card: AgentCard, client: Client, reply_within: float) -> None:
        self.url = url
        self.has_extension = find_extension_by_uri(card, EXTENSION) is not None
        self._card = card
        self._client = client
        self._reply_within = reply_within
        activated = {HTTP_EXTENSION_HEADER: EXTENSION} if self.has_extension else None
        self._context = ClientCallContext(service_parameters=activated)

    def takes(self, media_type: str) -> bool:
        return any(fnmatch(media_type, mode) for mode in self._card.default_input_modes)

    async def send(self, message: Message, task: Task) -> AsyncGenerator[Task]:
        """The task after each reply. `task` is how it stood before."""
        # A peer that answers with a message, and not a task, says nothing until the work is done.
        context = self._context.model_copy(update={"timeout": self._reply_within + _SILENCE})
        sending = self._client.send_message(SendMessageRequest(message=message), context=context)
        async with aclosing(cast(AsyncGenerator[StreamResponse], sending)) as replies:
            while True:
                try:
                    async with asyncio.timeout(_SILENCE if task.id else self._reply_within):
                        event = await anext(replies)
                except StopAsyncIteration:
                    return
                except TimeoutError:
                    if task.id:  # It can be asked about the task instead.
                        return
                    raise NoReply(f"no reply in {self._reply_within:g} s. It may have done the work") from None
                yield (task := _after(task, event))

    async def get(self, task_id: str) -> Task:
        return await self._client.get_task(GetTaskRequest(id=task_id, history_length=0), context=self._context)

    async def watch(self, task: Task) -> AsyncGenerator[Task]:
        """The task after each change, for as long as the peer will stream. It may be no time at all."""
        if self._card.capabilities.streaming:
            with suppress(UnsupportedOperationError, InvalidParamsError):  # It ended in the meantime.
                async for event in self._client.subscribe(SubscribeToTaskRequest(id=task.id), context=self._context):
                    yield (task := _after(task, event))

    async def cancel(self, task_id: str) -> None:
        await self._client.cancel_task(CancelTaskRequest(id=task_id), context=self._context)


@asynccontextmanager
async def connect(
    url: str, token: str | None, trusted_hosts: Collection[str], reply_within: float
) -> AsyncIterator[Peer]:
    url = url.removesuffix(AGENT_CARD_WELL_KNOWN_PATH).rstrip("/")
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    async with httpx.AsyncClient(headers=headers, timeout=_TIMEOUT) as http:
        try:
            card = await A2ACardResolver(http, url).get_agent_card()
            _keep_trusted_interfaces(card, url, trusted_hosts)
            # Without `polling`, a peer that cannot stream would keep its task's id until the task was over.
            config = ClientConfig(httpx_client=http, polling=True, supported_protocol_bindings=["JSONRPC", "HTTP+JSON"])
            client = ClientFactory(config).create(card)
        except FAULTS as error:
            raise PeerError(f"cannot use the agent at {url}: {describe(error)}") from None
        yield Peer(url, card, client, reply_within)


def may_pass(error: Exception) -> bool:
    """Whether trying again could help."""
    status = getattr(getattr(error.__cause__, "response", None), "status_code", 500)
    return isinstance(error, (A2AClientError, InternalError, httpx.TransportError)) and (status >= 500 or status == 429)


def describe(error: Exception) -> str:
    return clip(one_line(redact(str(error)[:2000].partition("\n")[0])), 300) or type(error).__name__


def _keep_trusted_interfaces(card: AgentCard, url: str, trusted_hosts: Collection[str]) -> None:
    """A card is the peer's say-so, and must not steer the brief and the token to some other server."""
    offered = [each.url for each in card.supported_interfaces]
    for place, address in reversed(list(enumerate(offered))):
        if _origin(address) != _origin(url) and urlsplit(address).hostname not in trusted_hosts:
            del card.supported_interfaces[place]
    if offered and not card.supported_interfaces:
        elsewhere = clip(one_line(offered[0]), 200)
        raise PeerError(f"the card at {url} points to {elsewhere}: if that is right, name its host as trusted")


def _origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    host = LOOPBACK[0] if parts.hostname in LOOPBACK else parts.hostname
    return parts.scheme, host, parts.port or (443 if parts.scheme == "https" else 80)


def _after(before: Task, event: StreamResponse) -> Task:
    if event.HasField("task"):
        return event.task
    task = Task()
    task.CopyFrom(before)
    if event.HasField("message"):  # A direct reply is the whole answer.
        task.status.CopyFrom(TaskStatus(state=TaskState.TASK_STATE_COMPLETED, message=event.message))
    elif event.HasField("status_update"):
        task.id, task.context_id = event.status_update.task_id, event.status_update.context_id
        task.status.CopyFrom(event.status_update.status)
    elif event.HasField("artifact_update"):
        update = event.artifact_update
        same = [each for each in task.artifacts if each.artifact_id == update.artifact.artifact_id]
        if same and update.append:
            same[0].parts.extend(update.artifact.parts)
        else:
            (same[0] if same else task.artifacts.add()).CopyFrom(update.artifact)
    return task
