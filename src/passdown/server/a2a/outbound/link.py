"""Which remote task stands for a handoff. A later attempt, in any process, carries on from here."""

from dataclasses import asdict, dataclass, field
from typing import Self

from passdown.contract import Json
from passdown.runs import Agent
from passdown.server.a2a.memos import read_memos, write_memo

_MEMO = "a2a-link"


@dataclass(kw_only=True)
class Link:
    handoff: str
    url: str
    attempt: int
    """The attempt whose brief was sent."""
    contract: Json = None
    """The handoff as it goes out. It is written before it is sent, so that a repeat is the very same message."""
    rules: list[str] = field(default_factory=list)
    """The ids of the rules that have been sent."""
    brief_digest: str = ""
    task: str = ""
    context: str = ""
    asked_in: int = 0
    """The attempt that passed on the peer's last question."""
    question: str = ""
    """The digest of the status that asked it, which tells that question from the next."""
    closed: bool = False
    """Whether the remote task is over."""

    @classmethod
    def find(cls, agent: Agent, handoff_id: str, url: str) -> Self | None:
        """The link to a remote task that may still be under way."""
        memos = (memo for _, memo in read_memos(agent.entries()[::-1], _MEMO))
        latest = next((memo for memo in memos if (memo["handoff"], memo["url"]) == (handoff_id, url)), None)
        return cls(**latest) if latest and not latest["closed"] else None

    def save(self, agent: Agent) -> None:
        write_memo(agent, _MEMO, asdict(self) | ({"contract": None} if self.task else {}))
