"""What users can do with any framework's `Passdown`."""

from typing import ClassVar, Self, Unpack

from passdown.adapters.core.conversation import Conversation
from passdown.adapters.core.coverage import Coverage
from passdown.adapters.core.options import Options
from passdown.adapters.core.router import CURRENT, Router
from passdown.contract import UsageError, inputs
from passdown.runs import Agent, Delivery, Run, Store, connect
from passdown.storage import TEMPORARY


class Guard:
    """Safe to share between threads, tasks and conversations."""

    _router_class: ClassVar[type[Router]] = Router

    def __init__(self, **options: Unpack[Options]) -> None:
        self._router = self._router_class(options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def store(self) -> Store:
        self._router.clerk.settle()
        return self._router.store

    def close(self) -> None:
        """Close the store, unless it was passed in open."""
        self._router.close()

    def conversation(self, key: str | None = None) -> Conversation:
        """One turn or more of the chat that you call `key`. In any process, the same key gives the same run."""
        return Conversation(self._router, None if key is None else inputs.name(key, "key"))

    def receive(self, delivery: Delivery) -> Conversation:
        """Work on a claimed handoff. The first agent to run gets its brief, and that agent's answer is the result."""
        if not isinstance(delivery, Delivery):
            raise UsageError(f"receive() takes the Delivery that guard.store.claim() found, not {delivery!r}")
        return Conversation(self._router, delivery=delivery)

    def current_agent(self) -> Agent:
        """Inside a tool, the agent that called it: to record something, or to hand off to another process."""
        place = CURRENT.get()
        self._router.clerk.settle()
        if place is None or place.scope.caller is None:
            raise UsageError("current_agent() is for use inside a tool: elsewhere, use the conversation's run.agent()")
        return place.scope.caller.agent

    def coverage(self, run: Run | None = None) -> Coverage:
        """What is guarded, under the rules of `run`, or else of the rules file."""
        router = self._router
        router.survey()
        if run:
            return router.roster.report(run.rules())
        with connect(TEMPORARY) as scratch:
            return router.roster.report(scratch.start(rules=router.settings.rules).rules())
