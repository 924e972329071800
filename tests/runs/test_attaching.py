"""What the adapters keep in a run, on each back end."""

import passdown
from passdown.journal import would_deny
from passdown.runs import attaching, internals


def test_what_is_withheld_is_out_of_every_brief_and_search_until_it_is_given_back(store):
    run = store.start("Plan the trip. Never fly to Oslo.")
    planner = run.agent("planner")
    planner.delegate("clerk", "Book it.").done("Booked.")
    attaching.withhold(run, {"u1": ["*"], "r1": ["*"]})

    assert "Oslo" not in planner.delegate("clerk", "Book a hotel.").brief.text
    assert (planner.search("Oslo"), run.rules(), run.read("u1").withheld_from) == ([], [], ("*",))
    attaching.withhold(run, {"u1": [], "r1": ["clerk"]})
    assert [len(run.agent(name).rules()) for name in ("planner", "clerk")] == [1, 0]
    assert store.verify() == []


def test_marks_are_read_from_where_a_worker_left_off_and_survive_an_export(store):
    run = store.start("Hello.")
    attaching.add_marks(run, [{"kind": "paused", "value": "h1"}])
    _, head = attaching.marks_after(run, 0)
    attaching.add_marks(run, [{"kind": "resumed", "value": "h1"}])
    attaching.withhold(run, {"u1": ["clerk"]})

    assert attaching.marks_after(run, head)[0] == [{"kind": "resumed", "value": "h1"}]
    with passdown.connect(":memory:") as other:
        copy = other.import_run(run.export())
        assert (len(attaching.marks_after(copy, 0)[0]), copy.read("u1").withheld_from) == (2, ("clerk",))


def test_calls_that_would_have_been_denied_are_found_across_runs(store):
    _, run = store.start("Hello."), store.start("Refund it.", log_only=True)
    rule = run.rule("No refunds.", blocks="refund")
    run.agent("clerk").check("refund", {"amount": 5})

    assert internals.database_of(store).read(lambda tx: would_deny.runs_with_any(tx, 0)) == [run.id]
    assert [(each.args, each.rules) for each in internals.read(run, would_deny.in_run)] == [({"amount": 5}, (rule,))]
