import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import pytest

import passdown
from passdown.contract import UsageError
from passdown.contract.extras import MissingExtra
from passdown.storage import (
    StoreClosed,
    StoreDamaged,
    StoreError,
    StoreTooNew,
    StoreUnreachable,
    migrations,
    open_database,
    schema,
)
from passdown.storage.writer_lock import has_wal_fault
from tests.runs.story import run_python, start_python

LATEST = len(schema.MIGRATIONS)


def versions(url):
    with closing(open_database(url)) as database:
        return database.read(lambda tx: tx.column("SELECT version FROM passdown_schema ORDER BY version"))


def together(count, code, *args):
    """Run code in several processes, which wait for each other after their imports."""
    preamble = "import sys, passdown, passdown.runs; print(flush=True); input()\n"
    processes = [start_python(preamble + code, *args, stdin=subprocess.PIPE) for _ in range(count)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        print(file=process.stdin, flush=True)
    outputs = [process.communicate(timeout=120)[0].strip() for process in processes]
    assert [process.returncode for process in processes] == [0] * count
    return outputs


def test_many_processes_can_open_a_new_store_and_share_one_conversation(url):
    code = """\
run = passdown.connect(sys.argv[1]).start("Help", key="chat-7")
for number in range(25):
    run.agent("writer").find(f"Fact {number}")
print(run.id)"""
    (run_id,) = set(together(6, code, url))
    with passdown.connect(url) as store:
        run = store.find("chat-7")
        assert (run.id, store.find("chat-8")) == (run_id, None)
        assert [entry.id for entry in run.entries()] == ["u1", *(f"f{number}" for number in range(1, 151))]
        assert store.verify() == []


def test_an_older_store_is_migrated_once_however_many_open_it(url):
    with passdown.connect(url) as store:
        run = store.start("Help")
    code = """\
passdown.storage.schema.MIGRATIONS.append("CREATE TABLE later (n INTEGER); INSERT INTO later VALUES (1)")
print(passdown.connect(sys.argv[1]).run(sys.argv[2]).read("u1").text)"""
    assert together(3, code, url, run.id) == ["Help"] * 3
    with pytest.raises(StoreTooNew, match=rf"format {LATEST + 1}.*upgrade Passdown"):
        passdown.connect(url)


def test_a_migration_that_fails_changes_nothing(url, monkeypatch):
    assert versions(url)[-1] == LATEST
    monkeypatch.setattr(migrations, "MIGRATIONS", [*schema.MIGRATIONS, "CREATE TABLE later (n INTEGER); NOT SQL"])
    with pytest.raises(StoreError):
        passdown.connect(url)
    monkeypatch.setattr(migrations, "MIGRATIONS", [*schema.MIGRATIONS, "CREATE TABLE later (n INTEGER)"])
    assert versions(url)[-2:] == [LATEST, LATEST + 1]


def test_the_default_store_is_private_to_its_owner(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with passdown.connect() as store:
        store.start("Help").export(tmp_path / ".passdown" / "run.jsonl")
        modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")}
    assert modes.pop(".passdown") == 0o700
    assert {"passdown.db", "passdown.db-wal", "run.jsonl"} <= modes.keys()
    del modes[".gitignore"]
    assert set(modes.values()) == {0o600}


def test_the_environment_names_the_store(url, monkeypatch):
    monkeypatch.setenv("PASSDOWN_URL", url)
    with passdown.connect() as one, passdown.connect(url) as other:
        assert other.run(one.start("Help").id).read("u1").text == "Help"


def test_a_closed_store_says_so(url):
    with passdown.connect(url) as store:
        run = store.start("Help")
    with pytest.raises(StoreClosed):
        run.entries()


def test_a_forked_child_gets_connections_of_its_own(url):
    code = """
        import os, sys, passdown
        store = passdown.connect(sys.argv[1])
        run = store.start("Help")
        child = os.fork()
        for number in range(30):
            run.agent("writer").find("A fact")
        if not child:
            store.close()
            os._exit(0)
        print(os.waitpid(child, 0)[1], len(run.entries()), store.verify())
        """
    assert run_python(code, url) == "0 61 []"


def test_a_file_that_is_not_a_store_is_left_alone(tmp_path):
    notes, other = tmp_path / "notes.txt", tmp_path / "other.db"
    notes.write_text("Some notes\n" * 100)
    with closing(sqlite3.connect(other)) as connection:
        connection.execute("CREATE TABLE runs (n)")
    for path in (notes, other):
        before = path.read_bytes()
        with pytest.raises(StoreDamaged):
            passdown.connect(path)
        assert path.read_bytes() == before
    for path in (tmp_path, notes / "store.db"):
        with pytest.raises(StoreUnreachable, match="check the path"):
            passdown.connect(path)


@pytest.mark.parametrize(
    "place",
    [
        "mysql://me:hunter2@127.0.0.1/db",
        "postgresql:/me:hunter2@127.0.0.1/db",
        "host=127.0.0.1 password=hunter2",
        "postgresql://me:hunter2%zz@127.0.0.1/db",
        "postgresql://me:x@hunter2@127.0.0.1/db",
        "postgresql://me:hunter2/x@127.0.0.1/db",
        "postgresql://me:hunter2@[::1/db",
    ],
)
def test_a_mistyped_url_is_refused_without_showing_its_password(place, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("psycopg.Connection.connect", lambda **settings: pytest.fail("it tried to connect"))
    with pytest.raises(UsageError) as error:
        passdown.connect(place)
    assert "hunter2" not in str(error.value)
    assert list(tmp_path.iterdir()) == []


def test_a_missing_driver_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "passdown.storage.postgres", None)
    with pytest.raises(MissingExtra, match="postgres extra"):
        passdown.connect("postgresql://127.0.0.1/db")


def test_a_gate_check_loads_no_heavy_module(tmp_path):
    code = """
        import sys, passdown
        passdown.connect(sys.argv[1]).start().agent("a").check("ls")
        print(sorted({"pydantic", "psycopg", "asyncio", "tree_sitter", "regex", "passdown.briefs"} & set(sys.modules)))
        """
    assert run_python(code, tmp_path / "store.db") == "[]"


def test_the_builds_with_the_wal_fault_are_known():
    assert all(map(has_wal_fault, [(3, 40, 1), (3, 44, 5), (3, 45, 9), (3, 50, 6), (3, 51, 2)]))
    assert not any(map(has_wal_fault, [(3, 44, 6), (3, 50, 7), (3, 51, 3), (3, 52, 0)]))


def test_looking_for_a_store_makes_none(url):
    for _ in range(2):
        with pytest.raises(StoreUnreachable, match="there is no store at"):
            passdown.connect(url, create=False)
    passdown.connect(url).close()
    with passdown.connect(url, create=False) as store, pytest.raises(passdown.PassdownError, match="owner must be"):
        store.runs(owner="\udcff")


def test_the_home_of_an_unknown_user_is_just_a_path():
    with pytest.raises(StoreUnreachable, match="~nobody-here"):
        passdown.connect("~nobody-here/store.db", create=False)
