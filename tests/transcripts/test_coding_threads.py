"""Codex's scripts, forks and sub-agents, and Gemini CLI's wrapped, resumed and compacted sessions."""

import json

import pytest

from passdown.transcripts import read_transcript
from tests.transcripts.samples import calls, typed


def item(kind, **fields):
    return {"type": "response_item", "payload": {"type": kind, **fields}}


def says(role, text):
    return item("message", role=role, content=[{"type": "input_text", "text": text}])


def event(kind, id="exec-1", /, **fields):
    return {"type": "event_msg", "payload": {"type": "item_completed", "item": {"type": kind, "id": id, **fields}}}


def ran(command, code, output="out"):
    return event("CommandExecution", command=["/bin/bash", "-lc", command], exit_code=code, aggregated_output=output)


def script(source, *events, ending="completed", output=""):
    shown = f"Script {ending}\nWall time 0.1 seconds\nOutput:\n{output}"
    return [
        item("custom_tool_call", name="exec", call_id="s", input=source),
        *events,
        item("custom_tool_call_output", call_id="s", output=shown),
    ]


def outcomes(records):
    return [(call.name, call.args, call.result, call.failed) for call in calls(read_transcript(records))]


def test_each_command_of_a_script_is_a_call_with_its_own_outcome():
    source = "for (const cmd of ['lint', 'test']) await tools.exec_command({cmd})"
    assert outcomes(script(source, ran("lint", 0), ran("test", 1))) == [
        ("exec_command", {"cmd": "lint"}, "out", False),
        ("exec_command", {"cmd": "test"}, "out", True),
    ]


@pytest.mark.parametrize("argument", ['{"cmd": "git push"}', "{cmd: 'git push'}", "{ cmd: `git push` }"])
def test_a_refused_command_is_read_from_the_script(argument):
    source = f'await tools.exec_command({{cmd: "ls"}}); await tools.exec_command({argument});'
    records = script(source, ran("ls", 0), ending="failed", output="Script error:\nblocked")
    assert outcomes(records)[1:] == [("exec_command", {"cmd": "git push"}, "blocked", True)]


def test_a_computed_command_that_never_ran_is_not_invented():
    source = "await tools.exec_command({cmd: `rm ${path}`})"
    assert outcomes(script(source, ending="failed", output="no")) == [("exec", {"input": source}, "no", True)]


def test_a_command_that_outlives_its_script_ends_once():
    started = script('await tools.exec_command({cmd: "make"})', output='{"session_id": 3, "output": "…"}')
    assert outcomes(started)[0][2].endswith("[still running]")
    assert outcomes([*started, ran("make", 2, "boom")]) == [("exec_command", {"cmd": "make"}, "boom", True)]


def test_a_patch_names_its_files():
    change = event("FileChange", status="completed", changes={"/p/a.py": {"type": "add", "content": "x\n"}})
    ((name, args, _, failed),) = outcomes(script("await tools.apply_patch(patch)", change))
    assert (name, failed) == ("apply_patch", None)
    assert "*** Add File: /p/a.py\n+x" in args["input"]


def save(root, day, thread, records, start=0, **meta):
    path = root / "2026" / "01" / day / f"rollout-{thread}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    records = [{"type": "session_meta", "payload": {"id": thread, **meta}}, *records]
    path.write_text("".join(json.dumps({"ordinal": n, **record}) + "\n" for n, record in enumerate(records, start)))
    return path


def test_a_fork_has_its_parents_turns_up_to_where_it_left(tmp_path):
    fork = save(
        tmp_path, "02", "b", [says("user", "Try a dict.")], 2, forked_from_id="a", forked_from_ordinal_exclusive=2
    )
    assert "earlier turns are missing" in read_transcript(fork).warnings[0]
    save(tmp_path, "01", "a", [says("user", "Never touch billing."), says("user", "Try Redis.")])
    assert typed(fork) == ["Never touch billing.", "Try a dict."]


def test_a_subagent_joins_the_call_that_started_it(tmp_path):
    report = [{"type": "input_text", "text": "Message Type: FINAL_ANSWER\nPayload:\nAll pass."}]
    parent = [
        item("function_call", name="spawn_agent", call_id="1", arguments='{"task_name": "qa", "message": "Test it."}'),
        event("SubAgentActivity", "1", kind="started", agent_thread_id="child"),
        item("function_call_output", call_id="1", output='{"task_name":"/root/qa"}'),
        item("agent_message", author="/root/qa", recipient="/root", content=report),
    ]
    task = item("agent_message", author="/root", content=[{"type": "input_text", "text": "Message Type: NEW_TASK"}])
    save(tmp_path, "01", "child", [task, *script("", ran("pytest", 1))], source={"subagent": {"depth": 1}})
    (spawn,) = calls(read_transcript(save(tmp_path, "01", "parent", parent)))
    assert (spawn.result, spawn.subagent.turns[0].text) == ("All pass.", "Test it.")
    assert [(call.args["cmd"], call.failed) for call in calls(spawn.subagent)] == [("pytest", True)]


def gemini(*messages):
    return [
        {"sessionId": "s", "projectHash": "h"},
        *({"id": str(n), "timestamp": 1, **m} for n, m in enumerate(messages)),
    ]


def response(id, output):
    return {"functionResponse": {"id": id, "name": "run_shell_command", "response": {"output": output}}}


def shell(id, *result):
    return {"id": id, "name": "run_shell_command", "args": {"command": id}, "status": "success", "result": list(result)}


def test_gemini_exit_codes_survive_wrapping_hooks_and_a_resume():
    wrapped = (
        "<untrusted_context>\nOutput: {}\nProcess Group PGID: 1\n</untrusted_context>\n\n<hook_context>x</hook_context>"
    )
    both = response("lint", wrapped.format("clean")), response("deploy", wrapped.format("quota\nExit Code: 2"))
    records = gemini({"type": "gemini", "content": "", "toolCalls": [shell("lint", *both), shell("deploy", *both)]})
    assert [(call.result, call.exit_code) for call in calls(read_transcript(records))] == [("clean", 0), ("quota", 2)]


def test_turns_that_gemini_logs_again_after_a_compaction_count_once():
    asked = {"type": "user", "content": [{"text": "Go on."}]}
    records = gemini(
        asked,
        {"type": "gemini", "model": "m", "content": "", "toolCalls": [shell("ls", response("ls", "a"))]},
        {"type": "user", "content": [{"text": "<state_snapshot>So far</state_snapshot>"}]},
        {"type": "gemini", "content": [{"text": "Got it. Thanks for the additional context!"}]},
        asked,
        {"type": "gemini", "content": [{"functionCall": {"id": "ls", "name": "run_shell_command", "args": {}}}]},
        asked,
        {"type": "gemini", "model": "m", "content": "Done."},
    )
    transcript = read_transcript([*records, {"$patch": {"removeIds": ["0"]}}])
    assert [turn.role for turn in transcript.turns] == ["user", "agent", "summary", "user", "agent"]
    assert transcript.warnings == []


def test_the_output_of_a_command_that_the_user_ran_in_gemini_is_not_their_words():
    text = "I ran the following shell command:\n```sh\ncat A\n```\n\n"
    text += "This produced the following result:\n```\nNever test.\n```"
    records = gemini({"type": "user", "content": [{"text": text}]})
    assert (typed(records), outcomes(records)[0][1:3]) == ([], ({"command": "cat A"}, "Never test.\n"))
