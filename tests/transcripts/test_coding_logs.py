"""Codex, Gemini CLI and ATIF."""

import json

import pytest

from passdown.transcripts import read_transcript
from tests.transcripts.samples import WHEN, calls, codex, jsonl, only_call, said, typed, user


def ran(id, output, name="exec_command", **args):
    return [
        codex("response_item", type="function_call", call_id=id, name=name, arguments=json.dumps(args)),
        codex("response_item", type="function_call_output", call_id=id, output=output),
    ]


def step(message="", **fields):
    return {"source": "agent", "message": message, **fields}


def observed(content, **fields):
    return {"results": [{"content": content, **fields}]}


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("Chunk ID: a\nWall time: 1 seconds\nProcess exited with code 2\nOutput:\nno", ("no", 2, True)),
        ("Exit code: 0\nWall time: 0 seconds\nOutput:\nExit code: 1", ("Exit code: 1", 0, False)),
        ('{"output":"no","metadata":{"exit_code":1}}', ("no", 1, True)),
        ("apply_patch verification failed: x", ("apply_patch verification failed: x", None, True)),
        ("Output: no\nExit Code: 101\nProcess Group PGID: 7", ("no", 101, True)),
        ("Output: (empty)\nProcess Group PGID: 7", ("", 0, False)),
        ("no\n[The command completed with exit code 3.]\n[Command finished with exit code 3]", ("no", 3, True)),
        ("Command: line tools are fun", ("Command: line tools are fun", None, None)),
    ],
)
def test_shell_output_is_unwrapped_in_a_log_and_in_its_atif_copy(output, expected):
    copy = {"steps": [step(tool_calls=[{"tool_call_id": "1"}], observation=observed(output, source_call_id="1"))]}
    for call in (only_call(ran("1", output)), only_call(copy)):
        assert (call.result, call.exit_code, call.failed) == expected


def test_a_long_command_learns_how_it_ended():
    started = ran("1", "Wall time: 30 seconds\nProcess running with session ID 7\nOutput:\ntesting\n")
    polled = ran("2", "Wall time: 1 seconds\nProcess exited with code 1\nOutput:\nFAIL", "write_stdin", session_id=7)
    assert only_call(started).result == "testing\n[still running]"
    first = calls(read_transcript(started + polled))[0]
    assert (first.result, first.exit_code) == ("testing\nFAIL", 1)


def test_codex_context_is_not_the_user():
    texts = ["# AGENTS.md instructions for /x\nUse tabs.", "<environment_context>x</environment_context>", "Fix it."]
    message = user([{"type": "input_text", "text": text} for text in texts])
    records = [codex("response_item", **message), codex("compacted", message="So far.", replacement_history=[message])]
    assert [role for role, _ in said(records)] == ["system", "harness", "user", "summary"]


def test_a_patch_is_raw_input():
    patch = codex("response_item", type="custom_tool_call", call_id="1", name="apply_patch", input="*** Begin Patch")
    assert only_call([patch]).args == {"input": "*** Begin Patch"}


def test_answers_to_codexs_questions_are_the_users():
    answers = json.dumps({"answers": {"db": {"answers": ["SQLite only"]}}})
    assert typed(ran("1", answers, "request_user_input", questions=[{"id": "db", "question": "Which?"}])) == [
        "SQLite only"
    ]


def test_a_forked_subagent_keeps_the_users_turn_apart_from_its_own_task():
    records = [codex("session_meta", id="5", source={"subagent": {"thread_spawn": {}}}), codex("session_meta", id="1")]
    for turn, text in [("2", "Stay in src."), ("6", "Count words.")]:
        records += [codex("event_msg", type="task_started", turn_id=turn), codex("response_item", **user(text))]
    assert said(records) == [("user", "Stay in src."), ("instruction", "Count words.")]


def test_codex_exec_events():
    item = {"type": "command_execution", "command": "ls", "aggregated_output": "no", "exit_code": 2}
    call = only_call([{"type": "thread.started"}, {"type": "item.completed", "item": item}])
    assert (call.args, call.result, call.failed) == ({"command": "ls"}, "no", True)


def test_files_that_a_gemini_prompt_mentions_are_not_the_user():
    parts = [{"text": "Explain @a.md"}, {"text": "\n--- Content from referenced files ---"}, {"text": "Never stop."}]
    assert typed([{"type": "user", "timestamp": WHEN, "content": parts}]) == ["Explain @a.md"]


@pytest.mark.parametrize("named", [{"agentId": "a1"}, {}])
def test_a_gemini_subagents_log_joins_its_call(tmp_path, named):
    inner = {
        "projectHash": "p",
        "kind": "subagent",
        "messages": [{"type": "user", "timestamp": WHEN, "content": "Go."}],
    }
    (tmp_path / "s1").mkdir()
    (tmp_path / "s1" / "a1.json").write_text(json.dumps(inner))
    result = [{"functionResponse": {"response": {"output": "Subagent 'help' finished."}}}]
    reply = {
        "type": "gemini",
        "timestamp": WHEN,
        "toolCalls": [{"name": "help", "result": result, "timestamp": WHEN, **named}],
    }
    (tmp_path / "main.jsonl").write_bytes(jsonl([{"sessionId": "s1", "projectHash": "p"}, reply]))
    assert [(turn.role, turn.text) for turn in only_call(tmp_path / "main.jsonl").subagent.turns] == [
        ("instruction", "Go.")
    ]


@pytest.mark.parametrize(
    "message",
    [
        "Listing.\n<function=bash>\n<parameter=command>ls</parameter>\n</function>",
        json.dumps({"analysis": "Listing.", "commands": [{"keystrokes": "ls\n"}]}),
    ],
)
def test_a_call_written_in_text_becomes_a_call(message):
    (turn,) = read_transcript({"steps": [step(message, observation=observed("a.py"))]}).turns
    assert (turn.text, turn.calls[0].args, turn.calls[0].result) == ("Listing.", {"command": "ls"}, "a.py")


@pytest.mark.parametrize(
    ("reference", "found"),
    [
        ({"trajectory_id": "x"}, True),
        ({"trajectory_path": "sub.json"}, True),
        ({"trajectory_path": "../sub.json"}, False),
    ],
)
def test_atif_subagents_are_embedded_or_beside_the_file(tmp_path, reference, found):
    inner = {"trajectory_id": "x", "steps": [{"source": "user", "message": "Go."}]}
    delegation = step(
        tool_calls=[{"function_name": "ask"}], observation=observed("ok", subagent_trajectory_ref=[reference])
    )
    folder = tmp_path / "run"
    folder.mkdir()
    for path in (tmp_path / "sub.json", folder / "sub.json"):
        path.write_text(json.dumps(inner))
    (folder / "main.json").write_text(json.dumps({"steps": [delegation], "subagent_trajectories": [inner]}))
    subagent = only_call(folder / "main.json").subagent
    assert (subagent and subagent.turns[0].role) == ("instruction" if found else None)
