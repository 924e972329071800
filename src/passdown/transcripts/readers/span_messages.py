"""What a span captured, under the GenAI conventions old and new, OpenInference, and a few SDKs' own names."""

from collections import defaultdict

from passdown.contract.patterns import lazy_pattern
from passdown.contract.values import Json
from passdown.transcripts.content import parts_of
from passdown.transcripts.fields import Record, as_text, dig, embedded, first, mapping, mappings, sequence, string
from passdown.transcripts.readers import payloads
from passdown.transcripts.readers.gemini import response_fields
from passdown.transcripts.readers.spans import Span

_INPUTS = ("gen_ai.input.messages", "gen_ai.prompt", "ai.prompt.messages", "pydantic_ai.all_messages")
_OUTPUTS = ("gen_ai.output.messages", "gen_ai.completion", "gen_ai.output", "ai.response.text")
_ARGUMENTS = (
    *("gen_ai.tool.call.arguments", "gen_ai.tool.args", "gcp.vertex.agent.tool_call_args", "tool_arguments"),
    *("ai.toolCall.args", "traceloop.entity.input", "input.value"),
)
_RESULTS = (
    *("gen_ai.tool.call.result", "gen_ai.output", "tool_response", "ai.toolCall.result", "traceloop.entity.output"),
    "output.value",
)
_VERCEL_WRAPPERS = ("ai.generateText", "ai.streamText", "ai.generateObject", "ai.streamObject")
_ADK = "gcp.vertex.agent."
# One instrumentation logs the Python repr of a call as if the model had said it.
_CALL_REPR = lazy_pattern(r"ResponseFunctionToolCall\(arguments='(.*)', call_id='([^']*+)', name='([^']*+)'")


def _attributes_of(span: Span) -> Record:
    """A span's attributes, with those that were logged in its events."""
    merged = dict(span.attributes)
    for name, fields in span.events:
        if name.startswith("gen_ai."):
            merged |= {key: value for key, value in fields.items() if key.startswith("gen_ai.")}
    return merged


def inputs(span: Span) -> list[Record]:
    """What the model was sent, as chat messages."""
    attributes = _attributes_of(span)
    request = mapping(embedded(attributes.get(_ADK + "llm_request")))
    system = embedded(attributes.get("gen_ai.system_instructions")) or dig(request, "config", "system_instruction")
    messages = (
        _listed(first(attributes, *_INPUTS), "user")
        or _numbered(attributes, "llm.input_messages", "gen_ai.prompt")
        or [payloads.from_gemini(content) for content in mappings(request.get("contents"))]
        or [_from_event(name, fields) for name, fields in span.events if name.endswith(".message")]
        or (payloads.sent(attributes.get("input.value")) if _is_request(span) else [])
    )
    return [{"role": "system", "content": system}, *messages] if system and messages else messages


def outputs(span: Span) -> list[Record]:
    """What the model replied, as chat messages."""
    attributes = _attributes_of(span)
    reply = mapping(dig(embedded(attributes.get(_ADK + "llm_response")), "content"))
    messages = (
        _listed(first(attributes, *_OUTPUTS), "assistant")
        or _numbered(attributes, "llm.output_messages", "gen_ai.completion")
        or ([payloads.from_gemini(reply)] if reply else [])
        or [_from_event(name, fields) for name, fields in span.events if name == "gen_ai.choice"]
    )
    if calls := mappings(embedded(attributes.get("ai.response.toolCalls"))):
        messages = [*messages, {"tool_calls": calls}]
    if not messages and _is_request(span):
        return payloads.replied(attributes.get("output.value"))
    return [{**message, "role": message.get("role") or "assistant"} for message in messages]


def _is_request(span: Span) -> bool:
    return span.attributes.get("openinference.span.kind") in ("LLM", "AGENT")


def wraps_requests(span: Span) -> bool:
    """The Vercel AI SDK's outer span repeats the last reply of the requests inside it."""
    return span.attributes.get("ai.operationId") in _VERCEL_WRAPPERS or span.name in _VERCEL_WRAPPERS


def tool_arguments(span: Span) -> Json:
    logged = (fields.get("content") for name, fields in span.events if name == "gen_ai.tool.message")
    value = first(span.attributes, *_ARGUMENTS) or next(logged, None)
    return {"query": value} if is_retrieval(span) and isinstance(embedded(value), str) else value


def tool_result(span: Span) -> Record:
    """The fields of a tool message. `content` is None if the result was not captured."""
    if documents := retrieved(span):
        return {"content": "\n\n".join(documents)}
    if (response := span.attributes.get(_ADK + "tool_response")) is not None:
        return response_fields(embedded(response))
    logged = (embedded(fields.get("message")) for name, fields in span.events if name == "gen_ai.choice")
    value = first(span.attributes, *_RESULTS)
    message = mapping(embedded(value))
    # A LangGraph tool that hands off returns a command, whose last message is what the model was shown.
    if "goto" in message:
        message = next(reversed(mappings(dig(message, "update", "messages"))), message)
    if message.get("type") == "tool":  # LangChain logs its whole message.
        return mapping(message.get("data")) or message
    if "lc" in message:
        return mapping(message.get("kwargs"))
    if mappings(message.get("content")) and message.keys() <= {"content", "is_error", "isError"}:
        return message
    return {"content": next(logged, None) if value is None else value}


def is_retrieval(span: Span) -> bool:
    return span.attributes.get("openinference.span.kind") == "RETRIEVER"


def retrieved(span: Span) -> list[str]:
    documents = _unflatten(span.attributes, "retrieval.documents")
    return [text for document in documents if (text := string(document.get("document.content")))]


def plain_input(span: Span) -> str:
    """The one piece of text that a chain or an agent was started with."""
    value = embedded(span.attributes.get("input.value"))
    return string(first(value, "input", "question", "query", "task", "prompt") if isinstance(value, dict) else value)


def final_state(span: Span) -> list[Record]:
    """The messages that a graph ended with, which include those that it was given."""
    state = mapping(embedded(span.attributes.get("output.value")))
    messages = payloads.sent(state) if "messages" in state and not _is_request(span) else []
    return messages if any(message.get("role") in ("user", "human") for message in messages) else []


def _listed(value: Json, role: str) -> list[Record]:
    parsed = embedded(value)
    items = mappings(parsed)
    if any("tool.name" in item for item in items):
        calls = [{"name": item.get("tool.name"), "args": item.get("tool.args")} for item in items]
        return [{"role": role, "tool_calls": calls}]
    if any("role" in item or "parts" in item for item in items):
        return [
            {**item, "parts": list(map(_from_repr, parts_of(item["parts"])))} if "parts" in item else item
            for item in items
        ]
    return [{"role": role, "content": as_text(value)}] if parsed and isinstance(value, str) else []


def _from_repr(part: Record) -> Record:
    if match := _CALL_REPR.match(string(part.get("content"))):
        args = match[1].replace("\\'", "'").replace("\\\\", "\\")
        return {"type": "tool_call", "arguments": args, "id": match[2], "name": match[3]}
    return part


def _from_event(name: str, fields: Record) -> Record:
    role = "assistant" if name == "gen_ai.choice" else name.removesuffix(".message").rpartition(".")[2]
    body = mapping(embedded(fields.get("gen_ai.event.content"))) or fields
    content = first(body, "content", "message")
    parsed = embedded(content)
    if name == "gen_ai.choice" and isinstance(parsed, dict) and ("content" in parsed or "tool_calls" in parsed):
        return {**parsed, "role": role}
    parts = parts_of(parsed) if mappings(parsed) else []
    if not any(part.get("type") in ("text", "tool_use", "tool_result") or "text" in part for part in parts):
        parts = []
    return {
        "role": role,
        "id": body.get("id"),
        "content": parts or content,
        "tool_calls": embedded(body.get("tool_calls")),
    }


def _numbered(attributes: Record, *prefixes: str) -> list[Record]:
    """Messages that were spread over attributes such as `llm.input_messages.0.message.role`."""
    messages = []
    for fields in (fields for prefix in prefixes for fields in _unflatten(attributes, prefix)):
        fields = {key.removeprefix("message."): value for key, value in fields.items()}
        calls = [
            {key.rpartition(".")[2]: value for key, value in call.items()} for call in _unflatten(fields, "tool_calls")
        ]
        parts = [
            {"type": part.get("message_content.type") or "text", "text": part.get("message_content.text")}
            | {"url": part.get("message_content.image.image.url")}
            for part in _unflatten(fields, "contents")
        ]
        content = fields.get("content")
        if not parts and any(
            string(dig(part, "type")) in ("text", "tool_result") for part in sequence(embedded(content))
        ):
            content = embedded(content)
        messages.append({**fields, "content": parts or content, "tool_calls": calls})
    return messages


def _unflatten(attributes: Record, prefix: str) -> list[Record]:
    items: defaultdict[int, Record] = defaultdict(dict)
    for key, value in attributes.items():
        if key.startswith(prefix + "."):
            index, _, rest = key[len(prefix) + 1 :].partition(".")
            if index.isdecimal() and len(index) < 9:
                items[int(index)][rest] = value
    return [items[index] for index in sorted(items)]
