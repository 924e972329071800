"""Keeping one agent's reasoning from another, in provider formats, whose messages name no author."""

from collections.abc import Iterable, Mapping, Sequence

from passdown.adapters.shared.prompts.history import MAPPINGS, is_users, read_content
from passdown.contract import Json

_THINKING = ("thinking", "redacted_thinking")


class Reasoning:
    """Who wrote each piece of reasoning in one conversation."""

    def __init__(self) -> None:
        self._authors: dict[int, str | None] = {}

    def note(self, agent: str, messages: Iterable[Json]) -> None:
        self._authors |= {mark: agent for message in messages if (mark := _mark(message)) is not None}

    def only_own(self, agent: str, messages: Sequence[Json], *, receiving: bool) -> list[Json]:
        """Reasoning from before a restart has no known author. It is kept only by an agent resuming that turn."""
        items = [each if isinstance(each, MAPPINGS) else each.to_dict(mode="json") for each in messages]
        marks = [_mark(item) for item in items]
        if all(mark is None for mark in marks):
            return items
        turn = max((place for place, item in enumerate(items) if is_users(item)), default=0)
        kept, after_foreign = [], False
        for place, (item, mark) in enumerate(zip(items, marks, strict=True)):
            if mark is not None:
                after_foreign = (
                    self._authors.setdefault(mark, agent if place > turn and not receiving else None) != agent
                )
            elif item.get("role") == "user" or str(item.get("type")).endswith("_output"):
                after_foreign = False
            if bare := _without(item) if after_foreign else item:
                kept.append(bare)
        return kept


def _mark(item: Mapping[str, Json]) -> int | None:
    if item.get("type") == "reasoning":
        # Models behind Chat Completions all get one placeholder id, so the content counts too.
        return hash((item.get("id"), read_content([item.get("summary"), item.get("content")])[0]))
    blocks = item["content"] if isinstance(item.get("content"), list) else ()
    thinking = [item.get("reasoning_content"), *(each for each in blocks if _is_thinking(each))]
    return hash(read_content(thinking)[0]) if any(thinking) else None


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
