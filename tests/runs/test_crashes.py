import random
import time
from collections import Counter

import passdown
from tests.runs.story import start_python

RUNS, EACH, WORKERS, KILLS = 100, 20, 8, 10

WORKER = """
    import os, signal, sys, time, passdown
    from passdown.runs import LeaseLost
    from passdown.storage import StoreUnreachable
    store = None
    while not store:
        try:
            store = passdown.connect(sys.argv[1], timeout=120)
        except StoreUnreachable:
            time.sleep(0.1)
    log = open(sys.argv[2], "a", buffering=1)
    doomed = sys.argv[3] == "doomed"
    while True:
        delivery = store.claim("worker", lease=3, wait=None)
        if doomed:
            os.kill(os.getpid(), signal.SIGKILL)
        try:
            delivery.done(f"by {os.getpid()}")
        except LeaseLost:
            continue
        log.write(f"{delivery.id} {delivery.attempt}\\n")
    """


def test_killed_workers_and_a_server_crash_lose_nothing(url, tmp_path, request):
    cluster = request.getfixturevalue("cluster") if url.startswith("postgresql") else None
    log, dice = tmp_path / "acknowledged", random.Random(0)
    log.touch()
    with passdown.connect(url, timeout=120) as store:
        runs = [store.start("Work") for _ in range(RUNS)]
        for run in runs:
            run.agent("lead").fan_out([("worker", f"Job {number}") for number in range(EACH)], max_attempts=50)

        # One dies holding a lease for certain. The others are killed wherever they happen to be.
        workers = [start_python(WORKER, url, log, "doomed")]
        workers[0].communicate(timeout=120)
        workers = [start_python(WORKER, url, log, "-") for _ in range(WORKERS)]
        try:
            kills, give_up = 0, time.monotonic() + 600
            while kills < KILLS or any(each.open_handoffs for each in store.runs(limit=RUNS)):
                assert time.monotonic() < give_up
                assert [worker.poll() for worker in workers] == [None] * WORKERS
                if kills < KILLS and log.read_text().count("\n") > 150 * (kills + 1):
                    victim = workers.pop(dice.randrange(WORKERS))
                    victim.kill()
                    victim.communicate()
                    workers.append(start_python(WORKER, url, log, "-"))
                    kills += 1
                    if cluster and kills in (3, 7):
                        cluster.crash()
                        cluster.start()
                time.sleep(0.1)
        finally:
            for worker in workers:
                worker.kill()
                worker.communicate()

        ledger = [each for run in runs for each in run.ledger()]
        assert Counter(each.status for each in ledger) == {"done": RUNS * EACH}
        endings = Counter(attempt.ending for each in ledger for attempt in each.attempts)
        assert (endings["done"], endings.keys()) == (RUNS * EACH, {"done", "expired"})
        assert sum(len(run.entries()) - 1 for run in runs) == RUNS * EACH
        acknowledged = log.read_text().splitlines()
        assert len(acknowledged) == len(set(acknowledged)) >= RUNS * EACH - KILLS - WORKERS
        assert set(acknowledged) <= {f"{each.id} {len(each.attempts)}" for each in ledger}
        assert store.verify() == []
