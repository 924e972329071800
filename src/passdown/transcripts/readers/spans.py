"""OpenTelemetry spans in one shape, from OTLP, Jaeger, Tempo, Phoenix or an SDK's own dump."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from passdown.contract.values import Json
from passdown.transcripts.fields import (
    Record,
    dig,
    embedded,
    first,
    identifier,
    integer,
    mapping,
    mappings,
    seconds,
    string,
)
from passdown.transcripts.readers.span_exports import exported_spans

_HOLDERS = (
    *("resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans", "instrumentationLibrarySpans"),
    *("spans", "children", "resourceLogs", "resource_logs", "scopeLogs", "scope_logs", "logRecords", "log_records"),
)
_SPAN_IDS = frozenset({"spanId", "span_id", "spanID", "context.span_id"})
_NUMBERED = ("put_messages", "documents", "tool_calls", "contents")


class Span(NamedTuple):
    id: str
    parent: str
    name: str
    start: float
    end: float
    attributes: Record
    events: list[tuple[str, Record]]
    error: str | None
    """Why it failed, which may be empty. None if it did not."""


def is_span(record: Record) -> bool:
    return not _SPAN_IDS.isdisjoint(record) or "span_id" in mapping(record.get("context"))


def span_records(values: Iterable[Json]) -> Iterator[Record]:
    for value in values:
        if isinstance(value, dict):
            if exported := exported_spans(value):
                yield from exported
            elif rows := mapping(value.get("context.span_id")):  # A table, as pandas saves one by default.
                yield from ({name: dig(column, row) for name, column in value.items()} for row in rows)
            elif is_span(value):
                yield value
            for key in _HOLDERS:
                yield from span_records(mappings(value.get(key)))


def trace_id(record: Record) -> str:
    id = first(record, "traceId", "traceID", "trace_id", "context.trace_id") or dig(record, "context", "trace_id")
    return f"{id:032x}" if type(id) is int else string(id)


def by_id(records: Iterable[Record]) -> dict[str, Span]:
    """The spans. A log record becomes an event of the span that it was written in."""
    spans: dict[str, Span] = {}
    logged: list[Span] = []
    for record in records:
        span = _to_span(record)
        if "body" in record or "eventName" in record:
            at = seconds(first(record, "timeUnixNano", "timestamp", "observedTimeUnixNano", "observed_timestamp")) or 0
            name = string(first(record, "eventName", "event_name") or span.attributes.get("event.name"))
            body = record.get("body")
            fields = mapping(
                _any_value(body) if mapping(body).keys() & {"kvlistValue", "kvlist_value"} else embedded(body)
            )
            logged.append(Span(span.id, "", "", at, at, {}, [(name, span.attributes | fields)], None))
        else:
            spans[span.id] = span
    for span in logged:
        if spans.setdefault(span.id, span) is not span:
            spans[span.id].events.extend(span.events)
    return spans


def _to_span(record: Record) -> Span:
    attributes = _attributes(first(record, "attributes", "tags"))
    # A table of spans has one column for each attribute.
    attributes |= _flattened({key[11:]: value for key, value in record.items() if key.startswith("attributes.")})
    attributes |= mapping(record.get("exported"))
    if kind := string(record.get("span_kind")):
        attributes.setdefault("openinference.span.kind", kind)
    events = []
    for event in mappings(first(record, "events", "span_events", "logs")):
        fields = _attributes(first(event, "attributes", "fields"))
        events.append((string(first(event, "name", "event_name") or fields.get("event")), fields))
    parent = first(record, "parentSpanId", "parent_span_id", "parent_id", "parentSpanID", "parentId")
    parent = parent or dig(record, "parent", "span_id") or dig(record, "parentSpanContext", "spanId")
    for reference in mappings(record.get("references"))[:1]:
        parent = parent or reference.get("spanID")
    start = seconds(first(record, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime")) or 0
    end = seconds(first(record, "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime"))
    if end is None and "operationName" in record:  # Jaeger gives microseconds.
        end = start + min(abs(integer(record.get("duration")) or 0), 10**15) / 10**6
    return Span(
        identifier(
            first(record, "spanId", "spanID", "span_id", "context.span_id") or dig(record, "context", "span_id")
        ),
        identifier(parent),
        string(first(record, "name", "operationName")),
        start,
        max(start, end or 0),
        attributes,
        events,
        _error(record, attributes, events),
    )


def _attributes(value: Json) -> Record:
    if isinstance(value, dict):
        return dict(_flattened(value))
    return {string(pair.get("key")): _any_value(pair.get("value")) for pair in mappings(value)}


def _flattened(nested: Record, prefix: str = "") -> Iterator[tuple[str, Json]]:
    """Some backends nest attributes at their dots, and turn OpenInference's numbered ones into lists."""
    for key, value in nested.items():
        if isinstance(value, dict) and "." not in key and not prefix.startswith("gen_ai.tool.call."):
            yield from _flattened(value, f"{prefix}{key}.")
        elif key.endswith(_NUMBERED) and not prefix.startswith("gen_ai."):
            for index, item in enumerate(mappings(value)):
                yield from _flattened(item, f"{prefix}{key}.{index}.")
        if value is not None:
            yield prefix + key, value


def _any_value(value: Json) -> Json:
    """OTLP wraps each value in an object that names its type."""
    if not isinstance(value, dict):
        return value
    if held := mapping(first(value, "arrayValue", "array_value")):
        return [_any_value(item) for item in mappings(held.get("values"))]
    if held := mapping(first(value, "kvlistValue", "kvlist_value")):
        return _attributes(mappings(held.get("values")))
    return next(iter(value.values()), None)


def _error(record: Record, attributes: Record, events: list[tuple[str, Record]]) -> str | None:
    status = mapping(record.get("status"))
    code = first(status, "code", "status_code") or record.get("status_code") or attributes.get("otel.status_code")
    if not (code == 2 or "ERROR" in string(code).upper() or attributes.get("error.type") or attributes.get("error")):
        return None
    reasons = (
        first(status, "message", "description") or record.get("status_message"),
        attributes.get("otel.status_description"),
        *(fields.get("exception.message") for _, fields in events),
        attributes.get("error.type"),
    )
    reason = next(filter(None, map(string, reasons)), "")
    return reason.partition("Traceback (most")[0].strip() or reason
