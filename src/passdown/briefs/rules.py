"""Offering the rules that were found in what was said, each beside any later words that bear on it."""

from passdown.briefs.packing import ends_first
from passdown.briefs.pieces import Piece
from passdown.briefs.quoting import hanging
from passdown.briefs.view import View
from passdown.briefs.whole import rule_text
from passdown.contract import Request, Rule
from passdown.contract.text import clip, one_line

TYPED = 1200
"""A longer turn is mostly pasted material, and may be shortened to its passages."""
_LONGEST_LATER = 300


def said_rules(view: View) -> tuple[list[Piece], list[Piece]]:
    """Those that the user typed, and those from pasted text or instructions. The most needed come first."""
    rules = [entry for entry in view.readable if isinstance(entry, Rule) and entry.text not in view.declared_texts]
    if not rules:
        return [], []
    later_words = view.second_thoughts
    new = {entry.id for entry in view.visible}
    typed: list[Piece] = []
    others: list[Piece] = []
    for rule in ends_first(rules):
        later = later_words.get(rule.id)
        if rule.declared or not (rule.id in new or (later and later.request.id in new)):
            continue
        text = view.text(rule_text(rule))
        if later:
            words = f'{later.request.id}: "{clip(one_line(view.text(later.words)), _LONGEST_LATER)}"'
            withdrawn = f"[{rule.id}] No longer in force, withdrawn by the user in {words} It was: "
            text = withdrawn + hanging(view.text(rule.text)) if later.certain else f"{text}\n  Later words, {words}"
        source = view.by_id.get(rule.origin or "")
        is_typed = source is None or (isinstance(source, Request) and len(source.text) <= TYPED)
        piece = Piece(text, (4 if is_typed else 1.2) * len(text) / 100, section="said_rules", order=rule.seq)
        piece.entries = (rule.id,)
        # The turn that it is from need not say it again.
        piece.terms = {mark + line: 0.0 for line in rule.text.split("\n") for mark in ("", "- ")}
        (typed if is_typed else others).append(piece)
    # A long opening turn is most often the assignment, and a long later one is something that was looked up.
    opening = next((entry.id for entry in view.readable if isinstance(entry, Request)), "")
    return typed, sorted(others, key=lambda piece: view.by_id[piece.entries[0]].origin != opening)
