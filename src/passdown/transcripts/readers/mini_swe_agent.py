"""mini-swe-agent. A command is a fenced block or a native call, and its output may come back in the user role."""

from collections.abc import Iterable

from passdown.transcripts.builder import Builder
from passdown.transcripts.content import text_of
from passdown.transcripts.fields import Record, between, dig, embedded, integer, mapping, string
from passdown.transcripts.readers.chat import add_message
from passdown.transcripts.readers.code_blocks import take_blocks

_FENCES = ("bash", "mswea_bash_command")
_REJECTED = "Command not executed. The user rejected your command with the following message:"
_TYPED = (_REJECTED, "Interrupted by user:", "The user added a new task:")
_FORMAT_ERRORS = ("Please always provide EXACTLY ONE action", "Format error:", "Tool call error:")


def read(records: Iterable[Record], out: Builder) -> None:
    out.cwd = string(dig(out.wrapper, "info", "config", "environment", "cwd")) or None
    started = False
    # Whether the harness has shown itself. Until then this may be a person's chat that only looks like a run.
    harnessed = bool(out.wrapper.get("trajectory_format"))
    for record in records:
        role, text = record.get("role"), text_of(record.get("content"))
        out.time = record.get("timestamp") or dig(record, "extra", "timestamp")
        if role == "assistant":
            started = True
            prose, blocks = take_blocks(text, _FENCES)
            ran = len(blocks) == 1 and not record.get("tool_calls")  # The harness refuses any other number.
            add_message(out, {**record, "content": (prose if ran else text).lstrip().removeprefix("THOUGHT:")})
            if ran:
                out.call("bash", {"command": blocks[0].code})
        elif role == "user" and not started and not text.startswith("<returncode>"):
            add_message(out, record)
        elif role in ("user", "tool", "exit"):
            harnessed = harnessed or "extra" in record or text.startswith("<returncode>")
            _add_reply(out, text, record, typed_by_hand=not harnessed)
        else:
            add_message(out, record)


def _add_reply(out: Builder, text: str, record: Record, typed_by_hand: bool) -> None:
    id = record.get("tool_call_id")
    waiting = out.waiting(id)
    typed = next((opening for opening in _TYPED if text.startswith(opening)), None)
    if typed and record["role"] == "user":
        if waiting and typed == _REJECTED:
            out.answer(id, "The user rejected the command.", failed=True)
        out.say("user", text.removeprefix(typed))
    elif text.startswith(_FORMAT_ERRORS) and waiting:
        out.answer(id, text, failed=True)
    elif waiting or text.startswith("<returncode>"):
        output, code, failed = _unwrap(text)
        out.answer(id, output, name=None if waiting else "bash", exit_code=code, failed=failed)
    elif typed_by_hand and record["role"] == "user" and not text.startswith(_FORMAT_ERRORS):
        add_message(out, record)
    else:
        out.say("harness", text)


def _unwrap(text: str) -> tuple[str, int | None, bool | None]:
    """The output, the exit code and whether the command was killed."""
    if text.startswith("{") and "returncode" in (fields := mapping(embedded(text))):
        keys = ("exception_info", "output", "output_head", "output_tail")
        return (
            "\n".join(filter(None, (string(fields.get(key)) for key in keys))),
            integer(fields["returncode"]),
            None,
        )
    if text.startswith("The last command <command>"):
        output = (between(text, "<output>", "</output>") or "").strip("\n")
        return f"The command timed out and was killed.\n{output}".rstrip(), None, True
    if not text.startswith(("<returncode>", "<exception>")):
        return text, None, None
    head, _, body = text.partition("</returncode>")
    exception, _, code = head.rpartition("<returncode>")
    if body.lstrip().startswith("<warning>"):
        parts = [between(body, f"<{tag}>", f"</{tag}>") for tag in ("output_head", "elided_chars", "output_tail")]
        start, elided, end = ((part or "").strip("\n") for part in parts)
        output = f"{start}\n[{elided}]\n{end}"
    else:
        wrapped = between(body, "<output>", "</output>")
        output = (body if wrapped is None else wrapped).strip("\n")
    problem = between(exception, "<exception>", "</exception>")
    return f"{problem}\n{output}".rstrip() if problem else output, integer(code.strip()), None


def _is_mini_swe_agent(record: Record) -> bool:
    text = string(record.get("content"))
    if record.get("role") == "assistant":
        return text.startswith("THOUGHT:") and "```bash" in text
    if record.get("role") == "tool":  # What a tool says must not be able to choose the reader.
        return "returncode" in mapping(record.get("extra"))
    return record.get("role") == "user" and text.startswith(("<returncode>", "<pr_description>"))


RECOGNISERS = {"mini-swe-agent": _is_mini_swe_agent}
