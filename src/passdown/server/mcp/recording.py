"""The tools that add to a run: start it, record in it, check a call, and ask a person."""

from typing import Any, Literal

from passdown.contract import RULE_FIELDS, USER, Entry, Json, StepStatus, UsageError
from passdown.rules.forms import BINDING
from passdown.runs import Agent, NotAuthorized
from passdown.server.access import start_run
from passdown.server.mcp.caller import Caller
from passdown.server.mcp.tool import ADDRESSING, InRun, Name, Reply, Write
from passdown.text.redaction import redact

# For each kind, the agent's method that records it and the arguments that it takes besides the text.
_KINDS = {
    "finding": ("find", ("evidence", "confidence", "settles", "audience")),
    "decision": ("decide", ("because", "replaces", "settles", "audience")),
    "dead_end": ("dead_end", ("because", "evidence", "audience")),
    "assumption": ("assume", ("audience",)),
    "question": ("ask", ("audience",)),
    "step": ("step", ("status", "evidence", "replaces", "audience")),
    "rule": ("rule", (*RULE_FIELDS, *BINDING, "applies_to")),
    "artifact": ("attach", ("name", "uri", "audience")),
    "state": ("update_state", ("changes",)),
}


class StartRun(Write):
    """Start a run, the shared record of one piece of work, or find the one with the same `key`.
    Not needed for a task that you claimed, which has its run already."""

    tool_name = "start_run"

    request: str | None = None
    """The user's own words, copied exactly. Every later agent is shown them."""
    key: Name | None = None
    """A name for this conversation that no other has. An agent with work in that run finds it again by this."""

    def call(self, caller: Caller) -> Reply:
        if caller.principal.run_id:
            raise NotAuthorized(f"you are limited to the run {caller.principal.run_id}: call `status` to see it")
        found = caller.store.find(self.key) if self.key else None
        if found is None and self.request is None:
            missing = f"no run has the key {self.key!r}" if self.key else "request is missing"
            raise UsageError(f"{missing}: pass the user's words as `request` to start one")
        run = start_run(caller.store, caller.principal, self.request, key=self.key, rules=caller.rules)
        verb = "Found" if found else "Started"
        return {"text": f"{verb} run {run.id}.\n\n{run.agent(caller.name).reminder()}".rstrip(), "run_id": run.id}


class Record(Write, InRun):
    """Write down one thing that the next agent should know, as soon as you learn it. Briefs are compiled from these
    entries, so what you do not record is not passed on. To answer a question, record a finding that `settles` it.
    What you record counts as your own claim, not as a verified fact."""

    tool_name = "record"

    kind: Literal["finding", "decision", "dead_end", "assumption", "question", "step", "rule", "artifact", "state"]
    """finding: a claim or a tool's result. dead_end: what was tried and failed. step: a planned action.
    rule: a limit that binds until its authority lifts it. artifact: a long text or an address."""
    text: str | None = None
    """The entry itself, with exact names and numbers. Every kind but state needs it."""
    because: str | None = None
    """Why, for a decision or a dead_end."""
    evidence: list[Name] | None = None
    """Ids of the entries that a finding, dead_end or step rests on."""
    confidence: float | None = None
    """From 0 to 1, for a finding."""
    settles: list[Name] | None = None
    """Ids of the questions, assumptions or dead ends that a finding or decision resolves."""
    replaces: Name | None = None
    """The id of the earlier decision or step. This is how a step's status changes."""
    status: StepStatus | None = None
    """For a step."""
    audience: list[Name] | None = None
    """The only other agents that may see it. By default all may."""
    prerequisite: str | None = None
    """For a rule: what must be true before the action may go ahead."""
    authority: str | None = None
    """For a rule: who can lift it."""
    fallback: str | None = None
    """For a rule: what to do instead."""
    consequence: str | None = None
    """For a rule: what happens to the action until then."""
    blocks: list[Name] | None = None
    """The tools that a rule stops. With no tool, command or path, it is advisory."""
    commands: list[Name] | None = None
    """The shell commands that a rule stops, such as `git push --force`."""
    protect: list[Name] | None = None
    """The paths that a rule keeps from being changed."""
    until: list[Name] | None = None
    """The tools whose success meets a rule."""
    same: list[Name] | None = None
    """The arguments that such a call must share."""
    when: str | None = None
    """A rule's CEL condition, such as `args.amount > 200`."""
    applies_to: list[Name] | None = None
    """The agents that a rule binds. By default all."""
    name: Name | None = None
    """An artifact's file name."""
    uri: str | None = None
    """An artifact's address, in place of `text`."""
    changes: dict[str, Any] | None = None
    """For state: the new value of each field."""

    def call(self, caller: Caller) -> Reply:
        allowed = _KINDS[self.kind][1]
        given = self.model_dump(exclude={"kind", "text", *ADDRESSING}, exclude_none=True)
        given = {name: value for name, value in given.items() if value not in ("", [], {})}
        if unused := [name for name in given if name not in allowed]:
            raise UsageError(f"kind {self.kind} has no {unused[0]}: it takes {', '.join(('text', *allowed))}")
        if not (self.changes if self.kind == "state" else self.text or self.uri):
            raise UsageError(f"kind {self.kind} needs `{'changes' if self.kind == 'state' else 'text'}`")
        ids = [entry.id for entry in self._record(caller.author(self.run, self.claim), given)]
        return {"text": f"Recorded {', '.join(ids)}." if ids else "Nothing changed.", "ids": ids}

    def _record(self, agent: Agent, given: dict[str, Json]) -> list[Entry]:
        if self.kind == "state":
            return list(agent.update_state(**given["changes"]))
        if self.kind == "artifact":
            content = self.text.encode(errors="replace") if self.text else None
            return [agent.attach(content, media_type="text/plain" if content else None, **given)]
        return [getattr(agent, _KINDS[self.kind][0])(self.text, **given)]


class Check(Write, InRun):
    """Call this before you use any other tool that changes something. It checks that call against the run's rules.
    If it is denied, do not make it: follow the rule's fallback. A person is told, and may approve it."""

    tool_name = "check"

    tool: Name
    """The name of the tool that you mean to use."""
    args: dict[str, Any] | None = None
    """Exactly the arguments that you mean to give it."""

    def call(self, caller: Caller) -> Reply:
        verdict = caller.writer(self.run, self.claim).check(self.tool, self.args)
        lead = {"allow": "Allowed.", "warn": "Allowed, with a warning.", "reuse": "No need to run it: read the entry."}
        return {
            "text": redact(f"{lead.get(verdict.action, '')} {verdict.message}".strip()),
            "allowed": verdict.allowed,
            "action": verdict.action,
            "rules": [rule.id for rule in verdict.rules],
            "id": verdict.id,
        }


class Escalate(Write, InRun):
    """Ask a person, when you need a decision or permission that no agent can give. The question stays open in every
    brief until it is answered. To ask the agent that sent your task, use `ask`."""

    tool_name = "escalate"

    question: str
    """What you need, with enough context to answer it."""

    def call(self, caller: Caller) -> Reply:
        asked = caller.writer(self.run, self.claim).ask(self.question, to=USER)
        text = f"A person has been asked, as {asked.id}. The answer will be in `status`. Until then, assume no."
        return {"text": text, "id": asked.id}
