"""Model help for a live run. It writes as an agent, and an agent can add a rule but never lift one."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from passdown.assist.bindings import Binding, Rejected, propose_binding
from passdown.assist.finding import Help, find_missed
from passdown.assist.model import Model, ModelError, as_model
from passdown.assist.tools import Tools, describe_tools, tools_seen
from passdown.contract import USER, Assumption, DeadEnd, Decision, Entry, Question, Rule, Statement
from passdown.contract.text import clip, one_line
from passdown.text.redaction import redact

if TYPE_CHECKING:
    from passdown.runs import Agent, Run

AUTHOR = "model"
_MOST_RULES = 20


def assist_run(run: "Run", model: Model | str, *, tools: Tools | None = None) -> Help:
    """Record what the model finds in the run's words, and enforce each prose rule that it can bind to a tool.

    `tools` are functions or tool definitions; by default, the tools called so far.
    Calling this again adds only what is new.
    """
    model = as_model(model)
    entries = run.entries()
    known_tools = tools_seen(entries) if tools is None else describe_tools(tools)
    # What only some agents may see would become public if the model's agent recorded it.
    helped = find_missed([entry for entry in entries if not entry.audience], model, bind=False)
    # A rule that was declared once, even one since lifted, is not the model's to bring back.
    declared = {entry.text for entry in entries if isinstance(entry, Rule) and entry.declared}
    prose = [
        rule
        for rule in (*run.rules(), *helped.added)
        if isinstance(rule, Rule) and rule.author == USER and rule.text not in declared
    ]
    bindings: dict[str, Binding] = {}
    try:
        for rule in prose[-_MOST_RULES:] if known_tools and not helped.failed else ():
            try:
                bindings[rule.text] = propose_binding(rule.text, known_tools, model)
            except Rejected as problem:
                helped.warnings.append(f'"{clip(one_line(redact(rule.text)), 60)}" stays advisory: {problem}')
    except ModelError as error:
        return Help(entries, [], [f"{error}; carrying on without the model"], failed=True)

    agent = run.agent(AUTHOR)
    added: list[Entry] = [agent.rule(**asdict(binding)) for binding in bindings.values()]
    added += [
        _record(agent, entry) for entry in helped.added if isinstance(entry, Statement) and entry.text not in bindings
    ]
    return Help(run.entries(), added, helped.warnings, failed=helped.failed)


def _record(agent: "Agent", entry: Statement) -> Entry:
    match entry:
        case Rule():
            return agent.rule(
                entry.text,
                prerequisite="the user allows it",
                authority=USER,
                fallback="ask the user",
                consequence="it is not done",
            )
        case Decision():
            return agent.decide(entry.text)
        case DeadEnd():
            return agent.dead_end(entry.text)
        case Question():
            return agent.ask(entry.text)
        case Assumption():
            return agent.assume(entry.text)
    return agent.find(entry.text, verify=True)
