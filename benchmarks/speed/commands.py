"""Whole commands, start-up included, beside a Python process that does the least that it could."""

import sys
from pathlib import Path

from benchmarks.logs import write_coding_log
from benchmarks.speed.measuring import Row, interleaved, ms, usage_of

PASSDOWN = Path(sys.executable).with_name("passdown")
PARSE = "import json, sys\nfor line in open(sys.argv[1], encoding='utf-8'): json.loads(line)"


def brief_of(log: Path, name: str) -> tuple[Row, int]:
    """The row for one log, and the most memory that its brief took."""
    peaks = []

    def brief() -> float:
        usage = usage_of(PASSDOWN, "brief", log)
        peaks.append(usage.peak_bytes)
        return usage.cpu

    rounds = 21 if log.stat().st_size < 30e6 else 3
    ours, floor = interleaved(rounds, brief, lambda: usage_of(sys.executable, "-c", PARSE, log).cpu)
    return Row(f"Brief of {name}, against a bare JSON parse", ours / floor, 8, f"{ms(ours)} against {ms(floor)}"), max(
        peaks
    )


def _generated(folder: Path, megabytes: int) -> list[Row]:
    log = folder / "log.jsonl"
    write_coding_log(log, 1)
    start_up = usage_of(PASSDOWN, "brief", log).peak_bytes
    write_coding_log(log, megabytes * 1_000_000)
    row, peak = brief_of(log, f"a {megabytes} MB log")
    detail = f"{peak / 1e6:.0f} MB, of which start-up is {start_up / 1e6:.0f} MB"
    work = f"Its memory beyond start-up, against the {megabytes} MB"
    return [row, Row(work, (peak - start_up) / log.stat().st_size, 3, detail)]


def brief(folder: Path) -> list[Row]:
    return _generated(folder, 3)


def huge_brief(folder: Path) -> list[Row]:
    return _generated(folder, 300)


def start(_folder: Path) -> list[Row]:
    ours, floor = interleaved(
        31, lambda: usage_of(PASSDOWN, "--help").cpu, lambda: usage_of(sys.executable, "-c", "pass").cpu
    )
    return [Row("`passdown --help`, against a bare Python start", ours / floor, 4, f"{ms(ours)} against {ms(floor)}")]
