"""The tools that a rule may be bound to, and the names of their arguments."""

import inspect
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from passdown.contract import Call, Entry, Json, UsageError

Tools = Iterable[object] | Mapping[str, Iterable[str]]


class Tool(NamedTuple):
    name: str
    arguments: tuple[str, ...]
    description: str = ""


def describe_tools(tools: Tools) -> list[Tool]:
    """From functions, OpenAI, Anthropic or MCP tool definitions, or a mapping from names to argument names."""
    if isinstance(tools, Mapping):
        return [Tool(str(name), tuple(arguments)) for name, arguments in tools.items()]
    return [_describe(tool) for tool in tools]


def tools_seen(entries: Iterable[Entry]) -> list[Tool]:
    """The tools that a trace shows being called."""
    arguments: dict[str, dict[str, None]] = {}
    for entry in entries:
        if isinstance(entry, Call):
            arguments.setdefault(entry.tool, {}).update(dict.fromkeys(entry.args))
    return describe_tools(arguments)


def _mapping(value: object) -> Mapping[str, Json]:
    return value if isinstance(value, Mapping) else {}


def _describe(tool: object) -> Tool:
    if isinstance(tool, Tool):
        return tool
    if isinstance(tool, Mapping):
        body = _mapping(tool.get("function", tool))
        schema = _mapping(body.get("parameters") or body.get("input_schema") or body.get("inputSchema"))
        if isinstance(body.get("name"), str):
            return Tool(body["name"], tuple(_mapping(schema.get("properties"))), str(body.get("description") or ""))
    elif callable(tool) and hasattr(tool, "__name__"):
        return Tool(
            tool.__name__, tuple(inspect.signature(tool).parameters), (inspect.getdoc(tool) or "").partition("\n")[0]
        )
    raise UsageError(f"a tool is a function or a definition with a name, not {tool!r:.80}")
