"""Messages in a provider's own format: Chat Completions, Responses or Anthropic Messages."""

from collections.abc import Mapping
from typing import Any

from passdown.adapters.core.history import MAPPINGS, WITHHELD, Dialect, IsPrivate, Said, read_content, text_of
from passdown.briefs.messages import Format, as_messages
from passdown.contract import Json

_CALLS = ("function_call", "custom_tool_call")


def json_dialect(format: Format) -> Dialect[Any]:
    return Dialect(
        read_message, lambda text, files: as_messages(text, format, files)[0], _blank, in_provider_format=True
    )


def fields_of(message: Any) -> Mapping[str, Json]:
    return message if isinstance(message, MAPPINGS) else message.model_dump(mode="json", exclude_none=True)


def is_users(message: Mapping[str, Json]) -> bool:
    """Anthropic puts tool results in the user role."""
    return message.get("role") == "user" and not _blocks(message, "tool_result")


def _blocks(message: Mapping[str, Json], kind: str) -> list[Json]:
    blocks = message["content"] if isinstance(message.get("content"), list) else ()
    return [
        fields for block in blocks if not isinstance(block, str) and (fields := fields_of(block)).get("type") == kind
    ]


def read_message(message: Any) -> Said:
    fields = fields_of(message)
    if fields.get("role") in ("system", "developer"):
        return Said("system", "")
    if is_users(fields):
        return Said("user", *read_content(fields.get("content")))
    results = {block["tool_use_id"]: block.get("content") for block in _blocks(fields, "tool_result")}
    if "tool_call_id" in fields:
        results[fields["tool_call_id"]] = fields.get("content")
    elif "call_id" in fields and "output" in fields:
        results[fields["call_id"]] = fields["output"]
    uses = _blocks(fields, "tool_use")
    text, files = read_content([fields, text_of([use["input"] for use in uses]) if uses else None])
    calling = bool(uses or fields.get("tool_calls") or fields.get("type") in _CALLS)
    return Said("other", text, files, None, calling, {key: read_content(each)[0] for key, each in results.items()})


def _blank(message: Any, private: IsPrivate) -> Any:
    if isinstance(message, str):
        return message
    fields = dict(fields_of(message))
    kind = fields.get("type")
    if "arguments" in fields and private([fields.get("name"), fields["arguments"]]):
        fields["arguments"] = "{}"
    elif "input" in fields and private([fields.get("name"), fields["input"]]):
        fields["input"] = {} if kind == "tool_use" else WITHHELD
    elif "output" in fields and private(fields["output"]):
        fields["output"] = WITHHELD
    elif (fields.get("role") == "tool" or kind == "tool_result") and private(fields.get("content")):
        fields["content"] = WITHHELD
    for key in ("content", "tool_calls"):
        if isinstance(fields.get(key), list):
            fields[key] = [_blank(each, private) for each in fields[key]]
    return fields | {key: _blank(fields[key], private) for key in ("function", "custom") if fields.get(key)}
