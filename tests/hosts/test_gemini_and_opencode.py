"""The two hosts' own forms, as tests/clients sees them arrive."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from passdown.hosts.logs import latest_log
from passdown.transcripts import read_transcript
from tests.hosts.payloads import denied, rule, told

gemini = pytest.mark.parametrize("host", ["gemini"])
opencode = pytest.mark.parametrize("host", ["opencode"])


def shell(command):
    return {"tool_name": "run_shell_command", "tool_input": {"command": command}}


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "session.jsonl"
    path.write_text(json.dumps({"sessionId": "session-1", "projectHash": "0", "kind": "main"}) + "\n")

    def add(kind, text, **more):
        record = {"id": f"m{path.stat().st_size}", "type": kind, "content": [{"text": text}], **more}
        path.write_text(path.read_text() + json.dumps(record) + "\n")
        return str(path)

    return add


@pytest.mark.parametrize("host", ["gemini", "claude-code"])
def test_geminis_event_is_denied_in_geminis_form(send, rules):
    answer = send("BeforeTool", **shell("git push --force"))
    assert (answer["decision"], "Never force-push." in answer["reason"]) == ("deny", True)
    assert send("BeforeTool", **shell("git push")) == {}


@gemini
@pytest.mark.parametrize(
    ("shown", "allowed"),
    [
        ("Output: (empty)\nProcess Group PGID: 7", True),
        ("Output: (empty)\nExit Code: 1\nProcess Group PGID: 7", False),
        ("Command was cancelled by user before it could complete.", False),
    ],
)
def test_gemini_shows_how_a_check_ended(send, rules, shown, allowed):
    rules.write_text(rule("Lint first.", commands="git push", until="ruff"))
    response = {"llmContent": f"<untrusted_context>\n{shown}\n</untrusted_context>"}
    send("AfterTool", **shell("ruff check"), tool_response=response)
    assert (send("BeforeTool", **shell("git push")) == {}) is allowed


@gemini
def test_gemini_is_briefed_once_after_a_compaction_and_not_through_a_subagent(send, rules, log):
    path = log("user", "Keep the prices in cents.")
    after = {**shell("ls"), "transcript_path": path}
    assert send("SessionStart", source="startup", transcript_path=path) == {}
    assert "Never force-push." in told(send("BeforeAgent", transcript_path=path))
    assert send("AfterTool", **after) == {}

    log("user", "<state_snapshot>Busy.</state_snapshot>")
    task = {"tool_name": "invoke_agent", "tool_input": {"agent_name": "generalist", "prompt": "Count the files."}}
    given = send("BeforeTool", **task, transcript_path=path)["hookSpecificOutput"]["tool_input"]
    assert (given["agent_name"], given["prompt"].startswith("Count the files.\n\n")) == ("generalist", True)
    assert "in cents" in given["prompt"]
    assert send("AfterTool", **after) == {}
    assert "in cents" in told(send("AfterTool", **task, transcript_path=path))
    assert send("AfterTool", **after) == {}

    log("gemini", "", toolCalls=[{"id": "1", "name": "invoke_agent", "args": given}])
    assert read_transcript(path).turns[-1].calls[0].args["prompt"] == "Count the files."


@opencode
@pytest.mark.parametrize(("code", "allowed"), [(0, True), (1, False), (None, False)])
def test_opencode_gives_the_exit_code(send, rules, code, allowed):
    rules.write_text(rule("Lint first.", commands="git push", until="ruff"))
    send("PostToolUse", tool_name="bash", tool_input={"command": "ruff check"}, tool_response="", exit_code=code)
    assert bool(denied(send("PreToolUse", tool_name="bash"))) is not allowed


@opencode
def test_opencodes_session_is_read_from_its_database(send, project, monkeypatch):
    database = Path.home() / ".local" / "share" / "opencode" / "opencode.db"
    database.parent.mkdir(parents=True)
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.executescript("""
            CREATE TABLE session (id, parent_id, directory, title, revert, time_updated);
            CREATE TABLE message (id, session_id, time_created, data);
            CREATE TABLE part (id, message_id, session_id, data);
        """)
        for written, (session, parent) in enumerate([("earlier", None), ("session-1", None), ("child", "session-1")]):
            connection.execute(
                "INSERT INTO session VALUES (?, ?, ?, '', NULL, ?)", (session, parent, str(project), written)
            )
            connection.execute("INSERT INTO message VALUES (?, ?, 0, ?)", (session, session, '{"role": "user"}'))
            text = json.dumps({"type": "text", "text": f"Said in {session}."})
            connection.execute("INSERT INTO part VALUES (?, ?, ?, ?)", (session, session, session, text))
    assert "Said in session-1." in told(send("SessionStart"))
    assert latest_log(project).name == "session-1"
    monkeypatch.setenv("OPENCODE", "1")
    assert latest_log(project).name == "earlier"
