import dataclasses
import datetime
import math
import signal

import pytest

import passdown
from passdown.runs import IllegalTransition, NotAuthorized
from passdown.storage import TooLarge, blobs
from tests.runs.story import Tool, hop, run_python


def test_a_fresh_read_is_answered_from_the_record(run, clock):
    lookup = Tool("lookup", {"total": 450.0, "items": ["mug"]})
    first = run.agent("triage").tool(lookup, read_only=True, fresh_for=60)
    second = run.agent("refunds").tool(lookup, read_only=True, fresh_for=60)
    first(order="A")
    second(order="A")["items"].append("changed by the caller")
    assert (second(order="A"), lookup.ran) == ({"total": 450.0, "items": ["mug"]}, 1)
    second(order="B")
    assert lookup.ran == 2
    clock.advance(61)
    second(order="A")
    assert lookup.ran == 3


def test_a_write_makes_reads_stale_and_is_never_reused(run):
    agent, warnings = run.agent("refunds"), []
    lookup, refund = Tool("lookup"), Tool("refund")
    for _ in range(2):
        agent.tool(lookup, read_only=True)()
        agent.tool(refund, on_warning=warnings.append)()
    assert (lookup.ran, refund.ran) == (2, 2)
    assert ["already made this same call" in each.message for each in warnings] == [True]


def test_a_read_that_overlaps_a_write_is_not_reused(run):
    agent = run.agent("refunds")
    read = agent.begin_call("lookup", read_only=True)
    agent.tool(Tool("refund"))()
    agent.finish_call(read, "from before the refund")
    assert agent.begin_call("lookup", read_only=True).action == "allow"

    agent.begin_call("cancel_order")
    agent.tool(Tool("stock"), read_only=True)()
    assert agent.begin_call("stock", read_only=True).action == "allow"


def test_repeating_a_failure_runs_it_and_warns_with_the_reason(run):
    carrier, warnings = Tool("carrier", ConnectionError("carrier API 503")), []
    for name in ("triage", "refunds"):
        with pytest.raises(ConnectionError):
            run.agent(name).tool(carrier, read_only=True, on_warning=warnings.append)()
    assert carrier.ran == 2
    assert [each.message for each in warnings] == [
        "triage made this same call as c1, and it failed: ConnectionError: carrier API 503"
    ]


def test_empty_failed_and_good_results_are_told_apart(run):
    results = ([], None, "Error: no such order", {"error": "quota"}, 0, "shipped")
    for number, result in enumerate(results):
        assert run.agent("a").tool(Tool(f"t{number}", result))() == result
    assert [call.outcome for call in run.entries()[1:]] == ["empty", "empty", "failed", "failed", "ok", "ok"]


def test_a_restricted_result_is_not_reused_for_others(run):
    salary = Tool("salary", "90k")
    for name in ("hr", "payroll", "intern"):
        run.agent(name).tool(salary, read_only=True, audience="payroll")()
    assert salary.ran == 2


def test_a_crash_after_a_side_effect_holds_the_retry_until_it_is_settled(url, store, run, tmp_path):
    payments = tmp_path / "payments"
    run_python(
        """
        import os, signal, sys, passdown
        def pay(amount):
            open(sys.argv[3], "a", buffering=1).write("paid\\n")
            os.kill(os.getpid(), signal.SIGKILL)
        passdown.connect(sys.argv[1]).run(sys.argv[2]).agent("first").tool(pay)(amount=5)
        """,
        *(url, run.id, payments),
        status=-signal.SIGKILL,
    )
    assert run.read("c1").outcome == "unknown"
    delivery = hop(store, run.agent("first"), "second")
    pay = Tool("pay")
    retry = delivery.accept().tool(pay)
    assert "c1" in delivery.receipt.first_actions[0]
    with pytest.raises(passdown.Denied, match="outcome is unknown") as held:
        retry(amount=5)
    assert (payments.read_text(), pay.ran) == ("paid\n", 0)
    assert [(each.kind, each.about) for each in run.escalations()] == [("unknown_call", "c1")]

    run.settle(held.value, "failed", by="ops")
    retry(amount=5)
    assert (pay.ran, run.escalations()) == (1, [])
    with pytest.raises(IllegalTransition):
        run.settle("c1", "ok", by="ops")


@pytest.mark.parametrize("interruption", [TimeoutError("no answer"), KeyboardInterrupt()], ids=["timeout", "interrupt"])
def test_an_interrupted_write_is_unknown_until_an_entry_settles_it(run, interruption):
    agent = run.agent("refunds")
    with pytest.raises(type(interruption)):
        agent.tool(Tool("pay", interruption))()
    assert not agent.check("pay")
    looked = agent.record_call("list_payments", {}, "none today")
    for settler, evidence in ((agent, ()), (run.agent("other"), looked)):
        with pytest.raises(NotAuthorized):
            settler.find("The bank shows no payment", settles="c1", evidence=evidence)
    agent.find("The bank shows no payment", settles="c1", evidence=looked)
    assert agent.check("pay")


def test_a_call_can_be_finished_by_its_id_once_and_only_by_its_author(run):
    begun = run.agent("a").begin_call("pay")
    before = run.summary().events
    with pytest.raises(NotAuthorized):
        run.agent("b").finish_call(begun.id, "paid")
    assert run.agent("a").finish_call(begun.id, "paid").id == begun.id
    with pytest.raises(IllegalTransition):
        run.agent("a").finish_call(begun, "paid twice")
    assert [each.entries(through=at)[-1].outcome for each, at in ((run, before), (run, None))] == ["unknown", "ok"]


@dataclasses.dataclass
class Order:
    placed: datetime.date


class Hostile:
    def __repr__(self):
        raise RuntimeError


def circular():
    items = []
    items.append(items)
    return items


def test_values_that_are_not_json_are_recorded_without_breaking_the_tool(store, run):
    cases = [
        (b"\xff\x00", {"base64": "/wA="}),
        (Order(datetime.date(2026, 1, 2)), {"placed": "2026-01-02"}),
        ({1: {2}, "x": (math.nan,)}, {"1": [2], "x": ["NaN"]}),
        (Hostile(), "<Hostile>"),
        (circular(), ["<nested too deeply>"]),
        (10**5000, hex(10**5000)),
    ]
    agent = run.agent("a")
    for number, (result, recorded) in enumerate(cases):
        tool = Tool(f"t{number}", result)
        for _ in range(2):  # A copy of another type must not be handed back in its place.
            assert agent.tool(tool, read_only=True)() is result
        assert agent.record_call("echo", {"value": result}).args == {"value": recorded}
        assert run.entries()[-2].result == recorded
    odd = "nul \0 and half a pair \ud83d"
    agent.tool(Tool("odd", odd * 50))(**{odd: odd})
    assert run.entries()[-1].result == odd * 50
    assert agent.search("half pair")[0].entry.tool == "odd"
    assert hop(store, agent, "b", odd).handoff.task == odd


def test_an_oversized_entry_is_refused_and_an_oversized_result_is_cut(run):
    huge = "x" * (blobs.MOST_BYTES + 1)
    agent = run.agent("a")
    with pytest.raises(TooLarge, match="attach its address"):
        agent.find(huge)
    assert len(run.entries()) == 1
    assert agent.tool(Tool("dump", huge))() is huge
    assert run.read("c1").result.endswith("bytes]")
