"""What Langfuse, LangSmith and MLflow export, as spans in the OpenInference conventions."""

from collections.abc import Iterator

from passdown.contract.values import Json
from passdown.transcripts.fields import DECODER, Record, dig, embedded, first, mapping, mappings, string

PARENT_OBSERVATION = ("parentObservationId", "parent_observation_id")
_KINDS = {
    **dict.fromkeys(("generation", "llm", "chat_model"), "LLM"),
    **{kind: kind.upper() for kind in ("tool", "agent", "retriever")},
}
_TIMES_ENCODED = 3


def exported_spans(record: Record) -> Iterator[Record] | None:
    """None if the record is not from one of these."""
    if "run_type" in record:
        return _runs(record)
    if "post" in record:  # A batch, as the SDK sends it.
        patches = {string(patch.get("id")): patch for patch in mappings(record.get("patch"))}
        runs = ({**run, **_filled(patches.get(string(run.get("id")), {}))} for run in mappings(record["post"]))
        return (span for run in runs for span in _runs(run))
    if observations := mappings(record.get("observations")):
        return _trace(mapping(record.get("trace")) or record, observations)
    if "mlflow.spanType" in mapping(record.get("attributes")):
        return iter([_mlflow_span(record)])
    return None if record.keys().isdisjoint(PARENT_OBSERVATION) else iter([_observation(record, "")])


def _filled(record: Record) -> Record:
    return {key: value for key, value in record.items() if value is not None}


def _decoded(value: Json) -> Json:
    """These tools store a value as JSON text, and some exports encode that text again."""
    for _ in range(_TIMES_ENCODED):
        if not (isinstance(value, str) and value.startswith('"')):
            break
        try:
            value = DECODER.decode(value)
        except ValueError:
            break
    return embedded(value)


def _attributes(kind: Json, name: Json, given: Json, returned: Json, metadata: Record) -> Record:
    kind = _KINDS.get(string(kind).lower(), "CHAIN")
    # Older Langfuse has no type for a tool. Middleware returns a tool's message too, but under its own name.
    if kind == "CHAIN" and dig(returned, "type") == "tool" and dig(returned, "name") == name:
        kind = "TOOL"
    named = {"tool.name": name} if kind in ("TOOL", "RETRIEVER") else {}
    given_and_returned = {"input.value": given, "output.value": returned}
    return _filled({"openinference.span.kind": kind, "metadata": metadata or None, **given_and_returned, **named})


def _runs(run: Record, parent: Json = None) -> Iterator[Record]:
    given, returned = _decoded(run.get("inputs")), _decoded(run.get("outputs"))
    if len(mapping(returned)) == 1 and "output" in mapping(returned):
        returned = mapping(returned)["output"]
    metadata = mapping(dig(run, "extra", "metadata") or run.get("metadata"))
    # A run has no type for an agent. One of the OpenAI Agents SDK is known by its settings.
    is_agent = "handoffs" in mapping(dig(run, "extra", "invocation_params"))
    kind = "agent" if is_agent else run.get("run_type")
    yield {
        **{key: run.get(key) for key in ("name", "start_time", "end_time")},
        "trace_id": run.get("trace_id") or string(run.get("dotted_order")).partition(".")[0].partition("Z")[2],
        "span_id": run.get("id"),
        "parent_id": run.get("parent_run_id") or parent,
        "status": {"code": "ERROR", "message": run["error"]} if run.get("error") else {},
        "exported": _attributes(kind, run.get("name"), given, returned, metadata),
    }
    for child in mappings(run.get("child_runs")):
        yield from _runs({"trace_id": run.get("trace_id"), **_filled(child)}, run.get("id"))


def _trace(trace: Record, observations: list[Record]) -> Iterator[Record]:
    id = string(trace.get("id"))
    spans = [_observation(observation, id) for observation in observations]
    yield {
        "trace_id": id or spans[0]["trace_id"],
        "span_id": f"trace:{id}",
        "start_time": trace.get("timestamp"),
        "exported": _attributes("", "", _decoded(trace.get("input")), _decoded(trace.get("output")), {}),
    }
    yield from spans


def _observation(record: Record, trace: str) -> Record:
    metadata = mapping(_decoded(record.get("metadata")))
    original = mapping(_decoded(metadata.get("attributes")))
    given, returned = _decoded(record.get("input")), _decoded(record.get("output"))
    kind = original.get("openinference.span.kind") or record.get("type")
    failure = {"code": "ERROR", "message": first(record, "statusMessage", "status_message")}
    return {
        "trace_id": trace or first(record, "traceId", "trace_id"),
        "span_id": record.get("id"),
        "parent_id": first(record, *PARENT_OBSERVATION),
        "name": record.get("name"),
        "start_time": first(record, "startTime", "start_time"),
        "end_time": first(record, "endTime", "end_time"),
        "status": failure if record.get("level") == "ERROR" else {},
        "attributes": original,
        "exported": _attributes(kind, record.get("name"), given, returned, metadata),
    }


def _mlflow_span(record: Record) -> Record:
    held = {key: _decoded(value) for key, value in mapping(record.get("attributes")).items()}
    given, returned = held.get("mlflow.spanInputs"), held.get("mlflow.spanOutputs")
    kind, metadata = held.get("mlflow.spanType"), mapping(held.get("metadata"))
    return {**record, "attributes": held, "exported": _attributes(kind, record.get("name"), given, returned, metadata)}
