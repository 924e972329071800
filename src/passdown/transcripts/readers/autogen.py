"""AutoGen AgentChat's messages and events, and the model context that an agent saves."""

from collections.abc import Iterable

from passdown.transcripts.builder import Builder
from passdown.transcripts.content import add_call, add_content, add_result, text_of
from passdown.transcripts.fields import Record, as_text, dig, integer, mappings, string
from passdown.transcripts.model import Turn
from passdown.transcripts.readers.code_blocks import add_code_run
from passdown.transcripts.readers.magentic_one import add_report
from passdown.transcripts.readers.speakers import is_person

_BOOKKEEPING = ("ModelClientStreamingChunkEvent", "SelectSpeakerEvent", "SelectorEvent")


def read(records: Iterable[Record], out: Builder) -> None:
    people: set[str] = set()
    thought: Turn | None = None
    for message in records:
        kind, source, content = string(message.get("type")), string(message.get("source")), message.get("content")
        out.time = message.get("created_at")
        by_person = source in people or is_person(source)
        if source and not by_person:
            out.agent = source
        if kind == "UserInputRequestedEvent":
            people.add(source)
        elif kind == "ThoughtEvent":
            thought = out.say("reasoning", string(content))
            continue
        elif kind == "ToolCallRequestEvent" or (kind == "AssistantMessage" and isinstance(content, list)):
            if thought:  # Before a call, a "thought" is the visible text that came with it.
                thought.role = "agent"
            out.say("agent", string(message.get("thought")))
            for call in mappings(content):
                add_call(out, call)
        elif kind not in _BOOKKEEPING:
            _add_message(out, kind, message, by_person)
        thought = None


def _add_message(out: Builder, kind: str, message: Record, by_person: bool) -> None:
    content = message.get("content")
    last = out.turns[-1] if out.turns else None
    results = [call.result for call in last.calls] if last and last.author == out.agent else []
    if kind in ("ToolCallExecutionEvent", "FunctionExecutionResultMessage"):
        for result in mappings(content):
            add_result(out, result)
    elif kind == "ToolCallSummaryMessage":
        if not results:  # Otherwise the events have said it all.
            _add_summary_of_calls(out, message)
    elif kind == "CodeExecutionEvent":
        add_code_run(out, string(dig(message, "result", "output")), integer(dig(message, "result", "exit_code")))
    elif kind in ("SystemMessage", "StopMessage", "MemoryQueryEvent"):
        out.say("system" if kind == "SystemMessage" else "harness", as_text(content))
    elif not kind.endswith(("Message", "CodeGenerationEvent")) and not kind.startswith("StructuredMessage"):
        out.unknown(kind)
    elif by_person:
        add_content(out, "user", _parts(content))
    elif kind == "HandoffMessage":
        if content not in results:
            out.say("agent", string(content), to=string(message.get("target")) or None)
    elif out.agent == "MagenticOneOrchestrator":
        out.say("instruction", text_of(content))
    elif not add_report(out, text_of(_parts(content))):
        add_content(out, "agent", _parts(content))


def _add_summary_of_calls(out: Builder, message: Record) -> None:
    for call in mappings(message.get("tool_calls")):
        add_call(out, call)
    for result in mappings(message.get("results")) or [{"content": message.get("content")}]:
        add_result(out, result)


def _parts(content: object) -> list[object]:
    """In a list an object is an image. On its own it is structured output."""
    if not isinstance(content, list):
        return [as_text(content)]
    return [{"type": "image", **part} if isinstance(part, dict) else part for part in content]


def _is_autogen(record: Record) -> bool:
    kind = string(record.get("type"))
    return kind.endswith(("Message", "Event")) and ("source" in record or kind.startswith(("System", "FunctionExec")))


RECOGNISERS = {"autogen": _is_autogen}
