"""LangChain's messages, which LangGraph and Deep Agents also use, in each of the ways that they are saved."""

from collections.abc import Iterable

from passdown.transcripts.builder import Builder
from passdown.transcripts.content import text_of
from passdown.transcripts.fields import Record, dig, mapping, mappings, sequence, string
from passdown.transcripts.readers.chat import add_message

_LANGCHAIN_TYPES = ("human", "ai", "system", "tool", "function", "chat", "AIMessageChunk")


def read(records: Iterable[Record], out: Builder) -> None:
    named_people: bool | None = None
    agents: set[str] = set()
    for record in records:
        message = as_chat(record)
        role, name = message["role"], string(message.get("name"))
        extras = mapping(message.get("additional_kwargs"))
        if role == "remove":
            continue
        if role == "human" and extras.get("lc_source") == "summarization":
            out.say("summary", text_of(message.get("content")))
            continue
        if role == "human":
            # Supervisors pass a worker's report on as a human message that bears the worker's name.
            named_people = bool(name) if named_people is None else named_people
            if name and name.lower() not in ("user", "human") and (name in agents or not named_people):
                out.say("agent", text_of(message.get("content")), author=name)
                continue
        elif role == "ai":
            agents.add(name)
        add_message(out, message)


def as_chat(record: Record) -> Record:
    """The message's own fields, with its type as `role`."""
    fields = mapping(record.get("kwargs") if "lc" in record else record.get("data")) or record
    kind = string(
        sequence(record.get("id"))[-1] if "lc" in record and sequence(record.get("id")) else record.get("type")
    )
    kind = kind.removesuffix("Chunk").removesuffix("Message").lower()
    known = kind in ("human", "ai", "system", "tool", "function", "remove")
    if kind == "ai":
        extras = mapping(fields.get("additional_kwargs"))
        calls = mappings(fields.get("tool_calls")) + mappings(fields.get("invalid_tool_calls"))
        fields = {**extras, **fields, "tool_calls": calls or extras.get("tool_calls")}
    return {**fields, "role": kind if known else dig(fields, "role")}


def _is_langchain(record: Record) -> bool:
    if "lc" in record:
        return "kwargs" in record
    return (
        record.get("type") in _LANGCHAIN_TYPES
        and "role" not in record
        and "content" in {*record, *mapping(record.get("data"))}
    )


RECOGNISERS = {"langchain": _is_langchain}
