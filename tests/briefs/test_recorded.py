"""Briefs of entries that someone recorded, as opposed to those found in a transcript."""

import passdown
from passdown.briefs.assignment import Assignment, Notice
from passdown.briefs.compiler import compile_brief
from passdown.briefs.size import Size
from passdown.contract import Call, DeadEnd, Decision, Finding, Question, Request, Rule, StateChange


def declared_rule(**fields):
    return Rule(
        **{"id": "r1", "author": "user", "text": "Never refund more than $200.", "blocks": ("issue_refund",), **fields},
        prerequisite="a manager approves",
        authority="manager",
        fallback="say that it is in review",
        consequence="no refund is issued",
    )


def test_a_declared_rule_is_an_explicit_stop_with_its_four_fields():
    assert compile_brief([declared_rule()]).text == (
        "## Rules\n"
        "- [r1] STOP (enforced on issue_refund; set by user): Never refund more than $200.\n"
        "  Prerequisite: a manager approves\n"
        "  Authority: manager\n"
        "  Fallback: say that it is in review\n"
        "  Consequence: no refund is issued\n"
    )
    assert "STOP (advisory;" in compile_brief([declared_rule(blocks=())]).text


def test_what_is_meant_for_another_agent_is_withheld_in_every_pattern():
    entries = [
        declared_rule(text="Always delegate.", applies_to=("lead",)),
        Finding(id="f1", author="lead", text="The salary is 91,000.", audience=("payroll",)),
        StateChange(id="v1", author="lead", changes={"salary": "91,000"}, audience=("payroll",)),
    ]
    for pattern in ("summary", "full", "state", "memory"):
        brief = compile_brief(entries, Assignment(task="Work", receiver="worker"), pattern=pattern)
        assert brief.counts()["withheld"] == 3
        assert "delegate" not in brief.text
        assert "91,000" not in brief.text
        assert "91,000" in compile_brief(entries, Assignment(receiver="payroll"), pattern=pattern).text


def test_a_finding_is_verified_only_by_a_recorded_call_that_worked():
    calls = [Call(id="c1", author="a", tool="t", outcome="ok"), Call(id="c2", author="a", tool="t", outcome="failed")]
    findings = [
        Finding(
            id=f"f{n}",
            seq=n,
            author="a",
            text="It is so.",
            source="tool",
            evidence=(f"c{n}",),
            confidence=0.6,
            expires_at=10 * n,
        )
        for n in (1, 2, 3)
    ]
    lines = [line for line in compile_brief(calls + findings, now=15).text.splitlines() if "It is so" in line]
    assert [("verified by c1" in line, "unverified" in line, "STALE" in line) for line in lines] == [
        (True, False, True),
        (False, True, False),
        (False, True, False),
    ]
    assert all("inherited from a; source: tool" in line and "confidence 0.6" in line for line in lines)


def test_replaced_and_settled_entries_give_way():
    brief = compile_brief(
        [
            Decision(id="d1", author="a", text="Refund in part"),
            Question(id="q1", author="a", text="Is it damaged?"),
            Decision(
                id="d2", author="a", text="Refund in full", because="it is broken", replaces="d1", settles=("q1",)
            ),
        ]
    )
    assert "Refund in full — because it is broken" in brief.text
    assert [(item.fate, item.why) for item in brief.manifest[:2]] == [
        ("referenced", "replaced by d2"),
        ("referenced", "settled by d2"),
    ]


def test_an_early_dead_end_outlasts_later_work():
    later = [
        Finding(id=f"f{n}", seq=n, author="a", text=f"Observation number {n} about the order.") for n in range(2, 900)
    ]
    entries = [DeadEnd(id="x1", seq=1, author="a", text="Carrier status API", because="503 on every try"), *later]
    assert "Carrier status API — failed: 503 on every try" in compile_brief(entries, size=Size(300)).text


def test_when_dead_ends_overflow_the_earliest_and_the_latest_stay():
    entries = [DeadEnd(id=f"x{n}", seq=n, author="a", text=f"Approach {n}", because="it broke") for n in range(1, 400)]
    text = compile_brief(entries, size=Size(800)).text
    assert [f"[x{n}]" in text for n in (1, 200, 399)] == [True, False, True]


def test_a_secret_from_the_users_words_is_hidden_in_a_later_task():
    with passdown.connect(":memory:") as store:
        run = store.start("Refund it, using password=Zq8!wx41plum")
        run.agent("triage").hand_off("payments", "Sign in with Zq8!wx41plum")
        assert "Task: Sign in with [redacted]" in store.claim("payments").brief.text


def test_state_shows_each_fields_value_and_who_set_it():
    entries = [
        StateChange(id="v1", seq=1, author="triage", changes={"total": 400, "sku": "L-9"}),
        StateChange(id="v2", seq=2, author="billing", changes={"total": 450}),
    ]
    text = compile_brief(entries, pattern="state").text
    assert "total = 450 (set by billing)" in text
    assert 'sku = "L-9" (set by triage)' in text


def test_siblings_share_a_base_and_changes_hold_only_what_is_new():
    entries = [Request(id="u1", seq=1, author="user", text="Refund A-1."), declared_rule(seq=2)]
    ledger = Notice("Ledger", ("h1 to refunds: sent",))
    one, other = (Assignment(task=f"Do {name}", receiver=name, notices=(ledger,)) for name in ("x", "y"))
    assert compile_brief(entries, one, form="base").text == compile_brief(entries, other, form="base").text
    later = Decision(id="d1", seq=3, author="a", text="Pay today")
    changes = compile_brief([*entries, later], one, form="update", known={entry.id for entry in entries})
    assert [item.id for item in changes.manifest] == ["d1"]
    assert "Refund A-1" not in changes.text
    assert changes.text.endswith("## Ledger\n- h1 to refunds: sent\n\n## Your task\nTo: x\nTask: Do x\n")
