"""For a server, whose agents reach only the runs where they have work."""

from passdown.contract import USER, inputs
from passdown.journal import members, notes
from passdown.journal.journal import Journal
from passdown.journal.view import View
from passdown.runs import starting
from passdown.runs.run import Run
from passdown.runs.starting import RunOptions
from passdown.runs.store import Store


def start_as(store: Store, agent: str, request: str | None, options: RunOptions) -> Run:
    """`Store.start`, noting who did it. A run that the key names already is returned unchanged."""
    text = None if request is None else inputs.text(request, "the request")

    def fill(journal: Journal) -> None:
        if text:
            notes.request(journal, text)
        journal.append("joined", {"agent": agent})

    return store._run(starting.start(store._engine, options, fill))


def join_first(run: Run, agent: str) -> None:
    """Join a run in which no agent has work yet. Any other is left as it is."""

    def is_unstaffed(view: View) -> bool:
        return set(members.of_run(view)) <= {USER}

    if run._read(is_unstaffed):
        run._write(lambda journal: is_unstaffed(journal) and journal.append("joined", {"agent": agent}))


def has_work(run: Run, agent: str) -> bool:
    """Whether it started the run, is one of its `agents`, has sent or been sent a handoff, or has recorded in it."""
    return run._read(lambda view: agent in view.state.members)
