"""Accounting for every entry."""

from collections.abc import Iterable

from passdown.briefs.brief import Fate, ManifestItem
from passdown.briefs.pieces import Piece
from passdown.briefs.view import View
from passdown.contract import Call, DeadEnd, Request, Rule, Statement
from passdown.text.redaction import HIDDEN


def account_for(view: View, chosen: Iterable[Piece]) -> tuple[ManifestItem, ...]:
    shown: dict[str, Fate] = {}
    said: dict[str, list[str]] = {}
    for piece in chosen:
        if piece.entries:
            intact = not view.has_hidden or HIDDEN not in piece.render()
            for id in piece.entries:
                if shown.get(id) != "kept":
                    shown[id] = "kept" if intact and piece.is_complete() else "shortened"
                said.setdefault(id, []).extend(each.said for each in piece.walk() if each.chosen)
    quoted_from = {view.by_id[id].origin for id in shown}
    shown_rules = {rule.text for rule in view.of(Rule) if shown.get(rule.id) == "kept"}

    items = []
    for entry in view.entries:
        fate: Fate = shown.get(entry.id, "referenced")
        why, origin = "", entry.origin or ""
        if entry.id in view.withheld:
            fate, why = "withheld", view.withheld[entry.id]
        elif fate != "referenced":
            pass
        elif isinstance(entry, Rule) and entry.text in view.declared_texts:
            fate, why = "kept", "a declared rule has the same words"
        elif entry.id in view.replaced_by:
            why = f"replaced by {view.replaced_by[entry.id].id}"
        elif origin in shown and isinstance(entry, Statement) and _is_inside(entry, view, shown[origin], said[origin]):
            fate, why = "kept", f"inside {origin}"
        elif isinstance(entry, Request) and entry.text in shown_rules:
            fate, why = "kept", "shown as a rule"
        elif entry.id in quoted_from:
            fate = "shortened"
        elif entry.id in view.settled_by:
            why = f"settled by {view.settled_by[entry.id].id}"
        items.append(ManifestItem(entry.id, entry.kind, fate, why))
    return tuple(items)


def _is_inside(quoted: Statement, view: View, fate: Fate, said: list[str]) -> bool:
    """Whether what is shown of the turn or call that a statement was found in has that statement."""
    is_failure = isinstance(quoted, DeadEnd) and isinstance(view.by_id[quoted.origin or ""], Call)
    return fate == "kept" or is_failure or quoted.text in " ".join(said)


def lost(vital: Iterable[Piece]) -> dict[str, list[str]]:
    """The ids of the rules, and of the entries with dead ends, that did not fit."""
    losses: dict[str, list[str]] = {"advisory rule": [], "dead end": []}
    for piece in vital:
        if not piece.chosen:
            root = piece.root
            losses["advisory rule" if root.section == "said_rules" else "dead end"].append(root.entries[0])
    return {noun: ids for noun, ids in losses.items() if ids}
