"""Which agents have work in a run. That is how far an agent's token reaches."""

from passdown.contract import USER
from passdown.journal.view import View

RUNS_OF = "SELECT run FROM members WHERE name = ?"
_RUNS_NEAR = 200


def of_run(view: View) -> list[str]:
    return sorted(view.state.members)


def known_near(view: View) -> list[str]:
    """This run's agents, then those of the newest runs."""
    query = "SELECT name FROM members WHERE run IN (SELECT key FROM runs ORDER BY key DESC LIMIT ?)"
    names = (*of_run(view), *sorted(view.tx.column(query, _RUNS_NEAR)))
    return [name for name in dict.fromkeys(names) if name != USER]
