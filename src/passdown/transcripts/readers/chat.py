"""Lists of messages with roles: OpenAI Chat and Responses, Anthropic Messages, OpenAI Agents and Agent Framework.

One reader takes them all, because real histories mix them.
"""

from collections.abc import Iterable

from passdown.transcripts.builder import Builder
from passdown.transcripts.content import add_call, add_content, add_result, text_of
from passdown.transcripts.fields import Record, dig, embedded, first, mapping, mappings, string
from passdown.transcripts.model import Role, ToolCall
from passdown.transcripts.readers.response_items import add_item

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "gpt", "agent", "bot"), "agent"),
    **dict.fromkeys(("system", "developer"), "system"),
}
_TOOL_ROLES = ("tool", "function", "ipython", "observation", "environment")


def read(records: Iterable[Record], out: Builder) -> None:
    for record in records:
        add_message(out, record)


def add_message(out: Builder, message: Record) -> None:
    if choices := mappings(message.get("choices")):
        message = mapping(choices[0].get("message"))
    out.time = first(message, "timestamp", "created_at") or out.time
    filed_as = first(message, "role", "from")
    label = string(dig(filed_as, "value") or filed_as)
    content = first(message, "content", "contents", "parts", "value")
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
        add_content(out, role, content or message.get("refusal"))
        for call in mappings(message.get("tool_calls")) or mappings([message.get("function_call")]):
            add_call(out, call, by_user=role == "user")


def _add_tool_message(out: Builder, message: Record) -> None:
    parts = first(message, "contents", "parts", "content")
    if bundled := mappings(first(message, "tool_responses", "tool_messages")):
        for result in bundled:
            add_result(out, result)
    elif any(string(part.get("type")).endswith(("result", "response")) for part in mappings(parts)) and (
        "tool_call_id" not in message
    ):
        add_content(out, "harness", parts)
    else:
        _follow_transfer(
            out, add_result(out, {**message, "content": first(message, "content", "value") if parts is None else parts})
        )


def _follow_transfer(out: Builder, call: ToolCall | None) -> None:
    """OpenAI Agents names the next agent nowhere but in the result of the transfer."""
    if call and call.result and call.result.startswith(('{"assistant"', "{'assistant'")):
        result = mapping(embedded(call.result if call.result[1] == '"' else call.result.replace("'", '"')))
        if len(result) == 1:
            out.agent = string(result.get("assistant")) or out.agent
