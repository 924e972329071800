"""How much of what the work went on to need is in a brief, against simpler ways to fit the same size.

python -m benchmarks.fidelity DATA_FOLDER [CHART.svg]
"""

import random
import re
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.fidelity_cases import Case, as_text, coding_cases, compaction_cases, shows, support_cases
from passdown.briefs.compiler import compile_brief
from passdown.briefs.size import Size
from passdown.extract import extract

RESAMPLES = 1000
SIZES = {"support": (1000, 2000, 4000), "coding": (3000, 6000, 12_000, 24_000)}
METHODS: dict[str, Callable[[Case, int], str]] = {
    "Passdown": lambda case, chars: compile_brief(extract(case.before), size=Size(max_chars=chars)).text,
    "Keep the end": lambda case, chars: as_text(case.before.turns)[-chars:],
    "Drop tool results": lambda case, chars: as_text(case.before.turns, results=False)[-chars:],
}


class Share(NamedTuple):
    kept: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.kept:.2f} ({self.low:.2f}–{self.high:.2f})"


def shares(cases: list[Case], texts: list[str]) -> dict[str, Share]:
    """Pooled recall, with a 95% interval from resampling whole runs, since cuts of one run are alike."""
    tallies: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(lambda: [0, 0]))
    for case, text in zip(cases, texts, strict=True):
        flat = " ".join(re.sub(r"(?m)^[ \t>]+", "", text).split())
        for kind, values in case.needed.items():
            for value in values:
                tally = tallies[kind][case.run]
                tally[0] += value in flat if " " in value else shows(flat, value)
                tally[1] += 1
    return {kind: _with_interval(list(tallies[kind].values())) for kind in cases[0].needed}


def _with_interval(runs: list[list[int]]) -> Share:
    def recall(sample: list[list[int]]) -> float:
        return sum(kept for kept, _ in sample) / sum(needed for _, needed in sample)

    chance = random.Random(1)
    spread = sorted(recall(chance.choices(runs, k=len(runs))) for _ in range(RESAMPLES))
    return Share(recall(runs), spread[RESAMPLES // 40], spread[-RESAMPLES // 40])


def print_table(title: str, cases: list[Case], rows: dict[tuple[object, str], dict[str, Share]]) -> None:
    kinds = list(cases[0].needed)
    print(f"\n{title}: {len(cases)} cuts of {len({case.run for case in cases})} runs\n")
    print(
        f"| Characters | Method | {' | '.join(kind.capitalize() for kind in kinds)} |\n|---|---|{'---|' * len(kinds)}"
    )
    for (size, method), found in rows.items():
        print(f"| {size} | {method} | {' | '.join(str(found[kind]) for kind in kinds)} |")


def draw(curves: dict[str, dict[tuple[object, str], dict[str, Share]]], path: Path) -> None:
    from benchmarks.charts import panels, save

    shown = [("support", "values"), ("coding", "files"), ("coding", "symbols")]
    figure, axes = panels(len(shown))
    for axis, (suite, kind) in zip(axes, shown, strict=True):
        for method in METHODS:
            kept, low, high = zip(*(curves[suite][size, method][kind] for size in SIZES[suite]), strict=True)
            axis.plot(SIZES[suite], kept, marker="o", label=method)
            axis.fill_between(SIZES[suite], low, high, alpha=0.15)
        axis.set(title=f"{suite.capitalize()}: {kind} needed later", xscale="log", ylim=(0, 1.02), xlabel="characters")
        axis.set_xticks(SIZES[suite], [f"{size:,}" for size in SIZES[suite]])
        axis.minorticks_off()
    axes[0].set_ylabel("share kept")
    axes[-1].legend(loc="lower right", frameon=False)
    save(figure, path)


def main(data: Path, chart: Path | None = None) -> None:
    curves = {}
    for suite, find in (("support", support_cases), ("coding", coding_cases)):
        cases = list(find(data))
        curves[suite] = {
            (size, method): shares(cases, [shorten(case, size) for case in cases])
            for size in SIZES[suite]
            for method, shorten in METHODS.items()
        }
        print_table(suite.capitalize(), cases, curves[suite])
    cases = list(compaction_cases(data))
    methods = {**METHODS, "The real summary": lambda case, _: case.real_summary}
    rows = {
        ("The summary's", method): shares(cases, [shorten(case, len(case.real_summary)) for case in cases])
        for method, shorten in methods.items()
    }
    print_table("Compactions", cases, rows)
    if chart:
        draw(curves, chart)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
