"""One look for the charts in the docs."""

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import pyplot

matplotlib.use("svg")
matplotlib.rcParams.update(
    {
        "axes.prop_cycle": matplotlib.cycler(color=["#0b6e4f", "#c2571a", "#5b6b7b"]),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlesize": 10,
        "font.size": 9,
        "svg.fonttype": "none",
        "svg.hashsalt": "passdown",  # The same figures give the same file.
    }
)


def panels(count: int, height: float = 3.0) -> tuple[Any, list[Any]]:
    figure, axes = pyplot.subplots(1, count, figsize=(9.5, height), layout="constrained", squeeze=False)
    return figure, list(axes[0])


def save(figure: Any, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
