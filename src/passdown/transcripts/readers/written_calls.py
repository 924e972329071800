"""Calls that a model spelled out in its text, for harnesses without native tool calls."""

from passdown.transcripts.builder import Builder
from passdown.transcripts.fields import Record, embedded, mapping, mappings, string

_OBSERVATIONS = ("Observation:", "EXECUTION RESULT of [")


def take_call(text: str) -> tuple[str, str, Record | str] | None:
    """The prose, the tool and its arguments, if the text spells a call. The tool is empty if it chose none."""
    prose, found, rest = text.partition("<function=")  # OpenHands
    if found:
        name, _, body = rest.partition(">")
        pairs = (parameter.partition(">") for parameter in body.split("<parameter=")[1:])
        return prose, name, {key: value.partition("</parameter>")[0].strip("\n") for key, _, value in pairs}
    prose, found, rest = f"\n{text}".partition("\nAction:")  # ReAct
    name, has_input, args = rest.partition("\nAction Input:")
    if found and has_input:
        return prose.strip().removeprefix("Thought:"), name.strip(), args.strip()
    fields = mapping(embedded(text))  # Terminus
    if "commands" in fields and "analysis" in fields:
        keys = "".join(string(command.get("keystrokes")) for command in mappings(fields["commands"]))
        prose = f"{string(fields['analysis'])}\n\n{string(fields.get('plan'))}"
        return prose, "bash" if keys else "", {"command": keys.strip()}
    return None


def lift_call(out: Builder) -> bool:
    """Turn a call in the text of the agent's last turn into a real one. Returns whether there was one."""
    turn = out.last_said()
    written = take_call(turn.text) if turn and not turn.calls else None
    if turn and written:
        turn.text = written[0].strip()
        if written[1]:
            out.call(*written[1:])
    return bool(written and written[1])


def add_observation(out: Builder, text: str) -> bool:
    """Add user-role text as a result, if that is what it is."""
    if not text.startswith(_OBSERVATIONS) or not (lift_call(out) or out.waiting()):
        return False
    out.answer(None, text.partition(":")[2].strip())
    return True
