"""Reports as lines of styled text, for a terminal or an assertion message."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from passdown.audits.losses import Loss
from passdown.audits.reports.causes import causes
from passdown.audits.reports.findings import Findings
from passdown.audits.reports.following import Trail
from passdown.audits.reports.marks import Span, marked
from passdown.audits.traces.hops import Hop
from passdown.contract.text import clip, count_of, one_line

Style = Literal["", "bold", "dim", "high", "medium", "low", "good", "gone", "new"]
Line = list[tuple[str, Style]]

_BAR = 10
_MOST_HOPS = 12
_LABEL = 13
_STATE_MARKS: dict[str, tuple[str, Style]] = {
    "intact": ("●", "good"),
    "in history": ("●", "good"),
    "weakened": ("◐", "medium"),
    "changed": ("◐", "high"),
    "missing": ("○", "high"),
}


def plain_text(lines: Iterator[Line]) -> str:
    return "\n".join("".join(text for text, _ in line).rstrip() for line in lines)


def headline(report: Findings) -> str:
    if not report.hops:
        return "no handoffs found"
    hops = count_of(len(report.hops), "hop")
    return (
        f"{count_of(len(report.losses), 'loss', 'losses')} in {hops}" if report.losses else f"no losses found in {hops}"
    )


def overall_headline(reports: Sequence[Findings]) -> str:
    losses = count_of(sum(len(report.losses) for report in reports), "loss", "losses")
    return f"{losses} in {sum(bool(report.losses) for report in reports):,} of {count_of(len(reports), 'trace')}"


def report_lines(report: Findings, width: int = 100, most: int | None = None) -> Iterator[Line]:
    yield [(one_line(report.source), "bold"), (f": {headline(report)}", "")]
    for loss in report.losses[:most]:
        yield []
        yield from _loss_lines(loss, report.hops[loss.hop - 1], width)
    if most is not None and len(report.losses) > most:
        yield []
        yield [(f"… and {len(report.losses) - most:,} more. --all shows them.", "dim")]
    if len(report.hops) > 1 or any(hop.history for hop in report.hops):
        yield []
        yield from _survival_lines(report.hops)


def many_lines(reports: Sequence[Findings], width: int, most: int | None) -> Iterator[Line]:
    found = causes(reports)
    for cause in found:
        yield [(cause.title, cause.cases[0][1].severity), (f"  {one_line(cause.pair)}: {cause.extent}", "bold")]
        for source, loss, hop in cause.cases[:most]:
            yield [(f"  {one_line(source)}, hop {loss.hop}{_again(loss)}", "dim")]
            yield from ([("  ", ""), *line] for line in list(_loss_lines(loss, hop, width - 2))[1:])
        if most is not None and len(cause.cases) > most:
            yield [(f"  … and {len(cause.cases) - most:,} more. --all shows them.", "dim")]
        yield []
    hops = count_of(sum(len(report.hops) for report in reports), "hop")
    yield [(f"Total: {overall_headline(reports)}", "bold"), (f" ({hops})", "")]
    for cause in found:
        yield [(f"{len(cause.cases):>6,}  {cause.title}", ""), (f"  {one_line(cause.pair)}", "dim")]


def _again(loss: Loss) -> str:
    return f"; again at {clip(', '.join(map(str, loss.also_at)), 40)}" if loss.also_at else ""


def where(loss: Loss, hop: Hop) -> str:
    place = "" if hop.kind == "pair" else f"hop {loss.hop}, {one_line(hop.label)}{_again(loss)}"
    return f"{place} (suggested by the model)".strip() if loss.found_by == "model" else place


def _loss_lines(loss: Loss, hop: Hop, width: int) -> Iterator[Line]:
    sent, received = marked(loss)
    yield [(loss.title, loss.severity), (f"  {where(loss, hop)}", "dim")]
    yield from wrapped([(loss.why, "")], "  ", width)
    yield from _quotation("did" if loss.kind == "false_report" else "had", loss.sent_id, sent, "gone", width)
    yield from _quotation(
        "said" if loss.kind == "false_report" else "got" if hop.given_id == loss.received_id else "did",
        loss.received_id,
        received if loss.received else [],
        "new",
        width,
    )


def _quotation(label: str, entry_id: str | None, spans: list[Span], changed: Style, width: int) -> Iterator[Line]:
    pieces: Line = [(span.text, changed if span.changed else "") for span in spans] or [("nothing about it", "dim")]
    yield from wrapped(
        pieces, f"  {label} {f'[{entry_id}]' if entry_id else ''}".ljust(_LABEL - 1 if entry_id else 5) + " ", width
    )


def wrapped(pieces: Line, opening: str, width: int) -> Iterator[Line]:
    line: Line = [(opening, "dim")]
    used = len(opening)
    for text, style in pieces:
        for word in re.findall(r"\S+ *| +", text):
            if used + len(word.rstrip()) > width and used > len(opening) and line[-1][0].endswith(" "):
                yield line
                line, used = [(" " * len(opening), "")], len(opening)
            line.append((word, style))
            used += len(word)
    yield line


def survival(hop: Hop) -> tuple[float | None, str]:
    """The share of what mattered that arrived, if anything was looked for, and the same in words."""
    if hop.history and not hop.lost:
        return 1.0, "shared history"
    if hop.history:
        return None, f"shared history; {count_of(hop.lost, 'finding')}"
    if not hop.sender_seen:
        return None, "the sender's side is not in the log"
    if not hop.checked:
        return None, "nothing at stake found"
    return 1 - hop.lost / hop.checked, f"{hop.checked - hop.lost} of {hop.checked} arrived"


def _survival_lines(hops: Sequence[Hop]) -> Iterator[Line]:
    shown = list(hops) if len(hops) <= _MOST_HOPS else [hop for hop in hops if hop.lost][:_MOST_HOPS]
    labels = [clip(one_line(hop.label), 40) for hop in shown]
    yield [("What survived each hop", "bold")]
    for hop, label in zip(shown, labels, strict=True):
        share, words = survival(hop)
        filled = round(_BAR * (share or 0))
        bar: Line = (
            [("·" * _BAR, "dim")] if share is None else [("█" * filled, "good"), ("░" * (_BAR - filled), "high")]
        )
        yield [
            (f"{hop.number:>4}  {hop.kind:<12}{label.ljust(max(map(len, labels)))}  ", ""),
            *bar,
            (f"  {words}", "dim"),
        ]
    if len(shown) < len(hops):
        yield [(f"      and {count_of(len(hops) - len(shown), 'other hop')}; --json lists them all", "dim")]


def trail_lines(trail: Trail, width: int = 100) -> Iterator[Line]:
    yield from wrapped([(trail.text, "bold")], f"[{trail.entry_id}] ", width)
    yield []
    if trail.sightings:
        yield [
            ("sent ● ", "dim"),
            *((f"─{mark}", style) for mark, style in (_STATE_MARKS[seen.state] for seen in trail.sightings)),
        ]
        yield []
    for seen in trail.sightings:
        mark, style = _STATE_MARKS[seen.state]
        verdict: Style = "dim" if seen.verdict == "given good information" else "high"
        yield [
            (f"{mark} {seen.state:<11}", style),
            (one_line(f"hop {seen.hop}, {seen.sender} → {seen.receiver}:") + " ", ""),
            (seen.verdict, verdict),
        ]
        for text in (seen.received and seen.received != trail.text and f"got: {seen.received}", seen.note):
            if text:
                yield from wrapped([(text, "")], " " * _LABEL, width)
    yield []
    yield from wrapped([(trail.conclusion, "bold")], "", width)
