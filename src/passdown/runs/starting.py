"""Starting a run, and changing its settings."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypedDict

from passdown.contract import USER, Entry, Json, Rule, UsageError, inputs
from passdown.contract.inputs import Moment, Names
from passdown.contract.recordable import recordable
from passdown.gate import files
from passdown.journal import head as heads
from passdown.journal import typed_state
from passdown.journal.engine import Engine
from passdown.journal.errors import Conflict
from passdown.journal.head import Head
from passdown.journal.journal import Journal, entry_data
from passdown.rules.conditions import compiled
from passdown.rules.rules_file import RulesFile, read_rules
from passdown.storage import Transaction


class RunOptions(TypedDict, total=False):
    rules: str | os.PathLike[str] | RulesFile | None
    """A TOML file."""
    state: Any
    """A Pydantic model, as an instance or a class, or a dict."""
    max_hops: int | None
    """Since the user last spoke. By default there is no limit."""
    max_tokens: int | None
    """What all agents together may report with `spend`."""
    max_attempts: int | None
    deadline: Moment | None
    agents: Names
    """If any are named, a handoff to another is refused."""
    log_only: bool
    context: Mapping[str, object] | None
    """What the application knows, for rules' conditions. No agent can read or change it."""
    key: str | None
    """Your own name for the conversation. Starting it again, from any process, gives the same run."""
    trace_id: str | None
    """The run's id, if it should be one that you already have."""


def start(engine: Engine, options: RunOptions, fill: Callable[[Journal], object]) -> Head:
    for unknown in options.keys() - RunOptions.__annotations__.keys():
        raise UsageError(f"a run has no {unknown!r}: {inputs.suggestion(unknown, RunOptions.__annotations__)}")
    path = options.get("rules")
    rules = None if path is None else read_rules(path)
    given = {
        "max_hops": inputs.optional_count(options.get("max_hops"), "max_hops", least=0),
        "max_tokens": inputs.optional_count(options.get("max_tokens"), "max_tokens"),
        "max_attempts": inputs.optional_count(options.get("max_attempts"), "max_attempts"),
        "agents": inputs.names(options.get("agents", ()), "each of agents") or None,
        "log_only": inputs.optional_flag(options.get("log_only"), "log_only"),
        "context": _context(options.get("context")),
        "state_model": typed_state.register(engine.models, options.get("state")),
    }
    values = typed_state.initial_values(options.get("state"))
    key = None if options.get("key") is None else inputs.name(options["key"], "key")
    run_id = inputs.name(options.get("trace_id") or os.urandom(16).hex(), "trace_id")

    def create(tx: Transaction) -> Head:
        if head := heads.create(tx, run_id, key):
            return head
        if key is None or not (existing := heads.of_conversation(tx, key, lock=True)):
            raise Conflict(f"this store already has a run {run_id!r}: open it with store.run()")
        return existing

    def begin(journal: Journal) -> Head:
        if journal.head.seq == 0:
            limits = {**given, "deadline": inputs.moment(options.get("deadline"), "deadline", journal.now)}
            from_file = files.settings_with({}, rules) if rules else {}
            settings = from_file | {name: value for name, value in limits.items() if value is not None}
            journal.append("started", {"settings": settings, "key": key})
            fill(journal)
            if rules:
                heads.follow(journal.tx, journal.head, rules.path)
                files.declare(journal, rules)
            typed_state.record(journal, USER, values)
        return journal.head

    return engine.write_found(create, begin)


def configure(journal: Journal, rules: RulesFile | None, replace: bool, log_only: bool | None, context: object) -> None:
    options = {"log_only": inputs.optional_flag(log_only, "log_only"), "context": _context(context)}
    given = {name: value for name, value in options.items() if value is not None}
    if rules:
        files.load(journal, rules, replace=bool(inputs.optional_flag(replace, "replace")), given=given)
    else:
        files.change(journal, given)


def _context(given: object) -> Json:
    if given is not None and not isinstance(given, Mapping):
        raise UsageError(f"context must be a mapping of names to values, not {type(given).__name__}")
    return recordable(given).value


def copy_entries(journal: Journal, entries: Iterable[Entry]) -> None:
    """Store entries under the ids that they have."""
    from passdown.journal import shapes  # Loads Pydantic.

    stored: dict[str, Entry] = {}
    for entry in entries:
        if not isinstance(entry, Entry):
            raise UsageError(f"a run starts from entries, not {type(entry).__name__}: use passdown.extract.extract()")
        if inputs.name(entry.id, "an entry's id") in stored:
            raise UsageError(f"two entries have the id {entry.id!r}")
        inputs.name(entry.kind, "an entry's kind")
        inputs.names((*entry.settles, *filter(None, [getattr(entry, "replaces", None)])), "an entry's id")
        if isinstance(entry, Rule) and entry.when:
            compiled(entry.when)
        # A sentence quoted from a system prompt is as private as the prompt.
        if entry.origin in stored and not entry.audience and (allowed := stored[entry.origin].readers):
            entry = dataclasses.replace(entry, audience=allowed)
        stored[entry.id] = entry
        data = recordable({**entry_data(entry), "at": entry.at}).value
        shapes.check(journal, "entry", data)
        journal.append("entry", data)
