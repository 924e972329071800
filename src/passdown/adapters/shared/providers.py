"""Tools, replies and results in the providers' own formats."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from passdown.adapters.shared.answers import Answer
from passdown.adapters.shared.calls import arguments
from passdown.briefs.messages import Format
from passdown.contract import Json


class Called(NamedTuple):
    id: str
    name: str
    args: dict[str, Json]


class Reply(NamedTuple):
    messages: list[Json]
    text: str
    calls: list[Called]
    tokens: int | None


_Answered: TypeAlias = Sequence[tuple[Called, Answer]]


class Provider(NamedTuple):
    format: Format
    messages_key: str
    declare: Callable[[str, str, Json], Json]
    """A tool, from its name, description and schema."""
    read: Callable[[Mapping[str, Json]], Reply]
    results: Callable[[_Answered], list[Json]]


def name_of(tool: Mapping[str, Json]) -> str:
    return str(tool.get("function", tool).get("name") or tool.get("type"))


def read_responses(response: Mapping[str, Json]) -> Reply:
    items = list(response["output"])
    text = "".join(part.get("text", "") for item in items if item["type"] == "message" for part in item["content"])
    calls = [
        Called(item["call_id"], item["name"], arguments(item["arguments"]))
        for item in items
        if item["type"] == "function_call"
    ]
    return Reply(items, text, calls, (response.get("usage") or {}).get("total_tokens"))


def _read_chat(response: Mapping[str, Json]) -> Reply:
    given = response["choices"][0]["message"]
    message = {key: given[key] for key in ("role", "content", "tool_calls", "reasoning_content") if given.get(key)}
    calls = [
        Called(call["id"], call["function"]["name"], arguments(call["function"]["arguments"]))
        for call in message.get("tool_calls", ())
    ]
    text = message.get("content") or given.get("refusal") or ""
    kept = message if calls else {**message, "content": text}
    return Reply([kept], text, calls, (response.get("usage") or {}).get("total_tokens"))


def _read_anthropic(response: Mapping[str, Json]) -> Reply:
    # The client's streaming helpers add fields of their own, which the API does not take back.
    blocks = [{key: value for key, value in block.items() if value is not None} for block in response["content"]]
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    calls = [
        Called(each["id"], each["name"], arguments(each["input"])) for each in blocks if each["type"] == "tool_use"
    ]
    usage = response.get("usage") or {}
    tokens = usage.get("input_tokens", 0) + usage.get("output_tokens", 0)
    return Reply([{"role": "assistant", "content": blocks}] if blocks else [], text, calls, tokens)


def _anthropic_results(answered: _Answered) -> list[Json]:
    blocks = [
        {"type": "tool_result", "tool_use_id": call.id, "content": answer.text, "is_error": answer.refused}
        for call, answer in answered
    ]
    return [{"role": "user", "content": blocks}]


PROVIDERS = {
    "openai": Provider(
        "openai",
        "messages",
        lambda name, text, schema: {
            "type": "function",
            "function": {"name": name, "description": text, "parameters": schema},
        },
        _read_chat,
        lambda answered: [
            {"role": "tool", "tool_call_id": call.id, "content": answer.text} for call, answer in answered
        ],
    ),
    "responses": Provider(
        "responses",
        "input",
        lambda name, text, schema: {"type": "function", "name": name, "description": text, "parameters": schema},
        read_responses,
        lambda answered: [
            {"type": "function_call_output", "call_id": call.id, "output": answer.text} for call, answer in answered
        ],
    ),
    "anthropic": Provider(
        "anthropic",
        "messages",
        lambda name, text, schema: {"name": name, "description": text, "input_schema": schema},
        _read_anthropic,
        _anthropic_results,
    ),
}
