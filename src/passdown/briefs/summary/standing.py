"""Offering where things stand: the last known state of checks and commits, the steps, and what is still open."""

from functools import cached_property

from passdown.briefs.pieces import Piece
from passdown.briefs.statements import STEP_STATUS
from passdown.briefs.summary.outcomes import commit_line, ending
from passdown.briefs.summary.telling import Telling
from passdown.contract import Call, Entry
from passdown.contract.patterns import lazy_pattern
from passdown.contract.text import clip, count_of, one_line
from passdown.extract.commands import Run, runs_of
from passdown.extract.progress import Progress
from passdown.extract.story import prompt_of
from passdown.text.second_thoughts import about_work

_SEARCHED = 400  # calls
_MOST_STEPS = 60
_CHECKS = {"tests": "Tests", "types": "Type check", "lint": "Lint", "build": "Build", "checks": "Checks"}
_IN_GIT = {"commit": "Last commit", "push": "Last push", "pr": "Pull request"}
_BRANCH = lazy_pattern(
    r"(?m)^(?:On branch |Switched to (?:a new )?branch '|Already on '|\[(?=\S+ [0-9a-f]{7,40}\]))([\w./@+-]+)"
)


class Standing:
    def __init__(self, telling: Telling, whole: bool) -> None:
        """`whole` says that no entry was held back, so that what is not among them did not happen."""
        self._telling = telling
        self.shown: set[str] = set()
        """The calls that have their line here, and not in the story."""
        self.checks: list[Piece] = []
        self.failing: list[Piece] = []
        """Those of the checks that failed."""
        self.open: list[Piece] = []
        self.steps: list[Piece] = []
        self.done: list[Piece] = []
        self._offer_checks(whole and len(telling.story.calls) <= _SEARCHED)
        self._offer_open()
        self._offer_steps()

    def _line(self, text: str, section: str, source: Entry, worth: float, order: float | None = None) -> Piece:
        line = f"[{source.id}] {text}"
        place = source.seq if order is None else order
        return Piece(line, worth * len(line) / 100, section=section, order=place, entries=(source.id,), whole=False)

    def _offer_checks(self, whole: bool) -> None:
        telling, calls = self._telling, self._telling.story.calls[-_SEARCHED:]
        found: set[str] = set()
        changed: set[str] = set()
        is_shell = False
        for call in reversed(calls):
            runs = runs_of(call.tool, call.args) if call.outcome != "denied" else ()
            is_shell = is_shell or bool(runs)
            kinds = [kind for run in runs if (kind := run.check or _git_kind(run, call)) and kind not in found]
            if kinds and call.id in telling.new:
                since = f"; {count_of(len(changed), 'file')} changed since" * bool(changed and kinds != ["pr"])
                name = " and ".join(dict.fromkeys(_CHECKS.get(kind) or _IN_GIT[kind] for kind in kinds))
                made = (
                    commit_line(telling.view.result(call)) if kinds[0] in _IN_GIT and call.outcome != "failed" else ""
                )
                what = made if made and "push" not in kinds else f"{telling.label(call, 100)} → {ending(telling, call)}"
                self.checks.append(
                    self._line(f"{name}{', last run' * (kinds[0] in _CHECKS)}: {what}{since}", "checks", call, 5)
                )
                if kinds[0] in _CHECKS or kinds == ["push"]:
                    self.shown.add(call.id)
                    self.failing += self.checks[-1:] * (call.outcome == "failed")
            found.update(kinds)
            changed.update(call.files_changed)
        self._offer_branch(calls)
        lacking = [words for kind, words in (("tests", "run of the tests"), ("commit", "commit")) if kind not in found]
        if whole and is_shell and changed and lacking and "checks" not in found - {"commit"} and len(calls) > 20:
            text = f"Files were changed, and no {' or '.join(lacking)} is recorded."
            self.checks.append(Piece(text, 4 * len(text) / 100, section="checks", order=calls[-1].seq + 1))

    def _offer_branch(self, calls: list[Call]) -> None:
        for call in reversed(calls):
            command = str(call.args.get("command") or call.args.get("cmd") or "")
            if "git " in command and call.outcome != "denied" and (name := self._branch_after(call, command)):
                if call.id in self._telling.new:
                    self.checks.append(self._line(f"Branch: {clip(one_line(name), 100)}", "checks", call, 5, order=0))
                return

    def _branch_after(self, call: Call, command: str) -> str:
        result = self._telling.view.result(call)
        if named := _BRANCH.findall(result[:2000]):
            return str(named[-1])
        if call.outcome == "ok" and command.strip().endswith("git branch --show-current") and " " not in result.strip():
            return result
        renames = [run.words[-1] for run in runs_of(call.tool, call.args) if run.git == "branch" and "-m" in run.words]
        return self._telling.view.text(renames[-1]) if renames and call.proven else ""

    def _offer_open(self) -> None:
        telling, story = self._telling, self._telling.story
        for call in story.calls:
            if call.id in telling.new and call.id not in story.overcome and call.id not in story.delegated:
                is_agent = call.id in story.running and bool(prompt_of(call))
                if is_agent or call.id in story.running or (call.unsettled and call.id not in story.plans):
                    task = call.args.get("description") or prompt_of(call)
                    what = f"Sub-agent for: {clip(one_line(telling.view.text(str(task))), 160)}" if is_agent else ""
                    what = what or telling.label(call, 200)
                    worth = 5 * (1 if is_agent else telling.fade(call, 30, 0.3))
                    self.open.append(self._line(f"{what} → {ending(telling, call)}", "open", call, worth))
                    self.shown.add(call.id)
        self.open.reverse()
        latest = story.episodes[-1] if story.episodes else None
        if (
            latest
            and latest.request
            and latest.request.id in telling.new
            and not latest.entries
            and len(story.episodes) > 1
        ):
            text = f"Nothing has been said or done since {latest.request.id}."
            self.checks.append(Piece(text, 4 * len(text) / 100, section="last_word", order=latest.request.seq))

    def _offer_steps(self) -> None:
        telling = self._telling
        steps = [
            (place, step)
            for place, step in enumerate(telling.story.steps)
            if (step.said_done or step.sources[-1]).id in telling.new
        ]
        for place, step in steps[-_MOST_STEPS:] if len(steps) < 2000 else steps[:_MOST_STEPS]:
            finished = step.status == "done" or step.said_done is not None
            source, text = step.sources[-1], clip(one_line(telling.view.text(step.text)), 400)
            worth = 3 * telling.fade(source, 40, 0.4) if finished else 5
            order = place + 1e6 * (0 if finished else 1 if step.status == "in_progress" else 2)
            piece = self._line(f"{self._status(step)}: {text}", "steps", source, worth, order)
            piece.entries = tuple(each.id for each in step.sources)
            piece.said, piece.whole = step.text, source.kind == "step" and text == one_line(step.text)
            # A step is often ticked off though the work took another way than its detail says.
            if detail := "" if finished else clip(one_line(telling.view.text(step.detail)), 400):
                piece.lead = " — "
                piece.add(Piece(detail, worth * 0.7 * len(detail) / 100), inline=True)
            (self.done if finished else self.steps).append(piece)

    def _status(self, step: Progress) -> str:
        source, story = step.sources[-1], self._telling.story
        if step.said_done:
            return f"Done, says {step.said_done.id}"
        if step.status == "done" or source.kind == "step":
            return STEP_STATUS[step.status]
        later = [request for request in story.requests if request.seq > source.seq]
        if shelved := about_work(step.text, later):
            return f"Perhaps shelved by {shelved.request.id}"
        if self._outdated_by:
            return f"{STEP_STATUS[step.status]} (may be out of date: see {self._outdated_by})"
        return STEP_STATUS[step.status]

    @cached_property
    def _outdated_by(self) -> str:
        """The latest account that was given after more work, with no change to the list."""
        story = self._telling.story
        updated = max(step.sources[-1].seq for step in story.steps)
        worked = next((call.seq for call in story.calls if call.seq > updated), None)
        closings = [each.closing for each in story.episodes if each.closing and each.closing.seq > updated]
        return closings[-1].id if closings and (len(closings) > 1 or (worked and worked < closings[-1].seq)) else ""


def _git_kind(run: Run, call: Call) -> str:
    failed = call.outcome == "failed" and not commit_line(str(call.result))
    return run.git if run.git in _IN_GIT and not (failed and run.git != "push") else ""
