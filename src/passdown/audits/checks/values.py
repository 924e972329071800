"""The values that mattered at a hop: the user gave them, the task turns on them, or the receiver needed them."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator

from passdown.audits.checks.checked import Checked
from passdown.audits.evidence.calls import quote_call
from passdown.audits.language.identifiers import identifiers
from passdown.audits.language.words import share
from passdown.audits.losses import Difference
from passdown.audits.traces.crossings import Crossing
from passdown.audits.traces.knowledge import argument_identifiers, last_up_to
from passdown.audits.wording.values import lost_identifier, lost_quantity
from passdown.contract import Call

_ORDERS = 30
_CALLS = 200
_NEXT_CALLS = 60
_WHOSE = re.compile(r'"((?:user|customer|account|member|client|patient)_?id)": ?"([\w.@-]{4,80})"', re.IGNORECASE)
_NAMES_AN_ID = re.compile(r"(?:^|_)id$|[a-z]Id$")


def check_values(hop: Crossing) -> Iterator[Checked]:
    if hop.history or hop.kind == "reply":
        return
    calls = hop.had.latest(Call, hop.seq, _CALLS)
    later = hop.calls[:_NEXT_CALLS]
    needed = {value: call for call in reversed(later) for _, value in argument_identifiers(call)}
    seen: set[str] = set()
    found = []
    for value, checked in (*_from_the_user(hop, calls, needed), *_from_the_work(hop, calls, needed)):
        if value.lower().lstrip("#") not in seen and checked.entry_id not in hop.excused:
            seen.add(value.lower().lstrip("#"))
            found.append(checked)
    yield from _for_a_person(found, hop, calls) if hop.kind == "person" else found


def _for_a_person(found: list[Checked], hop: Crossing, calls: list[Call]) -> Iterator[Checked]:
    """A person can find the case by any one of its ids, so the loss is a note that has none. It is one finding."""
    keys = {value for call in calls for name, value in argument_identifiers(call) if _NAMES_AN_ID.search(name)}
    keys |= {value for order in hop.had.orders[-_ORDERS:] for _, value in identifiers(order.text[:2000])}
    findable = any(hop.passage.has_identifier(key) for key in keys if _is_key(key, calls))
    for checked in found:
        lost = checked.difference
        if lost and not lost.possible and " became " not in lost.why:
            why = f"{lost.why}. The note has no id to find the case by"
            whole = lost._replace(why=why, received=hop.passage.text)
            lost, findable = (lost._replace(possible=True) if findable else whole), True
        yield checked._replace(difference=lost)


def _from_the_user(hop: Crossing, calls: list[Call], needed: dict[str, Call]) -> Iterator[tuple[str, Checked]]:
    orders = last_up_to(hop.had.orders, hop.seq, _ORDERS)
    needed_names = {name.lower().lstrip("#") for value in needed for name in (value, value.rpartition("/")[2])}
    outcomes = (
        {value.lower(): call.outcome for call in calls for _, value in argument_identifiers(call)}
        if orders and hop.is_whole_handover
        else {}
    )
    for order in orders:
        sent = hop.had.passage(order)
        for clause in sent.clauses:
            # The receiver is being asked to do what this very sentence asks.
            retold = order is orders[-1] and len(sent.clauses) <= 12 and _is_retold(clause.terms, hop)
            for _, value in clause.identifiers:
                if is_needed := value.lower().lstrip("#").rpartition("/")[2] in needed_names:
                    why = "the user gave it, and the receiver went on to need it"
                elif hop.is_whole_handover and outcomes.get(value.lower()) != "failed":
                    why = "the user gave it, and would have to give it again"
                elif (
                    retold
                    or hop.passage.has_identifier(value)
                    or (hop.kind == "compaction" and order is orders[-1] and len(sent.clauses) <= 12)
                ):
                    why = "the task turns on it"
                else:
                    continue
                lost = None if hop.passage.has_identifier(value) else lost_identifier(value, clause, sent, hop.passage)
                # A path can be searched for, and an option that was picked is no key to the case.
                doubtful = not is_needed and ("/" in value or (hop.kind == "person" and not _is_key(value, calls)))
                yield value, Checked(order.id, lost and lost._replace(why=f"{lost.why}: {why}", possible=doubtful))
            for quantity in clause.quantities if retold and clause.command else ():
                lost = (
                    None if hop.passage.has_quantity(quantity) else lost_quantity(quantity, clause, sent, hop.passage)
                )
                yield quantity.text, Checked(order.id, lost)


def _is_key(value: str, calls: list[Call]) -> bool:
    """Whether it names a record. One that the sender passed to a tool as something other than an id does not."""
    uses = [(name, json.dumps(given)) for call in calls for name, given in call.args.items()]
    names = [name for name, given in uses if value in given]
    return not names or any(map(_NAMES_AN_ID.search, names))


def _is_retold(subject: frozenset[str], hop: Crossing) -> bool:
    if hop.kind == "compaction" or len(hop.task or hop.given) > 1500:
        return False
    return any(share(subject, clause.terms) >= 0.5 for clause in hop.retelling.clauses.about(subject))


def _from_the_work(hop: Crossing, calls: list[Call], needed: dict[str, Call]) -> Iterator[tuple[str, Checked]]:
    if hop.kind == "handoff":
        return  # Its receiver can read any call by its id.
    uses: dict[str, dict[str, Call]] = defaultdict(dict)
    for call in calls:
        if call.outcome == "ok" and any(map(_NAMES_AN_ID.search, call.args)):
            for name, value in argument_identifiers(call):
                if _NAMES_AN_ID.search(name):
                    uses[name].setdefault(value, call)
        if hop.is_whole_handover and isinstance(call.result, str):
            for name, value in _WHOSE.findall(call.result[:5000]):
                uses[name].setdefault(value, call)
    for name, values in uses.items():
        for value, call in values.items():
            if value in needed:
                yield _look_for(value, call, hop, "the sender had it, and the receiver went on to need it")
            # One value for a parameter is what the case is about. Many values are a search.
            elif hop.is_whole_handover and len(values) == 1 and not call.changed:
                yield _look_for(value, call, hop, f"the sender already knew this {name}")


def _look_for(value: str, call: Call, hop: Crossing, why: str) -> tuple[str, Checked]:
    if hop.passage.has_identifier(value):
        return value, Checked(call.id, None)
    quote = quote_call(call)
    if value not in quote:
        quote = f"{call.tool}({value})" if "/" in value else f"{quote} → {value}"
    return value, Checked(
        call.id, Difference("value_lost", quote, "", f"{value.rpartition('/')[2]} is gone: {why}", value)
    )
