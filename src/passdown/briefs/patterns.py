"""The patterns that need no ranking: `full`, `state` and `memory`."""

from collections import Counter

from passdown.briefs.packing import Packer, ends_first
from passdown.briefs.pieces import Piece
from passdown.briefs.quoting import hanging, quote
from passdown.briefs.rules import said_rules
from passdown.briefs.statements import state_pieces, statement_piece
from passdown.briefs.view import View
from passdown.briefs.whole import compact_json, entry_text
from passdown.calls import call_label
from passdown.contract import USER, Artifact, Call, DeadEnd, Entry, Message, Request, Rule, StateChange
from passdown.contract.text import clip, count_of, one_line

_INDEX_LINE = 90


def _advisory_rules(view: View) -> list[Piece]:
    typed, others = said_rules(view)
    return typed + others


class Full:
    """The whole trace, attributed and quoted. If it must shrink, old results go before any turn does."""

    def __init__(self, view: View, now: float | None) -> None:
        self._view = view
        self.vital = _advisory_rules(view)
        self._requests: list[Piece] = []
        self._turns: list[Piece] = []
        self._results: list[Piece] = []
        for entry in view.visible:
            if piece := self._piece(entry, now):
                piece.section, piece.order, piece.entries = "trace", entry.seq, (entry.id,)
                (self._requests if isinstance(entry, Request) else self._turns).append(piece)

    def _piece(self, entry: Entry, now: float | None) -> Piece | None:
        view, who = self._view, one_line(entry.author)
        if isinstance(entry, Request):
            return Piece(f"[{entry.id}] {USER}: {hanging(view.text(entry.text))}")
        if isinstance(entry, Message):
            to = f" to {one_line(entry.to)}" if entry.to else ""
            voice = {"summary": " (summary, not verified)", "harness": " (harness)"}.get(entry.voice, "")
            return Piece(f"[{entry.id}] {who}{to}{voice}: {hanging(view.text(entry.text))}")
        if isinstance(entry, Call):
            called = one_line(f"{entry.tool} {compact_json(view.args(entry))}")
            piece = Piece(f"[{entry.id}] {who} called {called} → {entry.outcome}", marks_gaps=True)
            if result := quote(view.result(entry) or view.text(entry.error)):
                self._results.append(piece.add(Piece(result)))
            return piece
        if isinstance(entry, StateChange):
            return Piece(f"[{entry.id}] {who} set {one_line(compact_json(view.value(entry.changes)))}")
        # What was quoted from a turn is already there, in the turn.
        if (entry.origin is None or isinstance(entry, Artifact)) and (shown := statement_piece(entry, view, now)):
            return shown
        return None

    def fill(self, packer: Packer) -> None:
        packer.take_each(self.vital)
        packer.take_each(ends_first(self._requests))
        packer.take_each(reversed(self._turns))
        packer.take_each(result for result in reversed(self._results) if result.parent and result.parent.chosen)


class State:
    """The typed state and who changed what."""

    def __init__(self, view: View, now: float | None) -> None:
        self.vital = _advisory_rules(view)
        self._roots = self.vital + state_pieces(view)
        current = {piece.entries[0] for piece in self._roots if piece.whole}
        for change in reversed(view.of(StateChange)):
            if change.id not in current:
                text = one_line(
                    f"[{change.id}] earlier, {change.author} set {compact_json(view.value(change.changes))}"
                )
                self._roots.append(Piece(text, section="state", order=1e12 + change.seq, entries=(change.id,)))

    def fill(self, packer: Packer) -> None:
        packer.take_each(self._roots)


class Memory:
    """An index of the record, for a receiver that can search it and read entries by id."""

    def __init__(self, view: View, now: float | None) -> None:
        listed = [e for e in view.visible if not isinstance(e, Rule) and (e.origin is None or isinstance(e, Artifact))]
        kinds = Counter(entry.kind.replace("_", " ") for entry in listed)
        held = ", ".join(count_of(number, kind) for kind, number in kinds.items())
        self.vital = _advisory_rules(view)
        self._roots = list(self.vital)
        self._roots += [Piece(f"The record holds {held}.", section="index", order=-1)] if listed else []
        # The user's words and the dead ends are what a receiver would not think to search for.
        listed.sort(key=lambda entry: (not isinstance(entry, (Request, DeadEnd)), -entry.seq))
        self._roots += [self._line(entry, view) for entry in listed[:2000]]

    def _line(self, entry: Entry, view: View) -> Piece:
        if isinstance(entry, Call):
            view.result(entry)  # It may name a secret that is bare in the arguments.
            text, whole = f"{call_label(entry.tool, view.args(entry), _INDEX_LINE)} → {entry.outcome}", False
        else:
            full = one_line(view.text(entry_text(entry)))
            text = clip(full, _INDEX_LINE * (5 if isinstance(entry, (Request, DeadEnd)) else 1))
            whole = text == full and isinstance(entry, (Request, DeadEnd))
        text = f"[{entry.id}] {entry.kind.replace('_', ' ')} by {one_line(entry.author)}: {text}"
        return Piece(text, section="index", order=entry.seq, entries=(entry.id,), whole=whole)

    def fill(self, packer: Packer) -> None:
        packer.take_each(self._roots)
