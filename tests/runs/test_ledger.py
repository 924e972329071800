import pytest

import passdown
from passdown.handoffs.duplicates import same_task
from passdown.runs import BudgetExceeded, LoopDetected
from tests.runs.story import hop


@pytest.mark.parametrize(
    ("earlier", "later", "same"),
    [
        ("Research competitor pricing", "Please research  the competitor pricing.", True),
        ("Research competitor pricing", "Look into the pricing of our competitors in detail", False),
        ("Summarise recent EU battery regulation changes", "Summarise EU battery regulation changes", False),
        ("Publish the price list for US", "Publish the price list for IT", False),
        ("Publish the price list for US", "Publish the price list for us", False),
        ("Review src/user.py", "Review src/users.py", False),
        ('Search for "meet the team"', 'Search for "meet team"', False),
        ("Run git add", "Run git add .", False),
        ("Refund order A-1001", "Refund order A-1002", False),
        ("Review plan A", "Review plan B", False),
        ("Research competitor pricing in France", "Research competitor pricing in Germany", False),
        ("Research competitor pricing plans", "Research competitor pricing plans in Germany", False),
        ("Translate the guide from English to French", "Translate the guide from French to English", False),
        ("Do not send the weekly sales report", "Do send the weekly sales report", False),
        ("Turn on the nightly backup job", "Turn off the nightly backup job", False),
        ("Scale up the web cluster", "Scale out the web cluster", False),
        ("List orders > 200", "List orders < 200", False),
        ("Move 5 units then 7", "Move 7 units then 5", False),
        ("Charge Alice and refund Bob", "Charge Bob and refund Alice", False),
        ("👍", "👎", False),
    ],
)
def test_only_the_same_words_are_the_same_task(earlier, later, same):
    assert same_task(earlier, later) is same


def test_a_repeated_task_returns_the_earlier_one_unless_forced(store, run):
    first = hop(store, run.agent("lead"), "researcher", "Research competitor pricing")
    first.done("Three tiers")
    amnesiac = store.run(run.id).agent("lead")
    again = amnesiac.hand_off("researcher", "Please research competitor pricing.")
    assert (again.id, again.duplicate, again.status) == (first.id, True, "done")
    assert "Research competitor pricing (done, result f1, not reviewed)" in amnesiac.reminder()
    assert not amnesiac.hand_off("analyst", "Research competitor pricing").duplicate
    assert not amnesiac.hand_off("researcher", "Research competitor pricing", force=True).duplicate


def test_a_similar_task_is_sent_with_a_pointer_to_the_other(store, run):
    sent = run.agent("lead").fan_out([("analyst", f"Check March sales in {code}") for code in ("US", "IT", "BE", "DE")])
    assert [each.duplicate for each in sent] == [False] * 4
    assert sent[1].similar_to == sent[0].id
    assert "similar task was sent earlier: lead → analyst: Check March sales in US" in (
        store.claim("analyst", handoff=sent[1]).brief.text
    )
    assert not run.agent("lead").hand_off("analyst", sent[0].task, done_when="it has a chart").duplicate


@pytest.mark.parametrize("when", ["during", "after"])
@pytest.mark.parametrize("change", ["write", "state", "read"])
def test_a_result_answers_again_only_while_nothing_else_has_changed_the_world(store, run, when, change):
    lead = run.agent("lead")
    meddle = {
        "write": lambda: lead.record_call("deploy", {}, "ok"),
        "state": lambda: lead.update_state(release=2),
        "read": lambda: lead.record_call("look", {}, "ok", read_only=True),
    }[change]
    first = hop(store, lead, "tester", "Run the tests")
    first.agent.record_call("run_tests", {}, "3 passed")
    for step in (meddle, lambda: first.done("Green"))[:: 1 if when == "during" else -1]:
        step()
    again = lead.hand_off("tester", "Run the tests")
    assert (again.id if again.duplicate else again.similar_to, again.duplicate) == (first.id, change == "read")


def test_a_report_lists_only_what_was_done_for_its_handoff(store, run):
    lead = run.agent("lead")
    first, second = (hop(store, lead, "refunds", f"Refund order {number}") for number in (1, 2))
    paying = first.agent.begin_call("pay", {"order": 1})
    second.agent.tool(lambda order: "found", name="look", read_only=True)(2)
    second.agent.tool(lambda order: "paid", name="pay")(2)
    run.agent("refunds").record_call("pay", {"order": "either"}, "paid")
    run.settle(paying, "ok", by="dana")
    first.done("Refunded")
    run.agent("refunds").record_call("notify", {"order": 2}, "sent")
    second.done("Refunded")
    assert [[call.args["order"] for call in lead.report(each).calls] for each in (first, second)] == [[1], [2, 2, 2]]


def test_work_that_makes_progress_has_no_limit_on_its_hops(store, run, told):
    lead = run.agent("lead")
    for number in range(15):
        lead.delegate("clerk", f"File form {number}").done("Filed")
    writer = lead.delegate("writer", "Write it")
    for number in range(15):
        writer.agent.find(f"Draft {number}")
        critic = writer.agent.delegate("critic", "Review it")
        critic.agent.find("Not yet")
        writer = critic.agent.delegate("writer", "Improve it")
    assert (told, writer.handoff.budget.hops) == ([], None)


def test_laps_that_bring_nothing_new_are_stopped(store, run, told):
    def lap(number):
        worker = run.agent("lead").delegate("worker", "Check the build", force=True)
        worker.agent.record_call("status", {}, "red", read_only=True)
        worker.done(["It is red", "Still red"][number % 2])

    for number in range(10):
        lap(number)
    with pytest.raises(LoopDetected, match="brought nothing new"):
        lap(10)
    assert [each.kind for each in told] == ["loop"]


def test_a_handoff_that_has_happened_is_recorded_whatever_the_limits(store, clock, told):
    run = store.start("Work", max_hops=0, deadline=1, agents=["lead"])
    clock.advance(5)
    first, second = (run.agent("lead").delegate("other", "Go", happened=True) for _ in range(2))
    second.accept()
    first.pass_on("lead", happened=True)
    assert (len(run.ledger()), told) == (3, [])


def test_unmet_criteria_stay_in_the_ledger_until_a_follow_up_meets_them(store):
    lead = store.start("Report", max_hops=100).agent("lead")
    first = hop(store, lead, "writer", "Write the report")
    first.done("Drafted")
    lead.review(first, unmet="no sources are cited")
    for number in range(20):
        hop(store, lead, "clerk", f"File form {number}").done("Filed")
    assert "NOT accepted, unmet: no sources are cited" in lead.reminder()
    assert len(lead.reminder().splitlines()) < 10

    follow_up = hop(store, lead, "writer", "Write the report", follows=first)
    assert "fell short on: no sources are cited" in follow_up.brief.text
    follow_up.done("With sources")
    lead.review(follow_up)
    assert "unmet" not in lead.reminder()


def test_the_eleventh_hop_is_refused_and_escalated_until_the_user_speaks(store, told):
    run = store.start("Work", max_hops=10)
    for number in range(10):  # Fresh handles, as if each hop were a new process.
        store.run(run.id).agent(f"a{number}").hand_off(f"a{number + 1}", "Carry on")
    for _ in range(2):
        with pytest.raises(BudgetExceeded, match=r"10 hops since the user last spoke.*a0 → a1"):
            run.agent("a10").hand_off("a11", "Carry on")
    assert [each.chain for each in told] == [tuple(f"a{number}" for number in range(12))]
    assert len(run.ledger()) == 10

    run.request("Keep going")
    assert run.escalations() == []
    assert run.agent("a10").hand_off("a11", "Carry on").hop == 1


def test_a_supervisors_rounds_count_as_hops_and_a_fan_out_as_one(store):
    lead = store.start("Work", max_hops=2).agent("lead")
    for round in range(2):
        for sent in lead.fan_out([("worker", f"Part {round}.{part}") for part in range(5)]):
            store.claim("worker", handoff=sent).done("Done")
    with pytest.raises(BudgetExceeded):
        lead.fan_out({"worker": "One more"})


def test_handing_straight_back_needs_something_new(store, run, told):
    refunds = hop(store, run.agent("triage"), "refunds").accept()
    refunds.say("Not sure, you take it")
    with pytest.raises(LoopDetected):
        refunds.hand_off("triage", "You take it")
    with pytest.raises(LoopDetected):
        refunds.fan_out({"bank": "Pay", "triage": "You take it"})
    assert len(run.ledger()) == 1
    assert [(each.kind, each.chain) for each in told] == [("loop", ("triage", "refunds", "triage"))]
    refunds.find("The order was paid with a gift card")
    assert refunds.hand_off("triage", "You take it").status == "sent"


def test_budgets_only_shrink_down_the_chain(store, clock):
    run = store.start("Work", max_hops=8, max_tokens=1000, deadline=3600)
    lead = run.agent("lead")
    lead.spend(100)
    child = hop(store, lead, "child", max_hops=3, token_budget=500, deadline=60, max_attempts=2)
    child.agent.spend(50)
    greedy = hop(store, child.agent, "grandchild", max_hops=99, token_budget=9999, deadline=9999, max_attempts=9)
    budget = greedy.handoff.budget
    assert (budget.hops, budget.tokens, budget.deadline, budget.retries) == (2, 450, clock() + 60, 1)

    assert greedy.agent.spend(450).tokens == 0
    assert lead.budget().tokens == 400
    with pytest.raises(BudgetExceeded, match="token budget"):
        child.agent.hand_off("other", "More")
    clock.advance(3600)
    with pytest.raises(BudgetExceeded, match="deadline"):
        lead.hand_off("other", "More")


def test_a_reason_that_is_not_text_is_refused_before_it_reaches_the_ledger(run):
    sent = run.agent("lead").hand_off("refunds", "Refund it")
    with pytest.raises(passdown.PassdownError, match="reason must be text, not NoneType"):
        run.cancel(sent, reason=None)
    assert run.delegation(sent).open
