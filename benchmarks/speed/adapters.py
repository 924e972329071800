"""What the adapters add. The frameworks are in the development environment, so the measuring is done there."""

import statistics
import subprocess
from pathlib import Path

from benchmarks.speed.measuring import Row

ROOT = Path(__file__).parents[2]


def adapters(_folder: Path) -> list[Row]:
    command = [ROOT / ".venv" / "bin" / "python", "-m", "benchmarks.adapter_overhead"]
    table = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout
    cells = [[cell.strip() for cell in line.strip("|").split("|")] for line in table.splitlines()[2:]]
    ratios = {name: float(guarded) / float(alone) for name, alone, guarded, *_ in cells}
    best, worst = min(ratios, key=ratios.get), max(ratios, key=ratios.get)
    detail = (
        f"`{worst}`, the worst of {len(ratios)}; the median is {statistics.median(ratios.values()):.2f}× "
        f"and the best, `{best}`, is {ratios[best]:.2f}×"
    )
    return [Row("Scripted pipeline with an adapter, against without", ratios[worst], 1.15, detail)]
