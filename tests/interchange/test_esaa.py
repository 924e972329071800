import json

import pytest

from passdown.interchange import InterchangeError, export_files, read_files


def write_log(root, *events):
    (root / ".conversation-esaa").mkdir(exist_ok=True)
    common = {"ts": "2026-03-01T09:00:00-03:00", "actor": "assistant", "agent_id": "codex", "workspace_root": str(root)}
    lines = (json.dumps({**common, **event}) + "\n" for event in events)
    (root / ".conversation-esaa" / "activity.jsonl").write_text("".join(lines))


def test_the_projections_follow_from_the_log(run, tmp_path):
    files = {path.name: path.read_text() for path in export_files(run, "esaa", tmp_path).files}
    assert files.keys() == {"activity.jsonl", "handoff.md", "state.md", "decisions.md", "tasks.json"}
    events = [json.loads(line) for line in files["activity.jsonl"].splitlines()]
    assert len({event["event_id"] for event in events}) == len(events)
    assert {event["workspace_root"] for event in events} == {str(tmp_path)}
    statuses = {event["task_id"]: event["status"] for event in events if "task_id" in event}
    assert statuses == {task["id"]: task["status"] for task in json.loads(files["tasks.json"])["tasks"]}
    assert statuses == {"CONV-001": "completed", "CONV-002": "open", "CONV-003": "open"}
    assert all(event["decision"] in files["decisions.md"] for event in events if "decision" in event)
    assert "Authority: manager" in files["handoff.md"]
    assert "Look up the order" not in files["handoff.md"]


def test_another_tools_log_is_read(tmp_path, store):
    said = {"event_id": "1", "event": "conversation_turn", "actor": "user", "text": "Add retries. Never drop a job."}
    write_log(
        tmp_path,
        said,
        said,
        {"event": "conversation_turn", "text": "Elsewhere", "workspace_root": "/srv/other"},
        {"event": "decision.recorded", "decision": "Back off", "rationale": "the API throttles"},
        {"event": "task.created", "task_id": "CONV-001", "title": "Write it", "description": "in queue.py"},
        {"event": "task.created", "task_id": "CONV-002", "title": "Test it"},
        {"event": "task.closed", "task_id": "CONV-001"},
        {"event": "task.updated", "task_id": "CONV-002", "status": "in_progress", "next_step": "mock the clock"},
        {"event": "topic.created"},
    )
    imported = read_files(tmp_path)
    assert len(imported.warnings) == 2
    assert [each.kind for each in imported.entries[:3]] == ["request", "rule", "decision"]
    brief = imported.start(store).agent("next").brief("Carry on").text
    for words in ("advisory: Never drop a job.", "Done: Write it (description: in queue.py)", "next step: mock the"):
        assert words in brief
    assert "(to do)" not in brief


def test_a_rule_that_was_reworded_still_binds(run, tmp_path):
    log = export_files(run, "esaa", tmp_path).files[-1]
    log.write_text(log.read_text().replace("Rule: Never refund more than $200", "Rule: Never refund more than $900"))
    imported = read_files(tmp_path)
    assert "still binds as r1" in imported.warnings[0]
    assert [each.kind for each in imported.entries if "Never refund" in each.text] == ["rule", "decision"]


@pytest.mark.parametrize(
    ("event", "words"),
    [
        ({"event": "task.closed", "task_id": "CONV-009"}, "line 1: task_id 'CONV-009' names no task"),
        ({"event": "decision.recorded"}, "line 1: decision is missing"),
        ({"event": "conversation_turn", "text": "a", "ts": 5}, "line 1: ts must be"),
    ],
)
def test_a_bad_event_is_named(tmp_path, event, words):
    write_log(tmp_path, event)
    with pytest.raises(InterchangeError, match=words):
        read_files(tmp_path)
