"""A model's request and response, as a tracer logged them in the provider's own shape, turned into chat messages."""

import re

from passdown.contract.patterns import lazy_pattern
from passdown.contract.values import Json
from passdown.transcripts.content import parts_of, text_of
from passdown.transcripts.fields import Record, dig, embedded, first, mapping, mappings, sequence, string
from passdown.transcripts.readers.gemini import common_part
from passdown.transcripts.readers.langchain import as_chat

_LABEL = lazy_pattern(r"^(system|developer|user|human|assistant|ai|tool): ", re.MULTILINE | re.IGNORECASE)


def sent(value: Json) -> list[Record]:
    request = embedded(value)
    if not isinstance(request, dict) or "role" in request:
        return _messages(request, "user")
    keys = ("system", "instructions", "system_instruction", "systemInstruction")
    system = first(request, *keys) or first(mapping(request.get("config")), *keys)
    messages = _messages(first(request, "messages", "contents", "input", "prompts", "prompt"), "user")
    return (
        [{"role": "system", "content": dig(system, "parts") or system}, *messages] if system and messages else messages
    )


def replied(value: Json) -> list[Record]:
    response = embedded(value)
    if not isinstance(response, dict) or "role" in response or "lc" in response:
        return _messages(response, "assistant") or _messages(string(value), "assistant")
    generations = sequence(response.get("generations"))
    if generations and isinstance(generations[0], list):  # LangChain gives one list for each prompt.
        generations = generations[0]
    best = mappings(first(response, "choices", "candidates")) or mappings(generations)
    chosen = best[0] if best else mapping(response.get("output")) or response
    reply = first(chosen, "message", "output", "content", "text") or sequence(response.get("messages"))[-1:]
    if "choices" in response and isinstance(reply, dict):
        reply = {"role": "assistant", **reply}
    if "type" in chosen and not best:
        return _messages(chosen, "assistant") or _messages(reply, "assistant")
    return _messages(reply, "assistant")


def from_gemini(content: Record) -> Record:
    parts = [common_part(part) for part in parts_of(content.get("parts"))]
    relayed = text_of(parts[:1]).startswith("For context:")  # What other agents did, which their own spans tell.
    return {"role": content.get("role"), "parts": [] if relayed else parts}


def _messages(value: Json, role: str) -> list[Record]:
    if isinstance(value, str):
        return _flattened(value) if role == "user" else [{"role": role, "content": value}] if value else []
    if isinstance(value, list):
        if value and all("toolName" in item for item in map(mapping, value)):
            return [{"role": role, "tool_calls": value}]
        if any(part.get("type") in ("text", "tool_use") for part in mappings(value)):
            return [{"role": role, "content": value}]
        return [message for item in value for message in _messages(item, role)]
    return _message(mapping(value), role)


def _message(record: Record, role: str) -> list[Record]:
    if any("type" not in part for part in mappings(record.get("parts"))):
        return [from_gemini({"role": role, **record})]
    if record.get("role") == "tool" and "function" in mapping(record.get("content")):  # A tool's definition.
        return []
    if "role" in record:
        return [{**mapping(record.get("additional_kwargs")), **record}]
    if "call_id" in record or record.get("type") == "reasoning":
        return [record]
    message = as_chat(record)
    return [message] if message["role"] else []


def _flattened(prompt: str) -> list[Record]:
    """Some tracers join the messages into one text. Calls and results are then told by their own spans."""
    if not _LABEL.match(prompt):
        return [{"role": "user", "content": prompt}] if prompt.strip() else []
    pieces = _LABEL.split(prompt)
    messages: list[Record] = []
    in_result = False
    for label, text in zip(map(str.lower, pieces[1::2]), pieces[2::2], strict=True):
        # Nothing marks where a result ends, and only the model's reply can follow one.
        in_result = label == "tool" or (in_result and label not in ("assistant", "ai"))
        if not in_result:
            messages.append({"role": label, "content": text.strip()})
    return messages
