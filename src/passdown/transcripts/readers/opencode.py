"""OpenCode's sessions: what `opencode export` writes, and the events that `opencode run --format json` prints."""

from collections.abc import Iterable

from passdown.contract.patterns import lazy_pattern
from passdown.transcripts.attachments import attachment
from passdown.transcripts.builder import Builder
from passdown.transcripts.content import add_content
from passdown.transcripts.fields import Record, between, dig, integer, mapping, mappings, string
from passdown.transcripts.model import Role

_BOOKKEEPING = ("step-start", "step-finish", "snapshot", "patch", "agent", "retry", "compaction")
# `opencode run` puts an argument that has spaces in quotes.
_QUOTED_ARGUMENT = lazy_pattern(r'"((?:[^"\\]|\\.)*+)"')
_SHELL_BY_USER = "The following tool was executed by the user"


def read(records: Iterable[Record], out: Builder) -> None:
    session = mapping(out.wrapper.get("info"))
    out.cwd = string(session.get("directory")) or None
    if session.get("parentID"):
        out.delegator, out.agent = out.agent, string(session.get("agent")) or "subagent"
    undone_from, by_user = dig(session, "revert", "messageID"), False
    rest = iter(records)
    for record in rest:
        info = mapping(record.get("info"))
        out.time = dig(info, "time", "created") or record.get("timestamp")
        if undone_from and info.get("id") == undone_from:
            out.rewound += 1 + sum(1 for _ in rest)
        elif info.get("role") == "user":
            parts = mappings(record.get("parts"))
            by_user = any(part.get("synthetic") and part.get("text") == _SHELL_BY_USER for part in parts)
            _add_prompt(out, parts)
        else:
            for part in mappings(record.get("parts")) or mappings([record.get("part")]):
                _add_part(out, part, "summary" if info.get("summary") is True else "agent", by_user=by_user)
            out.say("harness", string(dig(info or record, "error", "data", "message")))


def _add_prompt(out: Builder, parts: list[Record]) -> None:
    typed: list[Record] = []
    for part in parts:
        text = string(part.get("text"))
        if part.get("type") == "file":
            typed.append({**part, "media_type": part.get("mime")})
        elif part.get("type") == "subtask":
            typed.append({"type": "text", "text": part.get("prompt")})
        elif part.get("synthetic"):
            out.say("harness", text)
        elif part.get("type") == "text" and not part.get("ignored"):
            quoted = _QUOTED_ARGUMENT.fullmatch(text.strip()) if text.startswith('"') else None
            typed.append({"type": "text", "text": quoted[1].replace('\\"', '"') if quoted else text})
    add_content(out, "user", typed)


def _add_part(out: Builder, part: Record, role: Role, *, by_user: bool) -> None:
    kind = part.get("type")
    if part.get("synthetic"):
        out.say("harness", string(part.get("text")))
    elif kind in ("text", "reasoning"):
        out.say(role if kind == "text" else "reasoning", string(part.get("text")))
    elif kind == "file":
        out.say(role, "", attachments=[attachment({**part, "media_type": part.get("mime")})])
    elif kind == "tool":
        state = mapping(part.get("state"))
        call = out.call(part.get("tool"), state.get("input"), part.get("callID"), by_user=by_user)
        if state.get("status") == "error":
            out.settle(call, string(state.get("error")), failed=True)
        elif state.get("status") == "completed":
            code = integer(dig(state, "metadata", "exit"))
            # A command that was stopped, or that ran out of time, has a null exit code.
            killed = code is None and "exit" in mapping(state.get("metadata"))
            out.settle(call, report(call.name, string(state.get("output"))), failed=killed or None, exit_code=code)
            call.attachments += map(attachment, mappings(state.get("attachments")))
    elif kind not in _BOOKKEEPING:
        out.unknown(kind)


def report(tool: str, output: str) -> str:
    """A sub-agent's report without its wrapping."""
    return (between(output, "<task_result>", "</task_result>") or output).strip() if tool == "task" else output


def _is_opencode(record: Record) -> bool:
    if "parts" in record:
        return "role" in mapping(record.get("info"))
    return "sessionID" in record and "type" in mapping(record.get("part"))


RECOGNISERS = {"opencode": _is_opencode}
