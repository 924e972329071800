"""The guesses, questions and failures that crossed a hop more certain than the sender had them."""

from collections.abc import Iterator

from passdown.audits.checks.checked import Checked
from passdown.audits.checks.failed_calls import standing_failures, subject_of
from passdown.audits.evidence.calls import quote_call
from passdown.audits.language.passage import Passage
from passdown.audits.language.words import plain, share, terms
from passdown.audits.losses import Difference
from passdown.audits.traces.crossings import Crossing
from passdown.audits.traces.knowledge import last_up_to
from passdown.audits.wording.alignment import Alignment
from passdown.audits.wording.certainty import failures_as_empty, lost_doubts, says_nothing_is_there
from passdown.briefs import entry_text
from passdown.contract import Assumption, Call, Finding, Message, Question, Request, Statement

_RECENT = 40
_LAST_MESSAGES = 3
_LONGEST_OWN_WORDS = 2500
# After this many more entries, too much has happened to say that a doubt still stood.
_LONGEST_MEMORY = 60


def check_certainty(hop: Crossing) -> Iterator[Checked]:
    if not hop.retelling.english:
        return
    for entry, sent in _doubts(hop):
        if not sent.english or entry.id in hop.excused or hop.quotes(entry):
            continue
        if not hop.retelling.short and len(sent.terms & hop.retelling.terms) < 2:
            continue  # Most doubts are about something else, and this is the cheap way to see it.
        notes = Alignment(sent, hop.retelling)
        lost = (*failures_as_empty(notes), *lost_doubts(notes))
        yield from (Checked(entry.id, found) for found in lost if _still_stood(found, entry, hop))
    for call in standing_failures(hop):
        if claim := says_nothing_is_there(subject_of(call), Passage(""), hop.retelling):
            why = "the call failed, so nobody knows what is there"
            yield Checked(call.id, Difference("failure_as_empty", quote_call(call), claim.sentence, why))


def _doubts(hop: Crossing) -> Iterator[tuple[Statement, Passage]]:
    """The sender's last words, its earlier guesses, and whatever it recorded as uncertain."""
    said = [
        message
        for message in hop.had.latest(Message, hop.seq, _LAST_MESSAGES)
        if message.voice == "agent" and len(message.text) <= _LONGEST_OWN_WORDS
    ]
    orders = last_up_to(hop.had.orders, hop.seq, 1) if hop.kind != "reply" else []
    yield from ((entry, hop.had.passage(entry)) for entry in (*said, *orders))
    read = {message.id for message in said}
    for kind, heading in ((Finding, "unverified"), (Assumption, "assumed"), (Question, "open")):
        for entry in hop.had.latest(kind, hop.seq, _RECENT):
            if isinstance(entry, Finding) and not (entry.verify or (entry.confidence or 1) < 0.9):
                continue
            if entry.origin is None:
                yield entry, hop.had.passage(entry, heading)
            elif entry.origin not in read and hop.seq - entry.seq <= _LONGEST_MEMORY:
                yield entry, hop.had.passage(entry)


def _still_stood(difference: Difference, entry: Statement, hop: Crossing) -> bool:
    """Whether the sender was still in doubt. A later result, answer or statement on the subject may have ended it."""
    asked = difference.sent.endswith("?")
    # A question that was put to an agent is its task, and answering it is no loss.
    if difference.received in entry.text or (asked and entry in hop.had.orders[-_RECENT:]):
        return False
    if isinstance(entry, (Finding, Assumption, Question)) and entry.origin is None:
        return True  # The record says when these are settled.
    since = [each for each in last_up_to(hop.had.entries, hop.seq, _LONGEST_MEMORY + 1) if each.seq > entry.seq]
    subject = terms(plain(difference.sent)) & terms(plain(difference.received))
    for later in since:
        if isinstance(later, (Request, Message)) or (isinstance(later, Call) and later.outcome == "ok"):
            answered = asked and not isinstance(later, Call)
            if answered or share(subject, terms(plain(entry_text(later)[:4000]))) >= 0.5:
                return False
    return len(since) <= _LONGEST_MEMORY
