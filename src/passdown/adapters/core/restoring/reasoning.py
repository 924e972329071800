"""Keeping one agent's reasoning from another, in provider formats, whose messages name no author."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from passdown.adapters.core.history import MAPPINGS, Said, anchors, read_content
from passdown.adapters.core.json_messages import fields_of
from passdown.adapters.core.recording.memory import Memory
from passdown.contract import Json

_THINKING = ("thinking", "redacted_thinking")


def marks_of(messages: Iterable[Json]) -> list[str]:
    """A fingerprint for each piece of reasoning."""
    return [mark for message in messages if (mark := _mark(message))]


def only_own(memory: Memory, agent: str, messages: Sequence[Any], *, receiving: bool) -> list[Any]:
    """Each message, or None if nothing is left of it. Reasoning of no known author is never a receiver's own."""
    items = list(map(fields_of, messages))
    marks = list(map(_mark, items))
    if receiving and (unknown := {mark: "" for mark in marks if mark and mark not in memory.reasoning}):
        memory.add("reasoning", unknown)
    kept, after_foreign = [], False
    for message, item, mark in zip(messages, items, marks, strict=True):
        if mark:
            after_foreign = memory.reasoning.get(mark, agent) != agent
        elif item.get("role") == "user" or str(item.get("type")).endswith("_output"):
            after_foreign = False
        kept.append(_without(item) if after_foreign else message)
    return kept


def _mark(item: Mapping[str, Json]) -> str | None:
    if item.get("type") == "reasoning":
        # Models behind Chat Completions all get one placeholder id, so the content counts too.
        thinking = [item.get("id"), item.get("summary"), item.get("content"), item.get("encrypted_content")]
    else:
        blocks = item["content"] if isinstance(item.get("content"), list) else ()
        thinking = [item.get("reasoning_content"), *(each for each in blocks if _is_thinking(each))]
    return anchors([Said("other", read_content(thinking)[0])])[-1] if any(thinking) else None


def _without(item: Mapping[str, Json]) -> Json:
    if item.get("type") == "reasoning":
        return None
    # The Responses API ties an item's id to the reasoning before it.
    linked = ("id",) if item.get("type") in ("function_call", "message") else ()
    bare = {key: value for key, value in item.items() if key not in ("reasoning_content", *linked)}
    if isinstance(bare.get("content"), list):
        bare["content"] = [block for block in bare["content"] if not _is_thinking(block)]
        return bare if bare["content"] or bare.get("tool_calls") else None
    return bare


def _is_thinking(block: object) -> bool:
    return isinstance(block, MAPPINGS) and block.get("type") in _THINKING
