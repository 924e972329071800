"""Lists of messages with roles: OpenAI Chat and Responses, Anthropic Messages, Bedrock Converse and frameworks' own.

One reader takes them all, because real histories mix them.
"""

from collections.abc import Iterable

from passdown.contract.text import one_line
from passdown.transcripts.builder import Builder
from passdown.transcripts.content import add_call, add_content, add_invocation, add_result, text_of, without_calls
from passdown.transcripts.fields import Record, as_text, dig, embedded, first, mapping, mappings, string
from passdown.transcripts.model import Role, ToolCall
from passdown.transcripts.readers.response_items import add_item
from passdown.transcripts.readers.written_calls import add_observation

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "gpt", "agent", "bot"), "agent"),
    **dict.fromkeys(("system", "developer"), "system"),
}
_ABOUT_A_MESSAGE = ("name", "timestamp", "created_at")
_TOOL_ROLES = ("tool", "function", "ipython", "observation", "environment")


def read(records: Iterable[Record], out: Builder) -> None:
    out.agent = string(out.wrapper.get("agent_name")) or out.agent
    for record in records:
        add_message(out, record)


def add_message(out: Builder, message: Record) -> None:
    if choices := mappings(message.get("choices")):
        message = mapping(choices[0].get("message"))
    out.time = first(message, "timestamp", "created_at") or out.time
    filed_as = first(message, "role", "from")
    label = string(dig(filed_as, "value") or filed_as).strip()
    content = first(message, "content", "contents", "parts", "value", "text", "message", "body")
    if isinstance(content, str) and mappings(message.get("parts")):  # The text is then a copy of the parts' words.
        content = message["parts"]
    if not label:
        _follow_transfer(out, add_item(out, message))
    elif label.lower() in _TOOL_ROLES:
        _add_tool_message(out, message)
    else:
        role = _ROLES.get(label.lower(), "agent")
        if role == "agent":
            name = string(first(message, "name", "author_name", "sender"))
            out.agent = name or (out.agent if label.lower() in _ROLES else label)
            out.say("reasoning", text_of(first(message, "reasoning_content", "reasoning", "thinking")))
        calls = mappings(message.get("tool_calls")) or mappings([message.get("function_call")])
        # Some frameworks list each call both in the content and beside it.
        content = without_calls(content) if calls else content or message.get("refusal")
        if role == "user" and not (content or calls) and (unread := _unread_words(message)):
            out.warnings.append(f"a user's message has no content, so its {one_line(unread[:40])!r} was not read")
        if not (role == "user" and add_observation(out, text_of(content))):
            add_content(out, role, content)
        for call in calls:
            add_call(out, call, by_user=role == "user")
        for invocation in () if "parts" in message else mappings(message.get("toolInvocations")):
            add_invocation(out, invocation)


def _unread_words(message: Record) -> str:
    """The key of what may be the message's words."""
    return next((key for key, value in message.items() if " " in as_text(value) and key not in _ABOUT_A_MESSAGE), "")


def _add_tool_message(out: Builder, message: Record) -> None:
    content = first(message, "contents", "parts", "content", "value")
    typed = any(string(part.get("type")).endswith(("result", "response", "tool-error")) for part in mappings(content))
    if bundled := mappings(first(message, "tool_responses", "tool_messages")):
        for result in bundled:
            add_result(out, result)
    elif typed and ("parts" in message or not message.get("tool_call_id")):
        add_content(out, "harness", content)
    else:
        content = text_of(content) if "parts" in message else content
        _follow_transfer(out, add_result(out, {**message, "content": content}))


def _follow_transfer(out: Builder, call: ToolCall | None) -> None:
    """OpenAI Agents names the next agent nowhere but in the result of the transfer."""
    if call and call.result and call.result.startswith(('{"assistant"', "{'assistant'")):
        result = mapping(embedded(call.result if call.result[1] == '"' else call.result.replace("'", '"')))
        if len(result) == 1:
            out.agent = string(result.get("assistant")) or out.agent


def _has_part(record: Record, kinds: tuple[str, ...]) -> bool:
    return "role" in record and any(part.get("type") in kinds for part in mappings(record.get("content")))


def _is_agent_framework(record: Record) -> bool:
    return "role" in record and "contents" in record


def _is_responses(record: Record) -> bool:
    kind = string(record.get("type"))
    return ("call_id" in record and "_call" in kind) or _has_part(record, ("input_text", "output_text"))


def _is_bedrock(record: Record) -> bool:
    return "role" in record and any(
        "toolUse" in part or "toolResult" in part for part in mappings(record.get("content"))
    )


def _is_vercel_ai(record: Record) -> bool:
    return "role" in record and any(
        "toolCallId" in part for part in mappings(record.get("parts", record.get("content")))
    )


def _is_anthropic(record: Record) -> bool:
    return _has_part(record, ("tool_use", "tool_result", "thinking", "image", "document"))


def _is_openai(record: Record) -> bool:
    if "role" in record and "parts" in record:
        return True
    if isinstance(record.get("role"), str):
        return "content" in record or "tool_calls" in record
    if "choices" in record:
        return "messages" not in record and any("message" in choice for choice in mappings(record["choices"]))
    return record.get("from") in ("human", "gpt") and "value" in record


RECOGNISERS = {
    "agent-framework": _is_agent_framework,
    "responses": _is_responses,
    "bedrock": _is_bedrock,
    "vercel-ai": _is_vercel_ai,
    "anthropic": _is_anthropic,
    "openai": _is_openai,
}
