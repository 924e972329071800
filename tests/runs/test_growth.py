"""Cost is counted in bytes and in SQLite's own steps, which do not depend on how busy the machine is."""

import random
from pathlib import Path

import pytest

import passdown
from passdown.contract import Finding
from tests.runs.story import hop, python_calls, refund_limit


@pytest.fixture
def store(tmp_path):
    with passdown.connect(tmp_path / "store.db") as store:
        store._database.read(lambda tx: tx.connection).execute("PRAGMA synchronous = OFF")
        yield store


def steps(store, work):
    counted = []
    connection = store._database.read(lambda tx: tx.connection)
    connection.set_progress_handler(lambda: counted.append(1), 20)
    work()
    connection.set_progress_handler(None, 0)
    return len(counted)


def size(store):
    store._database.read(lambda tx: tx.connection).execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return Path(store.location).stat().st_size


def test_late_hops_cost_what_early_ones_did(store):
    run = store.start("Work", max_hops=1000)
    refund_limit(run)
    holder, numbers = [run.agent("a")], iter(range(1000))

    def sixty_hops():
        for _, number in zip(range(60), numbers, strict=False):
            holder[0].record_call("fetch", {"page": number}, f"page {number} " * 130, read_only=True)
            holder[0] = hop(store, holder[0], "ba"[number % 2], f"Stage {number}").accept()

    empty = size(store)
    costs = [(steps(store, sixty_hops), size(store) - empty) for _ in range(4)]
    assert costs[3][0] < 1.2 * costs[1][0]
    assert costs[3][1] < 2.2 * costs[1][1]


def test_a_hundred_children_do_not_copy_their_parent(store):
    lead, dice = store.start("Work").agent("lead"), random.Random(0)
    for number in range(10):
        lead.attach(dice.randbytes(1_000_000), name=f"part-{number}.bin")
    before = size(store)
    for sent in lead.fan_out([(f"child{number}", f"Read part {number}") for number in range(100)]):
        store.claim(sent.receiver).accept()
    assert size(store) - before < 1_000_000


def test_search_checks_claims_and_listings_do_not_slow_as_the_store_grows(store):
    def costs(entries):
        texts = (Finding(id=f"f{n}", author="a", text=f"Parcel {n} is late") for n in range(entries))
        run = store.start_from(texts)
        refund_limit(run)
        agent = run.agent("a")
        for sent in agent.fan_out([("clerk", f"File {number}") for number in range(entries // 20)], force=True):
            run.cancel(sent)
        for _ in range(50 + entries // 10):
            store.start("Another")
        run.search("late")
        operations = (
            lambda: agent.search("late parcel 7"),
            lambda: agent.check("issue_refund", {"amount": 5}),
            lambda: store.claim("clerk"),
            store.runs,
            agent.reminder,
        )
        return [steps(store, operation) for operation in operations]

    assert all(large <= 2 * small + 2 for small, large in zip(costs(300), costs(3000), strict=True))


@pytest.mark.parametrize("from_file", [True, False])
def test_each_rule_costs_the_same_however_many_came_before(store, tmp_path, from_file):
    def start(count):
        texts = [f"Keep to clause {number} of {count}." for number in range(count)]
        path = tmp_path / f"{count}.toml"
        path.write_text("".join(f'[[rules]]\nid = "n{n}"\ntext = "{text}"\n' for n, text in enumerate(texts)))
        run = store.start("Work", rules=path if from_file else None)
        for text in () if from_file else texts:
            run.rule(text)
        assert len(run.rules()) == count

    start(1)
    assert python_calls(lambda: start(300)) < 11 * python_calls(lambda: start(30))
