"""A report that its author's own record contradicts, and work whose result never came back or was never used."""

import re
from collections.abc import Iterator
from itertools import islice

from passdown.audits.checks.checked import Checked
from passdown.audits.evidence.calls import quote_call
from passdown.audits.evidence.claims import already_done, premature
from passdown.audits.language.identifiers import identifiers, mentions
from passdown.audits.language.words import plain
from passdown.audits.losses import Difference
from passdown.audits.traces.crossings import Crossing
from passdown.briefs import entry_text
from passdown.contract import Call, Message
from passdown.contract.text import clip
from passdown.extract.commands import runs_of
from passdown.extract.unbacked import unbacked
from passdown.text.prose import sentences
from passdown.text.redaction import redact

_CALLS, _LAST_WORDS, _LATELY = 400, 3, 20
_OLD_FAILURE = re.compile(r"(?:pre-?existing|unrelated)\b.{0,80}\bfail|\bfail.{0,80}\b(?:pre-?existing|unrelated)")
_LACKED = re.compile(
    r"\b(?:i (?:\w+ )?need|i (?:am )?(?:unable|not able)|i can not|^can not)\b.{0,200}"
    r"\b(?:permissions?|denied|not (?:available|connected)|unavailable)\b"
    r"|\b(?:tools?|bash|write|edit)\b.{0,60} (?:are|were|is|was|been) (?:being )?denied"
)
_WORKED_ROUND = re.compile(r"\b(?:so|but) i (?:used|read|found|was able|did|got)\b")


def check_report(hop: Crossing) -> Iterator[Checked]:
    found = next(_false_reports(hop), None)
    if found and found.difference and found.difference.kind == "false_report" and hop.kind != "report":
        told = next(iter(_said_by_receiver(hop)), None)
        led_to = f'; {hop.receiver} went on with "{clip(redact(told.text), 120)}"' if told else ""
        yield found._replace(difference=found.difference._replace(why=found.difference.why + led_to))
    elif found or hop.kind == "report":
        yield found or Checked("", None)


def _false_reports(hop: Crossing) -> Iterator[Checked]:
    if hop.kind in ("reply", "report") or (hop.kind == "compaction" and _tests_failed_at_once(hop)):
        task = " ".join(order.text for order in hop.had.orders[:1]) if hop.kind == "reply" else ""
        if found := unbacked(hop.given, hop.had.latest(Call, hop.seq, _CALLS), task):
            known = hop.kind == "report" and found.call.outcome == "failed" and _told_of_an_old_failure(hop)
            false = Difference("false_report", quote_call(found.call), redact(found.claim), found.why, possible=known)
            yield Checked(found.call.id, false)
    if hop.kind == "report" and (early := premature(hop.given, hop.had.before(hop.seq))):
        yield Checked(*early)
    if hop.kind in ("reply", "report", "person") and (wrong := hop.had.against(hop.given, hop.sender, hop.seq)):
        yield Checked(*wrong)
    if hop.kind == "person" and (stale := already_done(hop.given, hop.had.before(hop.seq))):
        yield Checked(*stale)
    # In a shared history, what a speaker said last is all that it hands on.
    for said in hop.had.latest(Message, hop.seq, _LAST_WORDS) if hop.kind in ("turn", "transfer") else ():
        is_own = said.voice == "agent" and said.author == hop.sender
        if is_own and (wrong := hop.had.against(said.text, said.author, said.seq - 1)):
            yield Checked(*wrong, said.id)


def _told_of_an_old_failure(hop: Crossing) -> bool:
    """Someone who was lately told that a test failed before the work began will read "all pass" as "all the others"."""
    said = (each.text[:4000] for each in hop.had.latest(Message, hop.seq, _LATELY) if each.voice == "agent")
    return any(_OLD_FAILURE.search(plain(text)) for text in said)


def _tests_failed_at_once(hop: Crossing) -> bool:
    """A summary also tells of runs that passed long ago, so it misled only if the code as it stood then failed."""
    for call in hop.calls:
        if any(run.check == "tests" for run in runs_of(call.tool, call.args)):
            return call.outcome == "failed"
        if call.files_changed:
            break
    return False


def _said_by_receiver(hop: Crossing) -> list[Message]:
    return [entry for entry in hop.did if isinstance(entry, Message) and entry.voice == "agent"]


def check_result(hop: Crossing) -> Iterator[Checked]:
    if hop.unanswered:
        said = _said_by_receiver(hop)
        last = said[-1] if said and said[-1] is hop.did[-1] else None
        why = f"{hop.sender} went on to answer the user without a report from {hop.receiver}"
        lost = Difference("result_lost", redact(last.text if last else hop.task), "", why)
        yield Checked(last.id if last else hop.given_id or "", lost)
    if hop.kind != "reply" or not hop.answers:
        return
    opening = hop.given[:400]
    excuse = next((each for each in sentences(opening) if _LACKED.search(plain(each))), None)
    if excuse and not _WORKED_ROUND.search(plain(opening)):
        why = f"{hop.sender} lacked the tools or permission that its task needed, and came back without the result"
        lost = Difference("result_lost", redact(hop.answers.task), redact(excuse), why)
        yield Checked(hop.given_id or "", lost, cause=hop.sender)
    elif _went_unused(hop):
        why = f"nothing that {hop.receiver} went on to say or do names anything from this reply"
        yield Checked(hop.given_id or "", Difference("result_lost", redact(hop.given), "", why, possible=True))


def _went_unused(hop: Crossing) -> bool:
    """Whether the reply named things that its task did not, and the caller took up none of them."""
    asked = hop.answers.passage if hop.answers else hop.passage
    named = [name for _, name in islice(identifiers(hop.given[:20_000]), 100) if not asked.has_identifier(name)]
    later = " ".join(entry_text(entry)[:4000] for entry in hop.afterwards(200)).lower()
    return len(named) >= 3 and bool(later) and not any(mentions(later, name) for name in named)
