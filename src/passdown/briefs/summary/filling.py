"""Filling a summary in rounds, so that no one kind of entry can crowd out the others."""

from collections.abc import Container

from passdown.briefs.packing import Packer, ends_first
from passdown.briefs.pieces import Piece
from passdown.briefs.rules import said_rules
from passdown.briefs.statements import state_pieces, statement_piece
from passdown.briefs.summary.calls import Calls
from passdown.briefs.summary.files import file_lists
from passdown.briefs.summary.names import names_in_use
from passdown.briefs.summary.requests import Requests
from passdown.briefs.summary.standing import Standing
from passdown.briefs.summary.tail import for_task
from passdown.briefs.summary.telling import Telling
from passdown.briefs.summary.turns import Turns
from passdown.briefs.view import View
from passdown.contract import Artifact, Call, DeadEnd, Message, Request, Rule, Step

_EARLY_DEAD_ENDS = 10
_TAIL_SHARE = 0.25
# A successor can look a name up, and cannot recover a reason, so a small brief spends little on names.
_NAMES_FROM, _NAMES_IN_FULL, _MOST_FOR_NAMES = 5000, 12_000, 0.085
_LEAST_WORTH, _SHORT_RECORD = 0.003, 6
_LEAST_PASTED = 0.006
_ROOM_FOR_POINTERS = 3000


class Summary:
    def __init__(
        self,
        view: View,
        task: str,
        rough_chars: float,
        now: float | None,
        *,
        whole: bool,
        recalled: Container[str],
        note: bool,
    ) -> None:
        self._task = task
        self._recalled = recalled
        self._telling = telling = Telling(view, rough_chars)
        self._typed_rules, self._other_rules = said_rules(view)
        self._requests = requests = Requests(telling)
        self._turns = turns = Turns(telling, requests.questions)
        self._standing = standing = Standing(telling, whole)
        if note:
            standing.open += turns.open_questions()
        self._calls = calls = Calls(telling, standing.shown)
        self._changed, self._read = file_lists(telling)
        self._state = state_pieces(view)
        self._recorded: list[Piece] = []
        self._dead_ends: list[Piece] = []
        for entry in view.visible:
            is_quoted = entry.origin in view.by_id and not isinstance(entry, Artifact)
            if not (is_quoted or isinstance(entry, (Call, Message, Request, Rule, Step))) and (
                piece := statement_piece(entry, view, now)
            ):
                # Someone chose to record it, so it outranks anything found in prose.
                worth = 1.5 if isinstance(entry, Artifact) else 6 * telling.fade(entry, 30, 0.5)
                piece.value = worth * min(len(piece.text), 400) / 100
                is_dead_end = isinstance(entry, DeadEnd) and entry.id not in view.settled_by
                (self._dead_ends if is_dead_end else self._recorded).append(piece)

        self.vital = [
            *(*self._typed_rules, *self._other_rules, *self._dead_ends, *turns.dead_ends, *calls.dead_ends),
            *standing.failing,
        ]
        """What is never left out, unless the caller set a size."""
        self._roots = [
            *(
                *self._typed_rules,
                *self._other_rules,
                *requests.opening,
                *requests.typed,
                *requests.pasted,
                *turns.needed,
                *turns.last_word,
            ),
            *(*standing.checks, *standing.open, *standing.steps, *standing.done, *self._state),
            *(*self._dead_ends, *self._recorded, *turns.pieces, *calls.pieces, *self._changed, *self._read),
        ]

    def fill(self, packer: Packer) -> None:
        requests, turns, standing, calls = self._requests, self._turns, self._standing, self._calls
        packer.take_each(self._typed_rules)
        packer.take_each(self._other_rules, 0.1)
        packer.take_each(requests.opening)
        # If the user's words would leave no room at all for the state of the work, the middle ones compete for it.
        all_fit = packer.cost(requests.typed) < packer.room * (1.0 if self._telling.serves_from_lookups else 0.7)
        packer.take_each(requests.typed[:1])
        packer.take_each(requests.typed, 1.0 if all_fit else 0.6 * packer.room)
        packer.take_best(
            requests.fragments, 0.7 * packer.room if any(each.chosen for each in requests.opening) else 1.0
        )
        packer.take_each(ends_first(self._dead_ends, _EARLY_DEAD_ENDS), 0.6 * packer.room)
        packer.take_best(requests.pasted + turns.needed, min(0.15, 0.4 * packer.room), _LEAST_PASTED)
        packer.take_each(requests.beginnings, 0.5)
        packer.take_each(turns.corrections, 0.08)
        packer.take_best(self._recorded + self._state, 0.6 * packer.room)
        # What an agent said on its way to a lookup matters less than what the lookup then gave.
        if not self._telling.serves_from_lookups or self._telling.story.episodes[-1].closing:
            packer.take_best(turns.last_word, min(0.12, 0.3 * packer.room))
        packer.take_each(standing.steps, 0.3 * packer.room)
        packer.take_each(standing.checks + standing.open, 0.3 * packer.room)
        packer.take_best(calls.plans, 0.25 * packer.room)
        packer.take_each(calls.done[:3], 0.2 * packer.room)
        packer.take_best(self._changed, 0.06)
        if self._telling.rough_chars >= _ROOM_FOR_POINTERS:
            packer.take_each(pointer for piece, pointer in requests.pointers if piece.chosen)
        # A brief that is padded with what nobody needs is harder to read. A short record can simply be shown.
        least = (
            0.0
            if len(self._telling.view.readable) <= _SHORT_RECORD or self._telling.serves_from_lookups
            else _LEAST_WORTH
        )
        story_begins = len(packer.chosen)
        packer.take_best(self._roots, least=least)
        share = _MOST_FOR_NAMES * min(1.0, (self._telling.rough_chars - _NAMES_FROM) / (_NAMES_IN_FULL - _NAMES_FROM))
        if share > 0 and (self._changed or self._read):
            packer.give_back(share, keep=story_begins)
            packer.take_best(
                names_in_use(self._telling, packer.measured_text, share * self._telling.rough_chars), share
            )
            packer.take_best(self._roots, least=least)
        if tail := self._tail(packer):
            packer.give_back(_TAIL_SHARE, keep=story_begins)
            packer.take_best(tail, _TAIL_SHARE)
            packer.take_best(self._roots, least=least)
        told = sorted(each.order for each in packer.chosen if each.section in ("user", "story") and each.entries)
        for _, pointer in requests.pointers:
            if pointer.chosen and not (told and told[0] < pointer.order < told[-1]):
                packer.drop(pointer)
        # Costs are estimates, so the real text may have room for a little more.
        packer.recount()
        if packer.has_room_for_a_miss:
            packer.take_best(self._roots, least=least)

    def _passed_over(self) -> bool:
        """Whether the story leaves out an entry for which there may be room."""
        offered = {id for piece in self._roots if piece.chosen for id in piece.entries}
        return any(call.id not in offered for call in self._telling.view.of(Call))

    def _tail(self, packer: Packer) -> list[Piece]:
        if not (self._task and (self._recalled or packer.room < _TAIL_SHARE or self._passed_over())):
            return []
        view = self._telling.view
        whole = {id for piece in packer.chosen if piece.entries and piece.is_complete() for id in piece.entries}
        candidates = [
            entry
            for entry in view.readable
            if (entry.id in self._telling.new or entry.id in self._recalled)
            and entry.id not in whole
            and entry.origin is None
            and not isinstance(entry, (Rule, Step))
            and entry.id not in view.replaced_by
            and entry.id not in view.settled_by
            and entry.id not in self._telling.story.plans
            and not (isinstance(entry, Message) and entry.voice == "summary")
        ]
        return for_task(self._telling, self._task, candidates)
