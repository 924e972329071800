"""Gemini CLI's saved sessions, as one document or as JSON Lines."""

import re
from collections.abc import Iterable

from passdown.contract.patterns import lazy_pattern
from passdown.transcripts.builder import Builder
from passdown.transcripts.content import add_content, add_result, parts_of, result_of, text_of
from passdown.transcripts.fields import Record, identifier, mappings, seconds, string
from passdown.transcripts.model import ToolCall, Transcript
from passdown.transcripts.readers.gemini import add_parts, common_part
from passdown.transcripts.readers.neighbours import find_log, is_plain_name, names_in, read_log
from passdown.transcripts.readers.shell_output import unwrap_outputs
from passdown.transcripts.user_text import is_summary

_SUBAGENT_RESULT = "Subagent '"
# Passdown's hook can reach a sub-agent only by adding to its task.
_HOOKS_NOTE = "\n\nPassdown compiled this from the session that started this agent."
_ACKNOWLEDGEMENT = "Got it. Thanks for the additional context!"
_RAN_BY_USER = lazy_pattern(
    r"I ran the following shell command:\n```\w*\n(.*?)\n```\n\nThis produced the following result:\n```\n(.*)```",
    re.DOTALL,
)


def read(records: Iterable[Record], out: Builder) -> None:
    header = dict(out.wrapper)
    # A message is written again, whole, each time that it grows.
    messages: dict[str | int, Record] = {}
    for record in records:
        if "projectHash" in record:
            header.update(record)
        elif "$rewindTo" in record:
            ids, target = list(messages), identifier(record["$rewindTo"])
            undone = [messages.pop(id) for id in ids[ids.index(target) :]] if target in messages else []
            out.rewound += len(undone)
        elif "$patch" not in record:  # It changes what the model is sent from now on, not what happened.
            update = record.get("$set")
            for message in mappings(update.get("messages")) if isinstance(update, dict) else [record]:
                messages[identifier(message.get("id")) or len(messages)] = message
    if header.get("kind") == "subagent":
        out.delegator = out.delegator or out.agent
    subagents = _Subagents(out, string(header.get("sessionId")))
    for message in _without_copies(list(messages.values())):
        out.time = message.get("timestamp")
        kind = message.get("type")
        if kind == "user":
            parts = [common_part(part) for part in parts_of(message.get("content"))]
            if ran := _RAN_BY_USER.match(text_of(parts)):
                out.settle(out.call("run_shell_command", {"command": ran[1]}, by_user=True), ran[2])
            elif all(part["type"] != "tool_result" for part in parts):  # Results are also kept with their calls.
                add_parts(out, "user", _as_one_prompt(parts))
        elif kind in ("gemini", "assistant"):
            _add_reply(out, message, subagents)
        elif kind in ("info", "warning", "error"):
            out.say("harness", text_of(message.get("content")))
        else:
            out.unknown(kind)
    for turn in (turn for turn in out.turns if turn.role == "instruction"):
        turn.text = turn.text.partition(_HOOKS_NOTE)[0]
    unwrap_outputs(out.turns)


def _without_copies(messages: list[Record]) -> list[Record]:
    """After a compaction, the turns that were kept are logged again under new ids. A copied reply names no model."""
    kept: list[Record] = []
    seen: set[str] = {_ACKNOWLEDGEMENT}
    copying = False
    for message, following in zip(messages, [*messages[1:], {}], strict=False):
        parts = [common_part(part) for part in parts_of(message.get("content"))]
        marks = {
            text_of(parts),
            *(string(call.get("id")) for call in [*parts, *mappings(message.get("toolCalls"))]),
        } - {""}
        reply = following if message.get("type") == "user" else message
        copying = copying and marks <= seen and not reply.keys() & {"model", "toolCalls"} and bool(reply)
        if not copying:
            kept.append(message)
            seen |= marks
            copying = is_summary(text_of(parts))
    return kept


def _as_one_prompt(parts: list[Record]) -> list[Record]:
    """The files that a prompt mentions follow it in parts of their own, which only a heading marks."""
    return [{"type": "text", "text": text_of(parts)}, *(part for part in parts if part["type"] != "text")]


def _add_reply(out: Builder, message: Record, subagents: "_Subagents") -> None:
    thoughts = (string(thought.get("description")) for thought in mappings(message.get("thoughts")))
    out.say("reasoning", "\n\n".join(thoughts))
    logged = mappings(message.get("toolCalls"))
    parts = [common_part(part) for part in parts_of(message.get("content"))]
    add_content(out, "agent", [part for part in parts if not (logged and part["type"] == "tool_call")])
    calls = [out.call(entry.get("name"), entry.get("args"), entry.get("id")) for entry in logged]
    for call, entry in zip(calls, logged, strict=True):
        failed = entry.get("status") in ("error", "cancelled")
        parts = [common_part(part) for part in parts_of(entry.get("result"))]
        # A resumed session gives each call the results of its whole turn.
        replies = [part for part in parts if part["type"] == "tool_result"]
        reply = next((part for part in replies if part.get("id") == call.id), replies[0] if replies else {})
        if parts or failed:
            add_result(out, {**reply, "id": call.id, "name": call.name, "is_error": failed or reply.get("is_error")})
        if spilled := [part for part in parts if part["type"] != "tool_result"]:
            text, files = result_of(spilled)
            call.result = "\n".join(filter(None, (call.result, text)))
            call.attachments += files
        call.subagent = subagents.of(call, entry)
        if call.name == "invoke_agent" and _HOOKS_NOTE in (task := string(call.args.get("prompt"))):
            call.args = {**call.args, "prompt": task.partition(_HOOKS_NOTE)[0]}


class _Subagents:
    """Their logs are in a folder named after the session."""

    def __init__(self, out: Builder, session: str) -> None:
        self._out = out
        self._session = session if is_plain_name(session) else ""
        self._unclaimed: list[Transcript] | None = None

    def of(self, call: ToolCall, entry: Record) -> Transcript | None:
        log, result, id = self._out.path, call.result or "", string(entry.get("agentId"))
        if not (log and self._session and (id or result.startswith(_SUBAGENT_RESULT))):
            return None
        name = string(call.args.get("agent_name")) or call.name
        if id:
            names = [f"{self._session}/{id}{suffix}" for suffix in (".jsonl", ".json") if is_plain_name(id)]
            return self._read(log, names, name)
        # Older versions do not name the log. It is the one that began while the call ran.
        if self._unclaimed is None:
            logs = (self._read(log, [file], "subagent") for file in names_in(log, self._session))
            self._unclaimed = sorted(filter(None, logs), key=_start)
        asked, answered = seconds(self._out.time) or 0, seconds(entry.get("timestamp")) or 0
        found = next((inner for inner in self._unclaimed if asked - 1 <= _start(inner) <= answered), None)
        if found:
            self._unclaimed.remove(found)
        return found

    def _read(self, log: str, names: list[str], agent: str) -> Transcript | None:
        path = find_log(log, names)
        return read_log(self._out, path, agent, read) if path else None


def _start(transcript: Transcript) -> float:
    return transcript.turns[0].at or 0 if transcript.turns else 0


def _is_gemini_cli(record: Record) -> bool:
    if "projectHash" in record:
        return "messages" not in record
    return record.get("type") in ("user", "gemini") and "content" in record and "timestamp" in record


RECOGNISERS = {"gemini-cli": _is_gemini_cli}
