"""Finding the denied call that a person most likely means."""

from typing import NamedTuple

from passdown.contract import Call
from passdown.hosts.notes import every_session
from passdown.hosts.project import Project
from passdown.journal.rulebook import still_stopping
from passdown.runs import Run, Store, internals

_MOST_WAITING = 10_000


class Denial(NamedTuple):
    run: Run
    call: Call
    authorities: list[str]
    """Those whose approval it still needs."""


def denial_notes(root: str | None = None) -> list[dict[str, str]]:
    """Each session's last denial, in this project or in any, the latest first."""
    found = [note for notes in every_session() if (note := notes.get("denied")) and root in (None, note.get("root"))]
    return sorted(found, key=lambda note: note["at"], reverse=True)


def store_of_latest(project: Project) -> str:
    """The project's own, or outside any project that of the latest denial on this machine."""
    elsewhere = [] if project.in_use else denial_notes()
    return Project(elsewhere[0]["root"]).store if elsewhere else project.store


def latest_waiting(store: Store) -> Denial | None:
    """A call that is tried again keeps its first escalation, so the hooks' notes say which was tried last."""
    waiting = [each for each in store.escalations(limit=_MOST_WAITING) if each.kind == "denied"]
    tried = {(note["run"], note["call"]): float(note["at"]) for note in denial_notes()}
    for each in sorted(waiting, key=lambda each: max(each.at, tried.get((each.run_id, each.about), 0)), reverse=True):
        run = store.run(each.run_id)
        rules = internals.read(run, lambda view, call=each.about: still_stopping(view, call))  # type: ignore[misc]
        if rules and isinstance(call := run.read(each.about), Call):
            return Denial(run, call, list(dict.fromkeys(rule.authority for rule in rules)))
    return None
