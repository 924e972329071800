"""A remote A2A agent, as the worker for one receiver's handoffs."""

import asyncio
import logging
from collections.abc import Callable, Collection
from contextlib import AbstractAsyncContextManager
from dataclasses import KW_ONLY, dataclass, field

from passdown.contract import PassdownError, UsageError
from passdown.contract.inputs import Ref
from passdown.runs import AsyncDelivery, AsyncStore, Delegation, Report, Store
from passdown.server.a2a.outbound.following import LOOK_EVERY, carry
from passdown.server.a2a.outbound.link import Link
from passdown.server.a2a.outbound.peer import FAULTS, Peer, connect, describe, may_pass
from passdown.server.settings import require_web_url
from passdown.storage import StoreClosed, StoreError
from passdown.storage.threads import in_thread

_TIDY_EVERY = 2.0
_log = logging.getLogger("passdown")


@dataclass(frozen=True)
class RemoteAgent:
    url: str
    """Its address, under which its card is found."""
    _: KW_ONLY
    token: str | None = field(default=None, repr=False)
    """Sent as a bearer token."""
    trusted_hosts: Collection[str] = ()
    """Other hosts that its card may point to."""
    lease: float = 30
    """How soon another process can take over if this one dies."""
    patience: float = 60
    """How long it may be unreachable before the attempt fails."""
    reply_within: float = 3600
    """How long it may take over its first reply. Past that the handoff fails, and is not sent again."""

    def __post_init__(self) -> None:
        require_web_url(self.url, "a remote agent's address")
        if self.token and not (self.token.isascii() and self.token.isprintable()):
            raise UsageError("a bearer token must be one line of ASCII")
        if isinstance(self.trusted_hosts, str):  # Any part of it would be trusted.
            raise UsageError("trusted_hosts must be a list of names, not one name")

    async def send(self, store: Store | AsyncStore, handoff: Ref) -> Report:
        """Carry one handoff until it ends or needs someone. After an answer or a restart, call this again."""
        store = _as_async(store)
        run = await store.run_of(handoff)
        sent = await run.delegation(handoff)
        async with self._connect() as peer:
            while (now := await run.delegation(sent)).open and now.status != "waiting":
                if now.receiver != sent.receiver:
                    break
                if delivery := await self._claim(store, sent.receiver, LOOK_EVERY, sent):
                    await carry(store.sync, delivery, peer, self.patience)
            await _withdraw(store, now, sent.receiver, peer)
        return await run.agent(sent.requester).report(sent)

    async def serve(
        self,
        store: Store | AsyncStore,
        receiver: str,
        *,
        at_once: int = 16,
        on_attempt: Callable[[Delegation], object] | None = None,
    ) -> None:
        """Carry every handoff to `receiver` until cancelled. `on_attempt` is told how each attempt left its handoff."""
        store, slots = _as_async(store), asyncio.Semaphore(at_once)

        async def attempt(delivery: AsyncDelivery, peer: Peer) -> None:
            try:
                await carry(store.sync, delivery, peer, self.patience)
                after = await delivery.agent.delegation(delivery.id)
                await _withdraw(store, after, receiver, peer)
                if on_attempt:
                    on_attempt(after)
            except Exception:  # One handoff's trouble must not stop the others.
                _log.exception("carrying %s to %s failed", delivery.id, peer.url)
            finally:
                slots.release()

        async with self._connect() as peer:
            running = {asyncio.create_task(_keep_tidy(store, receiver, peer))}
            try:
                while await slots.acquire():
                    running.add(task := asyncio.create_task(attempt(await self._next(store, receiver), peer)))
                    task.add_done_callback(running.discard)
            finally:
                for task in running:
                    task.cancel()
                await asyncio.gather(*running, return_exceptions=True)

    def _connect(self) -> AbstractAsyncContextManager[Peer]:
        return connect(self.url, self.token, self.trusted_hosts, self.reply_within)

    async def _claim(
        self, store: AsyncStore, name: str, wait: float | None, handoff: Ref | None = None
    ) -> AsyncDelivery | None:
        return await store.claim(name, lease=self.lease, wait=wait, handoff=handoff, worker="a2a")

    async def _next(self, store: AsyncStore, name: str) -> AsyncDelivery:
        while True:
            try:
                if delivery := await self._claim(store, name, None):
                    return delivery
            except StoreClosed:
                raise
            except StoreError as error:
                _log.warning("%s; trying again", error)
                await asyncio.sleep(_TIDY_EVERY)


async def _withdraw(store: AsyncStore, handoff: Delegation, name: str, peer: Peer) -> bool:
    """Cancel the remote task of a handoff that has ended or gone to another. Returns whether nothing is left to do."""
    if handoff.open and handoff.receiver == name:
        return False
    keeper = (await store.run(handoff.run_id)).sync.agent(name)
    link = await in_thread(lambda: Link.find(keeper, handoff.id, peer.url))
    if link is None or not link.task:
        return True
    try:
        await peer.cancel(link.task)
    except FAULTS as error:
        if may_pass(error):
            _log.warning("%s could not be told to cancel %s: %s", peer.url, handoff.id, describe(error))
            return False
    link.closed = True
    await in_thread(lambda: link.save(keeper))
    return True


async def _keep_tidy(store: AsyncStore, name: str, peer: Peer) -> None:
    """A handoff can be canceled while nobody holds it: during a question, or while this process was down."""
    tidy: set[str] = set()
    while True:
        try:
            newest = await store.handoffs(receiver=name)
            stopped = [each for each in newest if each.status in ("canceled", "failed")]
            tidy = {each.id for each in stopped if each.id in tidy or await _withdraw(store, each, name, peer)}
        except PassdownError as error:
            _log.warning("could not look for canceled handoffs: %s", error)
        await asyncio.sleep(_TIDY_EVERY)


def _as_async(store: Store | AsyncStore) -> AsyncStore:
    return store if isinstance(store, AsyncStore) else AsyncStore(store)
