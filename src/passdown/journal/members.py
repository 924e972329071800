"""Which agents have work in a run. That is how far an agent's token reaches."""

from collections.abc import Iterable

from passdown.contract import USER, Json
from passdown.journal.view import View

RUNS_OF = "SELECT run FROM facts WHERE topic = 'member' AND name = ?"
_RUNS_NEAR = 200
_NAMING_FIELDS = {"entry": ("author",), "joined": ("agent",), "sent": ("sender", "receiver"), "moved": ("receiver",)}


def apply(view: View, type: str, data: dict[str, Json]) -> None:
    for name in _named(type, data):
        if not has(view, name):
            view.facts.put("member", name, name)


def of_run(view: View) -> list[str]:
    return view.facts.values("member")


def known_near(view: View) -> list[str]:
    """This run's agents, then those of the newest runs."""
    newest = "SELECT key FROM runs ORDER BY key DESC LIMIT ?"
    query = f"SELECT name FROM facts WHERE topic = 'member' AND run IN ({newest})"
    names = (*of_run(view), *sorted(view.tx.column(query, _RUNS_NEAR)))
    return [name for name in dict.fromkeys(names) if name != USER]


def has(view: View, agent: str) -> bool:
    return bool(view.facts.get("member", agent))


def _named(type: str, data: dict[str, Json]) -> Iterable[str]:
    if type in ("started", "configured"):
        return data["settings"].get("agents") or ()
    return [name for field in _NAMING_FIELDS.get(type, ()) if isinstance(name := data.get(field), str)]
