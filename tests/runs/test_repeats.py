import asyncio
import contextlib
import functools
import http.client
import itertools

import pytest

import passdown
from passdown.runs import IllegalTransition, NotAuthorized, internals
from tests.runs.story import Tool, hop, refund_limit


def attempts(store, clock, sender, receiver="payer"):
    """Each attempt at one handoff, after the last has lost its lease."""
    sent = sender.hand_off(receiver, "Pay", max_attempts=5)
    while True:
        yield store.claim(receiver, handoff=sent, lease=10).accept()
        clock.advance(100)


def test_a_new_attempt_gets_the_result_of_each_write_that_took_effect(store, run, clock):
    refund_limit(run, blocks="pay")
    pay, look, each = Tool("pay", "receipt 1"), Tool("get_balance"), attempts(store, clock, run.agent("lead"))
    first = next(each)
    run.approve(first.check("pay", {"amount": 450}), by="manager")
    first.tool(pay)(amount=450)
    first.tool(pay)(amount=5)
    first.tool(look)()
    for _ in range(2):
        agent = next(each)
        assert "already taken effect" in agent.check("pay", {"amount": 5}).message
        assert [agent.tool(pay)(amount=amount) for amount in (450, 5)] == ["receipt 1"] * 2
        agent.tool(look)()
    assert (pay.ran, look.ran) == (2, 3)
    agent.tool(pay)(amount=5)
    assert pay.ran == 3


def test_work_delegated_again_by_a_new_attempt_is_not_done_again(store, run, clock):
    pay, each = Tool("pay"), attempts(store, clock, run.agent("lead"))
    for _ in range(2):
        with hop(store, next(each), "bank", "Transfer", force=True) as delivery:
            delivery.accept().tool(pay)(amount=5)
            delivery.done("Paid")
    assert pay.ran == 1


@pytest.mark.parametrize("result", [False, "Error: card declined"])
def test_a_new_attempt_makes_again_a_write_that_did_not_work(store, run, clock, result):
    pay = Tool("pay", result)
    for agent in itertools.islice(attempts(store, clock, run.agent("lead")), 2):
        agent.tool(pay)()
    assert pay.ran == 2


def test_another_handoff_may_make_the_same_write(store, run):
    pay = Tool("pay")
    for task in ("Pay for May", "Pay for June"):
        hop(store, run.agent("lead"), "payer", task).accept().tool(pay)(amount=5)
    assert pay.ran == 2


def test_once_and_idempotent(store, tmp_path, clock):
    (tmp_path / "rules.toml").write_text("[tools.mail]\nonce = true\n[tools.put]\nidempotent = true\n")
    run = store.start("Help", rules=tmp_path / "rules.toml")
    mail, put, each = Tool("mail", "M-1"), Tool("put"), attempts(store, clock, run.agent("lead"))
    run.agent("lead").begin_call("put")
    for agent in itertools.chain([run.agent("lead")], itertools.islice(each, 2)):
        assert agent.tool(mail)(to="ann") == "M-1"
        agent.tool(put)()
        run.request("Go on.")
    assert (mail.ran, put.ran) == (1, 3)


def test_a_write_that_a_person_says_took_effect_is_not_made_again(run):
    pay = Tool("pay", TimeoutError())
    guarded = run.agent("a").tool(pay)
    with pytest.raises(TimeoutError):
        guarded(amount=5)
    run.settle("c1", "ok", by="ops", result="receipt 1")
    run.request("Try again.")
    assert ([guarded(amount=5), guarded(amount=5)], pay.ran) == (["receipt 1"] * 2, 1)
    run.request("Pay another 5.")
    with pytest.raises(TimeoutError):
        guarded(amount=5)


def test_a_framework_can_name_the_earlier_attempt(run):
    agent = run.agent("a")
    agent.tool(Tool("mail", "M-1"))()
    span = (0, run.summary().events)
    assert [internals.begin(agent, "mail", {}, earlier=span).action for _ in range(2)] == ["reuse", "warn"]


def caused(error, cause):
    error.__cause__ = cause
    return error


class ConnectTimeout(Exception):
    pass


@pytest.mark.parametrize(
    ("result", "outcome"),
    [
        (caused(RuntimeError("no answer"), TimeoutError()), "unknown"),
        (OSError(TimeoutError()), "unknown"),
        (ExceptionGroup("", [ValueError(), TimeoutError()]), "unknown"),
        (http.client.RemoteDisconnected(), "unknown"),
        ("Error: the request timed out", "unknown"),
        (caused(ConnectTimeout(), TimeoutError()), "failed"),
        (ConnectionRefusedError(), "failed"),
        (ValueError("card declined"), "failed"),
    ],
    ids=repr,
)
def test_only_a_write_that_may_have_happened_is_unknown(result, outcome):
    run = passdown.connect(":memory:").start()
    with contextlib.suppress(Exception):
        run.agent("a").tool(Tool("pay", result))()
    assert (run.read("c1").outcome, run.agent("a").check("pay").allowed) == (outcome, outcome == "failed")


def test_a_timeout_that_the_caller_was_already_handling_is_not_the_tools(run):
    def pay():
        raise ValueError("card declined")

    try:
        raise TimeoutError
    except TimeoutError:
        with pytest.raises(ValueError, match="declined"):
            run.agent("a").tool(pay)()
    assert run.read("c1").outcome == "failed"


def test_a_call_cancelled_before_it_began_keeps_its_approval_and_holds_nothing(run):
    refund_limit(run)
    agent, ran = run.agent("a"), []
    run.approve(agent.check("issue_refund", {"amount": 450}), by="manager")

    @agent.tool
    async def issue_refund(amount):
        ran.append(amount)

    async def cancel_then_retry():
        task = asyncio.create_task(issue_refund(450))
        await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])
        assert (ran, [entry.id for entry in agent.entries() if entry.kind == "call"]) == ([], ["c1"])
        await issue_refund(450)

    asyncio.run(cancel_then_retry())
    assert ran == [450]


def test_a_read_is_reused_only_for_the_same_tool_in_the_same_turn(run, clock):
    ran = []

    def query(database, sql):
        ran.append(database)

    staging, production = (run.agent("a").tool(functools.partial(query, name), read_only=True) for name in "sp")
    for step in (staging, staging, production, lambda _: run.request("I just paid."), production):
        step("select 1")
    clock.advance(-60)
    production("select 1")
    assert ran == list("sppp")


class Order:
    def __init__(self, id, account="main"):
        self.id, self._account = id, account


def test_an_approval_covers_only_the_object_that_was_shown(run, told):
    refund_limit(run)
    refund = run.agent("a").tool(lambda order, amount: order.id, name="issue_refund")
    with pytest.raises(passdown.Denied) as denial:
        refund(Order("A"), 450)
    assert "<Order id='A'>" in told[0].text
    run.approve(denial.value, by="manager")
    for other in (Order("B"), Order("A", account="other")):
        with pytest.raises(passdown.Denied):
            refund(other, 450)
    assert refund(Order("A"), 450) == "A"


def test_a_refusal_is_the_authoritys_and_is_remembered(run, told):
    refund_limit(run)
    agent = run.agent("a")
    denied = agent.check("issue_refund", {"amount": 450})
    with pytest.raises(NotAuthorized):
        run.dismiss(told[0], by="user")
    run.dismiss(told[0], by="manager", reason="Too much.", person="Dana")
    denied = agent.begin_call("issue_refund", {"amount": 450})
    assert "Dana, as manager, has already refused this call: Too much." in denied.message
    assert len(told) == 1
    with pytest.raises(IllegalTransition, match="Dana has refused"):
        run.approve(denied, by="manager")


def test_only_a_person_answers_a_question_for_the_user(run):
    question = run.agent("a").ask("May I delete it?", to="user")
    for name in ("a", "b"):
        with pytest.raises(NotAuthorized):
            run.agent(name).answer(question, "Yes")
    assert run.answer(question, "No").source == "user"


def test_no_call_runs_after_the_deadline(store, run, clock):
    sent = run.agent("lead").hand_off("payer", "Pay", deadline=60)
    agent = store.claim("payer", handoff=sent, lease=600).accept()
    clock.advance(61)
    with pytest.raises(passdown.PassdownError, match=r"deadline|no longer"):
        agent.tool(Tool("pay"))()
    late = store.start("Help", deadline=60)
    clock.advance(61)
    assert "deadline has passed" in late.agent("a").begin_call("pay").message


def test_the_modes_that_adapters_use(run, told):
    refund_limit(run)
    agent, big = run.agent("a"), {"amount": 450}
    assert internals.begin(agent, "issue_refund", big, mode="observe").should_run
    assert ([event.type for event in run.events()].count("would_deny"), told) == (1, [])
    assert not internals.begin(agent, "issue_refund", big, mode="rules", approved_by="customer").allowed
    assert internals.begin(agent, "issue_refund", big, mode="rules", approved_by="Manager").action == "allow"
    assert run.escalations() == []


def test_scrubbing_changes_what_is_stored_and_not_what_is_judged(run):
    run.rule("Not that one.", blocks="send", when="args.ssn == '078-05-1120'")
    agent, scrub = run.agent("a"), lambda value: {"ssn": "hidden"} if isinstance(value, dict) else value
    assert not internals.begin(agent, "send", {"ssn": "078-05-1120"}, scrub=scrub).allowed
    begun = internals.begin(agent, "send", {"ssn": "219-09-9999"}, scrub=scrub)
    internals.finish(agent, begun, {"ssn": "219-09-9999"}, scrub=scrub)
    stored = repr([event.data for event in run.events() if event.data.get("kind") != "rule"])
    assert ("-1120" in stored, "-9999" in stored, stored.count("hidden") > 2) == (False, False, True)
