"""`until`: whether there is evidence that a prerequisite succeeded."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from passdown.calls import names
from passdown.calls.shell.steps import BACKGROUND, LATER, Step
from passdown.calls.shell.targets import targets
from passdown.contract import Call, Json, Rule
from passdown.contract.patterns import lazy_pattern
from passdown.rules import slips
from passdown.rules.conditions.values import Mismatch, equal
from passdown.rules.errors import RuleError, Unreadable
from passdown.rules.forms.commands import Pattern, pattern_of
from passdown.rules.forms.form import Case, Match, Narrower, reader_of
from passdown.rules.forms.protect import changed_paths
from passdown.rules.proposal import History, Proposal

_MOST_STEPS_TRIED = 20
_IS_A_COMMAND = lazy_pattern(r"^\./| (?!and |or )")
_RUNS_NOTHING = frozenset("--help -h --version --collect-only --co --dry-run --list --listTests --no-run".split())
_REWRITES_FILES = frozenset("apply am cherry-pick merge pull rebase revert switch".split())


class Until(Narrower):
    key, lists = "until", ("until", "same")
    why_passed = "its prerequisite is met"

    def slips(self, fields: Mapping[str, Json]) -> Iterator[str]:
        yield from slips.in_tools(name for name in fields["until"] if not _IS_A_COMMAND.search(name))
        for name in fields["until"]:
            if "*" in name and " " not in name:
                yield f"{name!r} must be one tool's whole name, with no *"
        yield from slips.in_patterns(fields["until"])

    def check(self, fields: Mapping[str, Json]) -> None:
        for text in fields["until"]:
            pattern_of(text)
        if fields["same"] and not fields["until"]:
            raise RuleError("same needs until: it names the arguments that the earlier call must share")

    def defaults(self, fields: Mapping[str, Json]) -> dict[str, str]:
        awaited = " and ".join(fields["until"])
        return {"prerequisite": f"{awaited} has succeeded", "fallback": f"run {awaited} first"}

    def narrow(self, rule: Rule, case: Case, matches: list[Match]) -> list[Match]:
        if len(matches) > _MOST_STEPS_TRIED:
            raise Unreadable("the command has too many parts that the rule names")
        for name in rule.same:
            if case.call.args.get(name) is None:
                raise Unreadable(f"`args.{name}` is missing")
        for _, step in matches:
            found = (_why_not(name, rule.same, case.call, case.history, reader_of(rule), step) for name in rule.until)
            if unmet := "; ".join(filter(None, found)):
                return [Match(unmet, step)]
        return []


def _why_not(
    name: str, same: Sequence[str], call: Proposal, history: History, reader: str | None, stopped: Step | None
) -> str:
    """`stopped` is the step of this call that the rule names."""
    first = f"{name} must succeed first" + (f", with the same {' and '.join(same)}" if same else "")
    for earlier in history.calls([name], reader):
        if all(_same(earlier.args.get(each), call.args[each]) for each in same):
            # Finding nothing is a fine answer from a linter, and no proof that an order exists.
            if earlier.outcome == "empty" and earlier.changed is False and not names.is_runner(name):
                return f"{first}: {earlier.id} found nothing"
            return "" if earlier.proven else f"{first}: {_doubt(earlier)}"
    if same or name == "test" or (name.isidentifier() and "_" in name):  # No command is meant.
        return first
    pattern = pattern_of(name)
    before = call.steps[: call.steps.index(stopped)] if stopped else []
    chained = True
    for step in reversed(before):
        chained &= step.source.then == "&&"
        if _runs(pattern, step):
            sure = chained and step.hidden in ("", LATER)
            return "" if sure else f"{first}: join it to the rest with && alone, or run it by itself"
        if _step_edits(step, call.folder):
            return f"{first}: this command changes files before it"
    return _why_not_run(pattern, first, history, reader)


def _why_not_run(pattern: Pattern, first: str, history: History, reader: str | None) -> str:
    edit = None
    for earlier in history.calls(None, reader):
        ran = Proposal(earlier.author, earlier.tool, earlier.args, earlier.folder)
        try:
            steps = ran.steps
        except Unreadable:
            edit = edit or earlier
            continue
        for step in reversed(steps):
            if _runs(pattern, step):
                exited_well = earlier.outcome == "unknown" and earlier.unproven not in ("", BACKGROUND)
                if not earlier.proven and not (exited_well and not step.hidden):
                    return f"{first}: {_doubt(earlier)}"
                return f"{first}: {edit.id} has changed files since {earlier.id}" if edit else ""
            if not edit and _step_edits(step, earlier.folder):
                edit = earlier
        if not edit and not steps and earlier.outcome != "failed":
            edit = earlier if any(_in_project(each.path, earlier.folder) for each in changed_paths(ran)) else None
    return first


def _runs(pattern: Pattern, step: Step) -> bool:
    return pattern.matches(step) and _RUNS_NOTHING.isdisjoint(step.args)


def _step_edits(step: Step, folder: str | None) -> bool:
    if step.program == "git":
        verbs = [word for word in step.args if not word.startswith("-")][:2]
        stashes = verbs[:1] == ["stash"] and verbs[1:] not in (["list"], ["show"])
        if stashes or "--hard" in step.args or not _REWRITES_FILES.isdisjoint(verbs[:1]):
            return not {"-c", "-C"}.intersection(step.args[1:])
    return any(_in_project(each.path, folder) and not each.path.endswith(".log") for each in targets(step))


def _in_project(path: str, folder: str | None) -> bool:
    path = posixpath.normpath(path)
    inside = folder is not None and path.startswith(f"{folder}/")
    return inside or folder is None or not path.startswith(("/tmp/", "/var/", "/private/"))


def _same(one: Json, other: Json) -> bool:
    with suppress(Mismatch):
        return equal(one, other)
    return False


def _doubt(call: Call) -> str:
    if call.unproven:
        return f"{call.id} does not show that it did, because {call.unproven}"
    return f"{call.id} failed" if call.outcome == "failed" else f"how {call.id} ended is not known"
