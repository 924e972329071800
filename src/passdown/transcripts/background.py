"""Work that was sent to the background reports back later, in text that a harness puts in the user role."""

from passdown.contract.patterns import lazy_pattern
from passdown.transcripts.fields import between, dig, embedded, first, identifier, integer, mapping, string
from passdown.transcripts.model import DEFAULT_AGENT, ToolCall, Turn

_LONGEST_RECEIPT = 1500
_RECEIPT = lazy_pattern(
    r"(?:^(?:Async agent launched|Spawned successfully)[^\n]*\n+agent_?[iI]d: "
    r"|^Command [^\n]{0,80}background[^\n]{0,20} ID: "
    r'|^\{ ?"(?:agent_id|task_name)": ?")([\w@/-]+)'
)
_EXIT_CODE = lazy_pattern(r"exit code (\d{1,3})")
_TEAMMATE = '<teammate-message teammate_id="'


def started_id(result: str) -> str:
    """The id of the sub-agent or command that a result says was started, and has not ended."""
    found = _RECEIPT.match(result) if len(result) < _LONGEST_RECEIPT else None
    return found[1] if found else ""


def with_reports(turns: list[Turn]) -> list[Turn]:
    """Give each such call the result that came later. A teammate's message becomes a turn of its own."""
    started: dict[str, ToolCall] = {}
    told: list[Turn] = []
    for turn in turns:
        told.append(turn)
        if turn.role == "harness" and _TEAMMATE in turn.text:
            for block in turn.text.split(_TEAMMATE)[1:]:
                name, text = block.partition('"')[0], block.partition(">\n")[2].partition("</teammate-message>")[0]
                if text.strip() and not text.startswith("{"):  # The host's own notices come as JSON.
                    told.append(Turn("agent", name[:80], text.strip(), to=DEFAULT_AGENT, at=turn.at))
        elif turn.role == "harness" and started:
            _read_notice(turn.text, started)
        for call in turn.calls:
            if started and call.result:
                _read_poll(call, started)
            if call.result and (id := started_id(call.result)):
                started[id] = call
    return told


def _field(text: str, name: str) -> str:
    """The first such field, since a result that comes later in the text may quote another."""
    return text.partition(f"<{name}>")[2].partition(f"</{name}>")[0].strip()


def _read_notice(text: str, started: dict[str, ToolCall]) -> None:
    if "<task-notification>" in text[:200] and (call := started.get(_field(text, "task-id"))):
        summary, code = _field(text, "summary"), _EXIT_CODE.findall(_field(text, "summary"))
        result = between(text, "<result>", "</result>") or summary
        if call.exit_code is None:  # A poll has the output, and the notice does not.
            _end(call, _field(text, "status"), result, int(code[-1]) if code else None)
    elif text.startswith("<subagent_notification>"):
        notice = mapping(embedded(between(text, "<subagent_notification>", "</subagent_notification>")))
        _read_status(started.get(string(first(notice, "agent_id", "agent_path"))), notice.get("status"))


def _read_poll(poll: ToolCall, started: dict[str, ToolCall]) -> None:
    text = poll.result or ""
    if call := started.get(identifier(first(poll.args, "task_id", "bash_id", "shell_id", "agentId"))):
        stopped = poll.name.startswith(("TaskStop", "Kill")) and not poll.failed
        output = between(text, "<output>", "</output>") or between(text, "<stdout>", "</stdout>") or ""
        header = text.partition("<output>")[0].partition("<stdout>")[0]
        _end(call, "killed" if stopped else _field(header, "status"), output, integer(_field(header, "exit_code")))
    elif poll.name in ("wait", "wait_agent"):
        for id, status in mapping(dig(embedded(text), "status")).items():
            _read_status(started.get(id), status)


def _read_status(call: ToolCall | None, status: object) -> None:
    for ending, report in mapping(status).items():
        if call:
            _end(call, ending, string(report), None)


def _end(call: ToolCall, status: str, result: str, exit_code: int | None) -> None:
    if status in ("completed", "failed", "errored", "killed", "stopped"):
        stopped = status in ("killed", "stopped")
        call.result = "It was stopped before it ended." if stopped else result.strip() or status
        call.exit_code, call.failed = exit_code, status != "completed" or bool(exit_code)
