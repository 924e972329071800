"""Offering calls: what was done, what failed and why, and what the lookups returned."""

import re

from passdown.briefs.pieces import Piece
from passdown.briefs.ranking.excerpts import OUTPUT, PROSE, add_excerpts
from passdown.briefs.ranking.files import Files
from passdown.briefs.ranking.lookups import Lookups
from passdown.briefs.ranking.records import parsed
from passdown.briefs.ranking.relevance import Relevance
from passdown.briefs.ranking.tables import Shaper
from passdown.briefs.ranking.terms import is_prose
from passdown.briefs.view import View
from passdown.briefs.whole import result_text
from passdown.calls import call_label, command_of
from passdown.contract import Call, DeadEnd, Step
from passdown.contract.text import clip, one_line
from passdown.contract.values import leaves
from passdown.transcripts.model import DEFAULT_AGENT

_ABOUT_THE_FAULT = re.compile(r"(?m)^(?:E |>)|[Ee]rror|FAIL|[Aa]ssert|[Ee]xpected|left:|right:")
_SHORT_RESULT = 100
_LATEST = 6  # calls that the timeline shows even though another section has them
_MOST_USED_NAMES = 15
_MOST_UNREAD = 200
_EXCERPTS_WITHIN = 25  # calls


class Calls:
    def __init__(self, view: View, relevance: Relevance, files: Files, rough_chars: float) -> None:
        self._view = view
        self._relevance = relevance
        self._files = files
        self.failures: list[Piece] = []
        self.unresolved: list[Piece] = []
        self.done: list[Piece] = []
        self.work: list[Piece] = []

        calls = view.of(Call)
        self._dead_ends = {dead_end.origin: dead_end for dead_end in view.of(DeadEnd)}
        self._narrow = sum(len(r.text) for r in relevance.readings.values()) > 1.5 * rough_chars
        self._lookups = Lookups(calls, relevance)
        plans = {step.origin for step in view.of(Step)}
        latest = {call.id for call in calls[-_LATEST:]} if len(calls) > 2 * _LATEST else set()
        # The same call made again says nothing new, so the last one stands for all.
        repeats: dict[tuple[object, ...], list[Call]] = {}
        unread = 0
        for call in reversed(calls):
            if call.id not in relevance.readings:
                if not (call.error or (call.changed and not call.files_changed)) or unread > _MOST_UNREAD:
                    continue
                unread += 1
                view.result(call)  # It may name a secret that is bare in the arguments.
            if call.id not in plans:
                repeats.setdefault((call.tool, call.args, call.outcome, call.error), []).append(call)
        for same in reversed(repeats.values()):
            self._offer(same, same[0].id in latest)

    def _offer(self, same: list[Call], is_latest: bool) -> None:
        call = same[0]
        touched = call.files_changed or call.files_read
        if call.outcome in ("failed", "denied"):
            self._offer_failure(same)
            echo = f"{self._label(call, 100)} → {call.outcome}"
        elif call.outcome == "unknown":
            self._offer_unknown(same)
            return
        elif touched and not (command_of(call.tool, call.args) and call.files_changed and call.result):
            echo = f"{'changed' if call.files_changed else 'read'} {self._paths(touched)}"
            if call.files_read and (
                is_latest or self._relevance.task_match(call) > 0.5 or len(self._view.of(Call)) <= _LATEST
            ):
                self.work.append(self._with_result(same, "work", 0.5))
                return
        elif call.changed and not touched:
            self.done.append(self._with_result(same, "done", 2.0))
            echo = self._label(call, 60)
        else:
            self.work.append(self._with_result(same, "work", 1.0))
            return
        if is_latest:
            text = f"[{call.id}] {echo}"
            value = 1.5 * self._relevance.recency(call, 1.5)
            self.work.append(Piece(text, value, section="work", order=call.seq, entries=(call.id,), whole=False))

    def _paths(self, paths: tuple[str, ...]) -> str:
        return clip(one_line(self._view.text(self._files.relative(", ".join(paths)))), 300)

    def _label(self, call: Call, most: int) -> str:
        args = self._view.args(call)
        if self._files.root:
            args = {
                key: self._files.relative(value) if isinstance(value, str) else value for key, value in args.items()
            }
        who = f"{one_line(call.author)}: " if self._view.many_agents and call.author != DEFAULT_AGENT else ""
        return who + call_label(call.tool, args, most)

    def _head(self, same: list[Call], section: str, ending: str, value: float, most: int = 160) -> Piece:
        call = same[0]
        label = self._label(call, most)
        text = f"[{call.id}] {label}{f' ×{len(same)}' if len(same) > 1 else ''} →{ending}"
        terms = self._relevance.terms_in(text)
        terms.update((leaf, 0.0) for leaf in leaves(call.args) if leaf not in terms and leaf in label)
        whole = "…" not in text and all(each.result == call.result for each in same)
        entries = tuple(each.id for each in same)
        return Piece(text, value, terms=terms, section=section, order=call.seq, entries=entries, whole=whole)

    def _offer_failure(self, same: list[Call]) -> None:
        call, view = same[0], self._view
        dead_ends = [self._dead_ends[each.id] for each in same if each.id in self._dead_ends]
        overcome = view.settled_by.get(dead_ends[0].id if dead_ends else call.id)
        why = clip(one_line(self._files.relative(view.text(call.error or result_text(call)[:2000]))), 260)
        ending = f" {call.outcome}: {why}" if why else f" {call.outcome}"
        ending += (
            f" (later worked: {overcome.id})" if overcome else " (no later success)" if call.outcome == "failed" else ""
        )
        focus = self._relevance.focus(call, 20, floor=0.05 if overcome else 0.2)
        piece = self._head(same, "failures", ending, (0.8 if overcome else 3.0) * focus, 120)
        piece.entries += tuple(dead_end.id for dead_end in dead_ends)
        piece.whole = piece.whole and len(one_line(result_text(call)[:2000])) <= len(why)
        self.failures.append(piece)
        if not overcome:
            self.unresolved.append(piece)
        reading = self._relevance.readings.get(call.id)
        if reading and not piece.whole and not overcome and self._relevance.age(call) < _LATEST:
            for passage, excerpt in add_excerpts(
                piece, self._files.relative(reading.text), 0.4 * focus, self._relevance, most=OUTPUT, ending=1.5
            ):
                if one_line(passage) in why or excerpt.inline:
                    piece.children.remove(excerpt)
                elif _ABOUT_THE_FAULT.search(passage):
                    excerpt.value = max(excerpt.value, 0.5 * focus)
                else:
                    excerpt.value, excerpt.terms = 0.1 * excerpt.value, {}
        self._add_used_names(piece, call)

    def _offer_unknown(self, same: list[Call]) -> None:
        call = same[0]
        if call.id in self._view.settled_by:
            return
        risk = "" if call.changed is False else "; check whether it took effect before repeating it"
        piece = self._head(
            same, "open", f" no result was recorded{risk}", 4 * self._relevance.focus(call, floor=0.3), 240
        )
        self._add_used_names(piece, call)
        self.failures.append(piece)
        self.unresolved.append(piece)

    def _with_result(self, same: list[Call], section: str, importance: float) -> Piece:
        call, relevance = same[0], self._relevance
        reading = relevance.readings.get(call.id)
        text = self._files.relative(reading.text.strip()) if reading else ""
        is_command = command_of(call.tool, call.args) is not None
        focus = relevance.focus(call, 5 if is_command else 8, floor=0.4 if call.changed and not is_command else 0.01)
        most = 400 if call.changed and not is_command else 160
        if call.outcome == "empty":
            piece = self._head(same, section, " empty", importance * focus)
        elif len(text) <= _SHORT_RESULT:
            piece = self._head(same, section, f" {one_line(text) or 'ok'}", importance * focus, most)
            piece.whole = piece.whole and reading is not None
        elif data := parsed(text):
            piece = self._head(same, section, "", importance * focus if call.changed else 0.8 * focus, most)
            value = self._view.value(data.value) if data.has_secret or self._view.has_hidden else data.value
            Shaper(relevance, call, self._lookups.focus(call), self._narrow).add(piece, value)
        else:
            piece = self._head(same, section, " ok", 0.7 * importance * focus, most)
            self._add_output(piece, call, text, importance * focus, is_command)
        self._add_used_names(piece, call)
        return piece

    def _add_output(self, piece: Piece, call: Call, text: str, value: float, is_command: bool) -> None:
        relevance = self._relevance
        # A long instruction that comes back as prose is a report from another agent, and dearer than any output.
        is_report = not is_command and not call.files_read and any(len(leaf) > 150 for leaf in leaves(call.args))
        if is_report:
            piece.text += "; its reply, unverified:"
            add_excerpts(piece, text, max(value, 0.3), relevance, most=PROSE, reach=500)
        elif not call.files_read and not call.changed and is_prose(text):
            # A ticket or a page that was fetched often says what the work is.
            add_excerpts(
                piece, text, 1.6 * relevance.focus(call, 15, floor=0.02), relevance, most=PROSE, reach=350, ending=0
            )
        elif relevance.age(call) < _EXCERPTS_WITHIN or relevance.task_match(call) > 0.3:
            ending = 2.5 if is_command and call.changed is None else 0.3
            add_excerpts(piece, text, 0.35 * value, relevance, most=OUTPUT, reach=250, ending=ending)
        else:
            piece.whole = False

    def _add_used_names(self, piece: Piece, call: Call) -> None:
        """The names in the part of a long command that the label cut off."""
        reading = self._relevance.readings.get(call.id)
        if not reading or call.changed:
            return
        weights = self._relevance.weights
        names = [name for name in reading.arg_terms.symbols if name not in piece.terms]
        if names:
            line = Piece("  uses", lead=": ")
            for name in sorted(names, key=lambda name: -weights[name])[:_MOST_USED_NAMES]:
                line.add(Piece(name, terms={name: 0.8 * weights[name]}), inline=True)
            piece.add(line)
            piece.children.insert(0, piece.children.pop())
