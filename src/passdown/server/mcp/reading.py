"""The tools that only read."""

from typing import Annotated

from pydantic import Field

from passdown.briefs import entry_text, redact
from passdown.contract import USER, Artifact, Entry, Finding, Question
from passdown.contract.text import clip, one_line, printable
from passdown.runs import Agent, Delegation
from passdown.runs.overview import links_of, redactor_for
from passdown.server.claim_ids import claim_id
from passdown.server.mcp.caller import Caller
from passdown.server.mcp.tool import InRun, Name, Reply, page

_LISTED = 20
_HITS = 10

Offset = Annotated[int, Field(ge=0)]


class Status(InRun):
    """See how things stand: the rules in force, what has been delegated, results and questions that await you, and
    answers to your own questions. Call it after your context was compacted. With no arguments, it lists your
    handoffs and their runs."""

    tool_name = "status"

    offset: Offset = 0
    """Where a long answer goes on."""

    def call(self, caller: Caller) -> Reply:
        if not (self.run or self.claim or caller.principal.run_id):
            return page(_overview(caller), self.offset, 'status(run=""')
        agent = caller.reader(self.run, self.claim)
        run = caller.run(agent.run_id)
        summary = run.summary()
        held = [each for each in run.ledger() if each.open and each.receiver == caller.name]
        inbox = [f"{each.id} is {each.status}: {_short(each.text)}" for each in agent.inbox()]
        blocks = [
            f"You are {caller.name}. Run {run.id} is {summary.status}, and with {', '.join(summary.owners)}.",
            agent.reminder(),
            _section("Your tasks", [_line(each, caller.name) for each in held]),
            _section("Awaiting you (call `report` on each)", inbox),
            _section("Your questions to a person", _questions(agent)),
        ]
        text = redactor_for(run).text("\n\n".join(filter(None, blocks)))
        return page(text, self.offset, f'status(run="{run.id}"') | {"run_id": run.id, "owner": summary.owner}


class Search(InRun):
    """Find entries in the run by plain words, the best first. Do this before you fetch or work out something that
    an earlier agent may have recorded."""

    tool_name = "search"

    query: str
    """A few words, names or numbers."""
    offset: Annotated[int, Field(ge=0, le=1000)] = 0
    """How many matches to skip."""

    def call(self, caller: Caller) -> Reply:
        end = self.offset + _HITS
        found = caller.reader(self.run, self.claim).search(self.query, limit=end + 1)
        hits = found[self.offset : end]
        lines = [f"[{hit.id}] {_label(hit.entry)}: {hit.snippet}" for hit in hits] or ["No match. Try other words."]
        if more := len(found) > end:
            lines.append(f"[For more, search again with offset={end}.]")
        return {"text": "\n".join(lines), "hits": [hit.to_json() for hit in hits], "next_offset": end if more else None}


class Read(InRun):
    """Read one entry whole by its id, such as c12, when a brief or a search showed only part of it.
    The id of a handoff that you claimed gives its brief again."""

    tool_name = "read"

    id: Name
    """An entry's id, or a handoff's."""
    offset: Offset = 0
    """Where a long text goes on."""

    def call(self, caller: Caller) -> Reply:
        # No kind of entry has this prefix.
        if self.id.startswith("h"):
            return page(caller.brief(self.id.partition(":")[0]), self.offset, f'read(id="{self.id}"')
        agent = caller.reader(self.run, self.claim)
        entry = agent.read(self.id)
        text = f"[{entry.id}] {_label(entry)}:\n{entry_text(entry)}{_content(agent, entry)}"
        text += "".join(f"\n{said} [{each.id}]: {entry_text(each)}" for said, each in links_of(agent, entry))
        return page(
            redactor_for(agent).text(printable(text)), self.offset, f'read(run="{agent.run_id}", id="{entry.id}"'
        )


def own_handoffs(caller: Caller, role: str) -> list[Delegation]:
    """The newest in which the caller is the `sender` or the `receiver`."""
    if caller.principal.run_id:
        return [each for each in caller.run(None).ledger()[::-1] if getattr(each, role) == caller.name][:_LISTED]
    if role == "sender":
        return caller.store.handoffs(sender=caller.name, limit=_LISTED)
    return caller.store.handoffs(receiver=caller.name, limit=_LISTED)


def _overview(caller: Caller) -> str:
    sections = [
        _section(title, [f"{_line(each, caller.name)} (run {each.run_id})" for each in own_handoffs(caller, role)])
        for title, role in (("Sent to you", "receiver"), ("Sent by you", "sender"))
    ]
    listed = "\n\n".join(filter(None, sections)) or "You have no handoffs. `start_run` begins a piece of work."
    return f"You are {caller.name}.\n\n{listed}"


def _line(handoff: Delegation, reader: str) -> str:
    held = handoff.status in ("delivered", "processing") and handoff.receiver == reader
    claim = f", claim {claim_id(handoff.id, len(handoff.attempts))}" if held else ""
    return f"{handoff.id} {handoff.sender} → {handoff.receiver}, {handoff.status}{claim}: {_short(handoff.task)}"


def _questions(agent: Agent) -> list[str]:
    entries = agent.entries()
    answers = {
        settled: f"{entry.author} answered in {entry.id}: {one_line(entry_text(entry))}"
        for entry in entries
        for settled in entry.settles
    }
    mine = [each for each in entries if isinstance(each, Question) and (each.author, each.to) == (agent.name, USER)]
    return [f"[{each.id}] {one_line(each.text)} → {answers.get(each.id, 'no answer yet')}" for each in mine[-_LISTED:]]


def _label(entry: Entry) -> str:
    label = f"{entry.kind} by {entry.author}"
    if not isinstance(entry, Finding):
        return label
    known = [
        f"source: {entry.source}",
        f"evidence: {', '.join(entry.evidence)}" if entry.evidence else "",
        "" if entry.confidence is None else f"confidence {entry.confidence:g}",
        "verify before use" if entry.verify else "",
    ]
    return f"{label} ({'; '.join(filter(None, known))})"


def _content(agent: Agent, entry: Entry) -> str:
    if not isinstance(entry, Artifact) or not (entry.sha256 or entry.data):
        return ""
    try:
        return "\n" + agent.content(entry).decode()
    except ValueError:  # It is not text, or only its hash was recorded.
        return "\n(Its content cannot be shown as text.)"


def _section(title: str, lines: list[str]) -> str:
    return "\n".join([f"## {title}", *(f"- {line}" for line in lines)]) if lines else ""


def _short(text: str) -> str:
    return clip(one_line(redact(text[:2000])), 200)
