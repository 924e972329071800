"""Codex's rollout logs, old and new, and the events that `codex exec --json` prints."""

from collections.abc import Iterable
from typing import NamedTuple

from passdown.transcripts.background import started_id
from passdown.transcripts.builder import Builder
from passdown.transcripts.content import add_result, text_of
from passdown.transcripts.fields import Record, dig, embedded, first, integer, mapping, mappings, string
from passdown.transcripts.model import DEFAULT_AGENT, Role, ToolCall, Turn
from passdown.transcripts.readers.answers import add_answer
from passdown.transcripts.readers.chat import add_message
from passdown.transcripts.readers.codex_scripts import Scripts
from passdown.transcripts.readers.codex_threads import log_of, with_earlier_turns
from passdown.transcripts.readers.neighbours import read_log
from passdown.transcripts.readers.shell_output import unwrap_outputs

_BOOKKEEPING = (
    *("turn_context", "world_state", "token_usage_record", "thread.started", "turn.started", "turn.completed"),
    *("item.started", "item.updated", "inter_agent_communication_metadata"),
)
_SPOKEN_EVENTS = {"user_message": "user", "agent_message": "assistant"}
_CODEX_TYPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")


class _Subagent(NamedTuple):
    id: str
    name: str


def read(records: Iterable[Record], out: Builder) -> None:
    # Events repeat the items, so they are read only if the log has no items.
    events: list[Record] | None = []
    subagent: _Subagent | None = None
    prompts: list[int] = []  # Where each typed message stands among the turns.
    scripts, threads = Scripts(out), {}
    for record in with_earlier_turns(records, out):
        kind, payload = record.get("type"), mapping(record.get("payload"))
        out.time = record.get("timestamp")
        if kind == "response_item":
            events, before = None, len(out.turns)
            # The summary that follows repeats this reply.
            if not (scripts.take(payload) or dig(record, "metadata", "compaction_output")):
                _add_item(out, payload)
            if payload.get("role") == "user" and any(turn.role == "user" for turn in out.turns[before:]):
                prompts.append(before)
        elif kind == "event_msg":
            item = mapping(payload.get("item")) if payload.get("type") == "item_completed" else {}
            if string(item.get("id")).startswith("exec-"):
                scripts.add_event(item)
            elif item.get("type") == "SubAgentActivity" and item.get("kind") == "started":
                threads[string(item.get("id"))] = string(item.get("agent_thread_id"))
            if payload.get("type") == "task_started" and subagent:
                # A forked sub-agent's log opens with its parent's turns. Ids sort by time, so theirs come first.
                inherited = len(turn := string(payload.get("turn_id"))) == len(subagent.id) and turn < subagent.id
                out.delegator, out.agent = (None, DEFAULT_AGENT) if inherited else (DEFAULT_AGENT, subagent.name)
            if payload.get("type") == "thread_rolled_back":
                _roll_back(out, prompts, integer(payload.get("num_turns")) or 0)
            if events is not None and (role := _SPOKEN_EVENTS.get(string(payload.get("type")))):
                events.append({"role": role, "content": payload.get("message"), "timestamp": out.time})
        elif kind == "session_meta" or (kind is None and "instructions" in record):
            subagent = _start(out, payload or record) or subagent
        elif kind == "compacted":
            _add_compaction(out, payload)
        elif kind == "item.completed":
            _add_exec_item(out, mapping(record.get("item")))
        elif kind in ("error", "turn.failed"):
            out.say("harness", string(record.get("message") or dig(record, "error", "message")))
        elif kind not in _BOOKKEEPING and "record_type" not in record:
            _add_item(out, record)
    for event in events or ():
        add_message(out, event)
    scripts.finish()
    unwrap_outputs(out.turns)
    _join_subagents(out, threads)


def _join_subagents(out: Builder, threads: dict[str, str]) -> None:
    for call in (call for turn in out.turns for call in turn.calls if call.name == "spawn_agent"):
        thread = threads.get(call.id) or started_id(call.result or "")
        name = string(first(call.args, "task_name", "agent_type")) or "subagent"
        if (path := log_of(out.path, thread)) and (inner := read_log(out, path, name, read)):
            call.subagent = inner
            own = [turn.author == name or turn.role == "instruction" for turn in inner.turns]
            start = own.index(True) if True in own else len(own)
            # It was shown its parent's turns, but they are not its own.
            inner.turns[:start] = [Turn("harness", "harness", turn.text) for turn in inner.turns[:start] if turn.text]
            for task in [turn for turn in inner.turns if turn.role == "instruction"][:1]:
                task.text, task.author, task.to = string(call.args.get("message")) or task.text, out.agent, name


def _roll_back(out: Builder, prompts: list[int], count: int) -> None:
    if undone := prompts[-count:] if count > 0 else []:
        del prompts[-count:]
        out.rewind(set(out.turns[undone[0] :]))


def _start(out: Builder, meta: Record) -> _Subagent | None:
    out.cwd = out.cwd or string(meta.get("cwd")) or None
    out.say("system", text_of(first(meta, "base_instructions", "instructions")))
    if not dig(meta, "source", "subagent"):
        return None
    if not out.delegator:
        out.delegator, out.agent = DEFAULT_AGENT, string(first(meta, "agent_nickname", "agent_role")) or "subagent"
    return _Subagent(string(meta.get("id")), out.agent)


def _add_item(out: Builder, item: Record) -> None:
    if item.get("type") == "agent_message" and (author := string(item.get("author"))):
        text = text_of(item.get("content"))
        said = text.partition("Payload:\n")[2] if text.startswith("Message Type:") else text
        role: Role = "instruction" if out.delegator else "agent"
        if text.startswith("Message Type: FINAL_ANSWER") and (spawn := _spawn_of(out, author)):
            out.settle(spawn, said)
        else:
            out.say(role, said or text, author=_name(author), to=_name(string(item.get("recipient"))) or None)
        return
    asked = out.waiting(item.get("call_id")) if item.get("type") == "function_call_output" else None
    add_message(out, item)
    if asked and asked.name == "request_user_input":
        answers = mapping(dig(embedded(asked.result), "answers"))
        for question in mappings(asked.args.get("questions")):
            add_answer(out, question, text_of(dig(answers, string(question.get("id")), "answers")).split("\n"))


def _spawn_of(out: Builder, path: str) -> ToolCall | None:
    """The call that started this sub-agent, if it has not reported yet."""
    spawns = (call for turn in reversed(out.turns) for call in turn.calls if call.name == "spawn_agent")
    return next((call for call in spawns if started_id(call.result or "") == path), None)


def _name(path: str) -> str:
    return DEFAULT_AGENT if path == "/root" else path.removeprefix("/root/")


def _add_compaction(out: Builder, payload: Record) -> None:
    """The replacement history repeats earlier turns, so it matters only in a log that starts here."""
    if all(turn.role != "user" for turn in out.turns):
        for item in mappings(payload.get("replacement_history")):
            add_message(out, item)
    summary = string(first(payload, "message", "summary")).strip()
    if not (out.turns and out.turns[-1].role == "summary" and summary in out.turns[-1].text):
        out.say("summary", summary)


def _add_exec_item(out: Builder, item: Record) -> None:
    kind = string(first(item, "type", "item_type"))
    failed = item.get("status") in ("failed", "declined") or None
    if kind in ("agent_message", "reasoning", "error"):
        text = string(first(item, "text", "message"))
        out.say("agent" if kind == "agent_message" else "reasoning" if kind == "reasoning" else "harness", text)
    elif kind == "command_execution":
        call = out.call("shell", {"command": item.get("command")}, item.get("id"))
        out.settle(call, string(item.get("aggregated_output")), failed=failed, exit_code=integer(item.get("exit_code")))
    elif kind == "mcp_tool_call":
        out.call(item.get("tool"), item.get("arguments"), item.get("id"))
        add_result(out, {**item, "result": dig(item, "result", "content")})
    else:
        args = {key: value for key, value in item.items() if key not in ("id", "type", "status")}
        out.settle(out.call(kind, args, item.get("id")), string(item.get("status")) or "completed", failed=failed)


def _is_codex(record: Record) -> bool:
    kind = record.get("type")
    return (kind in _CODEX_TYPES and "payload" in record) or "record_type" in record or kind == "thread.started"


RECOGNISERS = {"codex": _is_codex}
