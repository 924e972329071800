"""Arguments of the wrong type that would otherwise be stored, or would loosen the gate."""

import pytest

from passdown import PassdownError
from passdown.contract import Decision


@pytest.mark.parametrize("value", ["false", "0", 1])
def test_only_a_real_boolean_switches_the_gate_off(store, run, value):
    with pytest.raises(PassdownError, match="log_only must be True or False"):
        store.start("Refund it", log_only=value)
    with pytest.raises(PassdownError, match="log_only must be True or False"):
        run.configure(log_only=value)


def test_only_a_real_boolean_makes_a_tool_read_only(run):
    with pytest.raises(PassdownError, match="read_only must be True or False"):
        run.agent("refunds").tool(print, read_only="false")
    with pytest.raises(PassdownError, match="read_only must be True or False"):
        run.agent("refunds").begin_call("issue_refund", read_only="false")


def test_a_time_in_milliseconds_is_refused(run):
    with pytest.raises(PassdownError, match="deadline is too large: give seconds"):
        run.agent("triage").hand_off("refunds", "Refund it", deadline=1_800_000_000_000)
    assert run.ledger() == []


def test_rules_given_as_a_list_say_what_to_do(store):
    with pytest.raises(PassdownError, match="path of a TOML file, not list"):
        store.start("Refund it", rules=["Never refund more than $200"])


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"role": "user", "content": "Hello"}, "starts from entries, not dict"),
        (Decision(id="d1", author="triage", text="Refund", because=None), "invalid decision: because cannot be None"),
    ],
)
def test_a_run_does_not_start_from_what_no_brief_could_show(store, entry, cause):
    with pytest.raises(PassdownError, match=cause):
        store.start_from([entry])
    assert store.runs() == []
