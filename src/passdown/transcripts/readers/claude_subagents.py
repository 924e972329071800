"""Joining Claude Code's sub-agent conversations to the calls that started them."""

from collections.abc import Callable, Iterable

from passdown.transcripts.builder import Builder
from passdown.transcripts.content import text_of
from passdown.transcripts.fields import Record, dig, first, string
from passdown.transcripts.model import ToolCall
from passdown.transcripts.readers.neighbours import find_log, is_plain_name, log_name, read_log, subagent_builder

_DELEGATING_TOOLS = ("Task", "Agent")


class Subagents:
    """Only a log that a call names is attached, which leaves out warm-ups and compaction helpers."""

    def __init__(self, out: Builder) -> None:
        self._out = out
        self._agent_of_call: dict[str, tuple[str, str]] = {}
        self._chain_of_record: dict[str, list[Record]] = {}
        self._inline: dict[str, list[list[Record]]] = {}
        """Conversations inside the main log, by their call's id or else their opening prompt."""

    def note(self, call_id: str, agent_id: str, record: Record) -> None:
        self._agent_of_call[call_id] = agent_id, string(record.get("sessionId"))

    def note_progress(self, record: Record) -> None:
        """Progress is all that names a sub-agent that has not finished."""
        data = record.get("data")
        if isinstance(data, dict) and "agentId" in data:
            self.note(string(record.get("parentToolUseID")), string(data["agentId"]), record)

    def hold(self, record: Record) -> None:
        """Keep a sub-agent's record that was written into the main log."""
        call_id = string(record.get("parent_tool_use_id"))
        chain = self._chain_of_record.get(call_id or string(record.get("parentUuid")))
        if chain is None:
            chain = []
            self._inline.setdefault(call_id or text_of(dig(record, "message", "content")), []).append(chain)
        chain.append(record)
        self._chain_of_record[call_id or string(record.get("uuid"))] = chain

    def attach(self, read: Callable[[Iterable[Record], Builder], None]) -> None:
        out = self._out
        if not (self._inline or self._agent_of_call):
            return
        # A resumed sub-agent has one log for several calls. It goes with the first.
        attached: set[str] = set()
        for call in (call for turn in out.turns for call in turn.calls):
            name = string(first(call.args, "name", "subagent_type")) or "subagent"
            prompt = string(call.args.get("prompt")) if call.name in _DELEGATING_TOOLS else ""
            if chains := self._inline.get(call.id) or (prompt and self._inline.get(prompt)):
                inner = subagent_builder(out, name)
                read(chains.pop(0), inner)
                call.subagent = inner.finish()
            elif (path := self._log_of(call)) and path not in attached:
                attached.add(path)
                call.subagent = read_log(out, path, name, read)

    def _log_of(self, call: ToolCall) -> str | None:
        agent_id, session = self._agent_of_call.get(call.id, ("", ""))
        if not (self._out.path and is_plain_name(agent_id)):
            return None
        sessions = filter(is_plain_name, (log_name(self._out.path), session))
        folders = [*(f"{session}/subagents/" for session in sessions), "subagents/", ""]
        return find_log(self._out.path, (f"{folder}agent-{agent_id}.jsonl" for folder in folders))
