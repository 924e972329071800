"""Reading `passdown.toml`. A key that is not understood is an error, because a rule that is skipped binds nobody."""

import json
import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from passdown.contract import Json, UsageError
from passdown.runs.errors import RuleError
from passdown.runs.rules import slips
from passdown.runs.rules.rulebook import checked_fields
from passdown.runs.values import inputs

_LOOKALIKES = {
    "“”‘’": "a curly quote; use straight ones",
    "\u00a0\u202f\u200b\u3000": "a special space; use a plain one",
    "`": "a backtick; take out any Markdown around the rules",
    "\\": "a backslash; put such text between ''' and '''",
}


class RulesFile(NamedTuple):
    settings: dict[str, Json]
    rules: list[dict[str, Json]]


def read_rules(path: str | os.PathLike[str]) -> RulesFile:
    if not isinstance(path, (str, os.PathLike)):
        raise RuleError(f"rules must be the path of a TOML file, not {type(path).__name__}: add one with run.rule()")
    with _located(os.fspath(path)):
        document = _parse(_text(Path(os.path.expanduser(path))))  # noqa: PTH111 - Path's own raises on ~nobody
        _table(document, ("log_only", "agents", "rules", "tools", "state"))
        settings: dict[str, Json] = {
            "agents": inputs.names(document.get("agents", ()), "each of agents"),
            "tools": _each_table(document, "tools", ("read_only", "fresh_for", "audience")),
            "state_audience": {
                name: table["audience"]
                for name, table in _each_table(document, "state", ("audience",)).items()
                if table
            },
        }
        for slip in slips.in_tools(settings["tools"]):
            raise RuleError(f"[tools]: {slip}")
        if "log_only" in document:
            settings["log_only"] = _setting("log_only", document["log_only"])
        listed = document.get("rules", [])
        if not isinstance(listed, list) or not all(isinstance(each, dict) for each in listed):
            raise RuleError("start each rule with [[rules]], in double brackets")
        rules = []
        for number, table in enumerate(listed, 1):
            with _located(f"rule {number}"):
                rules.append(_rule(table, settings["agents"]))
        return RulesFile(settings, rules)


def _rule(table: dict[str, Json], agents: Collection[str]) -> dict[str, Json]:
    if not table.get("blocks", True):
        raise RuleError("blocks is empty, so the rule would stop nothing: name the tools, or leave the key out")
    return checked_fields(table.pop("text", ""), table, agents)


@contextmanager
def _located(place: str) -> Iterator[None]:
    try:
        yield
    except (RuleError, UsageError) as error:
        raise RuleError(f"{place}: {error}") from None


def _text(path: Path) -> str:
    try:
        raw = path.read_bytes()
    except (OSError, ValueError) as error:
        raise RuleError(f"cannot be read ({getattr(error, 'strerror', error)})") from None
    try:
        # TOML knows fewer line ends than editors do, and a comment would run on over the rest.
        return re.sub("\r+\n?|[\x85\u2028\u2029]", "\n", raw.decode(json.detect_encoding(raw)))
    except UnicodeDecodeError as error:
        # A guess at the code page could change a rule's words.
        line = raw.count(b"\n", 0, error.start) + 1
        raise RuleError(f"line {line} is not UTF-8: save the file as UTF-8") from None


def _parse(text: str) -> dict[str, Json]:
    import tomllib

    if not text.strip():
        raise RuleError("the file is empty, as after a failed save: if it should have no rules, put a # comment in it")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else ""
        hints = [f". That line has {hint}" for marks, hint in _LOOKALIKES.items() if set(marks) & set(line)]
        raise RuleError(f"not valid TOML: {error}{''.join(hints)}") from None


def _table(table: Json, keys: Collection[str]) -> None:
    if not isinstance(table, dict):
        raise RuleError(f"must be a table with {', '.join(keys)}")
    for key in table:
        if key not in keys:
            raise RuleError(f"unknown key {key!r}: {inputs.suggestion(key, keys)}")


def _each_table(document: dict[str, Json], section: str, keys: Collection[str]) -> dict[str, Json]:
    tables = document.get(section, {})
    if not isinstance(tables, dict):
        raise RuleError(f"{section} needs one table for each name, as in [{section}.NAME]")
    checked = {}
    for name, table in tables.items():
        with _located(f"[{section}.{name}]"):
            _table(table, keys)
            checked[inputs.name(name, "the name")] = {key: _setting(key, value) for key, value in table.items()}
    return checked


def _setting(key: str, value: Json) -> Json:
    if key == "fresh_for":
        return inputs.seconds(value, key, or_zero=True)
    if key == "audience":
        if not value:
            raise RuleError("an empty audience would mean everyone: name the agents, or leave the key out")
        return inputs.names(value, "each of audience")
    if not isinstance(value, bool):
        raise RuleError(f"{key} must be true or false, without quotes")
    return value
