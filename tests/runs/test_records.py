import json
import random
import zlib
from pathlib import Path

import pytest

import passdown
from passdown.contract import UsageError, VersionError
from passdown.runs import ArchiveError, Conflict, UnknownRun
from passdown.storage import StoreDamaged
from tests.runs.story import REQUEST, hop, refund_limit

NOISE = random.Random(0).randbytes(50_000)


@pytest.fixture
def store(url, clock):
    """Not verified afterwards, since these tests damage it."""
    with passdown.connect(url, clock=clock) as store:
        yield store


@pytest.fixture
def run(store):
    run = store.start(REQUEST, key="chat-1", state={"order": "A-1001"})
    refund_limit(run)
    triage = run.agent("triage")
    triage.record_call("lookup", {}, "a xylophone, crushed. " * 100)
    triage.attach(NOISE, name="photo.raw")
    hop(store, triage, "refunds").accept().check("issue_refund", {"amount": 450})
    triage.hand_off("logistics", "Collect it")
    return run


def sql(store, statement, *params):
    store._database.write(lambda tx: tx.run(statement, *params))


def count(store, table):
    return store._database.read(lambda tx: tx.one(f"SELECT count(*) FROM {table}")[0])


@pytest.mark.parametrize(
    ("statement", "seq", "problem"),
    [
        ("UPDATE events SET body = replace(body, '200', '900')", 4, "does not match its hash"),
        ("UPDATE events SET at = at + 1 WHERE seq >= 5", 5, "does not match its hash"),
        ("DELETE FROM events WHERE seq = 4", 4, "missing"),
        ("DELETE FROM events WHERE seq > 6", 7, "missing"),
        ("DELETE FROM members", None, "members do not follow"),
        ("UPDATE handoffs SET due = NULL", None, "handoffs do not follow"),
        ("UPDATE runs SET owner = 'nobody'", None, "does not follow"),
        ("UPDATE runs SET tally = 'x'", None, "does not follow"),
    ],
)
def test_verify_names_the_first_damage(store, run, statement, seq, problem):
    assert store.verify() == []
    sql(store, statement)
    (damage,) = store.verify()
    assert (damage.run_id, damage.seq) == (run.id, seq)
    assert problem in damage.problem


def test_changed_content_is_reported_and_never_returned(url, store, run):
    run.search("xylophone")
    sql(store, "UPDATE blobs SET data = ?", zlib.compress(b'"something else"'))
    assert store.verify(run)[0].seq == run.read("c1").seq
    with passdown.connect(url) as fresh:
        with pytest.raises(StoreDamaged):
            fresh.run(run.id).read("c1")
        fresh.delete(run)
    assert store.runs() == []


def test_a_run_moves_whole_to_another_store_and_back(store, run, clock, tmp_path):
    run.export(tmp_path / "run.jsonl")
    with passdown.connect(":memory:", clock=clock) as other:
        copy = other.import_run(tmp_path / "run.jsonl")
        assert (copy.events(), copy.ledger(), copy.escalations()) == (run.events(), run.ledger(), run.escalations())
        assert other.find("chat-1").content("b1") == NOISE
        assert copy.search("xylophone")[0].id == "c1"
        assert not copy.agent("refunds").check("issue_refund", {"amount": 450})
        other.claim("logistics").done("Collected")

        assert store.import_run(copy.export()).ledger()[-1].status == "done"
        assert store.import_run(tmp_path / "run.jsonl").summary() == copy.summary()
        assert store.verify() == other.verify() == []
        run.request("One thing")
        copy.request("Another")
        with pytest.raises(Conflict, match="differs"):
            store.import_run(copy.export())
    with pytest.raises(ArchiveError, match="exists already"):
        run.export(tmp_path / "run.jsonl")


@pytest.mark.parametrize(
    ("spoil", "error", "says"),
    [
        (lambda lines: [], ArchiveError, "not an exported run"),
        (lambda lines: ['{"role": "user"}'], ArchiveError, "not an exported run"),
        (lambda lines: lines[:-1], ArchiveError, "ends after"),
        (lambda lines: [*lines[:-1], lines[-1][:40]], ArchiveError, "cut short"),
        (lambda lines: [line for line in lines if '"blob"' not in line], ArchiveError, "missing"),
        (lambda lines: [line for line in lines if len(line) < 60_000], ArchiveError, "missing"),
        (lambda lines: [line.replace("$200", "$900") for line in lines], ArchiveError, "event 4 .* changed"),
        (lambda lines: [json.dumps({**json.loads(lines[0]), "version": 2})], VersionError, "upgrade"),
    ],
)
def test_a_bad_export_is_refused_and_leaves_nothing(store, run, spoil, error, says):
    lines = run.export()
    store.delete(run)
    with pytest.raises(error, match=says):
        store.import_run(spoil(lines))
    assert count(store, "runs") == count(store, "events") == count(store, "blobs") == 0


def test_content_is_stored_once_and_deleted_with_its_last_run(store, run):
    before = count(store, "blobs")
    other = store.start("Another")
    other.agent("a").attach(NOISE)
    assert count(store, "blobs") == before
    run.search("xylophone")
    store.delete(run)
    assert (count(store, "blobs"), other.content("b1")) == (1, NOISE)
    assert [count(store, table) for table in ("handoffs", "escalations")] == [0, 0]
    with pytest.raises(UnknownRun):
        store.run(run.id)
    store.close()
    if Path(store.location).exists():
        assert b"xylophon" not in Path(store.location).read_bytes()


def test_pruning_takes_idle_runs_and_spares_open_work(store, run, clock):
    idle = store.start("Idle")
    clock.advance(100)
    recent = store.start("Recent")
    assert store.prune(50, dry_run=True) == store.prune(50) == [idle.id]
    assert store.prune(50, unfinished=True) == [run.id]
    assert [each.id for each in store.runs()] == [recent.id]


def test_runs_are_listed_in_pages_and_found_by_the_start_of_their_id(store):
    for name in ("case-1", "case-10", "other-1"):
        store.start(name, trace_id=name)
    store.run("case-1").finish()
    assert [each.id for each in store.runs(limit=2) + store.runs(before="case-10")] == ["other-1", "case-10", "case-1"]
    assert [each.id for each in store.runs(status="done")] == ["case-1"]
    assert store.run("othe").id == "other-1"
    with pytest.raises(UsageError, match="more than one"):
        store.run("case")
    with pytest.raises(Conflict):
        store.start("Again", trace_id="case-1")


def test_an_export_saved_as_utf_16_imports(store, run, tmp_path):
    entries = run.entries()
    (tmp_path / "run.jsonl").write_text("\r\n".join(run.export()), "utf-16", newline="")
    store.delete(run)
    assert store.import_run(tmp_path / "run.jsonl").entries() == entries
