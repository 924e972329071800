"""Time the board's pages on a large store against one a hundredth of its size.

python -m benchmarks.board_pages [POSTGRESQL_URL POSTGRESQL_URL]

With no URLs it uses SQLite. Two URLs must name empty databases. Filling the large store takes several minutes.
"""

import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from starlette.testclient import TestClient

import passdown
from passdown.runs import Store
from passdown.server import Settings, create_app, tokens

RUNS, HOPS = 100_000, 1000
ROUNDS = 40


def fill(store: Store, runs: int, hops: int) -> dict[str, str]:
    """Through the public API. Returns the address of each page to time."""
    for number in range(runs - 1):
        store.start(f"Refund order A-{number}").agent("triage").hand_off("refunds", "Refund it", pickup_within=86400)
    run = store.start("Relay the parcel", max_hops=hops)
    delivery = run.agent("courier0").delegate("courier1", "Carry it on from stop 0")
    for hop in range(1, hops):
        courier = delivery.accept()
        scan = courier.record_call("scan", {"stop": hop}, f"scanned at stop {hop}")
        courier.find(f"The parcel reached stop {hop}", evidence=scan)
        onward = delivery.pass_on(f"courier{(hop + 1) % 5}", f"Carry it on from stop {hop}")
        delivery = store.claim(onward.receiver, handoff=onward, lease=86400)
    return {
        "Runs": "/runs",
        "One run": f"/runs/{run.id}",
        "Runs, searching for a word that none has": "/runs?q=zebra",
        "Runs, searching for one order": "/runs?q=A-777",
        "Runs, searching for a word that all have": "/runs?q=refund",
        "One handoff": f"/handoffs/{delivery.id}",
    }


def seconds(client: TestClient, address: str) -> float:
    began = time.perf_counter()
    client.get(address).raise_for_status()
    return time.perf_counter() - began


def main() -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        boards = []
        for url, share in zip(sys.argv[1:] or (folder / "small.db", folder / "large.db"), (100, 1), strict=True):
            with passdown.connect(url) as store:
                pages = fill(store, RUNS // share, HOPS // share)
                store.runs(query="parcel")  # A server would have indexed them in the meantime.
            store = stack.enter_context(passdown.connect(url))  # It remembers nothing of the filling.
            secret = tokens.create(store, "reader", kind="person")[1]
            app = create_app(store, Settings())
            client = TestClient(app, base_url="http://localhost", headers={"Authorization": f"Bearer {secret}"})
            boards.append((stack.enter_context(client), pages))

        print("| Page | Small, ms | Large, ms | Ratio | First view of the large, ms |")
        print("|---|---|---|---|---|")
        for name in pages:
            rounds = [[seconds(client, pages[name]) * 1000 for client, pages in boards] for _ in range(ROUNDS)]
            small, large = map(statistics.median, zip(*rounds, strict=True))
            print(f"| {name} | {small:.1f} | {large:.1f} | {large / small:.1f} | {rounds[0][1]:.0f} |")


if __name__ == "__main__":
    main()
