"""AAHP's TRUST.md: how each claim is known, and until when."""

import re
from collections.abc import Iterable

from passdown.contract import Finding, Source
from passdown.interchange.errors import located
from passdown.interchange.fields import Fields, timestamp
from passdown.interchange.formats import markdown
from passdown.interchange.items import Collector, first_source, is_first_hand

_DAY = 86400
_DEFAULT_DAYS = 3  # AAHP lets nothing stay verified for ever, and suggests this much for a fact that may change.
_COLUMNS = ("Property", "Status", "Provenance", "Last Verified", "Agent", "TTL", "Expires", "Notes")
_PROVENANCE = {"tool": "tool_verified", "user": "human_confirmed", "inference": "model_claim"}
_SOURCES: dict[str, Source] = {
    **dict.fromkeys(("source_verified", "tool_verified", "test_verified", "runtime_observed"), "tool"),
    "human_confirmed": "user",
}
_STATUSES = ("verified", "assumed", "untested")
_OUR_NOTE = re.compile(r"(?:^|; )(confidence|until) (\d[\d.:TZe+-]{0,30})(?=;|$)")
_TTL = re.compile(r"(\d{1,5}) ?(?:d|days?)", re.IGNORECASE)

GROUNDING = """\
# Grounding

The Provenance column of TRUST.md says how each claim is known.

| Provenance | Known from | Can be `verified` |
|---|---|---|
| `tool_verified` | A recorded tool call that succeeded | Yes, until it expires |
| `human_confirmed` | The user's own words | Yes, until it expires |
| `model_claim` | An agent's inference | No |

Passing a claim on never makes it more certain.
"""


def table(findings: Iterable[Finding], now: float) -> list[str]:
    return markdown.table_lines(_COLUMNS, (_row(finding, now) for finding in findings))


def _row(finding: Finding, now: float) -> list[str]:
    grounded = is_first_hand(finding)
    made, expiry = finding.at or now, finding.expires_at
    if grounded and expiry is None:
        expiry = made + _DEFAULT_DAYS * _DAY
    fresh = expiry is None or now < expiry
    notes = [f"confidence {finding.confidence}"] * (finding.confidence is not None)
    # The column holds a date, which could add most of a day's trust.
    notes += [f"until {timestamp(expiry)}"] if expiry is not None else []
    return [
        finding.text,
        "untested" if finding.verify else "verified" if grounded and fresh else "assumed",
        _PROVENANCE[first_source(finding)],
        timestamp(made)[:10] if grounded else "",
        finding.author,
        f"{max(0, int(expiry // _DAY - made // _DAY))}d" if grounded and expiry is not None else "",
        "" if expiry is None else timestamp(expiry)[:10],
        "; ".join(notes),
    ]


def read(lines: list[str], out: Collector) -> list[str]:
    """Returns the lines that are not part of a trust table."""
    rows, rest = markdown.read_tables(lines, {"property", "status"})
    for number, cells in rows:
        with located(f"line {number}"):
            # People dress a status in bold, a tick or a remark.
            words = re.findall("[a-z]+", cells.get("status", "").lower())
            row = Fields({**cells, "status": next(iter(words), "")})
            status, notes = row.choice("status", _STATUSES), row.text("notes", "")
            ours = Fields(dict(_OUR_NOTE.findall(notes)), "notes")
            remark = _OUR_NOTE.sub("", notes).strip("; ")
            provenance = row.text("provenance", "tool_verified" if status == "verified" else "").strip("`").lower()
            out.add(
                Finding,
                text=row.text("property") + (f" ({remark})" if remark else ""),
                author=row.text("agent", out.author),
                source=_SOURCES.get(provenance, "inference"),
                confidence=ours.number("confidence", 1),
                expires_at=_expiry(row, ours.time("until")),
                verify=status == "untested",
            )
    return rest


def _expiry(row: Fields, exact: float | None) -> float | None:
    last_day = row.time("expires")
    if last_day is None and (ttl := _TTL.fullmatch(row.text("ttl", ""))) and (verified := row.time("last verified")):
        last_day = verified + int(ttl[1]) * _DAY
    if last_day is None:
        return None
    # An agent that verified it again has moved the date, and may have left the note.
    return exact if exact is not None and last_day <= exact < last_day + _DAY else last_day + _DAY
