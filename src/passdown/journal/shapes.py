"""The fields of each type of event, for checking those that this process did not write.

Hashes show that a file is unchanged, not that it makes sense. An event is used exactly as it was hashed, so nothing may
be converted. Pydantic's strict mode would refuse a list for a tuple in a decoded event, and half a surrogate pair in an
encoded one. Unknown types and fields pass, as a later release may have added them.
"""

from collections.abc import Mapping
from dataclasses import MISSING, fields
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from passdown.contract import ENTRY_TYPES, ContractError, Entry, Json
from passdown.journal import escalations, ledger
from passdown.journal.delegation import Ending, Progress, Status, Terms
from passdown.journal.view import View
from passdown.rules.policy import Settings, ToolPolicy

Shape = dict[str, Any]
"""The type of each field. A name that ends in `?` may be left out."""

_LARGEST = 2**63


def _of_class(cls: Any) -> Shape:
    return {
        each.name + ("" if each.default is MISSING is each.default_factory else "?"): each.type for each in fields(cls)
    }


_TEXTS = tuple[str, ...]
_TOOL = {f"{name}?": kind for name, kind in ToolPolicy.__annotations__.items() if name != "rules"}
_BRIEF = {"text": str, "manifest": tuple[tuple[str, str, str, str], ...], "warnings?": _TEXTS}
_DECIDED = {"by": str, "reason": str, "person": str}
_APPROVAL = {"key": str, "rules": Mapping[str, str], "granted": tuple[int, str, str]}
_ABOUT_A_CALL = {"agent": str, "tool": str, "args": Mapping[str, Json], "rules": _TEXTS}
_NOTES = {
    "$key?": str,
    "$rules?": _TEXTS,
    "$as_of?": int | None,
    "$finishes?": bool,
    "$writes?": bool,
    "$read?": bool,
    "$began?": int,
    "$for?": str,
    "$fingerprint?": str,
    "$source?": str,
    "$approval?": _APPROVAL,
    "$content?": str,
    "$restates?": _TEXTS,
    "$from_file?": str,
    "$person?": str,
}
_ENTRIES = {kind: _of_class(cls) | {"kind": str} | _NOTES for kind, cls in {**ENTRY_TYPES, "": Entry}.items()}
_EVENTS: dict[str, Shape] = {
    "started": {"settings": _of_class(Settings), "key": str | None},
    "configured": {"settings": _of_class(Settings), "forgets?": _TEXTS},
    "lifted": {"rule": str, **_DECIDED},
    "approved": {"call": str, "key": str, "rules": _TEXTS, **_DECIDED},
    "approval_used": {"key": str, "agent": str},
    "approval_returned": _APPROVAL,
    "approved_in_framework": {**_ABOUT_A_CALL, "by": str, "key": str},
    "refused": {"call": str, "key": str, **_DECIDED},
    "would_deny": _ABOUT_A_CALL,
    "withheld": {"entries": Mapping[str, _TEXTS]},
    "attached": {"marks": tuple[Mapping[str, Json], ...]},
    "reused": {"call": str, "agent": str},
    "spent": {"agent": str, "tokens": int, "meters": _TEXTS},
    "escalated": {"kind": escalations.Kind, "subject": str, "text": str, "about": str, "chain": _TEXTS},
    "resolved": {"escalation": int, "by": str, "note": str, "dismissed?": bool},
    "sent": _of_class(Terms) | {"gist": str, "key?": str, "request?": str, "traceparent?": str},
    "base": {
        **_BRIEF,
        "receiver": str,
        "focus?": str,
        "apart": _TEXTS,
        "through": int,
        "seed": int | None,
        "shape": tuple[str, int | None, int | None],
        "stale_at?": float,
    },
    "claimed": {"handoff": str, "worker": str, "until": float, "base": int | None, **_BRIEF},
    "shown": {"handoff": str, **_BRIEF},
    "accepted": {"handoff": str, "digest": str, "rules": _TEXTS, "first_actions": _TEXTS},
    "renewed": {"handoff": str, "until": float},
    "overdue": {"handoff": str},
    "lapsed": {"handoff": str},
    "joined": {"agent": str},
    "withdrawn": {"call": str, "key": str, "why": str},
    "reviewed": {"handoff": str, "by": str, "accepted": bool | None, "unmet": _TEXTS},
    "moved": {
        **{f"{each.name}?": each.type for each in fields(Progress)},
        "handoff": str,
        "status": Status,
        "ending": Ending | None,
        "note": str,
        "by?": str,
    },
}
_NAMES_AN_ENTRY = {
    "lifted": ("rule",),
    "approved": ("call",),
    "withdrawn": ("call",),
    "refused": ("call",),
    "moved": ("result", "question"),
}
_NAMES_A_BASE = {"base": "seed", "claimed": "base"}


def check(view: View, type: str, data: Mapping[str, Json]) -> None:
    """Raise `ContractError` unless the event could come next in this run."""
    shape = _ENTRIES.get(str(data.get("kind")), _ENTRIES[""]) if type == "entry" else _EVENTS.get(type, {})
    if problem := _problem(data, shape) or _tool_problem(type, data):
        raise ContractError(f"invalid {data.get('kind', type) if type == 'entry' else f'{type} event'}: {problem}")
    for name in _NAMES_AN_ENTRY.get(type, ()):
        if data.get(name) is not None:
            view.entry(data[name])
    if type == "sent" and data.get("parent"):
        ledger.get(view, data["parent"])
    base = data[_NAMES_A_BASE[type]] if type in _NAMES_A_BASE else None
    if base and not (0 < base <= view.head.seq and view.event(base).type == "base"):
        raise ContractError(f"invalid {type} event: event {base} is not an earlier base")


def _tool_problem(type: str, data: Mapping[str, Json]) -> str:
    for name, tool in data["settings"].get("tools", {}).items() if type in ("started", "configured") else ():
        if problem := _problem(tool, _TOOL):
            return f"{problem}, for the tool {name}"
    return ""


def _problem(data: Mapping[str, Json], shape: Shape) -> str:
    for field, kind in shape.items():
        name = field.removesuffix("?")
        if name not in data:
            if name == field:
                return f"{name} is missing"
        elif isinstance(kind, dict) and isinstance(data[name], dict):
            if inner := _problem(data[name], kind):
                return f"{name}.{inner}"
        elif not _fits(data[name], kind):
            return f"{name} cannot be {data[name]!r:.60}"
    return ""


def _fits(value: Json, kind: Any) -> bool:
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return any(_fits(value, part) for part in parts)
    if origin is Literal:
        return value in parts
    if origin in (tuple, list):
        if not isinstance(value, (tuple, list)):
            return False
        each = parts[:1] * len(value) if origin is list or parts[-1] is ... else parts
        return len(each) == len(value) and all(map(_fits, value, each))
    if origin is Mapping:
        return isinstance(value, Mapping) and all(_fits(item, parts[1]) for item in value.values())
    if kind in (int, float):
        return isinstance(value, (int, kind)) and not isinstance(value, bool) and abs(value) < _LARGEST
    return kind is Json or (isinstance(kind, type) and isinstance(value, kind))
