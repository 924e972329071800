"""What a brief is for."""

from typing import NamedTuple


class Notice(NamedTuple):
    """A titled list that the brief shows whole, such as the ledger or the remaining budget."""

    title: str
    lines: tuple[str, ...]


class Assignment(NamedTuple):
    """Who gets the work and what is asked of them. None of it is ever cut."""

    task: str = ""
    sender: str | None = None
    receiver: str | None = None
    done_when: str = ""
    reason: str = ""
    then: str = ""
    """Where the work goes afterwards, in words."""
    notices: tuple[Notice, ...] = ()
    read_with: str = ""
    """How the receiver can read an entry whole, such as `passdown show log.jsonl ID`."""

    def labelled(self) -> list[tuple[str, str]]:
        every = (
            ("From", self.sender),
            ("To", self.receiver),
            ("Task", self.task),
            ("Reason", self.reason),
            ("Done when", self.done_when),
            ("Then", self.then),
        )
        return [(label, text) for label, text in every if text and text.strip()]
