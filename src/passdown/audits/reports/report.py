"""The result of an audit."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from passdown.audits.losses import KINDS, SEVERITIES, Kind, Loss
from passdown.audits.reports.findings import Findings, count_kinds
from passdown.audits.reports.following import Trail, follow
from passdown.audits.reports.page import page
from passdown.audits.reports.terminal import plain_text, report_lines
from passdown.audits.traces.crossings import Crossing
from passdown.contract import VERSION, Json, UsageError
from passdown.text.redaction import Redactor


@dataclass(frozen=True, kw_only=True, repr=False)
class Report(Findings):
    _crossings: tuple[Crossing, ...] = field(default=(), compare=False)

    def __repr__(self) -> str:
        return f"<Report of {len(self.losses):,} losses in {len(self.hops):,} hops>"

    def __str__(self) -> str:
        return plain_text(report_lines(self))

    def counts(self) -> dict[Kind, int]:
        return count_kinds(self.losses)

    def failing(self, fail_on: str | Iterable[str] = "any") -> list[Loss]:
        """The losses that match any of: `any`, `never`, a kind, or a severity, which takes in those above it."""
        wanted = fail_on_terms(fail_on)
        worst = [SEVERITIES.index(name) for name in SEVERITIES if name in wanted]
        severities = SEVERITIES if "any" in wanted else SEVERITIES[: max(worst, default=-1) + 1]
        return [
            loss for loss in self.losses if not loss.possible and (loss.kind in wanted or loss.severity in severities)
        ]

    def follow(self, thing: str) -> Trail:
        """One rule, claim or value, hop by hop. Name it by its entry's id or by some of its words."""
        return follow(self._crossings, thing)

    def html(self, trail: Trail | None = None) -> str:
        """One page that needs no other file."""
        return page([self], trail)

    def to_json(self) -> dict[str, Json]:
        return {
            "version": VERSION,
            "source": self.source,
            "losses": [loss.to_json() for loss in self.losses],
            "counts": self.counts(),
            "hops": [hop.to_json() for hop in self.hops],
            "warnings": list(self.warnings),
        }


def build_report(source: str, hops: list[Crossing], losses: Iterable[Loss], warnings: Iterable[str] = ()) -> Report:
    ordered = sorted(losses, key=lambda loss: (loss.possible, KINDS.index(loss.kind), loss.hop))
    return Report(
        source=source,
        hops=tuple(hop.as_hop() for hop in hops),
        _crossings=tuple(hops),
        losses=tuple(_without_secrets(ordered, hops)),
        warnings=tuple(dict.fromkeys(warnings)),
    )


def _without_secrets(losses: list[Loss], hops: list[Crossing]) -> Iterable[Loss]:
    """Quotations are already redacted. This hides a secret that was named once and repeated without its name."""
    redactor = Redactor()
    for known in {hop.had for hop in hops} if losses else ():
        for order in known.orders:
            redactor.text(order.text[:20_000])
    for loss in losses:
        if redactor.text(loss.value) == loss.value:  # Leaving a secret out of a handoff is no loss.
            yield replace(
                loss, sent=redactor.text(loss.sent), received=redactor.text(loss.received), why=redactor.text(loss.why)
            )


def fail_on_terms(fail_on: str | Iterable[str]) -> set[str]:
    given = [fail_on] if isinstance(fail_on, str) else fail_on
    wanted = {name.strip() for names in given for name in names.split(",")}
    choices = ("any", "never", *SEVERITIES, *KINDS)
    if unknown := sorted(wanted.difference(choices)):
        raise UsageError(f"cannot fail on {unknown[0]!r}: choose from {', '.join(choices)}")
    return wanted
