"""What a log says later about its earlier turns: that they were rewound, or how their background work ended."""

import json

import pytest

from passdown.transcripts import read_transcript
from tests.transcripts.samples import assistant, calls, claude, codex, jsonl, said, tool_result, tool_use, typed, user

LAUNCHED = "Async agent launched successfully.\nagentId: a7 (internal ID)\nIt works in the background."
SENT_AWAY = "Command running in background with ID: b7. Output is being written to: /tmp/b7"


def tree(*nodes):
    return [claude(message, uuid=uuid, parentUuid=parent, sessionId="s") for uuid, parent, message in nodes]


OPENING = [("1", None, user("Speed it up.")), ("2", "1", assistant("How?"))]
FORK = [("3", "2", user("Use Redis.")), ("4", "3", assistant("Added.")), ("5", "2", user("Use a dict."))]


def test_an_edited_prompt_drops_the_branch_that_it_replaced():
    transcript = read_transcript(tree(*OPENING, *FORK))
    assert [turn.text for turn in transcript.turns] == ["Speed it up.", "How?", "Use a dict."]
    assert "2 turns that the user rewound" in transcript.warnings[0]


def test_a_branch_that_the_user_went_back_to_stands():
    assert typed(tree(*OPENING, *FORK, ("6", "4", user("Tune it.")))) == ["Speed it up.", "Use Redis.", "Tune it."]


def test_the_opening_prompt_can_be_rewound_but_unlinked_records_are_no_fork():
    assert typed(tree(*OPENING, ("3", None, user("Shrink it.")))) == ["Shrink it."]
    unlinked = [(uuid, None, message) for uuid, _, message in (*OPENING, *FORK)]
    assert typed(tree(*unlinked)) == ["Speed it up.", "Use Redis.", "Use a dict."]


def test_parallel_calls_and_local_commands_are_no_rewind():
    records = tree(
        ("1", None, user("Look.")),
        ("2", "1", assistant([tool_use("a", "Read", {})])),
        ("3", "2", assistant([tool_use("b", "Read", {})])),
        ("4", "2", user([tool_result("a", "one", False)])),
        ("5", "3", user([tool_result("b", "two", False)])),
        ("6", "5", user("<command-name>/context</command-name>")),
        ("7", "5", user("Go on.")),
    )
    transcript = read_transcript(records)
    assert ([call.result for call in calls(transcript)], transcript.warnings) == (["one", "two"], [])


def item(role, text):
    return codex("response_item", type="message", role=role, content=[{"type": "input_text", "text": text}])


def test_codex_and_gemini_drop_rewound_turns():
    undo = codex("event_msg", type="thread_rolled_back", num_turns=1)
    rollout = [item("user", "Keep."), item("user", "Undo."), item("assistant", "Done."), undo, item("user", "Next.")]
    assert said(jsonl(rollout)) == [("user", "Keep."), ("user", "Next.")]
    chat = [{"id": text, "type": "user", "content": text} for text in ("Keep.", "Undo.", "Also.", "Next.")]
    chat.insert(3, {"$rewindTo": "Undo."})
    assert typed(jsonl([{"sessionId": "s", "projectHash": "p"}, *chat])) == ["Keep.", "Next."]


def exchange(id, name, args, result, **fields):
    return [claude(assistant([tool_use(id, name, args)])), claude(user([tool_result(id, result, False)]), **fields)]


def notice(id, status, more):
    return f"<task-notification>\n<task-id>{id}</task-id>\n<status>{status}</status>\n{more}\n</task-notification>"


@pytest.mark.parametrize(
    "record",
    [
        lambda text: claude(user(text)),
        lambda text: {"type": "queue-operation", "operation": "enqueue", "content": text},
    ],
)
def test_a_background_agent_keeps_its_id_until_its_report_arrives(record):
    launch = exchange("t", "Agent", {"prompt": "Look."}, LAUNCHED, toolUseResult={"isAsync": True, "agentId": "a7"})
    assert "a7" in calls(read_transcript(launch))[0].result
    ended = read_transcript([*launch, record(notice("a7", "completed", "<result>The cap is 5.</result>"))])
    assert (calls(ended)[0].result, calls(ended)[0].failed) == ("The cap is 5.", False)


@pytest.mark.parametrize(
    "later",
    [
        [claude(user(notice("b7", "completed", '<summary>Command "Test" completed (exit code 2)</summary>')))],
        exchange("p", "TaskOutput", {"task_id": "b7"}, "<status>completed</status><exit_code>2</exit_code>"),
    ],
)
def test_a_background_command_gets_its_exit_code(later):
    started = calls(read_transcript([*exchange("t", "Bash", {"command": "pytest"}, SENT_AWAY), *later]))[0]
    assert (started.exit_code, started.failed) == (2, True)


def test_other_agents_reports_arrive_as_theirs():
    spawn = [
        codex("response_item", type="function_call", call_id="1", name="spawn_agent", arguments="{}"),
        codex("response_item", type="function_call_output", call_id="1", output='{"agent_id":"a7"}'),
    ]
    status = json.dumps({"agent_id": "a7", "status": {"completed": "The cap is 5."}})
    rollout = jsonl([*spawn, item("user", f"<subagent_notification>{status}</subagent_notification>")])
    assert calls(read_transcript(rollout))[0].result == "The cap is 5."
    message = claude(user('<teammate-message teammate_id="kim" color="red">\nNever mind the cap.\n</teammate-message>'))
    last = read_transcript([message]).turns[-1]
    assert (last.role, last.author, last.text) == ("agent", "kim", "Never mind the cap.")


@pytest.mark.parametrize("kept_apart", [True, False])
def test_an_answer_comes_with_its_question_and_what_the_option_meant(kept_apart):
    asked = {"question": "Which store?", "options": [{"label": "Hybrid", "description": "disk, then memory"}]}
    told = 'User has answered your questions: "Which store?"="Hybrid". You can now continue.'
    details = {"answers": {"Which store?": "Hybrid"}, "annotations": {"Which store?": {"notes": "Hybrid"}}}
    records = exchange("t", "AskUserQuestion", {"questions": [asked]}, told, toolUseResult=kept_apart and details)
    assert said(records) == [("agent", "Which store? (Hybrid: disk, then memory)"), ("user", "Hybrid")]
