"""Claude Code's log is a tree. After a rewind or an edited prompt, the dropped turns stay in the file."""

from typing import NamedTuple

from passdown.transcripts.fields import Record, string
from passdown.transcripts.model import Turn


class _Place(NamedTuple):
    prompt: str
    """The prompt that a record is part of the answer to."""
    said: str
    """The last record up to it that is part of the conversation, and not bookkeeping."""


class _Prompt(NamedTuple):
    parent: str
    after: str | None
    """What it was typed in reply to. Two prompts with the same are rivals. None if the log does not say."""


class Branches:
    """Parallel calls and local commands fork the tree too, so a fork counts where two typed prompts meet."""

    def __init__(self) -> None:
        self._places: dict[str, _Place] = {}
        self._prompts: dict[str, _Prompt] = {}
        self._last_used: dict[str, int] = {}
        self._owners: dict[Turn, str] = {}
        self._linked = False

    def note(self, record: Record, turns: list[Turn], *, typed: bool) -> None:
        """Place a record, with the turns that it gave."""
        uuid = string(record.get("uuid"))
        if not uuid:
            return
        parent = string(record.get("parentUuid") or record.get("logicalParentUuid"))
        place = self._places.get(parent)
        if place is None:
            # With no parent, a prompt starts its session again, but some writers link no records at all.
            is_root = not parent and "parentUuid" in record and (self._linked or not self._prompts)
            place = _Place("", f"start of {string(record.get('sessionId'))}" if is_root else "")
        else:
            self._linked = True
        if typed:
            self._prompts[uuid] = _Prompt(place.prompt, place.said or None)
            place = _Place(uuid, uuid)
        elif _is_conversation(record, turns):
            place = _Place(place.prompt, uuid)
        self._places[uuid] = place
        if turns:
            self._last_used[place.prompt] = len(self._places)
            for turn in turns:
                self._owners[turn] = place.prompt

    def abandoned(self) -> set[Turn]:
        """Of rival prompts, the one whose branch was written to last stands."""
        last_used = dict(self._last_used)
        for uuid, prompt in reversed(self._prompts.items()):
            last_used[prompt.parent] = max(last_used.get(prompt.parent, 0), last_used.get(uuid, 0))
        standing = {self._prompts[uuid].after: uuid for uuid in sorted(self._prompts, key=last_used.__getitem__)}
        dropped: set[str] = set()
        for uuid, prompt in self._prompts.items():
            if prompt.parent in dropped or (prompt.after and standing[prompt.after] != uuid):
                dropped.add(uuid)
        return {turn for turn, prompt in self._owners.items() if prompt in dropped} if dropped else set()


def _is_conversation(record: Record, turns: list[Turn]) -> bool:
    if record.get("type") == "user":
        return not turns or any(turn.role == "summary" for turn in turns)  # A tool's result gives no turn.
    return record.get("type") == "assistant"
