"""An agent made from the SDK alone. It knows nothing of Passdown, and does what its script says."""

import asyncio
import threading
from contextlib import contextmanager

from a2a.helpers import new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentExtension, AgentInterface, AgentSkill, Part
from starlette.applications import Starlette

from tests.a2a.servers import in_a_thread, listener


class PlainAgent(AgentExecutor):
    """Each message is answered by the script's next step, an async function of this agent and the task's updater."""

    def __init__(self, *script, streaming=True, binding="JSONRPC", extension=None, points_to=None):
        self.script = list(script)
        self.received = []
        self.canceled = []
        self.may_finish = threading.Event()
        self.tasks = InMemoryTaskStore()
        self.port = 0
        self._card_options = (streaming, binding, extension, points_to)

    async def execute(self, context, event_queue):
        self.received.append(context.message)
        step = self.script.pop(0)
        if not callable(step):
            return await event_queue.enqueue_event(step)
        if context.current_task is None:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        await updater.start_work()
        return await step(self, updater)

    async def cancel(self, context, event_queue):
        self.canceled.append(context.task_id)
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()

    @contextmanager
    def running(self):
        """Running it again is a restart on the same port."""
        listening = listener(self.port)
        self.port = listening.getsockname()[1]
        streaming, binding, extension, points_to = self._card_options
        address = points_to or f"http://127.0.0.1:{self.port}"
        card = AgentCard(
            name="plain",
            description="Does refunds",
            version="1",
            supported_interfaces=[AgentInterface(url=address, protocol_binding=binding, protocol_version="1.0")],
            capabilities=AgentCapabilities(
                streaming=streaming, extensions=extension and [AgentExtension(uri=extension)]
            ),
            default_input_modes=["text/plain", "image/png"],
            default_output_modes=["text/plain"],
            skills=[AgentSkill(id="refund", name="Refund", description="Refunds an order", tags=["refund"])],
        )
        handler = DefaultRequestHandler(self, self.tasks, card)
        routes = [*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/"), *create_rest_routes(handler)]
        with in_a_thread(Starlette(routes=routes), listening) as url:
            yield url


def completes(*chunks):
    async def step(agent, updater):
        for number, chunk in enumerate(chunks):
            await updater.add_artifact([Part(text=chunk)], artifact_id="answer", append=number > 0)
        await updater.complete()

    return step


def says(how, text):
    """`how` is the updater's method, such as `requires_input` or `reject`."""

    async def step(agent, updater):
        await getattr(updater, how)(updater.new_agent_message([Part(text=text)]))

    return step


async def works_until_told(agent, updater):
    while not agent.may_finish.is_set():
        await asyncio.sleep(0.02)
    await completes("Refunded")(agent, updater)
