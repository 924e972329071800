"""Tools, replies and results in the providers' own formats."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from passdown.adapters.core.answers import Answer
from passdown.briefs.messages import Format
from passdown.contract import Json

Stop: TypeAlias = Literal["cut", "paused", "refused", "failed"]
"""Why a reply is not whole."""

_STOPS: dict[str, Stop] = {
    **dict.fromkeys(("length", "max_tokens", "model_context_window_exceeded", "incomplete"), "cut"),
    **dict.fromkeys(("content_filter", "refusal"), "refused"),
    **dict.fromkeys(("failed", "cancelled", "error", "queued", "in_progress"), "failed"),
    "pause_turn": "paused",
}
_LEFT_TO_THE_CLIENT = ("computer_call", "local_shell_call", "shell_call", "apply_patch_call", "mcp_approval_request")
_ANTHROPIC_USAGE = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")


class Called(NamedTuple):
    id: str
    name: str
    args: dict[str, Json]
    custom: bool = False
    """Whether the tool takes free text, which is then `args["input"]`."""


class Reply(NamedTuple):
    messages: list[Json]
    text: str
    calls: list[Called]
    tokens: int | None
    stop: Stop | None


_Answered: TypeAlias = Sequence[tuple[Called, Answer]]


class Provider(NamedTuple):
    format: Format
    messages_key: str
    declare: Callable[[str, str, Json], Json]
    """A tool, from its name, description and schema."""
    read: Callable[[Mapping[str, Json]], Reply]
    results: Callable[[_Answered], list[Json]]


def arguments(given: object) -> dict[str, Json]:
    """A call's arguments as a mapping. What is not a JSON object meets no rule's condition, so such a rule denies."""
    if isinstance(given, str):
        try:
            given = json.loads(given or "{}")
        except (ValueError, RecursionError):
            return {"input": given}
    return dict(given) if isinstance(given, Mapping) else {"input": given}


def name_of(tool: Mapping[str, Json]) -> str:
    return str((tool.get("function") or tool.get("custom") or tool).get("name") or tool.get("type"))


def parameters_of(tool: Mapping[str, Json]) -> Json:
    return tool.get("function", tool).get("parameters") or tool.get("input_schema")


def read_responses(response: Mapping[str, Json]) -> Reply:
    items = list(response.get("output") or ())
    parts = [part for item in items if item["type"] == "message" for part in item["content"]]
    calls = [_called(item["call_id"], item) for item in items if item["type"] in ("function_call", "custom_tool_call")]
    reason = (response.get("incomplete_details") or {}).get("reason") or response.get("status")
    stop = _STOPS.get(str(reason)) or _STOPS.get(str(response.get("status")))
    if not stop and any(part["type"] == "refusal" for part in parts):
        stop = "refused"
    if not stop and any(item["type"] in _LEFT_TO_THE_CLIENT for item in items):
        stop = "paused"
    text = "".join(part.get("text") or part.get("refusal") or "" for part in parts)
    return Reply(items, text, calls, (response.get("usage") or {}).get("total_tokens"), stop)


def _read_chat(response: Mapping[str, Json]) -> Reply:
    choice = response["choices"][0]
    given = choice["message"]
    message = {key: given[key] for key in ("role", "content", "tool_calls", "reasoning_content") if given.get(key)}
    calls = [_called(call["id"], call.get("function") or call["custom"]) for call in message.get("tool_calls", ())]
    text = message.get("content") or given.get("refusal") or ""
    kept = message if calls else {**message, "content": text}
    stop = "refused" if given.get("refusal") else _STOPS.get(str(choice.get("finish_reason")))
    return Reply([kept], text, calls, (response.get("usage") or {}).get("total_tokens"), stop)


def _read_anthropic(response: Mapping[str, Json]) -> Reply:
    # The client's streaming helpers add fields of their own, which the API does not take back.
    blocks = [{key: value for key, value in block.items() if value is not None} for block in response["content"]]
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    calls = [
        Called(each["id"], each["name"], arguments(each["input"])) for each in blocks if each["type"] == "tool_use"
    ]
    usage = response.get("usage") or {}
    tokens = sum(usage.get(name) or 0 for name in _ANTHROPIC_USAGE)
    messages = [{"role": "assistant", "content": blocks}] if blocks else []
    return Reply(messages, text, calls, tokens, _STOPS.get(str(response.get("stop_reason"))))


def _called(call_id: str, call: Mapping[str, Json]) -> Called:
    if "arguments" in call:
        return Called(call_id, call["name"], arguments(call["arguments"]))
    return Called(call_id, call["name"], {"input": call.get("input", "")}, custom=True)


def _responses_results(answered: _Answered) -> list[Json]:
    kinds = {False: "function_call_output", True: "custom_tool_call_output"}
    return [{"type": kinds[call.custom], "call_id": call.id, "output": answer.text} for call, answer in answered]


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
        _responses_results,
    ),
    "anthropic": Provider(
        "anthropic",
        "messages",
        lambda name, text, schema: {"name": name, "description": text, "input_schema": schema},
        _read_anthropic,
        _anthropic_results,
    ),
}
