"""Finding the conversations inside whatever wraps them: a request body, a saved state, a benchmark's results."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from passdown.contract.values import Json
from passdown.transcripts.fields import Record, dig, first, identifier, mapping, sequence, string
from passdown.transcripts.formats import detect, reader

_RECORDS_SAMPLED = 200
_DEEPEST_WRAPPER = 6
_HOLDERS = (
    *("simulations", "tasks_output", "message_thread", "messages", "traj", "trajectory", "history", "chat_history"),
    *("events", "contents", "input", "output", "items", "conversation", "conversations", "transcript", "turns"),
    *("chat_messages", "values", "channel_values", "checkpoint", "llm_context", "agent_states", "state", "session"),
    *("sessions", "samples", "runs", "results", "traces", "trace", "request", "body", "data", "in_memory"),
)
_IDS = ("id", "session_id", "sessionId", "conversation_id", "thread_id", "instance_id", "custom_id", "question_ID")


class Found(NamedTuple):
    format: str
    records: Iterable[Json]
    wrapper: Record
    """The object that held the records, which may have the system prompt or the question."""
    id: str = ""


def find_conversations(values: Iterable[Json], wrapper: Record | None = None, depth: int = 0) -> Iterator[Found]:
    """The conversations that these values are, or hold. Records that are a stream stay one."""
    wrapper = wrapper or {}
    rest = iter(values)
    head = list(islice(rest, _RECORDS_SAMPLED))
    values = chain(head, rest)
    format = detect(head)
    if format and hasattr(reader(format), "conversations"):
        yield from (Found(format, records, {}, id) for id, records in reader(format).conversations(values))
    elif format:
        yield Found(format, values, wrapper, _id_of(wrapper))
    elif depth < _DEEPEST_WRAPPER:
        for value in values:
            if isinstance(value, list):
                yield from find_conversations(value, wrapper, depth + 1)
            elif isinstance(value, dict):
                yield from _inside(value, wrapper, depth + 1)


def find_as(format: str, values: Iterable[Json]) -> list[Found]:
    """The conversations, to be read in a given format even if nothing in them is recognised."""
    rest = iter(values)
    head = list(islice(rest, _RECORDS_SAMPLED))
    if not detect(head):
        head += rest
    found = [one._replace(format=format) for one in find_conversations(chain(head, rest))]
    if found:
        return found
    wrapper = mapping(head[0]) if len(head) == 1 else {}
    held = next(filter(None, (sequence(wrapper.get(key)) for key in _HOLDERS)), None)
    return [Found(format, held or sequence(head[0]) or head, wrapper)]


def _inside(holder: Record, outer: Record, depth: int) -> Iterator[Found]:
    wrapper = {"info": outer.get("info"), **holder} if _id_of(holder) else {**outer, **holder}
    for key in _HOLDERS:
        held = holder.get(key)
        if key == "agent_states":  # An AutoGen team keeps the shared thread in its manager's state.
            held = [state for state in mapping(held).values() if "message_thread" in mapping(state)]
        elif key == "input" and (asked := string(held) or sequence(held)) and sequence(holder.get("output")):
            held = [*([{"role": "user", "content": asked}] if isinstance(asked, str) else asked), *holder["output"]]
        if not held or not isinstance(held, (list, dict)):
            continue
        found = find_conversations(held if isinstance(held, list) else [held], wrapper, depth)
        if conversation := next(found, None):
            yield conversation
            yield from found
            return


def _id_of(wrapper: Record) -> str:
    if task := identifier(wrapper.get("task_id")):
        trial = identifier(wrapper.get("trial"))
        return f"task-{task}" + (f"-trial-{trial}" if trial else "")
    return identifier(first(wrapper, *_IDS))


def system_prompt(wrapper: Record) -> Json:
    """The system prompt, where the format keeps it outside the messages."""
    keys = ("system", "instructions", "system_prompt", "systemInstruction", "system_instruction")
    prompt = first(wrapper, *keys) or first(mapping(wrapper.get("config")), *keys)
    return dig(prompt, "parts") or prompt or dig(wrapper, "info", "environment_info", "policy")
