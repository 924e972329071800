"""The calls that Codex makes from inside an `exec` script.

Codex logs each command, patch and MCP call that ran as an event. One that was refused, and any other tool, shows
in the script alone.
"""

import json
import re

from passdown.contract.patterns import lazy_pattern
from passdown.contract.values import Json
from passdown.transcripts.builder import Builder
from passdown.transcripts.content import text_of
from passdown.transcripts.fields import DECODER, Record, dig, embedded, integer, mapping, sequence, string
from passdown.transcripts.model import ToolCall
from passdown.transcripts.readers.shell_output import STILL_RUNNING

_CALL = lazy_pattern(r"\btools\.(\w++)\(\s*+")
_STRING_OR_KEY = lazy_pattern(
    r""""(?:[^"\\]|\\.)*+"|'((?:[^'\\]|\\.)*+)'|`((?:[^`\\$]|\\.|\$(?!\{))*+)`|\b(\w++)(?=\s*+:)""", re.DOTALL
)
_MOST_CALLS = 50
_VERBS = {"add": "Add", "delete": "Delete"}


class Scripts:
    def __init__(self, out: Builder) -> None:
        self._out = out
        self._open: dict[str, str] = {}
        self._ran: list[ToolCall] = []
        self._running: dict[str, ToolCall] = {}

    def take(self, item: Record) -> bool:
        """Whether the item starts or ends a script."""
        kind, id = item.get("type"), string(item.get("call_id"))
        if kind == "custom_tool_call" and item.get("name") == "exec":
            self._open[id] = string(item.get("input"))
        elif kind == "custom_tool_call_output" and id in self._open:
            self._end(self._open.pop(id), text_of(item.get("output")))
        else:
            return False
        return True

    def add_event(self, item: Record) -> None:
        out, kind = self._out, item.get("type")
        failed = item.get("status") in ("failed", "declined") or None
        if kind == "CommandExecution":
            words = [string(word) for word in sequence(item.get("command"))]
            command = words[2] if len(words) == 3 and words[1] in ("-lc", "-c") else " ".join(words)
            folder = string(item.get("cwd")).removeprefix("file://")
            elsewhere = {"workdir": folder} if folder and folder != out.cwd else {}
            call = self._running.pop(command, None) or self._call("exec_command", {"cmd": command, **elsewhere})
            out.settle(
                call, string(item.get("aggregated_output")), failed=failed, exit_code=integer(item.get("exit_code"))
            )
        elif kind == "FileChange":
            call = self._call("apply_patch", _patch(mapping(item.get("changes"))))
            out.settle(call, string(item.get("stdout") or item.get("stderr")), failed=failed)
        elif kind == "McpToolCall":
            call = self._call(f"mcp__{string(item.get('server'))}__{string(item.get('tool'))}", item.get("arguments"))
            result = text_of(dig(item, "result", "content")) or string(dig(item, "error", "message"))
            out.settle(call, result, failed=failed or dig(item, "result", "isError") is True or None)

    def finish(self) -> None:
        for script in self._open.values():
            for name, args in _written_calls(script)[len(self._ran) :] or ([] if self._ran else [("exec", script)]):
                self._out.call(name, args)

    def _call(self, name: str, args: Json) -> ToolCall:
        call = self._out.call(name, args)
        if self._open:
            self._ran.append(call)
        return call

    def _end(self, script: str, output: str) -> None:
        out, ran, self._ran = self._out, self._ran, []
        failed = output.startswith("Script failed")
        shown = (output.partition("\nOutput:\n")[2] or output).strip().removeprefix("Script error:\n")
        written = _written_calls(script)
        for call in ran:
            same = [other for other in written if other[0] == call.name]
            if same:
                written.remove(next((one for one in same if dig(one[1], "cmd") == call.args.get("cmd")), same[0]))
        if len(written) != 1 or written[0][1] is None:
            # Which of several calls a branch or an error skipped cannot be told, so the script stands for them.
            if written or failed or not ran:
                out.settle(out.call("exec", script), shown, failed=failed or None)
        elif failed or not ran or written[0][0] not in ("exec_command", "apply_patch"):
            call, result = out.call(*written[0]), mapping(embedded(shown))
            shown = string(result.get("output")) if "output" in result else shown
            if call.name == "exec_command" and ("session_id" in result or output.startswith("Script running")):
                self._running[string(call.args.get("cmd"))] = call
                shown = f"{shown}\n{STILL_RUNNING}"
            out.settle(call, shown, failed=failed or None, exit_code=integer(result.get("exit_code")))


def _written_calls(script: str) -> list[tuple[str, Json]]:
    """Each call in the script, with its argument if that is written out and None if it is computed."""
    found = zip(_CALL.finditer(script), range(_MOST_CALLS), strict=False)
    return [(call[1], _literal(script[call.end() :])) for call, _ in found]


def _literal(source: str) -> Json:
    def as_json(token: re.Match[str]) -> str:
        if token.lastindex is None:
            return token[0]
        return json.dumps(token[token.lastindex].replace("\\n", "\n").replace("\\'", "'").replace("\\`", "`"))

    text = _STRING_OR_KEY.sub(as_json, source)
    try:
        value, end = DECODER.raw_decode(text)
    except (ValueError, RecursionError):
        return None
    return value if text[end:].lstrip().startswith(")") else None


def _patch(changes: Record) -> str:
    lines = ["*** Begin Patch"]
    for path, change in changes.items():
        lines.append(f"*** {_VERBS.get(string(dig(change, 'type')), 'Update')} File: {path}")
        if moved := string(dig(change, "move_path")):
            lines.append(f"*** Move to: {moved}")
        if dig(change, "type") == "add":
            lines += [f"+{line}" for line in string(dig(change, "content")).splitlines()]
        lines += string(dig(change, "unified_diff")).splitlines()
    return "\n".join([*lines, "*** End Patch"])
