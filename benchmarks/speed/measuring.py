"""What every measurement shares: a row of the table, interleaved rounds and CPU clocks."""

import gc
import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

RESULT_CHARS = 2048
_WORDS = (
    "the the the a a of of to to and and in is was for on with that by from has not order invoice parcel customer "
    "carrier depot refund payment address label weight shipped arrived delayed damaged scanned returned approved "
    "pending warehouse stock batch route price discount account ticket morning evening driver signature"
).split()


class Row(NamedTuple):
    work: str
    figure: float
    target: float
    detail: str
    """The figures that the ratio was made from."""
    unit: str = "×"
    at_least: bool = False

    @property
    def used(self) -> float:
        """How much of its allowance the figure takes. Up to 1, the target is met."""
        return self.target / self.figure if self.at_least else self.figure / self.target


def interleaved(rounds: int, *cases: Callable[[], float]) -> list[float]:
    """Each case's median. They take turns, so that a busy spell slows them all."""
    results = [[case() for case in cases] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*results, strict=True)]


def cpu_each(work: Callable[[], object], times: int) -> float:
    """CPU seconds for one call, counting every thread and the kernel."""
    gc.collect()
    started = time.process_time()
    for _ in range(times):
        work()
    return (time.process_time() - started) / times


class Usage(NamedTuple):
    cpu: float
    peak_bytes: int


# A child starts with its parent's peak memory, so a small process has to stand between this one and the command.
_LAUNCHER = """
import os, sys
silent = [(os.POSIX_SPAWN_OPEN, number, os.devnull, os.O_WRONLY, 0) for number in (1, 2)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=silent), 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(bool(status))
"""


def usage_of(*command: str | os.PathLike[str]) -> Usage:
    done = subprocess.run([sys.executable, "-c", _LAUNCHER, *command], stdout=subprocess.PIPE, check=False)
    if done.returncode:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    cpu, peak = done.stdout.split()
    return Usage(float(cpu), int(peak) * (1 if sys.platform == "darwin" else 1024))


def sentence(chance: random.Random) -> str:
    words = chance.choices(_WORDS, k=chance.randint(8, 18))
    return f"{' '.join(words).capitalize()} A-{chance.randrange(10**6)}."


def results(count: int, seed: int) -> list[str]:
    """Tool results of 2 KB. No two are alike, so neither a cache nor stored-once content can flatter a figure."""
    chance = random.Random(seed)
    return ["\n".join(sentence(chance) for _ in range(40))[:RESULT_CHARS] for _ in range(count)]


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.{2 if seconds < 0.001 else 1 if seconds < 0.1 else 0}f} ms"
