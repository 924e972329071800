import asyncio
from collections import Counter
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import httpx
import pytest

import passdown
from passdown.server import tokens
from passdown.storage.database import MOST_CONNECTIONS
from tests.server.serving import Site, command, metric, until

WORKERS = 200


async def work(client, urls, secret, number):
    """Claim and finish handoffs, moving to the other server whenever one does not answer."""
    turns = count(number)
    url = urls[next(turns) % 2]

    async def post(path, **body):
        nonlocal url
        while True:
            try:
                return await client.post(
                    f"{url}/api/v1{path}", json=body, headers={"Authorization": f"Bearer {secret}"}
                )
            except httpx.TransportError:
                url = urls[next(turns) % 2]

    while True:
        claimed = await post("/claims", wait=60, lease=3)
        if claimed.status_code != 204:
            finished = await post(f"/claims/{claimed.raise_for_status().json()['claim']}/done", result="Packed")
            assert finished.status_code in (200, 409)


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="it counts threads in /proc")
def test_two_servers_hold_200_workers_and_killing_one_loses_nothing(cluster):
    url = cluster.empty()
    with ExitStack() as stack:
        store = stack.enter_context(passdown.connect(url))
        servers = [stack.enter_context(command("serve", "--store", url, "--no-link")) for _ in range(2)]
        urls = [address for _, address in servers]
        watchers = [Site(store, address, stack).agent("watcher") for address in urls]
        secrets = [tokens.create(store, f"packer{number}")[1] for number in range(25)]
        runs = [store.start(f"Order {number}") for number in range(20)]

        def send(half):
            for number, run in enumerate(runs):
                tasks = [(f"packer{(number * 5 + box) % 25}", f"Pack box {half}{box}") for box in range(5)]
                run.agent("lead").fan_out(tasks, force=True, max_attempts=100)

        def operate():
            until(lambda: [metric(each, "passdown_waiting_workers") for each in watchers] == [WORKERS / 2] * 2)
            for process, _ in servers:
                assert len(list(Path(f"/proc/{process.pid}/task").iterdir())) < WORKERS / 4
            ((connections,),) = cluster.sql("SELECT count(*) FROM pg_stat_activity WHERE usename = 'passdown'")
            assert connections <= 3 * (MOST_CONNECTIONS + 1)
            send("a")
            servers[0][0].kill()  # With claims and results in flight.
            send("b")
            until(lambda: metric(watchers[1], "passdown_open_handoffs") == 0, seconds=180)

        async def everyone():
            clients = [httpx.AsyncClient(timeout=None, trust_env=False, verify=False) for _ in range(WORKERS)]
            workers = [asyncio.create_task(work(each, urls, secrets[n % 25], n)) for n, each in enumerate(clients)]
            try:
                await asyncio.to_thread(operate)
                assert not [each.exception() for each in workers if each.done()]
            finally:
                for each in workers:
                    each.cancel()
                await asyncio.wait(workers)
                await asyncio.gather(*(each.aclose() for each in clients))

        asyncio.run(everyone())
        endings = Counter(attempt.ending for run in runs for each in run.ledger() for attempt in each.attempts)
        assert endings["done"] == 200
        assert set(endings) <= {"done", "expired"}
        assert store.verify() == []
