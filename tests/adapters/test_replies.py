"""Replies that are not whole, and calls that are not to functions, in a loop of one's own."""

import pytest

from passdown.adapters.loop import Passdown
from tests.adapters.stage import RULES

ASK = [{"role": "user", "content": "Delete the old rows."}]
ARGUMENTS = {"name": "delete_rows", "arguments": '{"table": "orders"}'}


def reply(api, stop, *, calling=False):
    if api == "anthropic":
        use = {"type": "tool_use", "id": "t", "name": "delete_rows", "input": {"table": "orders"}}
        return {"content": [{"type": "text", "text": "Let me see."}, *[use] * calling], "stop_reason": stop}
    if api == "openai":
        calls = [{"id": "t", "type": "function", "function": ARGUMENTS}] * calling
        message = {"role": "assistant", "content": "Let me see.", "tool_calls": calls}
        return {"choices": [{"message": message, "finish_reason": stop}]}
    status, _, reason = stop.partition(" ")
    output = [{"type": "function_call", "call_id": "t", **ARGUMENTS}] * calling
    return {"output": output, "status": status, "incomplete_details": {"reason": reason} if reason else None}


@pytest.fixture
def guard():
    with Passdown(store=":memory:") as made:
        yield made


def receive(guard, api, response, functions=()):
    run = guard.store.start("Tidy up.")
    sent = run.agent("desk").hand_off("cleaner", "Delete the old rows.")
    cleaner = guard.agent("cleaner", functions, api=api)
    with guard.receive(guard.store.claim("cleaner")):
        cleaner.request(ASK)
        step = cleaner.respond(response)
        return step, run.delegation(sent)


@pytest.mark.parametrize(
    ("api", "stop"),
    [
        ("anthropic", "max_tokens"),
        ("anthropic", "model_context_window_exceeded"),
        ("openai", "length"),
        ("responses", "incomplete max_output_tokens"),
    ],
)
def test_a_call_that_was_cut_off_does_not_run_and_is_asked_for_again(guard, api, stop):
    ran = []
    step, handoff = receive(
        guard, api, reply(api, stop, calling=True), {"delete_rows": lambda table: ran.append(table)}
    )
    assert (ran, step.done, step.stopped, handoff.status) == ([], False, "cut", "processing")
    assert "cut off" in str(step.messages[-1])


@pytest.mark.parametrize(
    ("api", "stop", "stopped"),
    [
        ("anthropic", "max_tokens", "cut"),
        ("anthropic", "refusal", "refused"),
        ("openai", "length", "cut"),
        ("openai", "content_filter", "refused"),
        ("responses", "incomplete content_filter", "refused"),
        ("responses", "failed", "failed"),
    ],
)
def test_an_answer_that_is_not_whole_is_not_the_result(guard, api, stop, stopped):
    step, handoff = receive(guard, api, reply(api, stop))
    assert (step.done, step.stopped, handoff.attempts[0].ending) == (True, stopped, "failed")


def test_a_paused_turn_goes_on(guard):
    step, handoff = receive(guard, "anthropic", reply("anthropic", "pause_turn"))
    assert (step.done, step.stopped, handoff.status) == (False, "paused", "processing")


def test_cached_input_counts_against_the_budget():
    usage = {"input_tokens": 200, "cache_read_input_tokens": 9000, "cache_creation_input_tokens": 750}
    with Passdown(store=":memory:", max_tokens=11_000) as guard, guard.conversation() as chat:
        agent = guard.agent("cleaner", api="anthropic")
        agent.request(ASK)
        agent.respond(reply("anthropic", "end_turn") | {"usage": usage | {"output_tokens": 50}})
        assert chat.run.agent("cleaner").budget().tokens == 1000


@pytest.mark.parametrize("api", ["openai", "responses"])
def test_a_custom_tool_passes_the_gate_and_is_answered(api, tmp_path):
    rules, ran = tmp_path / "rules.toml", []
    rules.write_text(RULES.read_text().replace("args.amount > 200", "args.input.contains('450')"))
    calls = [{"name": "issue_refund", "input": f"refund {amount}"} for amount in (450, 20)]
    if api == "openai":
        made = [{"id": str(number), "type": "custom", "custom": each} for number, each in enumerate(calls)]
        response = {"choices": [{"message": {"role": "assistant", "tool_calls": made}}]}
    else:
        response = {"output": [{"type": "custom_tool_call", "call_id": each["input"], **each} for each in calls]}
    with Passdown(store=":memory:", rules=rules) as guard, guard.conversation():
        agent = guard.agent("refunds", {"issue_refund": ran.append}, api=api)
        agent.request(ASK)
        step = agent.respond(response)

    denied, _ = step.messages[-2:]
    assert (ran, step.done) == (["refund 20"], False)
    assert "Denied" in str(denied)
    assert denied.get("type") == (None if api == "openai" else "custom_tool_call_output")
