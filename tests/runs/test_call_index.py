"""A condition over `calls` is answered from an index, which must say what a look at each call would."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

import passdown
from passdown.contract import Call
from passdown.journal.cache import Cache
from passdown.journal.history import RunHistory
from passdown.rules.conditions import compiled
from passdown.rules.conditions.call_index import CallIndex
from passdown.rules.errors import Unreadable
from passdown.rules.forms.when import Variables
from passdown.rules.proposal import Proposal, Replayed
from passdown.runs import internals
from tests.runs.story import Clock, python_calls

PAID = "calls.filter(c, c.tool == 'pay'"
LEVEL = [
    f"sum({PAID}).map(c, c.args.amount)) > args.cap",
    f"sum({PAID} && c.args.to == args.to && c.outcome != 'failed').map(d, d.args.amount * 2)) > args.cap",
    "sum(calls.map(c, c.tool in ['pay', 'mail'] && c.at > now - duration('20s'), c.args.amount)) > args.cap / 4",
    f"size({PAID} && now - c.at <= duration('9s') && args.to == c.args.to)) > 1",
    f"{PAID} && c.ok && c.args.to == args.to).last().args.amount > 10",
    f"{PAID}).first().args.to == args.to",
    "calls.exists(c, c.tool == 'pay' && c.args.to == args.to && c.args.amount == args.amount)",
    "calls.exists_one(c, c.args.to == args.to)",
    "calls.all(c, c.tool != 'pay' || !c.ok || c.args.to != args.to)",
    "size(calls) % 2 == 0",
    "[args.to, 'x'].exists(who, calls.exists(c, c.args.to == who && c.outcome == 'unknown'))",
]
OTHERS = [
    "calls.exists(c, c.tool == 'pay' && c.args.to == args.to && c.args.amount > args.amount)",
    "calls.all(c, c.at < now - duration('1s') || c.args.amount < 15)",
    "calls.exists(c, c.ok && calls.exists(d, d.args.to == c.args.to && d.at > c.at && !d.ok))",
    f"sum({PAID}).map(c, c.args.amount - args.amount)) > 0",
    "[[1], [2]].exists(calls, size(calls) == args.amount)",
]
PLAIN = {"to": ["ann", "bob", "cy" * 50, "cy" * 50 + "!"], "amount": [1, 2.0, 0.1, 19.99, 30, -5]}
NUMBERED = PLAIN | {"to": [7, 7.0, 8, 1]}
ODD = {"to": ["ann", 7, "7", None, True, "a\0"], "amount": [1, "2", 1e300, -1e300, 1e-40, None, "x"]}


def answers(history, args, reader):
    def answer(when):
        try:
            return compiled(when).holds(Variables(Proposal("a", "pay", args), history, {}, reader))
        except Unreadable as problem:
            return str(problem)

    return [answer(when) for when in LEVEL + OTHERS]


@pytest.mark.parametrize("usual", [PLAIN, NUMBERED])
def test_the_index_agrees_with_a_look_at_each_call(url, usual, monkeypatch):
    chance, clock, seen = random.Random(len(str(usual))), Clock(), Counter()

    def arguments(odd):
        return {name: chance.choice((ODD if chance.random() < odd else usual)[name]) for name in usual}

    def compare(view):
        args, reader = arguments(0.1) | {"cap": chance.randrange(150)}, chance.choice([None, None, "b"])
        replayed = Replayed(view.now)
        for entry in view.entries_between(0, view.head.seq):
            replayed.add(entry)
        quick = answers(RunHistory(view), args, reader)
        assert answers(replayed, args, reader) == quick
        with monkeypatch.context() as patch:
            patch.setattr(CallIndex, "find", lambda *_: None)
            assert answers(RunHistory(view), args, reader) == quick
        seen.update(each if isinstance(each, bool) else "unreadable" for each in quick)

    monkeypatch.setattr(CallIndex, "is_worth_saving", True)
    with passdown.connect(url, clock=clock) as store, passdown.connect(url, clock=clock) as other:
        run, running = store.start("Pay"), []
        for step in range(60):
            clock.advance(chance.choice([0, 1, 1, 3, 3, 3, -4]))
            agent = chance.choice([store, other]).run(run.id).agent("a")
            move = chance.randrange(10)
            if move < 6:
                tool, audience = chance.choice(["pay", "pay", "PAY", "mail"]), chance.choice([(), (), "c"])
                verdict = agent.begin_call(tool, arguments(0.2 * (step > 45)) | {"n": step}, audience=audience)
                running.append(verdict)
            if running and move > 1:
                verdict = running.pop(chance.randrange(len(running)))
                if move == 9:
                    agent._abandon(verdict)
                else:
                    agent.finish_call(verdict, "sent", error="no" if move == 8 else None)
            if step % 20 == 19:
                call = chance.choice([each for each in run.entries() if isinstance(each, Call)])
                run._write(lambda journal, call=call: journal.append("withheld", {"entries": {call.id: ["b"]}}))
            if step % 3 == 0:  # A new process, which starts from what was last saved.
                store._engine.cache = Cache()
            (internals.read if step % 5 else internals.write)(run, compare)
    assert min(seen[True], seen[False], seen["unreadable"]) > 20


def test_a_call_in_a_write_that_was_undone_is_not_counted(run):
    def undone(journal):
        journal.add(Call, "a", tool="pay", outcome="ok")
        assert answers(RunHistory(journal), {}, None)[LEVEL.index("size(calls) % 2 == 0")] is False
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        run._write(undone)
    run.request("Go on.")
    assert run._read(lambda view: answers(RunHistory(view), {}, None))[LEVEL.index("size(calls) % 2 == 0")] is True


def test_a_check_costs_the_same_after_many_calls_to_the_same_tool():
    clock = Clock()

    def cost(count):
        paid = {"author": "a", "tool": "pay", "args": {"to": "ann", "amount": 1.5}, "outcome": "ok", "at": clock()}
        run = store.start_from(Call(id=f"c{number}", **paid) for number in range(1, count))
        for when in LEVEL:
            run.rule("Keep to the limits.", blocks="pay", when=f"({when}) && args.to == 'nobody'")

        def pay(amount):
            run.agent("a").tool(lambda to, amount, cap: "sent", name="pay")("ann", amount, 100)

        pay(1)
        return python_calls(lambda: pay(2))

    with passdown.connect(":memory:", clock=clock) as store:
        assert cost(1000) < 1.2 * cost(100)


def test_a_new_process_files_only_the_calls_since_the_index_was_saved(store, monkeypatch):
    run = store.start_from(
        Call(id=f"c{number}", author="a", tool="pay", args={"amount": 0.1}, outcome="ok") for number in range(1, 151)
    )
    run.rule("Pay at most 20.", blocks="mail", when=f"sum({PAID}).map(c, c.args.amount)) > 20")
    assert run.agent("a").check("mail").allowed
    run.agent("a").record_call("pay", {"amount": 5.01})

    store._engine.cache, filed, add = Cache(), [], CallIndex.add
    monkeypatch.setattr(CallIndex, "add", lambda index, *call: (filed.append(call[0]), add(index, *call)))
    assert not run.agent("a").check("mail").allowed
    assert filed == ["c151"]


def test_threads_keep_to_a_total_and_do_not_build_the_index_again_and_again(store, run, monkeypatch):
    run.rule("Pay at most 60.", blocks="pay", when=f"sum({PAID}).map(c, c.args.amount)) + args.amount > 60")
    agent, built, add = run.agent("a"), set(), CallIndex.add
    monkeypatch.setattr(CallIndex, "add", lambda index, *call: (built.add(index), add(index, *call)))
    invoices = iter(range(1000))

    def pay():
        for _ in range(20):
            args = {"invoice": next(invoices), "amount": 1}
            if agent.check("pay", args, dry_run=True) and (verdict := agent.begin_call("pay", args)):
                agent.finish_call(verdict, "sent")

    with ThreadPoolExecutor(4) as threads:
        for done in [threads.submit(pay) for _ in range(4)]:
            done.result()
    assert sum(isinstance(each, Call) and each.outcome == "ok" for each in run.entries()) == 60
    assert len(built) <= 20
