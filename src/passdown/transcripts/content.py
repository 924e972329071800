"""A message's content: a string, or the typed parts that most providers and frameworks spell nearly alike."""

from passdown.contract.values import Json
from passdown.transcripts.attachments import attachment, is_attachment
from passdown.transcripts.bedrock_blocks import BLOCKS, typed_block
from passdown.transcripts.builder import Builder
from passdown.transcripts.fields import Record, as_text, dig, first, flag, mapping, string
from passdown.transcripts.model import Attachment, Role, ToolCall
from passdown.transcripts.user_text import is_summary

_TEXT = frozenset({"text", "input_text", "output_text", "summary_text", "reasoning_text", "refusal"})
_REASONING = frozenset({"thinking", "reasoning", "text_reasoning", "redacted_thinking"})
_CALLS = frozenset(
    {"tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "server_tool_call", "function_call", "tool-call"}
)
_RESULTS = ("tool_result", "function_result", "call_response", "tool-result", "tool-error")
_BOOKKEEPING = frozenset(
    """usage cache-point function_approval_request function_approval_response tool-approval-request
    tool-approval-response step-start source source-url source-document""".split()
)
# How the Vercel AI SDK marks a result.
_OUTPUT_KINDS = ("text", "json", "content", "error-text", "error-json", "execution-denied")
_REMINDER, _REMINDER_END = "<system-reminder>", "</system-reminder>"


def parts_of(content: Json) -> list[Record]:
    items = content if isinstance(content, list) else [] if content is None else [content]
    return [item if isinstance(item, dict) and "type" in item else _typed(item) for item in items]


def _typed(part: Json) -> Record:
    if not isinstance(part, dict):
        return {"type": "text", "text": as_text(part)}
    return part if BLOCKS.isdisjoint(part) else typed_block(part)


def without_calls(content: Json) -> list[Record]:
    return [part for part in parts_of(content) if _kind(part) not in _CALLS]


def _kind(part: Record) -> str:
    kind = part.get("type") or part.get("kind")
    return kind if kind and isinstance(kind, str) else "text" if "text" in part else ""


def _words(part: Record) -> str:
    words = first(part, "text", "thinking", "reasoning", "refusal", "content", "summary")
    return words if isinstance(words, str) else string(dig(words, "value")) or text_of(words)


def text_of(content: Json) -> str:
    """Only the words of some content."""
    if isinstance(content, str):
        return content
    return "\n".join(_words(part) for part in parts_of(content) if _kind(part) in _TEXT)


def add_content(out: Builder, role: Role, content: Json, *, author: str = "", to: str | None = None) -> None:
    """Add a message's parts in order. `role` is the one that the format filed it under."""
    texts: list[str] = []
    files: list[Attachment] = []
    results: list[ToolCall] = []

    def flush() -> None:
        if results and not texts:  # What a tool returned, filed beside its result.
            results[-1].attachments += files
        elif role == "user":
            _add_prompt(out, texts, files)
        elif texts or files:
            text = "\n\n".join(texts)
            out.say("summary" if is_summary(text) else role, text, author=author, to=to, attachments=files)
        texts.clear()
        files.clear()

    for part in parts_of(content):
        kind = _kind(part)
        if kind in _TEXT:
            texts.append(_words(part))
        elif is_attachment(kind):
            files.append(attachment(part, kind))
        elif kind not in _BOOKKEEPING and not kind.startswith("data-"):
            if texts or files:
                flush()
            if "toolInvocation" in part or ("toolCallId" in part and "state" in part):
                add_invocation(out, part)
            elif kind in _CALLS:
                add_call(out, part)
            elif kind.endswith(_RESULTS):
                results.append(add_result(out, part))
            elif kind in _REASONING:
                out.say("reasoning", _words(part))
            elif kind == "compaction":
                out.say("summary", _words(part))
            else:
                out.unknown(kind)
    if texts or files:
        flush()


def _add_prompt(out: Builder, texts: list[str], files: list[Attachment]) -> None:
    """Each part is judged alone, since a harness adds whole parts. What the person typed stays one turn."""
    start = len(out.turns)
    typed = [turn for text in texts for turn in out.prompt(text) if turn.text]
    if not typed:
        out.prompt("", files)
        return
    typed[0].text = "\n\n".join(turn.text for turn in typed)
    typed[0].attachments += files
    merged = set(typed[1:])
    out.turns[start:] = [turn for turn in out.turns[start:] if turn not in merged]


def add_call(out: Builder, call: Record, *, by_user: bool = False) -> ToolCall:
    spec = call.get("function") or call.get("custom") or call.get("server_tool_call")
    spec = spec if spec and isinstance(spec, dict) else call
    name = first(spec, "name", "function_name", "tool_name", "toolName", "function")
    id = first(call, "call_id", "tool_call_id", "toolCallId", "id")
    args = first(spec, "input", "arguments", "args")
    if "server_tool_call" in call:  # Its fields are the arguments.
        name, args = name or call.get("name"), args or {key: value for key, value in spec.items() if key != "type"}
    return out.call(name, args, id, by_user=by_user)


def add_invocation(out: Builder, part: Record) -> None:
    """Add a call that holds its own result, as a chat interface made with the Vercel AI SDK keeps it."""
    fields = mapping(part.get("toolInvocation")) or part
    name = fields.get("toolName") or _kind(part).removeprefix("tool-")
    call = add_call(out, {"name": name, "args": fields.get("rawInput"), **fields})
    # A refusal has the state "approval-responded" until the next request is made.
    if dig(fields, "approval", "approved") is False or fields.get("state") == "output-denied":
        out.settle(call, _denial(dig(fields, "approval", "reason")), failed=True)
    elif fields.get("state") == "output-error":
        out.settle(call, string(fields.get("errorText")), failed=True)
    elif fields.get("state") in ("output-available", "result") and not fields.get("preliminary"):
        add_result(out, {"id": call.id, "name": call.name, "content": first(fields, "output", "result")})


def _denial(reason: Json) -> str:
    return f"The tool call was denied: {reason}" if string(reason) else "The tool call was denied."


def add_result(out: Builder, result: Record) -> ToolCall:
    """Add a tool's answer, whether it came as a part or as a whole message."""
    content = first(result, "content", "result", "response", "output", "items", "server_tool_call_response")
    failed = flag(first(result, "is_error", "isError", "error"))
    if isinstance(content, dict) and "isError" in content and "content" in content:  # An MCP result.
        failed, content = flag(content["isError"]) or failed, content["content"]
    elif "toolCallId" in result and isinstance(content, dict) and content.get("type") in _OUTPUT_KINDS:
        failed = content["type"].startswith(("error", "execution")) or failed
        denied = content["type"] == "execution-denied"
        content = _denial(content.get("reason")) if denied else content.get("value", content)
    text, files = result_of(content)
    if error := result.get("exception") or (failed is None and result.get("error")):
        failed, text = True, text or string(dig(error, "message")) or as_text(error)
    elif result.get("status") == "error" or (
        isinstance(content, dict) and string(content.get("type")).endswith("_error")
    ):
        failed = True
    if text.startswith("<tool_use_error>"):
        failed, text = True, text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    id = first(result, "tool_use_id", "tool_call_id", "call_id", "toolCallId", "id")
    return out.answer(id, text, name=first(result, "name", "tool_name", "toolName"), failed=failed, attachments=files)


def result_of(content: Json) -> tuple[str, list[Attachment]]:
    """A result's text and files. Data that is not a list of parts is given as JSON."""
    if isinstance(content, str):
        return _without_reminders(content), []
    parts = content if isinstance(content, list) else [content]
    if not any(map(_is_part, parts)):
        return as_text(content), []
    texts, files = [], []
    for part in parts:
        if not _is_part(part):
            texts.append(as_text(part))
        elif _kind(part) in _TEXT:
            texts.append(_without_reminders(_words(part)))
        else:
            files.append(attachment(part, _kind(part)))
    return "\n".join(filter(None, texts)), files


def _is_part(value: Json) -> bool:
    """A tool's own records can have a `type` such as "text" or "file" too, so the other keys have to fit."""
    if not isinstance(value, dict):
        return False
    kind = _kind(value) if len(value) == 1 else string(value.get("type") or value.get("kind"))
    if kind in _TEXT:
        extras = {key for key, item in value.items() if item is not None} - {"type", "text", "id", "annotations"}
        return isinstance(value.get("text"), str) and extras <= {"cache_control", "citations", "additional_properties"}
    if not is_attachment(kind):
        return False
    return (
        bool(attachment(value, kind).data and "content" not in value)
        or bool({"source", "image_url"} & value.keys())
        or kind in ("image-url", "file-url")
    )


def _without_reminders(text: str) -> str:
    """The text without the notes that a harness appended. A note that is the whole result is kept."""
    if _REMINDER_END not in text[-40:]:
        return text
    end = len(text.rstrip())
    while text.endswith(_REMINDER_END, 0, end) and (start := text.rfind(_REMINDER, 0, end)) >= 0:
        if start == 0:
            return text[len(_REMINDER) : end - len(_REMINDER_END)].strip()
        end = start
        while end and text[end - 1].isspace():
            end -= 1
    return text[:end]
