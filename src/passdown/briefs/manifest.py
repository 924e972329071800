"""Accounting for every entry."""

from collections.abc import Iterable

from passdown.briefs.brief import Fate, ManifestItem
from passdown.briefs.pieces import Piece
from passdown.briefs.redaction import HIDDEN
from passdown.briefs.view import View
from passdown.contract import Request, Rule, Statement


def account_for(view: View, chosen: Iterable[Piece]) -> tuple[ManifestItem, ...]:
    shown: dict[str, Fate] = {}
    for piece in chosen:
        if piece.entries or piece.quotes:
            intact = not view.has_hidden or HIDDEN not in piece.render()
            for id in piece.entries:
                if shown.get(id) != "kept":
                    shown[id] = "kept" if intact and piece.is_complete() else "shortened"
            shown.update(dict.fromkeys(piece.quotes, "kept" if intact else "shortened"))
    quoted_from = {view.by_id[id].origin for id in shown}
    shown_rules = {rule.text for rule in view.of(Rule) if shown.get(rule.id) == "kept"}

    items = []
    for entry in view.entries:
        fate: Fate = shown.get(entry.id, "referenced")
        why = ""
        source = view.by_id.get(entry.origin or "")
        if entry.id in view.withheld:
            fate, why = "withheld", view.withheld[entry.id]
        elif fate != "referenced":
            pass
        elif isinstance(entry, Rule) and entry.text in view.declared_texts:
            fate, why = "kept", "a declared rule has the same words"
        elif isinstance(entry, Statement) and source and shown.get(source.id) == "kept":
            fate, why = "kept", f"inside {source.id}"
        elif isinstance(entry, Request) and entry.text in shown_rules:
            fate, why = "kept", "shown as a rule"
        elif entry.id in quoted_from:
            fate = "shortened"
        elif entry.id in view.replaced_by:
            why = f"replaced by {view.replaced_by[entry.id].id}"
        elif entry.id in view.settled_by:
            why = f"settled by {view.settled_by[entry.id].id}"
        items.append(ManifestItem(entry.id, entry.kind, fate, why))
    return tuple(items)
