"""OpenTelemetry spans for handoffs and gate decisions.

Nothing here imports OpenTelemetry first. A process that exports spans has loaded it already, and any other pays for
one dictionary look-up.
"""

import functools
import os
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast

from passdown.contract import Json
from passdown.journal import ledger
from passdown.journal.view import View
from passdown.storage import events

if TYPE_CHECKING:
    from opentelemetry.trace import Tracer

    from passdown.rules import Proposal
    from passdown.rules.verdict import Verdict

F = TypeVar("F", bound=Callable[..., Any])

CONTENT_SWITCH = "PASSDOWN_OTEL_CONTENT"
_VERBS = {"sent": "send", "claimed": "claim", "accepted": "accept", "moved": "move"}


class _Caller(Protocol):
    run_id: str
    name: str


def _tracer() -> "Tracer | None":
    if "opentelemetry.trace" not in sys.modules:
        return None
    from opentelemetry import trace

    provider = trace.get_tracer_provider()
    return None if isinstance(provider, trace.ProxyTracerProvider) else _tracer_of(provider)


@functools.lru_cache(maxsize=1)
def _tracer_of(provider: Any) -> "Tracer":
    return cast("Tracer", provider.get_tracer("passdown"))


def gate_span(decide: F) -> F:
    """Wrap the method through which every gate decision passes."""

    @functools.wraps(decide)
    def traced(agent: _Caller, proposal: "Proposal", **options: Any) -> "Verdict":
        if (tracer := _tracer()) is None:
            return cast("Verdict", decide(agent, proposal, **options))
        from opentelemetry.trace import StatusCode

        known = {"passdown.run.id": agent.run_id, "gen_ai.agent.name": agent.name, "gen_ai.tool.name": proposal.tool}
        span = tracer.start_span("passdown.gate", attributes=known | _content("passdown.gate.args", proposal.args))
        try:
            verdict: Verdict = decide(agent, proposal, **options)
            span.set_attribute("passdown.gate.action", verdict.action)
            span.set_attribute("passdown.gate.rules", [rule.id for rule in verdict.rules])
            span.set_attribute("passdown.call.id", verdict.id)
            return verdict
        except Exception as error:
            # Its message may quote the arguments, so the type goes alone.
            span.set_attribute("error.type", type(error).__name__)
            span.set_status(StatusCode.ERROR)
            raise
        finally:
            span.end()

    return cast(F, traced)


def sender_context() -> dict[str, str]:
    """The sender's W3C `traceparent`, kept with a handoff so that its receiver's spans can link back."""
    if _tracer() is None:
        return {}
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    carrier: dict[str, str] = {}
    TraceContextTextMapPropagator().inject(carrier)
    return {"traceparent": carrier["traceparent"]} if carrier else {}


class HandoffSpans:
    """What one transaction did to handoffs. It becomes spans only after the commit."""

    def __init__(self, tracer: "Tracer") -> None:
        self._tracer = tracer
        self._began = time.time_ns()
        self._found: list[tuple[str, dict[str, Json], str | None]] = []

    @classmethod
    def begin(cls) -> "HandoffSpans | None":
        tracer = _tracer()
        return None if tracer is None else cls(tracer)

    def collect(self, view: View, after: int) -> None:
        self._found = []  # A transaction can be run again.
        for event in events.scan(view.tx, view.key, after):
            if event.type not in _VERBS:
                continue
            data = view.data(event)
            handoff = ledger.get(view, data.get("handoff") or data["id"])
            attributes = {
                "passdown.run.id": handoff.run_id,
                "passdown.handoff.id": handoff.id,
                "passdown.handoff.sender": handoff.sender,
                "passdown.handoff.receiver": handoff.receiver,
                "passdown.handoff.pattern": handoff.pattern,
                "passdown.handoff.hop": handoff.hop,
                "passdown.handoff.attempt": len(handoff.attempts),
                "passdown.handoff.status": data.get("status", handoff.status),
                **({"passdown.handoff.ending": data["ending"]} if data.get("ending") else {}),
                **_content("passdown.handoff.task", handoff.task),
            }
            sender = None if event.type == "sent" else view.data_at(handoff.seq).get("traceparent")
            self._found.append((_VERBS[event.type], attributes, sender))

    def emit(self) -> None:
        from opentelemetry import trace
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        kinds = {"send": trace.SpanKind.PRODUCER, "claim": trace.SpanKind.CONSUMER}
        for verb, attributes, sender in self._found:
            sent_under = trace.get_current_span(TraceContextTextMapPropagator().extract({"traceparent": sender or ""}))
            self._tracer.start_span(
                f"passdown.handoff.{verb}",
                kind=kinds.get(verb, trace.SpanKind.INTERNAL),
                attributes=attributes,
                links=[trace.Link(sent_under.get_span_context())] if sender else (),
                start_time=self._began,
            ).end()


def _content(name: str, value: Json) -> dict[str, str]:
    if os.environ.get(CONTENT_SWITCH, "").lower() not in ("1", "true"):
        return {}
    from passdown.text.redaction import redact

    return {name: redact(value if isinstance(value, str) else events.compact_json(value))[:4000]}
