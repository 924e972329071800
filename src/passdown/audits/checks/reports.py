"""A report that its author's own calls contradict, and work whose result never came back."""

from collections.abc import Iterator

from passdown.audits.checks.checked import Checked, quote_call
from passdown.audits.losses import Difference
from passdown.audits.traces.crossings import Crossing
from passdown.contract import Call, Message
from passdown.extract.unbacked import unbacked
from passdown.text.redaction import redact

_CALLS = 400


def check_report(hop: Crossing) -> Iterator[Checked]:
    if hop.kind not in ("reply", "report"):
        return
    task = " ".join(order.text for order in hop.had.orders[:1]) if hop.kind == "reply" else ""
    found = unbacked(hop.given, hop.had.latest(Call, hop.seq, _CALLS), task)
    if found:
        told = next((entry for entry in hop.did if isinstance(entry, Message) and entry.voice == "agent"), None)
        led_to = f'; {hop.receiver} went on with "{redact(told.text)[:120]}"' if told else ""
        yield Checked(
            found.call.id, Difference("false_report", quote_call(found.call), redact(found.claim), found.why + led_to)
        )
    elif hop.kind == "report":
        yield Checked("", None)


def check_result_came_back(hop: Crossing) -> Iterator[Checked]:
    said = [entry for entry in hop.did if isinstance(entry, Message) and entry.voice == "agent"]
    why = f"{hop.sender} went on to answer the user without a report from {hop.receiver}"
    if hop.unanswered and said and said[-1] is hop.did[-1]:
        yield Checked(said[-1].id, Difference("result_lost", redact(said[-1].text), "", why))
    elif hop.unanswered:
        yield Checked(hop.given_id or "", Difference("result_lost", redact(hop.task), "", why))
