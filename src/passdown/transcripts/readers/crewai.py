"""CrewAI's task outputs. A task's description is the user's; the prompts around it are CrewAI's."""

from collections.abc import Iterable

from passdown.transcripts.builder import Builder
from passdown.transcripts.content import text_of
from passdown.transcripts.fields import Record, dig, mappings, string
from passdown.transcripts.readers.chat import add_message
from passdown.transcripts.readers.written_calls import add_observation, lift_call


def read(records: Iterable[Record], out: Builder) -> None:
    for task in records:
        if "description" not in task:
            out.unknown(task.get("type"))
            continue
        out.agent = string(task.get("agent")).strip() or out.agent
        start = len(out.turns)
        out.say("user", string(task["description"]), to=out.agent)
        if expected := string(task.get("expected_output")):
            out.say("instruction", f"Expected output: {expected}", author="crew", to=out.agent)
        for message in mappings(task.get("messages")):
            _add_message(out, message)
        answer = string(task.get("raw")).strip()
        if not any(turn.role == "agent" and answer in turn.text for turn in out.turns[start:][-1:]):
            out.say("agent", answer)
        failures = {string(dig(entry, "failure", "message")) for entry in mappings(task.get("tool_failures"))} - {""}
        for call in (call for turn in out.turns[start:] for call in turn.calls):
            result = call.result or ""
            if result.startswith("Error executing tool:") or result in failures:
                call.failed = True


def _add_message(out: Builder, message: Record) -> None:
    text = text_of(message.get("content"))
    if message.get("role") == "user":
        if not add_observation(out, text):
            out.say("harness", text)
    elif message.get("role") == "assistant" and "Action Input:" in text:
        # Without native tool calls, the result is appended to the model's own message.
        written, observed, result = text.partition("\nObservation:")
        out.say("agent", written)
        if lift_call(out) and observed:
            out.answer(None, result.strip())
    else:
        add_message(out, message)


def _is_crewai(record: Record) -> bool:
    return "raw" in record and "agent" in record and "description" in record


RECOGNISERS = {"crewai": _is_crewai}
