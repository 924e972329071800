"""Following a remote task until it ends or asks something, through dropped connections and restarts."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from functools import partial

from a2a.types import Task
from a2a.utils.errors import TaskNotFoundError

from passdown.runs import AsyncDelivery, IllegalTransition, ReceiptRefused, Store
from passdown.server.a2a.outbound.attempt import RemoteAttempt
from passdown.server.a2a.outbound.peer import FAULTS, NoReply, Peer, describe, may_pass
from passdown.storage.threads import in_thread

LOOK_EVERY = 0.25
_LONGEST_PAUSE = 5.0
_WAIT_FOR_AN_ID = 10.0


async def carry(store: Store, delivery: AsyncDelivery, peer: Peer, patience: float) -> None:
    """Make one attempt. It ends early if the handoff is taken away."""
    async with delivery:
        attempt = await in_thread(lambda: RemoteAttempt(store, delivery.sync, peer))
        following = asyncio.create_task(_follow_or_fail(attempt, peer, patience))
        try:
            while not following.done() and await _still_held(delivery):
                await asyncio.wait([following], timeout=LOOK_EVERY)
            # A task that is on its way can be canceled only once its id is known.
            give_up = time.monotonic() + _WAIT_FOR_AN_ID
            while not following.done() and not attempt.link.task and time.monotonic() < give_up:
                await asyncio.wait([following], timeout=LOOK_EVERY)
        finally:
            following.cancel()
            await asyncio.wait([following])
        if not following.cancelled():
            with suppress(IllegalTransition):  # The handoff was taken away first.
                following.result()


async def _still_held(delivery: AsyncDelivery) -> bool:
    return (await delivery.agent.delegation(delivery.id)).attempts[delivery.attempt - 1].ending is None


async def _follow_or_fail(attempt: RemoteAttempt, peer: Peer, patience: float) -> None:
    fail = AsyncDelivery(attempt.delivery).fail
    try:
        await _follow(attempt, peer, patience)
    except (ReceiptRefused, NoReply) as error:
        await fail(f"{peer.url}: {describe(error)}", retry=False)
    except TaskNotFoundError:
        await in_thread(attempt.close)
        await fail(f"{peer.url} has lost its task")
    except FAULTS as error:
        # The link stays open, so the next attempt asks about the same task and does not start another.
        await fail(f"{peer.url}: {describe(error)}")


async def _follow(attempt: RemoteAttempt, peer: Peer, patience: float) -> None:
    pause, failing_since = LOOK_EVERY, None
    while True:
        try:
            async with aclosing(_snapshots(attempt, peer)) as snapshots:
                async for task in snapshots:
                    failing_since = None
                    if await in_thread(partial(attempt.observe, task)):
                        return
            if not attempt.link.task:
                raise ValueError("it answered with neither a task nor a message")
        except FAULTS as error:
            failing_since = failing_since or time.monotonic()
            if not may_pass(error) or time.monotonic() - failing_since >= patience:
                raise
        await asyncio.sleep(pause)
        pause = min(pause * 1.5, _LONGEST_PAUSE)


async def _snapshots(attempt: RemoteAttempt, peer: Peer) -> AsyncGenerator[Task]:
    """Whatever the peer will tell in one go. Asking first is what keeps an answer from being sent twice."""
    answering = False
    if not attempt.link.task:
        replies = peer.send(await in_thread(attempt.opening), Task())
    elif attempt.shows_old_question(task := await peer.get(attempt.link.task)) and not attempt.has_answered:
        replies, answering = peer.send(await in_thread(attempt.answer), task), True
    else:
        yield task
        replies = peer.watch(task)
    async with aclosing(replies):
        async for task in replies:
            if answering:
                await in_thread(attempt.answered)
                answering = False
            yield task
