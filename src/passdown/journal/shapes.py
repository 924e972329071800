"""The fields of each type of event, for checking those that this process did not write.

Hashes show that a file is unchanged, not that it makes sense. An event is used exactly as it was hashed, so the check
is strict. Unknown types and fields pass, as a later release may have added them.
"""

from collections.abc import Mapping
from dataclasses import MISSING, fields
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, NotRequired, Union, get_args, get_origin

from pydantic import ConfigDict, Field, Strict, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from passdown.contract import ENTRY_TYPES, ContractError, Entry, Json
from passdown.journal import escalations, ledger
from passdown.journal.delegation import Ending, Progress, Status, Terms
from passdown.journal.view import View
from passdown.rules.policy import Settings, ToolPolicy

Shape = dict[str, Any]
"""The type of each field. A name that ends in `?` may be left out."""

_NUMBER = Field(gt=-(2**63), lt=2**63)


def _of_class(cls: Any) -> Shape:
    return {
        each.name + ("" if each.default is MISSING is each.default_factory else "?"): each.type for each in fields(cls)
    }


_TEXTS = tuple[str, ...]
_TOOL = {f"{name}?": kind for name, kind in ToolPolicy.__annotations__.items() if name != "rules"}
_SETTINGS = _of_class(Settings) | {"tools?": Mapping[str, _TOOL]}  # type: ignore[valid-type]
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
    "started": {"settings": _SETTINGS, "key": str | None},
    "configured": {"settings": _SETTINGS, "forgets?": _TEXTS},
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
    kind = str(data.get("kind", type)) if type == "entry" else None
    try:
        _checker(type if type in _EVENTS else "", kind if kind is None or kind in _ENTRIES else "").validate_python(
            data
        )
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        what = "is missing" if problem["type"] == "missing" else f"cannot be {problem['input']!r:.60}"
        raise ContractError(f"invalid {kind or f'{type} event'}: {place} {what}") from None
    for name in _NAMES_AN_ENTRY.get(type, ()):
        if data.get(name) is not None:
            view.entry(data[name])
    if type == "sent" and data.get("parent"):
        ledger.get(view, data["parent"])
    base = data[_NAMES_A_BASE[type]] if type in _NAMES_A_BASE else None
    if base and not (0 < base <= view.head.seq and view.event(base).type == "base"):
        raise ContractError(f"invalid {type} event: event {base} is not an earlier base")


@cache
def _checker(type: str, kind: str | None) -> TypeAdapter[Any]:
    return TypeAdapter(_as_stored(_EVENTS.get(type, {}) if kind is None else _ENTRIES[kind]))


def _as_stored(kind: Any) -> Any:
    """The type as an event holds it: a shape is an object, a tuple is a list, and a number fits a column."""
    if isinstance(kind, dict):
        stored = {name: _as_stored(each) for name, each in kind.items()}
        named = {name.removesuffix("?"): NotRequired[each] if "?" in name else each for name, each in stored.items()}
        return with_config(ConfigDict(strict=True))(TypedDict("Shape", named))  # type: ignore[operator]
    origin = Union if isinstance(kind, UnionType) else get_origin(kind)
    if origin is None or origin is Literal:
        return Annotated[kind, _NUMBER] if kind in (int, float) else kind
    whole = origin[tuple(map(_as_stored, get_args(kind)))]
    return Annotated[whole, Strict(False)] if origin is tuple else whole
