"""Taking coding agents' wrapping off a command's output, and keeping the exit code that it held."""

from collections.abc import Iterable

from passdown.transcripts.fields import between, dig, embedded, identifier, integer, mapping, string
from passdown.transcripts.model import ToolCall, Turn

_CODEX_HEADERS = ("Chunk ID:", "Wall time:", "Exit code:", "Command:", "Script completed", "Script failed")
_CODEX_FAILURES = (
    *("apply_patch verification failed", "patch rejected", "exec command rejected", "aborted by user"),
    *("failed in sandbox", "failed to parse function arguments", "exec_command failed", "write_stdin failed"),
    *("unsupported call:", "execution error:", "Script failed", "Command blocked by", "Tool call blocked by"),
)
_GEMINI_TRAILERS = ("Process Group PGID:", "Background PIDs:", "Signal:", "Exit Code:", "Error: (none)")
_OPENHANDS_TRAILERS = ("[The command completed", "[Current working dir", "[Python interpreter", "[Command finished")
_TERMINUS_HEADERS = ("New Terminal Output:", "Current Terminal Screen:")
_UNTRUSTED = "<untrusted_context>"
STILL_RUNNING = "[still running]"


def unwrap_exit_code(call: ToolCall) -> None:
    """Claude Code opens a failed command's output with its exit code."""
    header, _, output = (call.result or "").partition("\n")
    if code := integer(header.removeprefix("Exit code ")):
        _set(call, output, code)


def unwrap_outputs(turns: Iterable[Turn]) -> None:
    """Unwrap every result. A command that outlived its call also gets the output and exit code of later polls."""
    running: dict[str, tuple[ToolCall, list[str]]] = {}
    for call in (call for turn in turns for call in turn.calls if call.result):
        session = unwrap(call)
        polled = identifier(call.args.get("session_id"))
        if polled in running:
            started, outputs = running[polled]
            outputs.append(call.result or "")
            if call.exit_code is not None:
                _set(started, "".join(outputs), call.exit_code)
                del running[polled]
        elif session:
            running[session] = call, [call.result or ""]
        if session:
            call.result = f"{(call.result or '').rstrip()}\n{STILL_RUNNING}".lstrip()


def unwrap(call: ToolCall) -> str:
    """Returns the id of the command's session if it is still running."""
    text = call.result or ""
    if text.startswith(_CODEX_FAILURES):
        call.failed = True
    if text.startswith(_UNTRUSTED):  # What hooks added follows the closing tag.
        call.result = text = (between(text, _UNTRUSTED, "</untrusted_context>") or text).strip("\n")
    elif text.endswith("</hook_context>"):
        call.result = text = text.rpartition("\n\n<hook_context>")[0] or text
    ending = text[-200:]
    if "\nProcess Group PGID:" in ending:
        output, trailer = _split_trailer(text, _GEMINI_TRAILERS)
        output = output.partition("Output: ")[2] if output.startswith(("Output: ", "Command: ")) else output
        # Gemini CLI prints the exit code only when it is not zero.
        code = _number_after("Exit Code: ", trailer) if "Exit Code:" in trailer else None if "Signal:" in trailer else 0
        _set(call, "" if output == "(empty)" else output, code)
    elif "[Command finished with exit code" in ending:
        output, trailer = _split_trailer(text, _OPENHANDS_TRAILERS)
        _set(call, output, _number_after("finished with exit code ", trailer.replace("]", "")))
    elif text.startswith(_CODEX_HEADERS):
        return _unwrap_codex(call, text)
    elif text.startswith('{"output":'):
        fields = mapping(embedded(text))
        if (code := integer(dig(fields, "metadata", "exit_code"))) is not None:
            _set(call, string(fields["output"]), code)
    elif text.startswith("Exit code "):
        unwrap_exit_code(call)
    elif text.startswith(_TERMINUS_HEADERS):
        call.result = text.partition(":")[2].strip()
    return ""


def _unwrap_codex(call: ToolCall, text: str) -> str:
    clock = text.find("Wall time")
    end = text.find("\nOutput:", clock, clock + 300) if clock >= 0 else -1
    if end < 0:
        return ""
    header = text[max(0, clock - 40) : end]
    code = _number_after("Process exited with code ", header)
    output = text[end + len("\nOutput:") :].removeprefix("\n")
    _set(call, output, _number_after("Exit code: ", header) if code is None else code)
    return identifier(_number_after("Process running with session ID ", header))


def _split_trailer(text: str, labels: tuple[str, ...]) -> tuple[str, str]:
    lines = text.rstrip().rsplit("\n", len(labels))
    trailer = []
    while lines and lines[-1].startswith(labels):
        trailer.append(lines.pop())
    return "\n".join(lines), "\n".join(trailer)


def _number_after(label: str, text: str) -> int | None:
    return integer(text.partition(label)[2].partition("\n")[0].strip())


def _set(call: ToolCall, output: str, exit_code: int | None) -> None:
    call.result = output
    if exit_code is not None:
        call.exit_code, call.failed = exit_code, call.failed or exit_code != 0
