"""What an audit found, as plain data."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from passdown.audits.losses import KINDS, Kind, Loss
from passdown.audits.traces.hops import Hop


@dataclass(frozen=True, kw_only=True, repr=False)
class Findings:
    source: str
    hops: tuple[Hop, ...]
    losses: tuple[Loss, ...]
    """Worst first."""
    warnings: tuple[str, ...] = ()


def count_kinds(losses: Iterable[Loss]) -> dict[Kind, int]:
    found = Counter(loss.kind for loss in losses)
    return {kind: found[kind] for kind in KINDS if found[kind]}
