import os
import signal
import traceback
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

import passdown
from passdown.storage import StoreLocked, StoreUnreachable
from passdown.storage.postgres import PostgresTransaction
from tests.postgres import PASSWORD
from tests.runs.story import Tool


@pytest.fixture
def store(cluster):
    with passdown.connect(cluster.empty(), timeout=100) as store:
        yield store


def test_writes_and_blocked_claims_carry_on_through_a_restart(cluster, store):
    lead = store.start("Help").agent("lead")
    with ThreadPoolExecutor() as pool:
        claiming = pool.submit(store.claim, "worker", wait=100)
        cluster.crash()
        sending = pool.submit(lead.hand_off, "worker", "Go")
        cluster.start()
        assert claiming.result().id == sending.result().id
    assert store.verify() == []


def test_a_server_that_stays_down_blocks_the_call_and_shows_no_password(cluster):
    pay = Tool("pay")
    with passdown.connect(cluster.empty(), timeout=1) as store:
        guarded = store.start("Help").agent("a").tool(pay)
        cluster.crash()
        try:
            for attempt in (guarded, lambda: passdown.connect(cluster.url)):
                with pytest.raises(StoreUnreachable, match="check that the server is up") as error:
                    attempt()
                assert PASSWORD not in "".join(traceback.format_exception(error.value)) + repr(store)
        finally:
            cluster.start()
        assert (pay.ran, guarded()) == (0, "fine")


def test_a_wrong_password_is_reported_and_not_shown(cluster):
    with pytest.raises(StoreUnreachable, match="authentication failed") as error:
        passdown.connect(cluster.url.replace(PASSWORD, "wr%40ng-word"))
    assert "ng-word" not in str(error.value)


@pytest.mark.parametrize("landed", [True, False])
def test_a_commit_whose_answer_is_lost_takes_effect_once(store, monkeypatch, landed):
    run = store.start("Help")
    commit = PostgresTransaction.commit

    def lose_the_answer(transaction):
        monkeypatch.undo()
        if landed:
            commit(transaction)
        transaction.connection.close()
        raise psycopg.OperationalError("server closed the connection unexpectedly")

    monkeypatch.setattr(PostgresTransaction, "commit", lose_the_answer)
    found = run.agent("a").find("Once")
    assert run.entries()[1:] == [found]


def test_a_claim_skips_a_locked_run_and_a_write_to_it_times_out(cluster):
    with passdown.connect(cluster.empty(), timeout=1) as store, psycopg.connect(cluster.url) as other:
        busy, free = (store.start("Help").agent("lead").hand_off("worker", "Go") for _ in range(2))
        other.execute("SELECT 1 FROM passdown.runs WHERE id = %s FOR UPDATE", [busy.run_id])
        assert store.claim("worker").id == free.id
        with pytest.raises(StoreLocked):
            store.run(busy.run_id).request("Hello?")


@pytest.mark.parametrize("operation", ["check", "find"])
def test_a_frozen_server_blocks_the_call_instead_of_hanging_it(cluster, operation):
    with passdown.connect(cluster.empty() + "?application_name=frozen", timeout=1) as store:
        agent = store.start("Help").agent("a")
        ((backend,),) = cluster.sql("SELECT pid FROM pg_stat_activity WHERE application_name = 'frozen'")
        os.kill(backend, signal.SIGSTOP)
        try:
            with pytest.raises(StoreUnreachable, match="stopped answering"):
                getattr(agent, operation)("pay")
        finally:
            os.kill(backend, signal.SIGCONT)
        assert agent.find("It is back").id == "f1"
