"""Time `passdown brief` against a Python process that does nothing but parse the same JSON.

python -m benchmarks.brief_speed [LOG ...]
"""

import compileall
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import passdown
from benchmarks.logs import write_coding_log

ROUNDS = 7
PARSE = "import json, sys\nfor line in open(sys.argv[1], encoding='utf-8'): json.loads(line)"


def run(*command: str) -> tuple[float, int]:
    """The CPU seconds and peak bytes of one process."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def measure(name: str, log: Path) -> None:
    megabytes = log.stat().st_size / 1e6
    rounds = [
        (run(sys.executable, "-c", PARSE, str(log))[0], *run(sys.executable, "-m", "passdown", "brief", str(log)))
        for _ in range(ROUNDS if megabytes < 100 else 1)
    ]
    parse, brief, memory = map(statistics.median, zip(*rounds, strict=True))
    print(f"| {name} | {megabytes:.1f} | {parse:.3f} | {brief:.3f} | {brief / parse:.1f} | {memory / 1e6:.0f} |")


def main() -> None:
    # An installed package has its bytecode; a checkout may not.
    compileall.compile_dir(Path(passdown.__file__).parent, quiet=1)
    print("| Log | MB | Parse, s | Brief, s | Ratio | Peak MB |\n|---|---|---|---|---|---|")
    for path in map(Path, sys.argv[1:]):
        measure(path.name, path)
    with tempfile.TemporaryDirectory() as folder:
        for megabytes in (3, 30, 300):
            log = Path(folder) / "log.jsonl"
            write_coding_log(log, megabytes * 1_000_000)
            measure("generated", log)


if __name__ == "__main__":
    main()
