"""A deleted run is gone from every table, index and file."""

import random
from contextlib import suppress
from pathlib import Path

import pytest

import passdown
from passdown.journal.tables import DERIVED
from passdown.storage import StoreFull, blobs, search
from tests.runs.story import Clock

WORD = "zq4242"


def fill(store, word, entries=30):
    run = store.start(f"My card is {word}", key=f"key{word}")
    agent = run.agent("a")
    paying = agent.begin_call("pay", {"card": f"{word}pending"})
    run.search("card")  # The call is indexed now, and again under its new place once it has finished.
    agent.finish_call(paying, "paid")
    for number in range(entries):
        agent.attach(random.Random(f"{word}{number}").randbytes(5000), name=f"{word}n{number}")
    agent.delegate("b", f"Check {word}").ask(f"Is it {word}?")
    run.search("card")
    return run


def files_with(store, word):
    return [path.name for path in Path(store.location).parent.iterdir() if word.encode() in path.read_bytes()]


def rows_left(store):
    tables = ("events", "blobs", "blob_uses", "erasures", *DERIVED)
    return store._database.read(lambda tx: [table for table in tables if tx.one(f"SELECT 1 FROM {table}")])


def test_no_row_is_left(url):
    with passdown.connect(url) as store:
        store.delete(fill(store, WORD, entries=120))
        assert rows_left(store) == []
        assert store._database.read(lambda tx: search.rows_of([1], tx)) == []


def test_no_file_holds_the_text_even_while_the_store_is_open(tmp_path):
    with passdown.connect(tmp_path / "store.db") as store, passdown.connect(store.location) as other:
        doomed, kept = fill(store, WORD), fill(other, "xy1717")
        assert files_with(store, WORD)
        store.delete(doomed)
        assert files_with(store, WORD) == []
        assert (kept.search("xy1717n7")[0].id, store.verify()) == ("b8", [])


def test_a_damaged_run_is_erased_too(tmp_path):
    with passdown.connect(tmp_path / "store.db") as store:
        run = fill(store, WORD)
        store._database.write(lambda tx: tx.run("UPDATE events SET body = 'x'"))
        store.delete(run)
        assert files_with(store, WORD) == []


@pytest.mark.parametrize("step", [(blobs, "release_some"), (search, "remove"), (search, "merge")])
def test_an_erasure_that_is_cut_short_says_so_and_is_finished_by_the_next(tmp_path, monkeypatch, step):
    def full(*_):
        raise StoreFull("no room")

    with passdown.connect(tmp_path / "store.db") as store:
        run = fill(store, WORD)
        with monkeypatch.context() as patch:
            patch.setattr(*step, full)
            with pytest.raises(StoreFull, match="still on the disk"):
                store.delete(run)
        assert store.prune(3600) == []
        assert (files_with(store, WORD), rows_left(store)) == ([], [])


def test_a_store_that_cannot_grow_can_still_delete(tmp_path):
    with passdown.connect(tmp_path / "store.db") as store:
        doomed, kept = fill(store, WORD), fill(store, "xy1717")
        store._database.read(lambda tx: tx.one("PRAGMA max_page_count = 1"))
        with suppress(StoreFull):
            while True:
                kept.agent("a").find("Filler " * 50)
        store.delete(doomed)
        assert (files_with(store, WORD), store.verify()) == ([], [])


def test_the_room_kept_for_deleting_covers_the_log_and_goes_with_it(tmp_path):
    path, reserve, log = (tmp_path / f"store.db{end}" for end in ("", "-lock", "-wal"))
    with passdown.connect(path) as store:
        with passdown.connect(path) as other:
            other.start("Keep this").agent("a").attach(random.Random(0).randbytes(3_000_000))
        assert reserve.stat().st_size > log.stat().st_size > 3_000_000
        assert store.runs()
    assert reserve.stat().st_size == 2**20


def test_prune_spares_a_run_with_a_call_of_unknown_outcome(url):
    clock = Clock()
    with passdown.connect(url, clock=clock) as store:
        run = store.start("Pay")
        call = run.agent("a").begin_call("pay")
        clock.advance(100)
        assert store.prune(10) == []
        run.settle(call, "ok", by="dana")
        clock.advance(100)
        assert store.prune(10) == [run.id]
