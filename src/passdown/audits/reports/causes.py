"""The losses of many traces, grouped by their cause and by the pair of agents."""

from collections.abc import Sequence
from typing import NamedTuple

from passdown.audits.losses import KINDS, Loss
from passdown.audits.reports.findings import Findings
from passdown.audits.traces.hops import Hop
from passdown.contract.text import count_of


class Cause(NamedTuple):
    title: str
    pair: str
    cases: list[tuple[str, Loss, Hop]]
    """Each loss, with the name of its trace."""

    @property
    def extent(self) -> str:
        traces = count_of(len({source for source, _, _ in self.cases}), "trace")
        return f"{count_of(len(self.cases), 'time')} in {traces}"


def causes(reports: Sequence[Findings]) -> list[Cause]:
    """Worst first, and then commonest first."""
    found: dict[tuple[bool, int, str], Cause] = {}
    for report in reports:
        for loss in report.losses:
            hop = report.hops[loss.hop - 1]
            key = loss.possible, KINDS.index(loss.kind), hop.label
            found.setdefault(key, Cause(loss.title, hop.label, [])).cases.append((report.source, loss, hop))
    return [found[key] for key in sorted(found, key=lambda key: (*key[:2], -len(found[key].cases)))]
