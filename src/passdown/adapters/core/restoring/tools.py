"""The tools through which an agent reads and adds to the record.

An adapter only declares them. The gate answers them itself, because it knows who is calling and in which run.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple, NoReturn

from passdown.adapters.core.answers import Answer, refusal
from passdown.adapters.core.errors import UnsupportedSetup
from passdown.adapters.core.recording.shifts import Shift
from passdown.briefs import entry_text, redact
from passdown.contract import Entry, Json
from passdown.runs import Agent

_PAGE = 20_000  # characters
_SCHEMAS: dict[object, Json] = {
    str: {"type": "string"},
    int: {"type": "integer"},
    list[str]: {"type": "array", "items": {"type": "string"}},
}


class RecordTool(NamedTuple):
    name: str
    description: str
    parameters: Mapping[str, tuple[Any, str]]
    """Each one's type and description."""
    use: Callable[..., str | Entry]

    def schema(self) -> dict[str, Json]:
        """Flat and closed, with every field required and no null or bound: what all strict modes have in common."""
        properties = {name: {**_SCHEMAS[kind], "description": text} for name, (kind, text) in self.parameters.items()}
        return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}

    def answer(self, shift: Shift, args: Mapping[str, Json]) -> Answer:
        from pydantic import ValidationError

        values = {}
        for name, (kind, _) in self.parameters.items():
            try:
                # A model outside strict mode leaves out what it has nothing to say about.
                values[name] = kind() if args.get(name) is None else _validator(kind)(args[name])
            except ValidationError as error:
                return refusal(f"Error: {name}: {error.errors()[0]['msg']}")
        try:
            done = self.use(shift if self in READING else shift.agent, **values)
        except (LookupError, ValueError) as error:
            return refusal(f"Error: {error}")
        if isinstance(done, str):
            return Answer(done)
        shift.branch.add(done.id)
        return Answer(f"Recorded as {done.id}.")


def outside_the_gate(*_args: object, **_kwargs: object) -> NoReturn:
    """The body that a framework requires of each declared tool."""
    raise UnsupportedSetup("Passdown's own tools work only for an agent that it guards")


@cache
def _validator(kind: Any) -> Callable[[object], Any]:
    from pydantic import TypeAdapter

    return TypeAdapter(kind).validate_python


def _search(shift: Shift, query: str) -> str:
    hits = [hit for hit in shift.agent.search(query) if not shift.branch.hides(hit.entry)]
    lines = [f"[{hit.entry.id}] {hit.entry.kind} by {hit.entry.author}: {hit.snippet}" for hit in hits]
    return redact("\n".join(lines)) or "Nothing in the record matches."


def _read(shift: Shift, id: str, start: int) -> str:
    entry, start = shift.agent.read(id), max(0, start)
    if shift.branch.hides(entry):
        raise LookupError(f"{id} belongs to another line of work")
    text, end = redact(entry_text(entry)), start + _PAGE
    more = f"\n[{len(text) - end:,} more characters: read again with start={end}]" if len(text) > end else ""
    return f"[{entry.id}] {entry.kind} by {entry.author}:\n{text[start:end]}{more}"


_EVIDENCE = (list[str], "The ids of the entries that show it, such as c3. May be empty.")

READING = (
    RecordTool(
        "passdown_search",
        "Search the record of this run: what the user said, and what every agent called, found and decided.",
        {"query": (str, "A few plain words.")},
        _search,
    ),
    RecordTool(
        "passdown_read",
        "Read one entry of the record whole.",
        {"id": (str, "The entry's id, such as c3."), "start": (int, "The character to start from. Usually 0.")},
        _read,
    ),
)
RECORDING = (
    RecordTool(
        "passdown_decide",
        "Record a decision, so that later agents do not reopen it.",
        {"text": (str, "What was decided."), "because": (str, "Why.")},
        Agent.decide,
    ),
    RecordTool(
        "passdown_find",
        "Record a finding. It counts as verified only if its evidence is a tool call that succeeded.",
        {"text": (str, "The claim."), "evidence": _EVIDENCE},
        Agent.find,
    ),
    RecordTool(
        "passdown_dead_end",
        "Record something that was tried and failed, so that nobody tries it again.",
        {"text": (str, "What was tried."), "because": (str, "Why it failed."), "evidence": _EVIDENCE},
        Agent.dead_end,
    ),
    RecordTool("passdown_ask", "Record a question that is still open.", {"text": (str, "The question.")}, Agent.ask),
    RecordTool(
        "passdown_rule",
        "Add a rule that binds every agent from now on. No agent can lift it.",
        {
            "text": (str, "The rule."),
            "prerequisite": (str, "What must be true before the action may go ahead."),
            "authority": (str, "Who can lift the rule."),
            "fallback": (str, "What to do instead."),
            "consequence": (str, "What happens to the action until then."),
            "blocks": (list[str], "The tools that it stops. Empty for a rule that is only advice."),
        },
        Agent.rule,
    ),
)
