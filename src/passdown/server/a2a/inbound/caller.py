"""Who is calling which agent, and which runs and tasks are theirs."""

import os
from dataclasses import dataclass

from a2a.utils.errors import TaskNotFoundError

from passdown.contract import UsageError, digest
from passdown.runs import Run, Store, UnknownHandoff
from passdown.server.access import open_run, open_run_of, reaches, start_run
from passdown.server.principal import Principal

MESSAGE_MEMO = "a2a-message"


@dataclass(frozen=True)
class Caller:
    store: Store
    principal: Principal
    agent: str
    """The agent whose address was called."""
    has_extension: bool = False
    rules: str | os.PathLike[str] | None = None

    @property
    def name(self) -> str:
        return self.principal.name

    def run_of(self, task_id: str) -> Run:
        """Another's task looks exactly like one that does not exist."""
        try:
            run = open_run_of(self.store, self.principal, task_id)
            if run.delegation(task_id).sender == self.name:
                return run
        except (UnknownHandoff, UsageError):
            pass
        raise TaskNotFoundError

    def find_context(self, context_id: str) -> Run | None:
        if self.principal.run_id:
            return open_run(self.store, self.principal, self.principal.run_id)
        run = self.store.find(self._conversation(context_id))
        return run if run and reaches(self.principal, run) else None

    def open_context(self, context_id: str) -> Run:
        return self.find_context(context_id) or start_run(
            self.store, self.principal, key=self._conversation(context_id), rules=self.rules
        )

    def _conversation(self, context_id: str) -> str:
        """Two callers that choose the same context id get two runs."""
        return f"a2a {digest([self.name, context_id])}"
