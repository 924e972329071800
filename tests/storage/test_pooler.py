"""Through a real PgBouncer."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

import passdown
from passdown.runs import StoreLocked
from tests.postgres import cluster, pgbouncer  # noqa: F401
from tests.runs.story import REQUEST, refund_limit

_SETTINGS = (
    "SELECT current_setting('search_path'), current_setting('lock_timeout'),"
    " (SELECT count(*) FROM pg_prepared_statements), (SELECT count(*) FROM pg_listening_channels())"
)


@pytest.fixture(params=["transaction", "session"])
def pooled(request, cluster, tmp_path):  # noqa: F811
    with pgbouncer(cluster, tmp_path, request.param) as url:
        yield url


def test_more_workers_than_server_connections_do_each_job_once_and_leave_no_trace(pooled):
    def work(_):
        with passdown.connect(pooled) as store:
            finished = []
            while delivery := store.claim("refunds", wait=1):
                assert not delivery.accept().check("issue_refund", {"amount": 450}).allowed
                finished.append(delivery.done("Refused").id)
            return finished

    with passdown.connect(pooled) as store, ThreadPoolExecutor(4) as threads:
        workers, sent = threads.map(work, range(4)), []
        for number in range(16):
            refund_limit(run := store.start(REQUEST))
            sent.append(run.agent("triage").hand_off("refunds", f"Refund order {number}").id)
        finished = [each for worker in workers for each in worker]
        assert sorted(finished + work(None)) == sorted(sent)
        assert store.verify() == []
    with psycopg.connect(pooled) as one, psycopg.connect(pooled) as other:
        for client in (one, other):
            assert client.execute(_SETTINGS).fetchall() == [('"$user", public', "0", 0, 0)]


def test_the_wait_for_a_lock_still_ends(pooled, cluster):  # noqa: F811
    with passdown.connect(pooled) as store:
        run_id = store.start(REQUEST).id
    with passdown.connect(pooled, timeout=1) as store, psycopg.connect(cluster.url) as holder:
        holder.execute("SELECT 1 FROM passdown.runs FOR UPDATE")
        with pytest.raises(StoreLocked, match="stayed locked"):
            store.run(run_id).request("And the next order.")
