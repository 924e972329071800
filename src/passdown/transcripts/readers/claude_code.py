"""Claude Code's session logs, and the stream that it prints with `--output-format stream-json`."""

from collections import deque
from collections.abc import Iterable

from passdown.contract.values import Json
from passdown.transcripts.builder import Builder
from passdown.transcripts.content import add_content, add_result, parts_of, text_of
from passdown.transcripts.fields import Record, between, dig, mapping, mappings, string
from passdown.transcripts.model import ToolCall, Turn
from passdown.transcripts.readers.answers import add_answer
from passdown.transcripts.readers.claude_branches import Branches
from passdown.transcripts.readers.claude_subagents import Subagents
from passdown.transcripts.readers.shell_output import unwrap_exit_code
from passdown.transcripts.user_text import split_user_text

_BOOKKEEPING = frozenset(
    """summary file-history-snapshot file-history-delta permission-mode mode last-prompt ai-title custom-title tag
    agent-name agent-color agent-setting pr-link task-summary worktree-state attribution-snapshot content-replacement
    bridge-session result stream_event rate_limit_event tool_progress tool_use_summary auth_status""".split()
)
_REJECTED = ("The user doesn't want to proceed with this tool use.", "Permission for this tool use was denied.")
_REASON_MARKERS = ("the user said:\n", "the following reason for the rejection:")
_REASON_END = "\n\nNote: The user's next message may contain"
_ANSWERED = "User has answered your questions: "
_AGENT_FOOTERS = ("\nagentId: ", "\n<usage>")
_MOST_QUEUED = 50


def read(records: Iterable[Record], out: Builder) -> None:
    session = _Session(out)
    subagents = session.subagents
    branches = Branches()
    delegated = bool(out.delegator)
    seen: set[str] = set()
    for record in records:
        kind = record.get("type")
        if kind == "progress":
            subagents.note_progress(record)
            branches.note(record, [], typed=False)
            continue
        if uuid := string(record.get("uuid")):
            if uuid in seen:  # Resuming a session can write its records again.
                continue
            seen.add(uuid)
        if record.get("isSidechain") or record.get("parent_tool_use_id"):
            if not (out.turns or out.delegator):  # So far this is a sub-agent's own log.
                out.delegator = out.agent
            if not out.delegator:
                subagents.hold(record)
                continue
        elif out.delegator and not delegated and kind in ("user", "assistant"):
            out.delegator = None  # It was only a warm-up at the top of a main log.
            out.turns.clear()
        before = len(out.turns)
        session.add(string(kind), record)
        added = out.turns[before:]
        branches.note(record, added, typed=kind == "user" and _is_prompt(record, added))
    out.rewind(branches.abandoned())
    subagents.attach(read)


def _is_prompt(record: Record, turns: list[Turn]) -> bool:
    """Whether the person typed it at the prompt, and not as the answer to a call."""
    return any(turn.role == "user" for turn in turns) and all(
        part.get("type") != "tool_result" for part in parts_of(dig(record, "message", "content"))
    )


class _Session:
    def __init__(self, out: Builder) -> None:
        self.out = out
        self.subagents = Subagents(out)
        self.queued: deque[Turn] = deque(maxlen=_MOST_QUEUED)

    def add(self, kind: str, record: Record) -> None:
        out = self.out
        out.time = record.get("timestamp")
        out.cwd = out.cwd or string(record.get("cwd")) or None
        message = record.get("message")
        content = message.get("content") if isinstance(message, dict) else message
        if kind == "assistant":
            made_up = record.get("isApiErrorMessage") or dig(message, "model") == "<synthetic>"
            add_content(out, "harness" if made_up else "agent", content)
        elif kind == "user":
            self._add_user_record(record, content)
        elif kind == "queue-operation":
            self._add_queue_operation(record)
        elif kind == "attachment":
            self._add_attachment(mapping(record.get("attachment")))
        elif kind == "system":
            if record.get("subtype") == "local_command":
                out.say("harness", string(record.get("content")))
        elif kind not in _BOOKKEEPING:
            out.unknown(kind)

    def _add_user_record(self, record: Record, content: Json) -> None:
        out = self.out
        parts = []
        for part in parts_of(content):
            if part.get("type") == "tool_result":
                self._add_result(part, record)
            else:
                parts.append(part)
        if not parts:
            return
        text = text_of(parts)
        self._unqueue(text)
        if record.get("isCompactSummary"):
            out.say("summary", text)
        elif record.get("isMeta") or record.get("isSynthetic") or _from_software(record):
            add_content(out, "harness", parts)
        elif text.startswith("<bash-input>"):
            command = between(text, "<bash-input>", "</bash-input>") or ""
            out.call("Bash", {"command": command.strip()}, by_user=True)
        elif text.startswith("<bash-stdout>") and out.turns and out.turns[-1].author == "user" and out.waiting():
            streams = (between(text, f"<bash-{name}>", f"</bash-{name}>") for name in ("stdout", "stderr"))
            out.answer(None, "\n".join(filter(None, streams)))
        else:
            add_content(out, "user", parts)

    def _add_result(self, part: Record, record: Record) -> None:
        call = add_result(self.out, part)
        text = call.result or ""
        details = mapping(record.get("toolUseResult") or record.get("tool_use_result"))
        if call.failed and text.startswith("Exit code "):
            unwrap_exit_code(call)
        elif call.failed and text.startswith(_REJECTED):
            self.out.say("user", _rejection_reason(call, record))
        elif call.name == "AskUserQuestion":
            for question, answer in (mapping(details.get("answers")) or _answers_in(call)).items():
                asked = next((q for q in mappings(call.args.get("questions")) if q.get("question") == question), {})
                notes = string(dig(details, "annotations", question, "notes"))
                add_answer(self.out, {**asked, "question": question}, [text_of(answer), notes])
        elif agent_id := string(details.get("agentId")):
            self.subagents.note(call.id, agent_id, record)
            for footer in () if details.get("isAsync") else _AGENT_FOOTERS:
                text = text.rpartition(footer)[0] or text
            call.result = text

    def _add_queue_operation(self, record: Record) -> None:
        """A message typed while the agent runs is often logged nowhere else."""
        text = text_of(record.get("content"))
        if record.get("operation") == "popAll":  # The person took it back to edit it.
            self._unqueue(text)
        elif record.get("operation") == "enqueue" and not _is_command(text):
            typed = "\n\n".join(piece for role, piece in split_user_text(text) if role == "user")
            is_notice = text.startswith("<task-notification>")
            self.queued.append(self.out.say("harness", text) if is_notice else self.out.say("user", typed))

    def _add_attachment(self, attachment: Record) -> None:
        if attachment.get("type") == "queued_command":
            content = attachment.get("prompt")
            self._unqueue(text_of(content))
            typed = attachment.get("commandMode") in (None, "prompt") and not attachment.get("isMeta")
            add_content(self.out, "user" if typed and not _from_software(attachment) else "harness", content)

    def _unqueue(self, delivered: str) -> None:
        """Drop the queued copy of a message, now that the log has it where the agent saw it."""
        for turn in [turn for turn in self.queued if f"\n{turn.text}\n" in f"\n{delivered.strip()}\n"]:
            turn.text = ""
            self.queued.remove(turn)


def _answers_in(call: ToolCall) -> Record:
    """The answers as the model was told them, for a log that does not keep them apart."""
    text = (call.result or "").removeprefix(_ANSWERED).rpartition('". You can now')[0] + '", "'
    questions = [string(asked.get("question")) for asked in mappings(call.args.get("questions"))]
    answers = {question: text.partition(f'"{question}"="')[2].partition('", "')[0] for question in questions}
    return {question: answer for question, answer in answers.items() if answer}


def _from_software(record: Record) -> bool:
    return dig(record, "origin", "kind") not in (None, "human")


def _is_command(text: str) -> bool:
    """A slash command is logged again when it runs. A path such as /etc/hosts is not one."""
    return text.startswith("/") and "/" not in text[1:].partition(" ")[0]


def _rejection_reason(call: ToolCall, record: Record) -> str:
    """What the person typed when they refused a call."""
    if feedback := string(record.get("userFeedback")):
        return feedback
    # An MCP server writes the whole text of its errors, and so did a shell command before version 2.
    forgeable = call.name.startswith("mcp__") or (
        call.name == "Bash" and string(record.get("version")).startswith("1.")
    )
    if forgeable and record.get("toolDenialKind") != "user-rejected":
        return ""
    if call.name == "AskUserQuestion":  # Declining to answer is worded by the harness.
        return ""
    opening = (call.result or "")[:400]
    marker = next((marker for marker in _REASON_MARKERS if marker in opening), None)
    return (call.result or "").partition(marker)[2].partition(_REASON_END)[0] if marker else ""


def _is_claude_code(record: Record) -> bool:
    if "parentUuid" in record or "leafUuid" in record or "isSnapshotUpdate" in record:
        return "type" in record
    return record.get("type") in ("user", "assistant") and "content" in mapping(record.get("message"))


RECOGNISERS = {"claude-code": _is_claude_code}
