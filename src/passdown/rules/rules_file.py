"""Reading `passdown.toml`. A key that is not understood is an error, because a rule that is skipped binds nobody."""

import json
import os
import re
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

from passdown.contract import Json, UsageError, digest, inputs
from passdown.rules import examples, slips
from passdown.rules.conditions import VARIABLES
from passdown.rules.conditions.syntax import LONGEST, TOKEN, parse
from passdown.rules.errors import RuleError
from passdown.rules.fields import checked_fields
from passdown.rules.forms import FINDERS

_MOST_BYTES = 2_000_000
_ALWAYS_MARKED = ("applies_to", "blocks", "until", "when")
_SWITCHES = ("log_only", "protect_own_files")
KEYS = (*_SWITCHES, "agents", "rules", "define", "tools", "state")
TOOL_KEYS = ("read_only", "fresh_for", "audience", "once", "idempotent")
STATE_KEYS = ("audience",)
_LOOKALIKES = {
    "“”‘’": "a curly quote; use straight ones",
    "\u00a0\u202f\u200b\u3000": "a special space; use a plain one",
    "`": "a backtick; take out any Markdown around the rules",
    "\\": "a backslash; put such text between ''' and '''",
}


class RulesFile(NamedTuple):
    path: str
    version: str
    """A digest of its bytes."""
    settings: dict[str, Json]
    rules: list[dict[str, Json]]


def read_rules(path: str | os.PathLike[str] | RulesFile) -> RulesFile:
    """The answer is shared with other callers: do not change it."""
    if isinstance(path, RulesFile):
        return path
    if not isinstance(path, (str, os.PathLike)):
        raise RuleError(f"rules must be the path of a TOML file, not {type(path).__name__}: add one with run.rule()")
    with _located(os.fspath(path)):
        try:
            whole = os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111 - Path's own raises on ~nobody
            with open(whole, "rb") as file:  # noqa: PTH123 - this runs before each call
                raw = file.read(min(os.fstat(file.fileno()).st_size or _MOST_BYTES, _MOST_BYTES) + 1)
        except (OSError, ValueError) as error:
            raise RuleError(f"cannot be read ({getattr(error, 'strerror', error)})") from None
        return _checked(whole, raw)


def parse_rules(text: str) -> RulesFile:
    """Rules that came as text. They have no file to follow, and go by the working folder."""
    raw = text.encode(errors="replace")
    with _located("rules"):
        return _checked(f"text {digest(text)[7:39]}", raw)


def mark_of(fields: dict[str, Json]) -> str:
    """What a rule is known by from one reading of its file to the next."""
    return digest({key: value for key, value in fields.items() if value or key in _ALWAYS_MARKED})[7:39]


@lru_cache(maxsize=16)
def _checked(path: str, raw: bytes) -> RulesFile:
    if len(raw) > _MOST_BYTES:
        raise RuleError(f"it is over {_MOST_BYTES:,} bytes, which is too large for a rules file")
    document = _parse(_text(raw))
    _table(document, KEYS)
    settings: dict[str, Json] = {
        "tools": _each_table(document, "tools", TOOL_KEYS),
        "state_audience": {
            name: table["audience"] for name, table in _each_table(document, "state", STATE_KEYS).items() if table
        },
        **{key: _setting(key, document[key]) for key in _SWITCHES if key in document},
    }
    if agents := inputs.names(document.get("agents", ()), "each of agents"):
        settings["agents"] = agents
    for slip in slips.in_tools(settings["tools"]):
        raise RuleError(f"[tools]: {slip}")
    for name, table in settings["tools"].items():
        if table.get("once") and (table.get("idempotent") or table.get("read_only")):
            raise RuleError(
                f"[tools.{name}]: once is for a write that may not repeat: leave out read_only and idempotent"
            )
    listed = document.get("rules", [])
    if not isinstance(listed, list) or not all(isinstance(each, dict) for each in listed):
        raise RuleError("start each rule with [[rules]], in double brackets")
    defined = _definitions(document.get("define", {}))
    rules: list[dict[str, Json]] = []
    ids: set[str] = set()
    for number, table in enumerate(listed, 1):
        with _located(f"rule {number}"):
            fields = _rule(table, agents, defined, os.path.dirname(path))  # noqa: PTH120
            if fields["name"] and fields["name"] in ids:
                raise RuleError(f"another rule has the id {fields['name']!r}")
            rules.append(fields)
            ids.add(fields["name"])
    return RulesFile(path, digest(raw.decode("latin-1"))[7:39], settings, rules)


def _rule(table: dict[str, Json], agents: Collection[str], defined: dict[str, str], folder: str) -> dict[str, Json]:
    for key in ("blocks", *(form.key for form in FINDERS)):
        if not table.get(key, True):
            raise RuleError(f"{key} is empty, so the rule would stop nothing: fill it in, or leave the key out")
    tried = {key: table.pop(key) for key in examples.KEYS if key in table}
    if isinstance(table.get("when"), str):
        table["when"] = _expanded(table["when"], defined)
    fields = checked_fields(table.pop("text", ""), table, agents)
    if tried:
        examples.try_examples(fields, tried, folder, time.time())
    return fields


def _definitions(table: Json) -> dict[str, str]:
    """Each may use those above it."""
    if not isinstance(table, dict):
        raise RuleError("define is a table of names for parts of conditions, as in [define]")
    defined: dict[str, str] = {}
    for name, source in table.items():
        with _located(f"[define] {name}"):
            if not name.isidentifier() or name in VARIABLES:
                raise RuleError("choose another name, of letters, digits and _")
            defined[name] = _expanded(inputs.text(source, "it"), defined)
            parse(defined[name])
    return defined


def _expanded(source: str, defined: dict[str, str]) -> str:
    """A stored rule holds its whole condition, so that it means the same without its file."""

    def part(found: re.Match[str]) -> str:
        is_name = found[0] in defined and not source[: found.start()].rstrip().endswith(".")
        return f"({defined[found[0]]}\n)" if is_name else found[0]

    if len(source) > LONGEST or sum(len(defined.get(token, "")) for token in TOKEN.findall(source)) > LONGEST:
        raise RuleError(f"the condition is over {LONGEST:,} characters long")
    return TOKEN.sub(part, source) if defined else source


@contextmanager
def _located(place: str) -> Iterator[None]:
    try:
        yield
    except (RuleError, UsageError) as error:
        raise RuleError(f"{place}: {error}") from None


def _text(raw: bytes) -> str:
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
