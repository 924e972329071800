"""The official client, and a worker for what it sends."""

import asyncio
import uuid
from contextlib import asynccontextmanager

import httpx
from a2a.client import ClientConfig, create_client
from a2a.types import GetTaskRequest, Message, Part, Role, SendMessageRequest, TaskState

from tests.a2a.servers import until


@asynccontextmanager
async def client_of(address, token="shop", binding="JSONRPC", **config):
    async with httpx.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=90) as http:
        config = {"streaming": False, "polling": True, **config}
        yield await create_client(
            address, ClientConfig(httpx_client=http, supported_protocol_bindings=[binding], **config)
        )


def message(text="Refund order A-1001", *parts, **fields):
    fields = {"message_id": uuid.uuid4().hex, "role": Role.ROLE_USER, **fields}
    return Message(parts=[Part(text=text), *parts], **fields)


async def send(client, sent=None):
    (reply,) = [event async for event in client.send_message(SendMessageRequest(message=sent or message()))]
    return reply.task


async def get(client, task, **options):
    return await client.get_task(GetTaskRequest(id=task.id, **options))


def state(holder):
    return TaskState.Name(holder.status.state).removeprefix("TASK_STATE_")


async def claimed(store, name="refunds"):
    delivery = await asyncio.to_thread(store.claim, name, wait=90, lease=300)
    assert delivery
    return delivery


async def eventually(look):
    return await asyncio.to_thread(until, look)
