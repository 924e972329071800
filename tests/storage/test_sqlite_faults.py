import fcntl
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import passdown
from passdown.storage import StoreDamaged, StoreFull, StoreLocked, sqlite
from tests.runs.story import Tool, run_python


@pytest.fixture
def store(tmp_path):
    with passdown.connect(tmp_path / "store.db", timeout=0.1) as store:
        yield store


def setting(store, statement):
    return store._database.read(lambda tx: tx.one(f"PRAGMA {statement}")[0])


def test_commits_are_synced(store):
    assert (setting(store, "synchronous"), setting(store, "journal_mode")) == (2, "wal")


def test_no_write_or_checkpoint_starts_while_another_process_has_the_writer_lock(store):
    agent = store.start("Help").agent("a")
    with Path(f"{store.location}-lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with pytest.raises(StoreLocked):
            agent.find("Blocked")
        assert agent.check("ls").allowed
    assert agent.find("Free again").id == "f1"


def test_a_faulty_build_that_cannot_lock_files_avoids_the_wal(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "CAN_LOCK_FILES", False)
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 40, 1))
    with passdown.connect(tmp_path / "store.db") as store:
        assert setting(store, "journal_mode") == "delete"


def test_a_file_locked_by_another_program_blocks_a_side_effect(store):
    pay = Tool("pay")
    guarded = store.start("Help").agent("a").tool(pay)
    with closing(sqlite3.connect(store.location, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(StoreLocked, match="longer timeout"):
            guarded()
    assert (pay.ran, guarded()) == (0, "fine")


def test_a_full_store_refuses_the_write_and_stays_whole(store, caplog):
    run = store.start("Help")
    agent, noise = run.agent("a"), random.Random(0).randbytes(200_000)
    setting(store, f"max_page_count = {setting(store, 'page_count') + 5}")
    with pytest.raises(StoreFull, match="free some disk space"):
        agent.attach(noise)
    assert len(run.entries()) == 1

    assert agent.tool(Tool("download", noise))() == noise
    assert "could not be recorded" in caplog.text
    assert run.read("c1").outcome == "unknown"
    setting(store, "max_page_count = 100000")
    assert agent.content(agent.attach(noise)) == noise
    assert store.verify() == []


def test_a_write_that_the_disk_refuses_loses_nothing_that_was_acknowledged(tmp_path):
    code = """
        import os, resource, sys, passdown
        agent = passdown.connect(sys.argv[1]).start("Help", trace_id="run").agent("a")
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))
        try:
            while True:
                last = agent.attach(os.urandom(20_000))
        except passdown.PassdownError as error:
            print(last.id, error)
        """
    last, _, message = run_python(code, tmp_path / "store.db").partition(" ")
    assert "space" in message
    with passdown.connect(tmp_path / "store.db") as store:
        assert (store.run("run").entries()[-1].id, store.verify()) == (last, [])


def test_a_damaged_file_is_reported(store):
    run = store.start("Help")
    store.close()
    path = Path(store.location)
    path.write_bytes(path.read_bytes()[:4096].ljust(path.stat().st_size, b"\xff"))
    with pytest.raises(StoreDamaged, match="restore"), passdown.connect(path) as damaged:
        damaged.run(run.id).entries()
