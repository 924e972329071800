import subprocess
import sys

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from passdown.runs import BudgetExceeded
from tests.server.serving import ok


@pytest.fixture
def spans(monkeypatch):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    # The real global can be set just once in a process.
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    return exporter.get_finished_spans


def test_a_handoff_and_its_gate_decisions_are_spans_with_no_content(spans, store, run):
    with trace.get_tracer("app").start_as_current_span("turn") as turn:
        run.agent("triage").hand_off("refunds", "Refund the tangerine")
    delivery = store.claim("refunds")
    delivery.accept().check("issue_refund", {"amount": 450, "item": "tangerine"})
    delivery.fail("no tangerine")
    send, _, claim, accept, gate, move = spans()
    assert [each.name for each in (send, claim, accept, move)] == [
        f"passdown.handoff.{verb}" for verb in "send claim accept move".split()
    ]
    assert send.parent.span_id == claim.links[0].context.span_id == turn.get_span_context().span_id
    assert (gate.attributes["passdown.gate.action"], gate.attributes["passdown.gate.rules"]) == ("deny", ("r1",))
    assert move.attributes["passdown.handoff.ending"] == "failed"
    assert not any("tangerine" in each.to_json() for each in spans())
    assert store.verify() == []


def test_content_is_added_on_request(spans, run, monkeypatch):
    monkeypatch.setenv("PASSDOWN_OTEL_CONTENT", "1")
    run.agent("triage").hand_off("refunds", "Refund it")
    run.agent("triage").check("search", {"q": "kettle"})
    assert spans()[0].attributes["passdown.handoff.task"] == "Refund it"
    assert spans()[1].attributes["passdown.gate.args"] == '{"q":"kettle"}'


def test_a_refused_handoff_leaves_no_span(spans, store):
    with pytest.raises(BudgetExceeded):
        store.start("Hi", max_hops=0).agent("lead").hand_off("worker", "Go")
    assert spans() == ()


def test_spans_go_under_the_trace_of_an_http_caller(spans, site, run):
    client, parent = site.agent("triage"), {"traceparent": f"00-{'ab' * 16}-{'cd' * 8}-01"}
    ok(client.post(f"/runs/{run.id}/check", json={"tool": "search"}, headers=parent))
    ok(client.post(f"/runs/{run.id}/handoffs", json={"receiver": "triage", "task": "Go"}, headers=parent))
    ok(client.post("/claims", json={"wait": 1}, headers=parent))
    ok(client.get(f"/runs/{run.id}/search", params={"query": "private words"}))
    assert [(f"{each.context.trace_id:x}", f"{each.parent.span_id:x}") for each in spans()] == [
        ("ab" * 16, "cd" * 8)
    ] * 3


def test_a_process_that_does_not_use_opentelemetry_never_loads_it():
    script = (
        "import passdown, sys\n"
        "agent = passdown.connect(':memory:').start('Hi').agent('lead')\n"
        "agent.check('search'), agent.hand_off('worker', 'Go')\n"
        "sys.exit('opentelemetry' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], timeout=120).returncode == 0
