"""Telling a loop from work that takes many hops."""

from collections.abc import Iterable

from passdown.contract import Call, Entry, digest
from passdown.journal import ledger
from passdown.journal.delegation import Delegation
from passdown.journal.searching import text_of
from passdown.journal.view import View

_FREE_HOPS = 10
"""So many may repeat themselves, as when a sender asks three times for the best of three answers."""
_HANDOFFS_COMPARED = 64
_LAPS_COMPARED = 5
_ENTRIES_COMPARED = 1000


def goes_straight_back(view: View, parent: Delegation | None, receiver: str, passed_on: bool) -> bool:
    """Whether the receiver sent this work and nothing has been recorded since.

    The same work, passed on, is followed through any number of agents. A new task is compared with its sender alone.
    """
    while parent and view.state.last_news < parent.seq:
        if parent.sender == receiver:
            return True
        parent = ledger.get(view, parent.parent) if passed_on and parent.parent else None
    return False


def repeats_a_lap(view: View, sender: str, receiver: str, task: str, hop: int) -> bool:
    """Whether this task has gone round twice, and the last time brought no new task, call, result or message."""
    if hop <= _FREE_HOPS:
        return False
    recent = [each for each in ledger.newest(view, _HANDOFFS_COMPARED) if each.turn == view.state.last_request]
    # Copies that were sent side by side have one hop number, and are one lap.
    starts = {
        each.hop: each.seq for each in recent[::-1] if _request(each) == (sender, receiver, task) and each.hop < hop
    }
    laps = sorted(starts.values())[-_LAPS_COMPARED:]
    if len(laps) < 2:
        return False
    entries = view.entries_between(laps[0], view.head.seq, _ENTRIES_COMPARED)

    def content(after: int, before: int) -> set[object]:
        tasks = (_request(each) for each in recent if after <= each.seq < before)
        return {*tasks, *_contents(each for each in entries if after <= each.seq < before)}

    return content(laps[-1], view.head.seq + 1) <= content(laps[0], laps[-1])


def _request(handoff: Delegation) -> tuple[str, str, str]:
    return handoff.sender, handoff.receiver, handoff.task


def _contents(entries: Iterable[Entry]) -> Iterable[object]:
    for entry in entries:
        # A denial's words name the call, and so differ each time.
        said = (
            digest([entry.tool, entry.args, entry.outcome, entry.result]) if isinstance(entry, Call) else text_of(entry)
        )
        yield entry.kind, entry.author, said, getattr(entry, "sha256", None), getattr(entry, "status", None)
