"""Gemini's contents, and the ADK events that wrap them."""

from collections.abc import Iterable

from passdown.contract.values import Json
from passdown.transcripts.builder import Builder
from passdown.transcripts.content import add_content, parts_of, text_of
from passdown.transcripts.fields import Record, dig, first, mapping, mappings, string

# Gemini CLI answers with one of these, and puts the real output in the parts that follow.
_OUTPUT_FOLLOWS = ("Tool execution succeeded.", "Binary content")


def read(records: Iterable[Record], out: Builder) -> None:
    for record in records:
        if candidates := mappings(record.get("candidates")):
            record = {"role": "model", **mapping(candidates[0].get("content"))}
        if "author" in record:
            _add_event(out, record)
        elif "parts" in record or "role" in record:
            role = record.get("role") or "user"
            add_parts(out, string(role), record.get("parts"))
        else:
            out.unknown(record.get("type"))


def _add_event(out: Builder, event: Record) -> None:
    if event.get("partial"):  # The whole text follows in a later event.
        return
    out.time = event.get("timestamp")
    author = string(event.get("author"))
    if author != "user":
        out.agent = author or out.agent
    compacted = first(mapping(dig(event, "actions", "compaction")), "compactedContent", "compacted_content")
    out.say("summary", text_of(dig(compacted, "parts")))
    role = "user" if author == "user" else "tool" if dig(event, "content", "role") == "user" else "model"
    add_parts(out, role, dig(event, "content", "parts"))
    out.say("harness", string(first(event, "errorMessage", "error_message")))


def add_parts(out: Builder, role: str, parts: Json) -> None:
    common = [common_part(part) for part in parts_of(parts)]
    if role in ("model", "assistant"):
        add_content(out, "agent", common)
    elif role == "system":
        add_content(out, "system", common)
    else:
        # ADK shows one agent what another said and what its tools returned under this heading, in the user role.
        relayed = text_of(common[:1]).startswith("For context:")
        spills = any(string(part.get("content")).startswith(_OUTPUT_FOLLOWS) for part in common)
        add_content(out, "user" if role == "user" and not (relayed or spills) else "harness", common)


def common_part(part: Record) -> Record:
    """A Gemini part in the spelling that `add_content` takes."""
    if call := mapping(first(part, "functionCall", "function_call")):
        return {**call, "type": "tool_call"}
    if reply := mapping(first(part, "functionResponse", "function_response")):
        return {
            "type": "tool_result",
            "id": reply.get("id"),
            "name": reply.get("name"),
            **response_fields(reply.get("response")),
        }
    if code := mapping(first(part, "executableCode", "executable_code")):
        return {"type": "tool_call", "name": "execute_code", "args": {"code": code.get("code")}}
    if ran := mapping(first(part, "codeExecutionResult", "code_execution_result")):
        failed = ran.get("outcome") != "OUTCOME_OK"
        return {"type": "tool_result", "name": "execute_code", "content": ran.get("output"), "is_error": failed}
    if first(part, "inlineData", "inline_data", "fileData", "file_data"):
        return {**part, "type": "file"}
    if part.get("type"):
        return part
    return {"type": "thinking" if part.get("thought") else "text", "text": part.get("text")}


def response_fields(response: Json) -> Record:
    """A response has to be an object, so a plain value is wrapped in one, and an error goes under `error`."""
    fields = mapping(response)
    failed = bool(fields.get("error")) or None
    if len(fields) == 1 and not fields.keys().isdisjoint(("result", "output", "content", "error")):
        (response,) = fields.values()
    return {"content": response, "is_error": failed}


def _is_adk(record: Record) -> bool:
    return "author" in record and ("parts" in mapping(record.get("content")) or "actions" in record)


def _is_gemini(record: Record) -> bool:
    return "candidates" in record or any("type" not in part for part in mappings(record.get("parts")))


RECOGNISERS = {"adk": _is_adk, "gemini": _is_gemini}
