"""Offering each call for what it is: a failure, a plan, a report, a change or a result."""

from collections.abc import Container

from passdown.briefs.pieces import Piece
from passdown.briefs.quoting import quote
from passdown.briefs.summary.changes import DOCUMENTS, Edits, commit_piece
from passdown.briefs.summary.lines import outcome_line
from passdown.briefs.summary.outcomes import ending
from passdown.briefs.summary.plans import plan_piece
from passdown.briefs.summary.reports import form_pieces, report_pieces
from passdown.briefs.summary.results import Results
from passdown.briefs.summary.telling import Telling
from passdown.calls import command_of
from passdown.contract import Call
from passdown.contract.patterns import lazy_pattern
from passdown.contract.text import clip, one_line
from passdown.extract.commands import runs_of
from passdown.extract.failures import aim_of
from passdown.extract.story import is_form, prompt_of
from passdown.extract.todos import keeps_todos

_MOST_READ, _LEAST_READ, _CHARS_A_CALL = 2000, 60, 80
_ABOUT_THE_FAULT = lazy_pattern(r"^(?:E |>)|[Ee]rror|FAIL|[Aa]ssert|[Ee]xpected|left:|right:")
_FAULT_LINES = 4
_RECENT_SLIP = 10
_NOT_ITS_FAULT = ("Sibling tool call errored", "Cancelled: parallel tool call")


class Calls:
    def __init__(self, telling: Telling, shown_elsewhere: Container[str]) -> None:
        self._telling = telling
        self.pieces: list[Piece] = []
        self.dead_ends: list[Piece] = []
        """The failures that nothing has overcome, the latest first."""
        self.done: list[Piece] = []
        """What changed the world outside its files, the latest first."""
        self.plans: list[Piece] = []

        calls = [call for call in telling.view.of(Call) if call.id not in telling.story.delegated]
        recent = min(_MOST_READ, max(_LEAST_READ, int(telling.rough_chars / _CHARS_A_CALL)))
        self._results = Results(telling, calls[-recent:])
        self._edits = Edits(telling)
        for same in self._grouped(calls, recent):
            if same[0].id not in shown_elsewhere or (same[0].id in telling.story.running and prompt_of(same[0])):
                self.pieces += self._offer(same)

    def _grouped(self, calls: list[Call], recent: int) -> list[list[Call]]:
        """The same call made again says nothing new, so the last one stands for all. The latest come first."""
        story = self._telling.story
        groups: dict[object, list[Call]] = {}
        for count, call in enumerate(reversed(calls)):
            if call.id in story.plans:
                groups[call.id] = [call]
            elif call.outcome in ("failed", "denied"):
                if count < recent or call.id not in story.overcome:
                    aim = aim_of(call.tool, call.args), call.outcome, call.id in story.overcome
                    groups.setdefault(aim, []).append(call)
            elif count < recent or (count < _MOST_READ and self._lasts(call)):
                groups.setdefault((call.tool, call.args, call.outcome), []).append(call)
        return list(groups.values())

    def _lasts(self, call: Call) -> bool:
        """Whether it may matter long after: a report, a document, a ticket, or a change to more than a file."""
        if call.files_changed:
            return call.files_changed[0].endswith(DOCUMENTS)
        return bool(call.changed or self._telling.opens_an_episode(call) or prompt_of(call) or is_form(call))

    def _offer(self, same: list[Call]) -> list[Piece]:
        call, telling = same[0], self._telling
        if plan := telling.story.plans.get(call.id):
            piece = plan_piece(telling, plan)
            if plan.status in ("approved", "proposed"):
                self.plans.append(piece)
            elif call.outcome == "denied":
                self.dead_ends.append(piece)
            return [piece]
        if call.outcome in ("failed", "denied"):
            return self._offer_failure(same)
        if keeps_todos(call.tool, call.args) or call.unsettled:
            return []
        if is_form(call):
            return form_pieces(telling, call)
        if prompt := prompt_of(call):
            return report_pieces(telling, call, prompt)
        if command := command_of(call.tool, call.args):
            runs = runs_of(call.tool, call.args)
            commit = next((run for run in runs if run.git in ("commit", "pr")), None)
            return [commit_piece(telling, call, command, commit)] if commit else self._results.of_command(same, runs)
        if call.files_changed:
            return self._edits.offer(call)
        if call.files_read:
            return self._results.of_reading(call)
        pieces = self._results.of_tool(same)
        self.done += pieces if call.changed else ()
        return pieces

    def _offer_failure(self, same: list[Call]) -> list[Piece]:
        call, telling = same[0], self._telling
        if is_form(call) or call.error.startswith(_NOT_ITS_FAULT):  # Neither is a way that was tried and did not work.
            return [outcome_line(telling, same, 0.5 * telling.fade(call, 15, 0.4), 110)]
        ran = bool(runs_of(call.tool, call.args))
        on_a_file = bool(command_of(call.tool, call.args)) or any("path" in key.lower() for key in call.args)
        # A missing file or a mistyped edit is a slip, where a failed program or request is a finding.
        is_slip = on_a_file and not ran and call.outcome == "failed"
        if overcome := telling.story.overcome.get(call.id):
            if is_slip:
                return []
            piece = outcome_line(telling, same, 0.6 * telling.fade(call, 30, 0.5), 110)
            piece.text += f" (later worked: {overcome.id})"
            # A brief that is drawn from this one's entries must have both.
            piece.entries += (overcome.id,) * (overcome.id in telling.new)
            piece.whole = False
            return [piece]
        piece = outcome_line(
            telling, same, (0.9 if is_slip else 3.0 if ran else 3.9) * telling.fade(call, 15, 0.4), 110
        )
        if is_slip and telling.age(call) > _RECENT_SLIP:
            short = f"[{call.id}] {telling.label(call, 60)} → {clip(ending(telling, call), 80)}"
            piece.value *= len(short) / len(piece.text)
            piece.text, piece.whole = short, False
        self.dead_ends.append(piece)
        if ran and telling.is_just_now(call):
            output = telling.relative(telling.view.result(call))[-4000:].split("\n")
            faults = [each for each in dict.fromkeys(output) if _ABOUT_THE_FAULT.search(each)]
            for fault in [clip(each, 200) for each in faults if one_line(each) not in piece.text][-_FAULT_LINES:]:
                piece.add(Piece(quote(fault), 1.5 * len(fault) / 100))
        return [piece]
