"""What a process carries between transactions must never change an answer."""

import ast
import gc
import random
import re
import tracemalloc
from pathlib import Path

import pytest

import passdown
from passdown.contract import Finding
from passdown.journal import cache, run_state
from passdown.runs import Denied, IllegalTransition, StoreDamaged
from tests.runs.story import REQUEST, Clock, refund_limit

AGENTS = ("triage", "refunds", "shipping")


def act(store, run_id, chance, step):
    """One random move, and everything that its maker can see of the result."""
    run = store.run(run_id)
    agent = run.agent(chance.choice(AGENTS))
    move = chance.randrange(9)
    if move == 0:
        run.request(f"Also look at order A-{step}.")
    elif move == 1:
        return agent.ask(f"Is part {step} in stock?").id
    elif move == 2:
        asked = [entry for entry in run.entries() if entry.kind == "question"]
        try:
            return asked and run.answer(chance.choice(asked), "Yes").id
        except IllegalTransition as error:
            return str(error)
    elif move == 3:
        try:
            return agent.tool(lambda amount: "sent", name="issue_refund")(chance.choice([20, 450]))
        except Denied as denied:
            return chance.random() < 0.5 and run.approve(denied, by="manager").id
    elif move == 4:
        verdict = agent.begin_call("book_pickup", {"day": chance.randrange(3)})
        if verdict.should_run and chance.random() < 0.7:
            agent.finish_call(verdict, f"booked in slot {step}")
        return verdict.action, verdict.id
    elif move in (5, 6):
        agent.decide(f"Take route {step}", because="it is shorter")
        agent.hand_off(chance.choice(AGENTS), f"Check order A-{step}", force=True)
    elif delivery := store.claim(agent.name, run=run):
        delivery.accept()
        if chance.random() < 0.7:
            delivery.done(f"Checked at step {step}")
        return delivery.brief.text, delivery.receipt.first_actions, delivery.handoff.budget
    return agent.reminder(), run.summary().owner


def play(path, processes, seed):
    """`processes` of 0 connects anew for each move."""
    clock, chance, turns = Clock(), random.Random(seed), random.Random(seed)
    stores = [passdown.connect(path, clock=clock) for _ in range(max(1, processes))]
    run = stores[0].start(REQUEST, max_hops=1000, trace_id=f"run-{processes}")
    refund_limit(run)
    seen, store = [], stores[0]
    for step in range(90):
        clock.advance(1)
        if not processes:
            store.close()
            store = stores[0] = passdown.connect(path, clock=clock)
        elif turns.random() < 0.2:
            store = turns.choice(stores)
        seen.append(act(store, run.id, chance, step))
    assert store.verify() == []
    for store in stores:
        store.close()
    return seen


@pytest.mark.parametrize(("seed", "most_bytes"), [(1, 2**26), (2, 2**26), (3, 80_000)])
def test_one_process_two_and_a_new_one_each_time_see_the_same(tmp_path, monkeypatch, seed, most_bytes):
    monkeypatch.setattr(cache, "MOST_BYTES", most_bytes)
    cold = play(tmp_path / "cold.db", 0, seed)
    assert play(tmp_path / "warm.db", 1, seed) == cold
    assert play(tmp_path / "turns.db", 2, seed) == cold


def test_a_process_applies_only_the_events_that_it_lacks(url, monkeypatch):
    with passdown.connect(url) as writer, passdown.connect(url) as reader:
        run = writer.start(REQUEST)
        refund_limit(run)
        for number in range(100):
            run.agent("triage").record_call("lookup", {"order": number}, "found")
        applied, apply = [], run_state.apply
        monkeypatch.setattr(run_state, "apply", lambda *given: (applied.append(given[1].seq), apply(*given)))
        agent = reader.run(run.id).agent("refunds")
        assert not agent.check("issue_refund", {"amount": 450}, dry_run=True)
        assert applied == list(range(97, 104))

        run.lift("r1", by="manager")
        applied.clear()
        assert agent.check("issue_refund", {"amount": 450})
        assert applied == [104]


def test_transactions_that_overlap_do_not_each_start_from_the_saved_state(store, run, monkeypatch):
    def overlapping():
        return run._read(lambda outer: (outer.state.entries, run._read(lambda inner: inner.state.entries)))

    for number in range(40):
        run.agent("triage").say(f"Step {number}")
    overlapping()
    monkeypatch.setattr(run_state, "decode", None)
    run.request("And the next order.")
    assert overlapping() == (42, 42)
    monkeypatch.undo()


def test_a_saved_state_that_was_changed_is_found_and_an_unreadable_one_blocks_the_call(url):
    with passdown.connect(url) as store:
        run = store.start_from(Finding(id=f"f{number}", author="a", text="It is late") for number in range(40))
        store._database.write(lambda tx: tx.run("UPDATE states SET state = replace(state, 'members', 'x')"))
        store._engine.cache = cache.Cache()
        assert "saved states do not follow" in str(store.verify()[0])
        with pytest.raises(StoreDamaged, match="passdown verify"):
            run.agent("a").check("pay")
        assert [each.entries for each in store.runs()] == [40]
        exported = run.export()
        store.delete(run)
        assert store.import_run(exported).agent("a").check("pay")


def test_only_storage_and_the_journal_hold_sql():
    root = Path(passdown.__file__).parent
    sql = re.compile(r"\b(SELECT .*FROM|INSERT INTO|DELETE FROM|UPDATE \w+ SET|ORDER BY|IS NULL)\b| = \?")
    found = set()
    for path in root.rglob("*.py"):
        if sql.search(text := path.read_text(encoding="utf-8")) or "tx." in text:
            texts = (node.value for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant))
            if re.search(r"\btx\.(run|later|all|one|column)\(", text) or any(sql.search(str(each)) for each in texts):
                found.add(path.relative_to(root).as_posix())
    outside = {each for each in found if not each.startswith(("storage/", "journal/"))}
    assert "journal/view.py" in found
    assert outside <= {"hosts/clients/opencode.py"}  # It reads OpenCode's own database.


def test_a_write_that_is_undone_leaves_nothing_known(store, run):
    agent = run.agent("triage")
    with pytest.raises(passdown.PassdownError):
        agent.fan_out({"refunds": "Refund it", "shipping": "Fetch it " * 500}, max_tokens=400)
    assert agent.reminder() == ""
    assert store.claim("refunds") is None


@pytest.mark.parametrize(
    "result",
    [
        lambda n: [{"id": f"o{n}_{row}", "total": 1000 + row, "tags": []} for row in range(150)],
        lambda n: f"{n} 📦 " + "text " * 4000,
        lambda n: n,
    ],
    ids=["tables", "wide text", "many small runs"],
)
def test_the_cache_holds_no_more_memory_than_its_size(tmp_path, monkeypatch, result):
    monkeypatch.setattr(cache, "MOST_BYTES", most := 300_000)
    with passdown.connect(tmp_path / "store.db") as store:
        tracemalloc.start()
        try:
            for number in range(30):
                agent = store.start(REQUEST).agent("triage")
                agent.record_call("query", {"n": number}, result(number))
                agent.hand_off("refunds", f"Check order {number}. " * 100)
            gc.collect()
            full = tracemalloc.get_traced_memory()[0]
            store._engine.cache = cache.Cache()
            gc.collect()
            held = full - tracemalloc.get_traced_memory()[0]
        finally:
            tracemalloc.stop()
    assert most / 5 < held <= most
