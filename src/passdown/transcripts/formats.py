"""The formats: what each is called, and which module of `readers` reads it.

A reader has `read(records, out)`, and `RECOGNISERS`, which holds a test of one record for each format that can be told
by its shape. If one stream of its records can hold several conversations, it has `conversations(values)` too.
"""

from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from passdown.contract.values import Json

# The first format that any record fits decides, so a dialect comes before the format that it extends.
# A reader is imported only when its turn comes.
_READERS = {
    "claude-code": "claude_code",
    "codex": "codex",
    "gemini-cli": "gemini_cli",
    "opencode": "opencode",
    "openhands": "openhands",
    "atif": "atif",
    "langfuse": "otel",
    "langsmith": "otel",
    "mlflow": "otel",
    "phoenix": "otel",
    "otel": "otel",
    "crewai": "crewai",
    "pydantic-ai": "pydantic_ai",
    "adk": "gemini",
    "gemini": "gemini",
    "langchain": "langchain",
    "langgraph": "langchain",
    "deepagents": "langchain",
    "autogen": "autogen",
    "agent-framework": "chat",
    "mini-swe-agent": "mini_swe_agent",
    "magentic-one": "magentic_one",
    "ag2": "ag2",
    "responses": "chat",
    "bedrock": "chat",
    "vercel-ai": "chat",
    "anthropic": "chat",
    "openai": "chat",
    "openai-agents": "chat",
    "text": "text",
}
FORMATS = tuple(sorted(_READERS))


def reader(format: str) -> ModuleType:
    return import_module(f"passdown.transcripts.readers.{_READERS[format]}")


def detect(values: Sequence[Json]) -> str | None:
    """The format that these records are in."""
    records = [value for value in values if isinstance(value, dict)]
    for format in _READERS if records else ():
        recognises = getattr(reader(format), "RECOGNISERS", {}).get(format)
        if recognises and any(map(recognises, records)):
            return format
    return None
