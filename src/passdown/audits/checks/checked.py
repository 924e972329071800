"""What a check yields."""

from typing import NamedTuple

from passdown.audits.losses import Difference
from passdown.calls import call_label
from passdown.contract import Call
from passdown.contract.text import clip, one_line
from passdown.text.redaction import redact


class Checked(NamedTuple):
    """One thing that was looked for: the entry that it came from, and its loss, if it was lost."""

    entry_id: str
    difference: Difference | None
    received_id: str | None = None


def quote_call(call: Call) -> str:
    failure = (
        f" → {clip(one_line(call.error[:1000]), 160) or call.outcome}" if call.outcome in ("failed", "denied") else ""
    )
    return redact(call_label(call.tool, call.args) + failure)
