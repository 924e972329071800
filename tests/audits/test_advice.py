import pytest
from pydantic import BaseModel

from passdown.audits.advice import Figures, advise
from passdown.audits.advice.costs import weigh
from passdown.contract import UsageError
from tests.audits.chats import agent, call, chat, user


def session(reads):
    pages = (call("read_page", " ".join(f"word{page}x{n}" for n in range(300)), page=page) for page in range(reads))
    return chat(user("Summarise the manual."), *pages)


def statuses(advice):
    return {check.name: check.status for check in advice.checklist}


@pytest.mark.parametrize(("reads", "pattern"), [(0, "full"), (8, "summary"), (60, "memory")])
def test_the_pattern_follows_the_size_of_the_trace(reads, pattern):
    advice = advise(session(reads), max_tokens=500)
    assert advice.pattern == pattern
    assert advice.sizes[pattern] <= 500
    assert set(advice.sizes) == {"summary", "full", "state", "memory"}


def test_typed_state_suits_agents_that_pass_on_fields(store):
    class Case(BaseModel):
        stage: int = 0

    run = store.start("Handle the case.", state=Case())
    for stage in (1, 2, 3):
        run.agent("a").update_state(stage=stage)
    assert advise(run).pattern == "state"


def test_one_agent_wins_on_short_work_and_loses_on_long():
    assert advise(session(0)).one_agent
    assert advise(session(8), Figures(steps=1)).one_agent
    assert not advise(session(8), Figures(steps=40)).one_agent


def test_the_users_own_figures_decide_and_are_named():
    advice = advise(session(8), Figures(steps=40, success_alone=0.9, success_handed=0.6))
    assert advice.one_agent
    assert "steps left: 40 (yours)" in advice.assumptions
    assert "price of a cached token: 0.1 (assumed)" in advice.assumptions
    assert not advise(session(8), Figures(steps=1, context_window=1000)).one_agent
    with pytest.raises(UsageError, match="cache_price"):
        Figures(cache_price=10)


@pytest.mark.parametrize("cache_price", [0.1, 0.5, 1])
def test_the_break_even_is_where_the_costs_cross(cache_price):
    def costs(steps):
        return weigh(context=9000, fresh=3100, steps=steps, per_step=400, cache_price=cache_price)

    cheaper = next(steps for steps in range(1, 50) if costs(steps).handed < costs(steps).alone)
    assert costs(1).break_even_steps == cheaper


def test_a_bare_transfer_and_a_blind_write_fail_the_list():
    refund = call("issue_refund", "refunded", by="refunds", amount=5)
    found = statuses(
        advise(chat(user("Refund me."), call("transfer_to_refunds", "ok"), refund, agent("Done.", "refunds")))
    )
    assert found == {
        "note enforced": "fail",
        "hop limit": "unknown",
        "visible owner": "pass",
        "delivery tracked": "unknown",
        "facts re-read": "fail",
        "a path to a person": "unknown",
    }


def test_a_run_passes_until_an_escalation_goes_unanswered(refund_run):
    run, delivery = refund_run
    refunds = delivery.accept()
    refunds.record_call("send_email", {"to": "customer"}, "sent", read_only=False)
    assert set(statuses(advise(run)).values()) == {"pass"}
    refunds.check("issue_refund", {"amount": 450})
    assert statuses(advise(run))["a path to a person"] == "fail"


def test_a_handoff_with_no_done_condition_fails_the_list(store):
    run = store.start("Tidy up.")
    run.agent("a").hand_off("b", task="Tidy the desk")
    assert statuses(advise(run))["note enforced"] == "fail"
