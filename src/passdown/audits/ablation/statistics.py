"""Exact tests and intervals for small counts."""

from math import comb, hypot, sqrt

_Z = 1.96


def fisher(hits: int, total: int, other_hits: int, other_total: int) -> float:
    """Fisher's two-sided p-value for the two samples having one rate."""
    all_hits = hits + other_hits
    ways = [comb(total, k) * comb(other_total, all_hits - k) for k in range(min(total, all_hits) + 1)]
    return sum(count for count in ways if count <= ways[hits]) / comb(total + other_total, all_hits)


def wilson(hits: int, total: int) -> tuple[float, float]:
    """The 95% interval of a rate."""
    centre = (hits + _Z**2 / 2) / (total + _Z**2)
    margin = _Z * sqrt(hits * (total - hits) / total + _Z**2 / 4) / (total + _Z**2)
    return max(0.0, centre - margin), min(1.0, centre + margin)


def newcombe(hits: int, total: int, other_hits: int, other_total: int) -> tuple[float, float]:
    """The 95% interval of the first rate minus the second."""
    rate, other = hits / total, other_hits / other_total
    (low, high), (other_low, other_high) = wilson(hits, total), wilson(other_hits, other_total)
    return rate - other - hypot(rate - low, other_high - other), rate - other + hypot(high - rate, other - other_low)
