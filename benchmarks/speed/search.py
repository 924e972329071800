"""Search in a long run, beside the same searches in a short one."""

import random
from collections.abc import Callable
from pathlib import Path

import passdown
from benchmarks.speed.measuring import Row, cpu_each, interleaved, ms, sentence
from passdown.contract import Finding
from passdown.runs import Store

ROUNDS = 9


def _searching(store: Store, size: int) -> Callable[[], None]:
    chance = random.Random(1)
    texts = [sentence(chance) for _ in range(size)]
    run = store.start_from(Finding(id=f"f{n}", author="triage", text=text) for n, text in enumerate(texts, 1))
    # A common word, several of them, and the id in one of the oldest entries.
    queries = ("refund", "damaged parcel returned to the depot", texts[10].split()[-1])
    agent = run.agent("review")

    def search() -> None:
        assert all(agent.search(query) for query in queries)

    search()  # The first search brings the index up to date.
    return search


def search(folder: Path) -> list[Row]:
    with passdown.connect(folder / "short.db") as one, passdown.connect(folder / "long.db") as other:
        short, long = _searching(one, 1000), _searching(other, 100_000)
        small, large = interleaved(ROUNDS, lambda: cpu_each(short, 5) / 3, lambda: cpu_each(long, 5) / 3)
    return [Row("Search in 100,000 entries, against 1,000", large / small, 10, f"{ms(large)} against {ms(small)}")]
