"""What the adapters add. The frameworks are in the development environment, so the measuring is done there."""

import re
import statistics
import subprocess
from pathlib import Path

from benchmarks.speed.measuring import Row

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs" / "measurements.md"
_BETWEEN_MARKERS = re.compile(r"(?<=<!-- adapters -->\n).*(?=<!-- /adapters -->)", re.DOTALL)


def adapters(_folder: Path) -> list[Row]:
    table = _table(".venv")
    crewai = _table(".venv-crewai").split("\n", 2)[2] if (ROOT / ".venv-crewai").is_dir() else ""
    PAGE.write_text(_BETWEEN_MARKERS.sub(lambda _: table + crewai, PAGE.read_text("utf-8")), "utf-8")
    cells = [[cell.strip() for cell in line.strip("|").split("|")] for line in table.splitlines()[2:]]
    return [
        _row("Scripted pipeline with an adapter, against without", 1.2, {row[0]: (row[2], row[1]) for row in cells}),
        _row("The same in `observe` mode", 1.1, {row[0]: (row[4], row[1]) for row in cells}),
    ]


def _table(environment: str) -> str:
    command = [ROOT / environment / "bin" / "python", "-m", "benchmarks.adapter_overhead"]
    return subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout


def _row(work: str, target: float, times: dict[str, tuple[str, str]]) -> Row:
    ratios = {name: float(guarded) / float(alone) for name, (guarded, alone) in times.items()}
    best, worst = min(ratios, key=ratios.get), max(ratios, key=ratios.get)
    added = statistics.median(float(guarded) - float(alone) for guarded, alone in times.values())
    detail = (
        f"the median of {len(ratios)}, from {ratios[best]:.2f}× (`{best}`) to {ratios[worst]:.2f}× (`{worst}`); "
        f"it adds {added:.0f} ms to eight model calls"
    )
    return Row(work, statistics.median(ratios.values()), target, detail)
