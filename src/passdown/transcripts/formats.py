"""The formats: what each is called, how its records are recognised, and which module reads it."""

from collections.abc import Callable, Sequence
from importlib import import_module
from types import ModuleType

from passdown.contract.values import Json
from passdown.transcripts.fields import Record, mapping, mappings, string

_READERS = {
    "openai": "chat",
    "responses": "chat",
    "anthropic": "chat",
    "gemini": "gemini",
    "bedrock": "chat",
    "vercel-ai": "chat",
    "openai-agents": "chat",
    "langchain": "langchain",
    "langgraph": "langchain",
    "deepagents": "langchain",
    "agent-framework": "chat",
    "adk": "gemini",
    "autogen": "autogen",
    "crewai": "crewai",
    "pydantic-ai": "pydantic_ai",
    "claude-code": "claude_code",
    "codex": "codex",
    "gemini-cli": "gemini_cli",
    "opencode": "opencode",
    "openhands": "openhands",
    "mini-swe-agent": "mini_swe_agent",
    "atif": "atif",
    "otel": "otel",
    "langfuse": "otel",
    "langsmith": "otel",
    "phoenix": "otel",
    "mlflow": "otel",
    "magentic-one": "magentic_one",
    "ag2": "ag2",
    "text": "text",
}
FORMATS = tuple(_READERS)

_LANGCHAIN_TYPES = ("human", "ai", "system", "tool", "function", "chat", "AIMessageChunk")
_CODEX_TYPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
PARENT_OBSERVATION = ("parentObservationId", "parent_observation_id")
_SPAN_IDS = frozenset({"spanId", "span_id", "spanID", "context.span_id"})
_SPAN_HOLDERS = frozenset(
    {"resourceSpans", "resource_spans", "scopeSpans", "batches", "spans", "resourceLogs", "resource_logs"}
)


def is_traced(format: str) -> bool:
    return _READERS[format] == "otel"


def reader(format: str) -> ModuleType:
    return import_module(f"passdown.transcripts.readers.{_READERS[format]}")


def _is_claude_code(record: Record) -> bool:
    if "parentUuid" in record or "leafUuid" in record or "isSnapshotUpdate" in record:
        return "type" in record
    return record.get("type") in ("user", "assistant") and "content" in mapping(record.get("message"))


def _is_codex(record: Record) -> bool:
    kind = record.get("type")
    return (kind in _CODEX_TYPES and "payload" in record) or "record_type" in record or kind == "thread.started"


def _is_gemini_cli(record: Record) -> bool:
    if "projectHash" in record:
        return "messages" not in record
    return record.get("type") in ("user", "gemini") and "content" in record and "timestamp" in record


def _is_opencode(record: Record) -> bool:
    if "parts" in record:
        return "role" in mapping(record.get("info"))
    return "sessionID" in record and "type" in mapping(record.get("part"))


def _is_openhands(record: Record) -> bool:
    if record.get("source") not in ("user", "agent", "environment"):
        return False
    return ("action" in record and "args" in record) or string(record.get("kind")).endswith("Event")


def _is_bedrock(record: Record) -> bool:
    return "role" in record and any(
        "toolUse" in part or "toolResult" in part for part in mappings(record.get("content"))
    )


def _is_vercel_ai(record: Record) -> bool:
    return "role" in record and any(
        "toolCallId" in part for part in mappings(record.get("parts", record.get("content")))
    )


def is_span(record: Record) -> bool:
    return not _SPAN_IDS.isdisjoint(record) or "span_id" in mapping(record.get("context"))


def _is_otel(record: Record) -> bool:
    return "role" not in record and (is_span(record) or any(mappings(record.get(key)) for key in _SPAN_HOLDERS))


def _is_langfuse(record: Record) -> bool:
    observations = mappings(record.get("observations")) or [record]
    return any(not observation.keys().isdisjoint(PARENT_OBSERVATION) for observation in observations)


def _is_langsmith(record: Record) -> bool:
    return any("run_type" in run and "id" in run for run in mappings(record.get("post")) or [record])


def _is_mlflow(record: Record) -> bool:
    return any(
        "mlflow.spanType" in mapping(span.get("attributes")) for span in mappings(record.get("spans")) or [record]
    )


def _is_langchain(record: Record) -> bool:
    if "lc" in record:
        return "kwargs" in record
    return (
        record.get("type") in _LANGCHAIN_TYPES
        and "role" not in record
        and "content" in {*record, *mapping(record.get("data"))}
    )


def _is_autogen(record: Record) -> bool:
    kind = string(record.get("type"))
    return kind.endswith(("Message", "Event")) and ("source" in record or kind.startswith(("System", "FunctionExec")))


def _is_mini_swe_agent(record: Record) -> bool:
    text = string(record.get("content"))
    if record.get("role") == "assistant":
        return text.startswith("THOUGHT:") and "```bash" in text
    if record.get("role") == "tool":  # What a tool says must not be able to choose the reader.
        return "returncode" in mapping(record.get("extra"))
    return record.get("role") == "user" and text.startswith(("<returncode>", "<pr_description>"))


def _is_magentic_one(record: Record) -> bool:
    return string(record.get("role")).startswith(("Orchestrator (", "MagenticOneOrchestrator ("))


def _is_ag2(record: Record) -> bool:
    if "role" not in record or record["role"] == "tool":
        return "tool_responses" in record
    text, name = string(record.get("content")), string(record.get("name")).lower().replace("_", "")
    if name in ("userproxy", "chatmanager", "computerterminal"):
        return True
    return text.startswith(("exitcode: ", "You are given: (1) a task")) or (bool(name) and text.endswith("TERMINATE"))


def _has_part(record: Record, kinds: tuple[str, ...]) -> bool:
    return "role" in record and any(part.get("type") in kinds for part in mappings(record.get("content")))


def _is_responses(record: Record) -> bool:
    kind = string(record.get("type"))
    return ("call_id" in record and "_call" in kind) or _has_part(record, ("input_text", "output_text"))


def _is_chat(record: Record) -> bool:
    if isinstance(record.get("role"), str):
        return "content" in record or "tool_calls" in record
    if "choices" in record:
        return "messages" not in record and any("message" in choice for choice in mappings(record["choices"]))
    return record.get("from") in ("human", "gpt") and "value" in record


# The first test that any record passes decides, so a dialect comes before the format that it extends.
_TESTS: dict[str, Callable[[Record], bool]] = {
    "claude-code": _is_claude_code,
    "codex": _is_codex,
    "gemini-cli": _is_gemini_cli,
    "opencode": _is_opencode,
    "openhands": _is_openhands,
    "atif": lambda record: any("source" in step and "message" in step for step in mappings(record.get("steps"))),
    "langfuse": _is_langfuse,
    "langsmith": _is_langsmith,
    "mlflow": _is_mlflow,
    "phoenix": lambda record: "span_kind" in record and is_span(record),
    "otel": _is_otel,
    "crewai": lambda record: "raw" in record and "agent" in record and "description" in record,
    "pydantic-ai": lambda record: record.get("kind") in ("request", "response") and "parts" in record,
    "adk": lambda record: "author" in record and ("parts" in mapping(record.get("content")) or "actions" in record),
    "gemini": lambda record: (
        "candidates" in record or any("type" not in part for part in mappings(record.get("parts")))
    ),
    "langchain": _is_langchain,
    "autogen": _is_autogen,
    "agent-framework": lambda record: "role" in record and "contents" in record,
    "mini-swe-agent": _is_mini_swe_agent,
    "magentic-one": _is_magentic_one,
    "ag2": _is_ag2,
    "responses": _is_responses,
    "bedrock": _is_bedrock,
    "vercel-ai": _is_vercel_ai,
    "anthropic": lambda record: _has_part(record, ("tool_use", "tool_result", "thinking", "image", "document")),
    "openai": lambda record: _is_chat(record) or ("role" in record and "parts" in record),
}


def detect(values: Sequence[Json]) -> str | None:
    """The format that these records are in."""
    records = [value for value in values if isinstance(value, dict)]
    return next((format for format, test in _TESTS.items() if any(map(test, records))), None)
