"""Measure the speed table. With no arguments, measure every row and write the table and its chart into the docs."""

import argparse
import compileall
import os
import tempfile
from pathlib import Path

import passdown
from benchmarks.speed import adapters, commands, gate, hops, queue, report, rules, search

DOCS = Path(__file__).parent.parent / "docs"
MEASUREMENTS = {
    "hop": hops.hop,
    "long-run": hops.long_run,
    "gate": gate.gate,
    "rules": rules.rules,
    "adapters": adapters.adapters,
    "postgres": queue.postgres,
    "search": search.search,
    "brief": commands.brief,
    "huge-brief": commands.huge_brief,
    "start": commands.start,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"print just these: {', '.join(MEASUREMENTS)}")
    parser.add_argument("--log", type=Path, action="append", default=[], help="time the brief of your own JSONL log")
    asked = parser.parse_args()
    for unknown in set(asked.names) - MEASUREMENTS.keys():
        parser.error(f"there is no measurement {unknown!r}: choose from {', '.join(MEASUREMENTS)}")
    everything = not asked.names and not asked.log

    os.environ["LANGSMITH_TRACING"] = os.environ["LANGSMITH_TRACING_V2"] = "false"
    # An installed package has its bytecode; a checkout may not.
    compileall.compile_dir(Path(passdown.__file__).parent, quiet=1)
    print(report.HEADER)
    for log in asked.log:
        print(report.line(commands.brief_of(log, log.name)[0]))
    rows = []
    for name in MEASUREMENTS if everything else asked.names:
        # Not the system's temporary folder, which may be in memory, where a durable write costs nothing.
        with tempfile.TemporaryDirectory(prefix=".bench-", dir=DOCS.parent) as folder:
            measured = MEASUREMENTS[name](Path(folder))
        print(*map(report.line, measured), sep="\n", flush=True)
        rows += measured
    if everything:
        report.write_table(rows, DOCS / "measurements.md")
        report.draw(rows, DOCS / "images" / "speed.svg")


if __name__ == "__main__":
    main()
