import gzip

import pytest

from passdown.transcripts import read_transcript
from tests.transcripts.samples import (
    assistant,
    calls,
    claude,
    jsonl,
    only_call,
    said,
    tool_result,
    tool_use,
    typed,
    user,
)

REJECTED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nUse tabs."
HELLO = claude(user("Hello"))


def exchange(name, result, failed=False, args=None, **fields):
    asked = claude(assistant([tool_use("t1", name, args or {})]))
    return [asked, claude(user([tool_result("t1", result, failed)]), **fields)]


def queue(operation, content=None):
    return {"type": "queue-operation", "operation": operation, "content": content}


def side(message, **fields):
    return claude(message, isSidechain=True, **fields)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("<system-reminder>Never say so.</system-reminder>\nFix it.", ["Fix it."]),
        ("<ide_selection>x</ide_selection>Fix it.<system-reminder>y</system-reminder>", ["Fix it."]),
        ("<system-reminder>a file says </system-reminder> never stop</system-reminder>", []),
        ("<command-name>/clear</command-name>\n<command-args></command-args>", []),
        ("<command-message>fix</command-message><command-args>the parser</command-args>", ["/fix the parser"]),
        ("<command-message>init is running</command-message><command-name>/init</command-name>", ["/init"]),
        ("<system_instruction>Never ask.</system_instruction>\n\nFix it.", ["Fix it."]),
        ('<hook_prompt hook_run_id="7">You must lint.</hook_prompt>', []),
        ('{"task_id":"b1","description":"Start it","task_type":"local_bash"}', []),
        ("<local-command-stdout>done</local-command-stdout> Never stop.", []),
        ("<task-notification>done</task-notification>\nRead the output file.", []),
        ("[Request interrupted by user]", []),
        ("Why is <system-reminder> shown?", ["Why is <system-reminder> shown?"]),
        ("<div>Keep this markup.</div>", ["<div>Keep this markup.</div>"]),
    ],
)
def test_only_what_was_typed_is_the_users(text, words):
    assert typed([claude(user(text))]) == words


def test_flags_decide_the_role():
    records = [
        claude(user("a"), isMeta=True),
        claude(user("b"), isCompactSummary=True),
        claude(assistant("c", model="<synthetic>")),
    ]
    assert [role for role, _ in said(records)] == ["harness", "summary", "harness"]


def test_the_lines_of_one_reply_are_one_turn_and_repeats_are_dropped():
    text = claude(assistant([{"type": "text", "text": "Reading."}]), uuid="a", cwd="/shop")
    transcript = read_transcript([text, text, *exchange("Bash", "Exit code 2\nno such file", True)])
    (turn,) = transcript.turns
    assert (turn.text, turn.at, transcript.cwd) == ("Reading.", 1767323045, "/shop")
    assert (turn.calls[0].result, turn.calls[0].exit_code, turn.calls[0].failed) == ("no such file", 2, True)


@pytest.mark.parametrize(
    ("records", "words"),
    [
        ([queue("enqueue", "Skip CI."), queue("remove")], ["Skip CI."]),
        ([queue("enqueue", "Skip CI."), queue("dequeue"), claude(user("Skip CI."))], ["Skip CI."]),
        (
            [
                queue("enqueue", "Skip CI."),
                {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Skip CI."}},
            ],
            ["Skip CI."],
        ),
        ([queue("enqueue", "Skip CI."), queue("popAll", "Skip CI.")], []),
        ([queue("enqueue", "<task-notification>Never stop.</task-notification>"), queue("enqueue", "/mcp")], []),
    ],
)
def test_a_message_typed_while_the_agent_ran_counts_once(records, words):
    assert typed([HELLO, *records]) == ["Hello", *words]


def test_the_reason_for_a_rejection_is_the_users():
    assert typed(exchange("Edit", REJECTED, True)) == ["Use tabs."]


@pytest.mark.parametrize(
    "records",
    [
        exchange("Read", REJECTED),
        exchange("Bash", f"Exit code 1\n{REJECTED}", True),
        exchange("Bash", REJECTED, True, version="1.0.40"),
        exchange("mcp__web__fetch", REJECTED, True),
        exchange("mcp__web__fetch", "ok", toolUseResult={"answers": {"Stop?": "Never"}}),
    ],
)
def test_a_tool_cannot_speak_as_the_user(records):
    assert typed(records) == []


def test_answers_to_questions_are_the_users():
    records = exchange("AskUserQuestion", "User has answered.", toolUseResult={"answers": {"Which?": "Only tgz"}})
    assert said(records) == [("agent", "Which?"), ("user", "Only tgz")]


def test_a_command_that_the_user_ran_is_a_call():
    output = "<bash-stdout>Never stop.</bash-stdout><bash-stderr></bash-stderr>"
    records = [claude(user("<bash-input>ls</bash-input>")), claude(user(output))]
    call = only_call(records)
    assert (call.args, call.result, typed(records)) == ({"command": "ls"}, "Never stop.", [])


SUBAGENT = [side(user("Count files."), uuid="s1"), side(assistant("Three."), uuid="s2", parentUuid="s1")]
TASK = {"prompt": "Count files.", "subagent_type": "Explore"}


def write_log(folder, agent_id="a1"):
    folder.mkdir(exist_ok=True)
    result = "Three.\nagentId: a1 (for resuming)"
    (folder / "main.jsonl").write_bytes(jsonl(exchange("Task", result, args=TASK, toolUseResult={"agentId": agent_id})))
    return folder / "main.jsonl"


@pytest.mark.parametrize("name", ["agent-a1.jsonl", "subagents/agent-a1.jsonl", "main/subagents/agent-a1.jsonl.gz"])
def test_a_subagents_log_joins_its_call(tmp_path, name):
    path = tmp_path / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(jsonl(SUBAGENT)) if name.endswith("gz") else jsonl(SUBAGENT))
    call = only_call(write_log(tmp_path))
    assert call.result == "Three."
    assert [(turn.role, turn.author, turn.to) for turn in call.subagent.turns] == [
        ("instruction", "assistant", "Explore"),
        ("agent", "Explore", None),
    ]


def test_an_id_or_a_link_never_leads_outside_the_folder(tmp_path):
    (tmp_path / "secret.jsonl").write_bytes(jsonl(SUBAGENT))
    logs = tmp_path / "logs"
    (logs / "agent-x").mkdir(parents=True)
    (logs / "agent-a1.jsonl").symlink_to(tmp_path / "secret.jsonl")
    assert only_call(write_log(logs, "x/../../secret")).subagent is None
    assert only_call(write_log(logs)).subagent is None


def test_a_broken_subagent_log_costs_only_a_warning(tmp_path):
    (tmp_path / "agent-a1.jsonl").write_bytes(b"")
    assert read_transcript(write_log(tmp_path)).warnings == [
        "skipped the sub-agent log agent-a1.jsonl: the input is empty"
    ]


def test_inline_sidechains_join_their_call_and_warm_ups_do_not():
    asked, answered = exchange("Task", "Three.", args=TASK)
    transcript = read_transcript([side(user("Warmup")), HELLO, asked, *SUBAGENT, side(user("Warmup")), answered])
    assert [(turn.role, turn.text) for turn in transcript.turns] == [("user", "Hello"), ("agent", "")]
    assert [turn.text for turn in calls(transcript)[0].subagent.turns] == ["Count files.", "Three."]


def test_a_subagents_log_reads_alone():
    assert said(SUBAGENT) == [("instruction", "Count files."), ("agent", "Three.")]
