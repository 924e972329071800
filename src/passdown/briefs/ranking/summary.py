"""The `summary` pattern: the entries that matter most for this task, within a size."""

from collections import Counter

from passdown.briefs.packing import Packer, ends_first
from passdown.briefs.pieces import Piece
from passdown.briefs.ranking.calls import Calls
from passdown.briefs.ranking.files import Files
from passdown.briefs.ranking.relevance import Relevance
from passdown.briefs.ranking.voices import Voices
from passdown.briefs.statements import state_pieces, statement_piece
from passdown.briefs.view import View
from passdown.contract import Artifact, Call, Entry, Finding, Message, Request, Statement, Step
from passdown.contract.text import one_line
from passdown.extract.claims import is_diagnosis

_VALUES = {
    "decisions": 1.6,
    "findings": 0.6,
    "failures": 2.0,
    "open": 2.0,
    "steps": 3.0,
    "done": 0.6,
    "attachments": 0.6,
}
_MOST_QUOTED = 1000
_MOST_CLAIMS = 12
_EARLY_DEAD_ENDS = 10
_GIST = 0.6  # Quoted sentences of this value or more have room set aside for them.


class Summary:
    """Offers everything, then fills the brief in rounds so that no one kind of entry can crowd out the others."""

    def __init__(self, view: View, task: str, rough_chars: float, now: float | None) -> None:
        self._view = view
        self._relevance = Relevance(view, task, rough_chars)
        self._voices = Voices(view, self._relevance)
        files = Files(view, self._relevance)
        self._calls = Calls(view, self._relevance, files, rough_chars)
        self._files = files.pieces()
        self._state = state_pieces(view)
        self._recorded: list[Piece] = []
        self._quoted: list[Piece] = []
        self._gist: list[Piece] = []
        for entry in view.visible:
            self._offer_statement(entry, now)
        if self._quoted:
            self._thin_out_claims()
        self._folder = (
            [Piece(f"Working folder: {one_line(files.root)}", section="files", order=-1)] if files.root else []
        )

        voices, calls = self._voices, self._calls
        self._roots = [
            *(*voices.typed_rules, *voices.other_rules, *voices.typed, *voices.pasted, *voices.fragments),
            *(*voices.instructions, *voices.inherited, *voices.corrections, *voices.turns),
            *(*calls.failures, *calls.done, *calls.work, *self._files, *self._folder),
            *(*self._state, *self._recorded, *self._quoted),
        ]

    def _offer_statement(self, entry: Entry, now: float | None) -> None:
        relevance = self._relevance
        if isinstance(entry, (Call, Message, Request)):
            return
        long_ago = entry.origin and entry.origin not in relevance.readings and not isinstance(entry, Step)
        if long_ago and (isinstance(entry, Finding) or len(self._quoted) > _MOST_QUOTED):
            return
        if not (piece := statement_piece(entry, self._view, now)):
            return
        piece.terms = relevance.terms_in(piece.text)
        if entry.origin is None and not isinstance(entry, Artifact):
            # Someone chose to record it, so it outranks anything found in prose.
            piece.value = 2 * max(_VALUES[piece.section], 1.5) * relevance.focus(entry, 30, floor=0.4)
            self._recorded.append(piece)
            return
        piece.value = _VALUES[piece.section] * relevance.focus(
            entry, 15, floor=1.0 if piece.section == "steps" else 0.06
        )
        explains = isinstance(entry, Finding) and (entry.verify or is_diagnosis(entry.text))
        piece.value *= 2.5 if explains else 1
        if piece.value > _GIST and (explains or piece.section in ("decisions", "failures", "open")):
            self._gist.append(piece)
        self._quoted.append(piece)
        if isinstance(entry, Statement):
            self._pair_with_passage(entry, piece)

    def _thin_out_claims(self) -> None:
        """Sentences out of their turn are hard to follow in bulk, so each further one counts for less."""
        from_turn: Counter[str | None] = Counter()
        found = _in(self._quoted, "findings")
        for piece in sorted(found, key=lambda piece: (-piece.value, -piece.order)):
            origin = self._view.by_id[piece.entries[0]].origin
            piece.value *= 0.5 ** from_turn[origin] * min(1.0, len(piece.text) / 100)
            from_turn[origin] += 1
        for piece in sorted(found, key=lambda piece: -piece.value)[_MOST_CLAIMS:]:
            piece.value, piece.terms = 0.0, {}

    def _pair_with_passage(self, entry: Statement, piece: Piece) -> None:
        """A sentence is shown under its heading or inside its turn, not twice. What is still open may be both."""
        for text, passage in self._voices.passages.get(entry.origin or "", ()):
            if entry.text in text:
                passage.quotes += (entry.id,)
                if piece.section not in ("open", "steps"):
                    piece.compete_with(passage)
                return

    def fill(self, packer: Packer) -> None:
        voices, calls = self._voices, self._calls
        packer.take_each(voices.typed_rules)
        packer.take_each(voices.other_rules, 0.12)
        # If the user's words would leave no room at all for the state of the work, the middle ones compete for it.
        all_fit = packer.cost(voices.typed) < packer.room
        packer.take_each(voices.typed[:1])
        packer.take_each(voices.typed, 1.0 if all_fit else 0.7 * packer.room)
        packer.take_best(voices.fragments, 0.7 * packer.room if any(turn.chosen for turn in voices.typed) else 1.0)
        packer.take_each(ends_first(_in(self._recorded, "failures"), _EARLY_DEAD_ENDS), 0.6 * packer.room)
        packer.take_best(voices.pasted + voices.instructions, 0.18)
        packer.take_each(voices.corrections, 0.08)
        packer.take_best(self._recorded + self._state, 0.6 * packer.room)
        packer.take_each(_in(self._quoted, "steps"), 0.12)
        packer.take_best(voices.last_word, min(0.1, 0.3 * packer.room))
        packer.take_each(calls.unresolved[:-4:-1], 0.25 * packer.room)
        # A question that the last word already shows can wait for the last round.
        shown = {id for piece in packer.chosen for id in piece.quotes}
        packer.take_best(
            [piece for piece in self._gist if piece.entries[0] not in shown], min(0.15, 0.35 * packer.room)
        )
        packer.take_each(calls.done[:-4:-1], 0.2 * packer.room)
        packer.take_best(voices.inherited, 0.1)
        if self._files:
            packer.take_each(self._folder, 0.04)
        packer.take_best(self._roots)
        # Costs are estimates, so the real text may have room for a little more.
        packer.recount()
        if packer.has_room_for_a_miss:
            packer.take_best(self._roots)


def _in(pieces: list[Piece], section: str) -> list[Piece]:
    return [piece for piece in pieces if piece.section == section]
