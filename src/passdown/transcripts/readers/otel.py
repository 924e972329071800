"""OpenTelemetry traces. Each trace is a conversation, and an agent that runs inside a tool is a sub-agent."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from passdown.contract.errors import TranscriptError
from passdown.contract.text import count_of
from passdown.contract.values import Json
from passdown.transcripts.builder import Builder
from passdown.transcripts.fields import MAX_DEPTH, Record, dig, embedded, first, mapping, mappings, string
from passdown.transcripts.readers import span_messages as captured
from passdown.transcripts.readers.chat import add_message
from passdown.transcripts.readers.neighbours import subagent_builder
from passdown.transcripts.readers.span_exports import PARENT_OBSERVATION
from passdown.transcripts.readers.span_history import History
from passdown.transcripts.readers.spans import Span, by_id, is_span, span_records, trace_id

_KIND_KEYS = ("openinference.span.kind", "traceloop.span.kind", "gen_ai.operation.name")
_KINDS = {
    **dict.fromkeys(("tool", "execute_tool", "retriever"), "tool"),
    **dict.fromkeys(("agent", "invoke_agent"), "agent"),
}
_TOOL_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
_CALL_IDS = ("gen_ai.tool.call.id", "tool_call.id", "tool.id", "ai.toolCall.id")
_AGENT_NAMES = ("gen_ai.agent.name", "agent.name", "agent_name", "graph.node.id")
# What LangGraph's ready-made agents call their own nodes.
_STEPS_OF_AN_AGENT = ("", "agent", "model", "call_model", "chatbot", "assistant", "llm", "tools", "__start__")
_TOOLS_AT_ONCE = 16
_SPAN_HOLDERS = frozenset(
    {"resourceSpans", "resource_spans", "scopeSpans", "batches", "spans", "resourceLogs", "resource_logs"}
)


class _Step(NamedTuple):
    span: Span
    kind: str
    agent: str


def conversations(values: Iterable[Json]) -> Iterable[tuple[str, list[Record]]]:
    """The id and spans of each trace that captured anything."""
    grouped: dict[str, list[Record]] = {}
    for record in span_records(values):
        grouped.setdefault(trace_id(record), []).append(record)
    useful = {id: spans for id, spans in grouped.items() if any(map(_has_content, by_id(spans).values()))}
    if not useful:
        spans = count_of(sum(map(len, grouped.values())), "span")
        raise TranscriptError(
            f"no message content was captured in {spans}; turn capture on in the instrumentation, "
            "usually with OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT, and record again"
        )
    return useful.items()


def read(records: Iterable[Record], out: Builder) -> None:
    spans = by_id(records)
    _move_agents_into_tools(spans)
    _add_steps(out, "", _steps_by_tool(spans), 0)


def _kind(span: Span) -> str:
    for key in _KIND_KEYS:
        if kind := _KINDS.get(string(span.attributes.get(key)).lower()):
            # Some tracers give this kind to any node of a graph that is named like one.
            return "" if kind == "agent" and _metadata(span, "langgraph_node") else kind
    if "ai.toolCall.name" in span.attributes or "tool_arguments" in span.attributes:
        return "tool"
    if captured.wraps_requests(span):
        return ""
    # OpenInference notes the first message on every step of a LangChain graph, as if each were a request.
    is_a_step = span.attributes.get("openinference.span.kind") == "CHAIN"
    return "model" if captured.outputs(span) or (captured.inputs(span) and not is_a_step) else ""


def _has_content(span: Span) -> bool:
    if _kind(span) == "tool":
        return captured.tool_result(span).get("content") not in (None, {})
    return bool(captured.inputs(span) or captured.outputs(span) or _plain_input(span) or captured.final_state(span))


def _plain_input(span: Span) -> str:
    if span.attributes.get("openinference.span.kind") not in ("CHAIN", "AGENT"):
        return ""
    return captured.plain_input(span).removeprefix("__REDACTED__")


def _move_agents_into_tools(spans: dict[str, Span]) -> None:
    """Some instrumentations file a sub-agent beside its caller. Its tool is the call whose time it fills."""
    tools = sorted((span for span in spans.values() if _kind(span) == "tool"), key=lambda span: span.end)
    for agent in [span for span in spans.values() if tools and _kind(span) == "agent"]:
        nearest = bisect_left(tools, agent.end, key=lambda span: span.end)
        for tool in tools[nearest : nearest + _TOOLS_AT_ONCE]:
            if tool.start <= agent.start and agent.end - agent.start > 0.8 * (tool.end - tool.start):
                placed = any(_kind(span) == "tool" and span.start >= tool.start for span in _ancestors(agent, spans))
                if not placed and all(span.id != agent.id for span in _ancestors(tool, spans)):
                    spans[agent.id] = agent._replace(parent=tool.id)
                break


def _ancestors(span: Span, spans: dict[str, Span]) -> Iterator[Span]:
    for _ in range(MAX_DEPTH):
        if span.parent not in spans:
            return
        span = spans[span.parent]
        yield span


def _steps_by_tool(spans: dict[str, Span]) -> dict[str, list[_Step]]:
    """The spans in order of time, under the id of the tool span that each ran inside, or else under ""."""
    children: dict[str | None, list[Span]] = {}
    for span in spans.values():
        children.setdefault(span.parent if span.parent in spans and span.parent != span.id else None, []).append(span)
    steps: dict[str, list[_Step]] = {}
    stack = [(span, "", "", False) for span in reversed(children.get(None, []))]
    while stack:
        span, tool, agent, in_model = stack.pop()
        kind = _kind(span)
        named = string(first(span.attributes, *_AGENT_NAMES))
        agent = (named or span.name.removeprefix("invoke_agent").strip()) if kind == "agent" else agent or named
        agent = _graph_agent(span) or agent
        # Two instrumentations often record one request, one inside the other.
        if not (kind == "model" and in_model):
            steps.setdefault(tool, []).append(_Step(span, kind, agent))
        inside = (span.id, "") if kind == "tool" else (tool, agent)
        in_model = kind == "model" or (in_model and not kind)
        stack += [(child, *inside, in_model) for child in reversed(children.get(span.id, []))]
    return {tool: sorted(found, key=lambda step: step.span.start) for tool, found in steps.items()}


def _metadata(span: Span, key: str) -> str:
    return string(span.attributes.get(f"metadata.{key}") or dig(embedded(span.attributes.get("metadata")), key))


def _graph_agent(span: Span) -> str:
    """The LangGraph agent or node that a span ran in."""
    name, path, node = (_metadata(span, key) for key in ("lc_agent_name", "langgraph_checkpoint_ns", "langgraph_node"))
    steps = [*(step.partition(":")[0] for step in path.split("|")), node]
    return name or next((step for step in reversed(steps) if step not in _STEPS_OF_AN_AGENT), "")


def _add_steps(out: Builder, tool: str, by_tool: dict[str, list[_Step]], depth: int) -> None:
    steps = by_tool.pop(tool, [])
    history = History(out)
    # An agent's span sums up its model spans, so it is read only where they captured nothing.
    outline = not any(step.kind == "model" for step in steps)
    if outline and (state := next(filter(None, (captured.final_state(step.span) for step in steps)), None)):
        for message in state:
            add_message(out, message)
        return
    outermost = next((step for step in steps if step.kind != "tool" and _plain_input(step.span)), None)
    if outermost and (outline or any(captured.is_retrieval(step.span) for step in steps)):
        out.agent = outermost.agent or out.agent
        history.add_inputs([{"role": "user", "content": _plain_input(outermost.span)}])
    for span, kind, agent in steps:
        out.time = span.start
        if kind:
            out.agent = agent or out.agent
        if kind == "model" or (kind == "agent" and outline):
            history.add_inputs(captured.inputs(span))
        if kind == "model":
            history.add_outputs(captured.outputs(span))
        elif kind == "tool" and "(merged" not in span.name:  # ADK sums up parallel calls in one more span.
            _add_tool(history, span, by_tool, depth)
        elif (to := string(span.attributes.get("gen_ai.handoff.to_agent"))) and out.waiting(name=f"transfer_to_{to}"):
            out.answer(None, f"Handed off to {to}.", name=f"transfer_to_{to}")
    for span, kind, agent in reversed(steps if outline else []):
        out.agent = agent or out.agent
        if kind == "agent":
            history.add_outputs(captured.outputs(span))
    if outline and outermost:
        out.say("agent", string(outermost.span.attributes.get("output.value")))


def _add_tool(history: History, span: Span, by_tool: dict[str, list[_Step]], depth: int) -> None:
    name = string(first(span.attributes, *_TOOL_NAMES)) or span.name.removeprefix("execute_tool ")
    result = captured.tool_result(span)
    id = first(span.attributes, *_CALL_IDS) or result.get("tool_call_id")
    call = history.add_tool(name, captured.tool_arguments(span), id, result, span.error)
    for document in captured.retrieved(span):
        history.note_untrusted(document)
    if any(step.kind in ("model", "agent") for step in by_tool.get(span.id, [])):
        if depth > MAX_DEPTH // 2:
            raise TranscriptError(f"agents run inside tools more than {MAX_DEPTH // 2} levels deep")
        inner = subagent_builder(history.out, "subagent")
        _add_steps(inner, span.id, by_tool, depth + 1)
        call.subagent = inner.finish() if inner.turns else None


def _is_langfuse(record: Record) -> bool:
    observations = mappings(record.get("observations")) or [record]
    return any(not observation.keys().isdisjoint(PARENT_OBSERVATION) for observation in observations)


def _is_langsmith(record: Record) -> bool:
    return any("run_type" in run and "id" in run for run in mappings(record.get("post")) or [record])


def _is_mlflow(record: Record) -> bool:
    return any(
        "mlflow.spanType" in mapping(span.get("attributes")) for span in mappings(record.get("spans")) or [record]
    )


def _is_phoenix(record: Record) -> bool:
    return "span_kind" in record and is_span(record)


def _is_otel(record: Record) -> bool:
    return "role" not in record and (is_span(record) or any(mappings(record.get(key)) for key in _SPAN_HOLDERS))


RECOGNISERS = {
    "langfuse": _is_langfuse,
    "langsmith": _is_langsmith,
    "mlflow": _is_mlflow,
    "phoenix": _is_phoenix,
    "otel": _is_otel,
}
