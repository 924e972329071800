"""The rows as a table and a chart for the docs."""

from pathlib import Path

from benchmarks.speed.measuring import Row

START, END = "<!-- speed -->", "<!-- /speed -->"
HEADER = "| Work | Target | Measured | Met | From |\n|---|---|---|---|---|"


def line(row: Row) -> str:
    target = f"at {'least' if row.at_least else 'most'} {row.target:g}{row.unit}"
    return f"| {row.work} | {target} | {_figure(row)} | {'yes' if row.used <= 1 else '**no**'} | {row.detail} |"


def write_table(rows: list[Row], page: Path) -> None:
    """Replace what stands between the markers, and leave the rest of the page alone."""
    text = page.read_text(encoding="utf-8") if page.exists() else f"{START}\n{END}\n"
    before, _, rest = text.partition(START)
    _, found, after = rest.partition(END)
    if not found:
        raise SystemExit(f"{page} needs {START} and then {END}, to show where the table goes")
    page.write_text("\n".join([before + START, HEADER, *map(line, rows), END + after]), encoding="utf-8")


def draw(rows: list[Row], path: Path) -> None:
    from benchmarks import charts

    figure, (axes,) = charts.panels(1, height=0.9 + 0.28 * len(rows))
    bars = axes.barh(
        [row.work.replace("`", "") for row in rows],
        [row.used for row in rows],
        color=["C0" if row.used <= 1 else "C1" for row in rows],
    )
    axes.bar_label(bars, [_figure(row) for row in rows], padding=3, backgroundcolor="white")
    axes.axvline(1, color="C2", linestyle="--", linewidth=1, zorder=0)
    axes.set(xscale="log", xlim=(0.08, 2 * max(1, *(row.used for row in rows))))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("Cost as a multiple of the target. A bar that ends left of the line meets it.")
    axes.invert_yaxis()
    charts.save(figure, path)


def _figure(row: Row) -> str:
    return f"{row.figure:.{2 if row.figure < 2 else 1}f}{row.unit}"
