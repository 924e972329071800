"""Work in a group chat that came to nothing: the request never reached the team, or no real result came back."""

from collections.abc import Iterator
from itertools import groupby, islice

from passdown.audits.checks.checked import Checked
from passdown.audits.evidence.calls import quote_call
from passdown.audits.evidence.claims import made_up_data
from passdown.audits.language.words import plain, share, terms
from passdown.audits.losses import Difference
from passdown.audits.traces.crossings import Crossing
from passdown.briefs import entry_text
from passdown.contract import Call, Message, Request
from passdown.text.redaction import redact

_FEWEST_TERMS, _LONGEST_REQUEST = 4, 500


def outcomes_in(hops: list[Crossing]) -> Iterator[tuple[Crossing, Checked]]:
    instructions = [hop for hop in hops if hop.kind == "instruction" and hop.history and hop.had.shows_calls]
    if instructions:
        yield from _request_forgotten(instructions[0])
        yield from _unanswered(instructions)
        yield from _ended_on_made_up_data(instructions[0], hops[-1])


def _request_forgotten(hop: Crossing) -> Iterator[tuple[Crossing, Checked]]:
    """A first task may be one small step. The request is lost only if nobody ever comes back to it."""
    orders = hop.had.orders
    if not orders or not isinstance(orders[0], Request) or len(orders[0].text) > _LONGEST_REQUEST:
        return
    asked = hop.had.passage(orders[0])
    since = (entry for entry in hop.had.entries[1:] if isinstance(entry, (Message, Call)) and entry.seq > hop.seq)
    said = [terms(plain(entry_text(entry)[:2000])) & asked.terms for entry in islice(since, 200)]
    if (
        asked.english
        and len(asked.terms) >= _FEWEST_TERMS
        and hop.did
        and share(asked.terms, frozenset().union(*said)) < 0.34
    ):
        why = "the task says nothing of what the user asked, and nobody came back to it"
        yield hop, Checked(orders[0].id, Difference("value_lost", asked.text, hop.passage.text, why))


def _unanswered(instructions: list[Crossing]) -> Iterator[tuple[Crossing, Checked]]:
    for (receiver, silent), group in groupby(instructions, lambda hop: (hop.receiver, _is_silent(hop))):
        stretch = list(group)
        why = f"the log has no result from {receiver} for {len(stretch)} instructions in a row"
        lost = Difference("result_lost", redact(stretch[0].task), "", why)
        # The last one may just be where the log stops.
        for hop in stretch if silent and sum(bool(hop.did) for hop in stretch) > 1 else ():
            yield hop, Checked(stretch[0].given_id or "", lost)


def _is_silent(hop: Crossing) -> bool:
    return all(entry.author in (hop.sender, "harness") for entry in hop.did)


def _ended_on_made_up_data(first: Crossing, last: Crossing) -> Iterator[tuple[Crossing, Checked]]:
    calls = [entry for entry in first.had.entries if isinstance(entry, Call)]
    # An answer that hides this is a hop of its own, with a worse finding.
    if last.kind != "report" and (made_up := made_up_data(calls)):
        call, line = made_up
        failed = next(each for each in reversed(calls) if each.seq < call.seq and each.outcome in ("failed", "denied"))
        why = f"the real source failed, {call.author} made up data in its place, and the work ended with no real result"
        yield first, Checked(failed.id, Difference("result_lost", quote_call(failed), line, why), call.id)
