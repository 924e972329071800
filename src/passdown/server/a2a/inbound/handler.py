"""A2A's operations. The SDK's own handler runs an agent in this process; here a worker may be anywhere, or not yet."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from typing import NoReturn, TypeVar

from a2a.server.context import ServerCallContext
from a2a.server.events import Event
from a2a.server.request_handlers import RequestHandler
from a2a.types import (
    CancelTaskRequest,
    GetTaskRequest,
    ListTasksRequest,
    ListTasksResponse,
    SendMessageRequest,
    SubscribeToTaskRequest,
    Task,
    TaskArtifactUpdateEvent,
    TaskStatusUpdateEvent,
)
from a2a.utils import errors
from a2a.utils.constants import INTERRUPTED_TASK_STATES, TERMINAL_TASK_STATES
from a2a.utils.proto_utils import validate_proto_required_fields
from a2a.utils.task import apply_history_length, validate_history_length

from passdown.contract import PassdownError
from passdown.runs import AsyncAgent, IllegalTransition, WaitTimeout
from passdown.server.a2a.inbound.caller import Caller
from passdown.server.a2a.inbound.intake import take_in
from passdown.server.a2a.inbound.listing import list_tasks
from passdown.server.a2a.inbound.tasks import latest_of, task_of
from passdown.storage import StoreError
from passdown.storage.threads import in_thread
from passdown.text.redaction import redact

T = TypeVar("T")

CALLER, HAS_LEFT = "caller", "has_left"
"""Keys in a call's state: its `Caller`, and an async function that says whether the client has gone."""

_SETTLED = TERMINAL_TASK_STATES | INTERRUPTED_TASK_STATES
_LOOK_EVERY = 0.5
"""A handoff's end wakes a waiter at once. A claim or a receipt is seen at the next look."""


class InboxHandler(RequestHandler):
    async def on_message_send(self, params: SendMessageRequest, context: ServerCallContext) -> Task:
        task = await _take(params, context)
        if not params.configuration.return_immediately:
            async with aclosing(_looks(context, task.id)) as looks:
                while task.status.state not in _SETTLED and not await context.state[HAS_LEFT]():
                    task = await anext(looks)
        return apply_history_length(task, params.configuration)

    async def on_message_send_stream(
        self, params: SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        task = await _take(params, context)
        yield apply_history_length(task, params.configuration)
        async for event in _updates(context, task, _SETTLED):
            yield event

    async def on_subscribe_to_task(
        self, params: SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        validate_proto_required_fields(params)
        task = await _do(context, lambda caller: task_of(caller, params.id))
        if task.status.state in TERMINAL_TASK_STATES:
            raise errors.UnsupportedOperationError("this task has ended: use GetTask")
        yield task
        async for event in _updates(context, task, TERMINAL_TASK_STATES):
            yield event

    async def on_get_task(self, params: GetTaskRequest, context: ServerCallContext) -> Task:
        validate_proto_required_fields(params)
        validate_history_length(params)
        return apply_history_length(await _do(context, lambda caller: task_of(caller, params.id)), params)

    async def on_list_tasks(self, params: ListTasksRequest, context: ServerCallContext) -> ListTasksResponse:
        return await _do(context, lambda caller: list_tasks(caller, params))

    async def on_cancel_task(self, params: CancelTaskRequest, context: ServerCallContext) -> Task:
        def cancel(caller: Caller) -> Task:
            task_of(caller, params.id, with_artifacts=False)  # It must be a task of this agent's.
            run = caller.run_of(params.id)
            try:
                run.agent(caller.name).cancel(latest_of(run, params.id))
            except IllegalTransition:
                raise errors.TaskNotCancelableError("this task has ended already") from None
            return task_of(caller, params.id)

        validate_proto_required_fields(params)
        return await _do(context, cancel)

    async def on_get_extended_agent_card(self, params: object, context: ServerCallContext) -> NoReturn:
        raise errors.UnsupportedOperationError("this agent has no extended card")

    async def _refuse_push(self, params: object, context: ServerCallContext) -> NoReturn:
        # A push would let any caller choose an address for this server to call.
        raise errors.PushNotificationNotSupportedError

    on_create_task_push_notification_config = on_get_task_push_notification_config = _refuse_push
    on_list_task_push_notification_configs = on_delete_task_push_notification_config = _refuse_push


async def _take(params: SendMessageRequest, context: ServerCallContext) -> Task:
    def take(caller: Caller) -> Task:
        if params.message.task_id:
            task_of(caller, params.message.task_id, with_artifacts=False)
        return task_of(caller, take_in(caller, params.message))

    validate_proto_required_fields(params)
    validate_history_length(params.configuration)
    if params.configuration.HasField("task_push_notification_config"):
        raise errors.PushNotificationNotSupportedError
    return await _do(context, take)


async def _do(context: ServerCallContext, work: Callable[[Caller], T]) -> T:
    """Run store work in a thread, and put its errors in A2A's terms."""
    try:
        return await in_thread(lambda: work(context.state[CALLER]))
    except errors.A2AError:
        raise
    except Exception as error:
        if isinstance(error, PassdownError) and not isinstance(error, StoreError):
            raise errors.InvalidParamsError(redact(str(error))) from None
        # The details name the store, which is the operator's business.
        logging.getLogger("passdown").exception("an A2A request failed")
        raise errors.InternalError("the request failed here: it is safe to send it again") from None


async def _looks(context: ServerCallContext, task_id: str) -> AsyncGenerator[Task]:
    """The task at each look, for ever. It holds no thread or connection in between."""
    run = await _do(context, lambda caller: caller.run_of(task_id))
    waiter, seen = AsyncAgent(run.agent(context.state[CALLER].name)), None
    while True:
        latest = await _do(context, lambda _caller: latest_of(run, task_id))
        if latest != seen:
            seen, task = latest, await _do(context, lambda caller: task_of(caller, task_id))
        yield task
        if latest.status == "waiting" or latest.overdue:  # The store would not wait for these.
            await asyncio.sleep(_LOOK_EVERY)
        else:
            with suppress(WaitTimeout, StoreError):  # The next look reports a fault.
                await waiter.wait(latest, timeout=_LOOK_EVERY)


async def _updates(context: ServerCallContext, task: Task, last: frozenset[int]) -> AsyncGenerator[Event]:
    """What changes after `task`, until it reaches one of the `last` states."""
    async with aclosing(_looks(context, task.id)) as looks:
        while task.status.state not in last:
            before, task = task, await anext(looks)
            for artifact in task.artifacts:
                if artifact not in before.artifacts:
                    yield TaskArtifactUpdateEvent(
                        task_id=task.id, context_id=task.context_id, artifact=artifact, last_chunk=True
                    )
            if (task.status.state, task.status.message) != (before.status.state, before.status.message):
                yield TaskStatusUpdateEvent(task_id=task.id, context_id=task.context_id, status=task.status)
