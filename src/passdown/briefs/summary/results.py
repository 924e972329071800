"""Offering what calls returned: a lookup's rows, a page's passages, and output that no turn has explained yet."""

from collections.abc import Sequence

from passdown.briefs.pieces import Piece
from passdown.briefs.summary.changes import DOCUMENTS
from passdown.briefs.summary.lines import add_output, line, outcome_line, quote_line
from passdown.briefs.summary.outcomes import SHORT_RESULT
from passdown.briefs.summary.plans import document_piece
from passdown.briefs.summary.telling import Telling
from passdown.briefs.summary.voices import DATA, PAGE, RESULT
from passdown.briefs.tables.lookups import Lookups
from passdown.briefs.tables.records import parsed
from passdown.briefs.tables.shaping import Shaper
from passdown.briefs.tables.wants import Wants
from passdown.calls import name_words
from passdown.contract import Call
from passdown.contract.patterns import lazy_pattern
from passdown.contract.values import leaves
from passdown.extract.commands import Run
from passdown.extract.thoughts import Thought
from passdown.text.remembering import remembered
from passdown.text.words import STOP_WORDS, stems

_LINE_NUMBER = lazy_pattern(r"(?m)^ *\d+[→\t]")
_REFERENCE = lazy_pattern(r"\b(?:\w+[-.]\w{2,}|\d{2,})\b")
_FEW_CALLS = 6
_SOURCE = PAGE._replace(reach=1200)


class Results:
    def __init__(self, telling: Telling, recent: list[Call]) -> None:
        self._telling = telling
        self._wants = Wants(telling.view.readable)
        self._lookups = Lookups(recent, self._wants, telling.age, telling.view.result)
        self._narrow = sum(len(str(call.result)) for call in recent[-40:]) > 1.5 * telling.rough_chars
        self._on_files = any(call.files_changed or call.files_read for call in recent)
        self._removing = {
            remover.id
            for call in telling.story.calls
            if telling.story.removed
            for path in call.files_changed
            if (remover := telling.story.removed.get(path, call)) is not call and not path.startswith("/tmp/")
        }

    def of_command(self, same: Sequence[Call], runs: Sequence[Run]) -> list[Piece]:
        call, telling = same[0], self._telling
        is_check = any(run.check for run in runs)
        is_code_or_log = bool(call.files_read) and not call.files_read[0].endswith(DOCUMENTS)
        may_be_a_ticket = not is_code_or_log and (telling.opens_an_episode(call) or not (runs or call.files_read))
        if may_be_a_ticket and not (is_check or call.changed) and _is_prose(telling.view.result(call)):
            return self._source(call, f"{telling.label(call, 100)} →")
        unexplained = telling.is_unexplained(call)
        if not (unexplained or runs or call.changed) and len(str(call.result)) > SHORT_RESULT:
            return []
        if call.id in self._removing:
            worth = 3.5  # Without it, whatever was said of those files reads as still true.
        elif call.changed:
            worth = (1.2 if call.files_changed else 1.9) * telling.fade(call, 40, 0.45)
        else:
            worth = (1.5 if is_check and not call.unproven else 0.9 if runs else 0.4) * telling.fade(call, 15, 0.25)
        worth = max(worth, 2.5 * telling.fade(call, 2) * unexplained)
        piece = outcome_line(telling, same, worth, 300 if call.files_changed else 130)
        if telling.is_just_now(call) and not piece.whole:
            add_output(telling, piece, call, 1.2, from_end=bool(runs))
        return [piece]

    def of_reading(self, call: Call) -> list[Piece]:
        telling = self._telling
        path, is_short_run = telling.paths(call.files_read)[0], len(telling.story.calls) <= _FEW_CALLS
        if telling.opens_an_episode(call) and path.endswith(DOCUMENTS):
            return self._source(call, f"Read {path}:")
        if not (is_short_run or telling.is_just_now(call)):
            return []
        piece = line([call], f"Read {path}", 2.0)
        if is_short_run:
            add_output(telling, piece, call, 0.5)
        return [piece]

    def _source(self, call: Call, label: str) -> list[Piece]:
        """A ticket or a document often says what the work is, above all if it is opened straight after a request."""
        telling, text = self._telling, self._telling.view.result(call)
        page = _LINE_NUMBER.sub("", text[:20_000]) if telling.may_read(text) else ""
        worth = (
            2.0 * telling.fade(call, 100, 0.7) if telling.opens_an_episode(call) else 1.6 * telling.fade(call, 25, 0.4)
        )
        return [document_piece(telling, call, label, page, _SOURCE, worth, is_the_task=self._was_named(call))]

    def _was_named(self, call: Call) -> bool:
        """Whether the user pointed to what it opens, by an id or a file's name."""
        asked = next((each.text for each in reversed(self._telling.story.requests) if each.seq < call.seq), "")
        names = _REFERENCE.findall(" ".join(leaves(call.args))[:500])
        return any(name in asked for name in names)

    def of_tool(self, same: Sequence[Call]) -> list[Piece]:
        call, telling = same[0], self._telling
        text = telling.view.result(call).strip()
        done, most = "Done: " * bool(call.changed and call.proven), 400 if call.changed else 160
        worth = 3.0 * telling.fade(call, 40, 0.4) if call.changed else 1.6 * telling.fade(call, 8, 0.1)
        if len(text) <= SHORT_RESULT or not call.proven or not telling.may_read(text):
            return [outcome_line(telling, same, worth, most, done)]
        label = f"{done}{telling.label(call, most)} →"
        if data := parsed(text):
            piece = line(same, label, worth if call.changed or text[0] == "[" else 0.0, whole=True)
            piece.terms = {leaf: 0.0 for leaf in leaves(call.args) if leaf in label}
            # Where an agent works on files, it says what a lookup showed, and the rows are just the evidence.
            focus = self._lookups.focus(call) * (0.3 if self._on_files and not telling.is_unexplained(call) else 1)
            value = telling.view.value(data.value) if data.has_secret or telling.view.has_hidden else data.value
            Shaper(self._wants, call, focus, self._narrow).add(piece, value)
            return [piece]
        is_prose = _is_prose(text) and "output" not in name_words(call.tool)
        if is_prose or not self._on_files:
            quoted = quote_line(call, label, worth if call.changed else 0.0)
            quoted.whole = "…" not in label
            scale = (2.0 if telling.opens_an_episode(call) else 1.3) * telling.fade(call, 6, 0.5)
            return [quoted.offer(text, RESULT if is_prose else DATA, scale, self._on_topic)]
        piece = outcome_line(telling, same, worth if call.changed else 0.5 * worth, most, done)
        if telling.is_just_now(call):
            add_output(telling, piece, call, 1.0)
        return [piece]

    def _on_topic(self, thought: Thought) -> float:
        """A page is mostly beside the point. What answers the question has its words, and often a figure."""
        if thought.kind in ("code", "output"):
            return 0.0
        words, has_a_figure = _about(thought.text)
        return min(1.2, 0.2 * len(self._wants.query.keys() & words)) * (1.0 if has_a_figure else 0.6)


@remembered
def _about(text: str) -> tuple[frozenset[str], bool]:
    words = stems(text)
    return words, any(map(str.isdigit, words))


@remembered
def _is_prose(text: str) -> bool:
    """Whether it reads like a ticket or a page, and not like code, a listing or a log."""
    words = text[:2000].lower().split()
    least = 0.05 if text.count("\n## ", 0, 4000) > 1 else 0.13  # A ticket with sections may be very terse.
    return len(words) > 20 and sum(map(STOP_WORDS.__contains__, words)) > least * len(words)
