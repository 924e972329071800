"""Reports as one HTML page with no script and no outside file. Every piece of text goes through `escape`."""

from collections.abc import Sequence
from html import escape
from importlib.resources import files

from passdown.audits.losses import Loss
from passdown.audits.reports.causes import causes
from passdown.audits.reports.findings import Findings, count_kinds
from passdown.audits.reports.following import Trail
from passdown.audits.reports.marks import Span, marked
from passdown.audits.reports.terminal import headline, overall_headline, survival, where
from passdown.audits.traces.hops import Hop
from passdown.contract.text import count_of, printable

_OPEN_HOPS = 12


def page(reports: Sequence[Findings], trail: Trail | None = None) -> str:
    losses = [loss for report in reports for loss in report.losses]
    severity = {loss.kind: loss.severity for loss in losses}
    totals = "".join(
        f'<li class="{severity[kind]}"><b>{count:,}</b> {kind.replace("_", " ")}</li>'
        for kind, count in count_kinds(losses).items()
    )
    if len(reports) == 1:
        title, subtitle, body = headline(reports[0]).capitalize(), reports[0].source, _report(reports[0])
    else:
        title = overall_headline(reports)
        subtitle = f"{count_of(sum(len(report.hops) for report in reports), 'hop')} checked"
        body = "".join(
            f"<section><h2>{cause.title.capitalize()} <small>{_text(cause.pair)}: {cause.extent}</small></h2>"
            f"{''.join(_loss(loss, hop, f'{source}, ') for source, loss, hop in cause.cases)}</section>"
            for cause in causes(reports)
        )
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">"
        f"<title>Passdown audit: {_text(title)}</title><style>{style}</style></head><body><main>"
        f'<header><p class="brand">Passdown audit</p><h1>{_text(title)}</h1><p class="quiet">{_text(subtitle)}</p>'
        f'<ul class="totals">{totals}</ul></header>{_trail(trail) if trail else ""}{body}'
        '<footer class="quiet">Findings come from rules about English and can be wrong. Read the two quotations '
        "before you act.</footer>"
        "</main></body></html>\n"
    )


def _text(text: str) -> str:
    return escape(printable(text))


def _report(report: Findings) -> str:
    warnings = "".join(f'<p class="warning">{_text(warning)}</p>' for warning in report.warnings)
    losses = "".join(_loss(loss, report.hops[loss.hop - 1]) for loss in report.losses)
    charted = len(report.hops) > 1 or any(hop.history for hop in report.hops)
    return warnings + (_chart(report.hops) if charted else "") + losses


def _chart(hops: Sequence[Hop]) -> str:
    rows = []
    for hop in hops:
        share, words = survival(hop)
        bar = (
            '<div class="bar none"></div>'
            if share is None
            else f'<div class="bar"><i style="width:{share:.0%}"></i></div>'
        )
        rows.append(
            f'<tr><td class="quiet">{hop.number}</td><td>{_text(hop.label)} <span class="quiet">{hop.kind}</span></td>'
            f'<td>{bar}</td><td class="quiet">{words}</td></tr>'
        )
    opened = " open" if len(hops) <= _OPEN_HOPS else ""
    return (
        f'<details class="card"{opened}><summary>What survived each hop</summary><table>{"".join(rows)}</table>'
        "</details>"
    )


def _loss(loss: Loss, hop: Hop, source: str = "") -> str:
    sent, received = marked(loss)
    outcome = "The receiver got" if hop.given_id == loss.received_id else "The receiver did"
    left, right = _side("The sender had", loss.sent_id, sent, "del"), _side(outcome, loss.received_id, received, "ins")
    return (
        f'<article class="card {loss.severity}"><h3>{loss.title.capitalize()} '
        f"<small>{_text(source + where(loss, hop))}</small></h3>"
        f'<p>{_text(loss.why)}</p><div class="sides">{left}{right}</div></article>'
    )


def _side(label: str, entry_id: str | None, spans: list[Span], tag: str) -> str:
    quote = "".join(f"<{tag}>{_text(span.text)}</{tag}>" if span.changed else _text(span.text) for span in spans)
    nothing = '<span class="quiet">Nothing about it.</span>'
    return (
        f"<figure><figcaption>{label} <code>{_text(entry_id or '')}</code></figcaption>"
        f"<blockquote>{quote or nothing}</blockquote></figure>"
    )


def _trail(trail: Trail) -> str:
    steps = "".join(
        f'<li class="{"good" if seen.verdict == "given good information" else "high"}">'
        f"<b>{seen.state.capitalize()}</b> at hop {seen.hop}, "
        f"{_text(seen.sender)} → {_text(seen.receiver)}: {seen.verdict}"
        f'<p class="quiet">{_text(seen.received)}</p><p>{_text(seen.note)}</p></li>'
        for seen in trail.sightings
    )
    return (
        f'<section class="card"><h3>Following <code>{_text(trail.entry_id)}</code></h3>'
        f"<blockquote>{_text(trail.text)}</blockquote>"
        f'<ol class="trail">{steps}</ol><p><b>{_text(trail.conclusion)}</b></p></section>'
    )
