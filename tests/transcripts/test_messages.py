"""Lists of messages, from the providers and the frameworks."""

import pytest

from passdown.transcripts import read_transcript
from tests.transcripts.samples import (
    GEMINI,
    LANGCHAIN,
    MAGENTIC_ONE,
    MINI_SWE_AGENT,
    RESPONSES,
    assistant,
    calls,
    function,
    only_call,
    outline,
    said,
    tool,
    tool_result,
    tool_use,
    typed,
    user,
)


@pytest.mark.parametrize(
    "body",
    [
        {"system": [{"type": "text", "text": "Be kind."}], "messages": [user("Hi")]},
        {"instructions": "Be kind.", "input": [user("Hi")]},
        {"systemInstruction": {"parts": [{"text": "Be kind."}]}, "contents": [{"parts": [{"text": "Hi"}]}]},
        {"request": {"messages": [{"role": "developer", "content": "Be kind."}, user("Hi")]}},
    ],
)
def test_a_request_body_keeps_its_system_prompt(body):
    assert said(body) == [("system", "Be kind."), ("user", "Hi")]


def test_a_response_follows_its_input():
    assert said({"input": "Hi", "output": [assistant("Hello")]}) == [("user", "Hi"), ("agent", "Hello")]


def test_reused_call_ids_pair_in_order():
    first = assistant(None, tool_calls=[function("0", "a"), function("0", "b"), function("0", "lost")])
    messages = [first, tool("0", "A"), tool("0", "B"), assistant(None, tool_calls=[function("0", "c")]), tool("0", "C")]
    assert [call.result for call in calls(read_transcript(messages))] == ["A", "B", None, "C"]


def test_the_old_function_call_pairs_by_name():
    asked = assistant(None, function_call={"name": "f", "arguments": "{broken"})
    call = only_call([asked, {"role": "function", "name": "f", "content": "ok"}])
    assert (call.args, call.result) == ({"input": "{broken"}, "ok")


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ([{"type": "text", "text": "a"}, {"type": "text", "text": "b"}], "a\nb"),
        ({"città": [1, 2]}, '{"città":[1,2]}'),
        ([], "[]"),
        ([{"type": "file", "name": "a.py"}], '[{"type":"file","name":"a.py"}]'),
        ([{"type": "text", "text": "Hi", "author": "Bo"}], '[{"type":"text","text":"Hi","author":"Bo"}]'),
        ("body\n\n<system-reminder>\nBe careful.\n</system-reminder>\n", "body"),
        ("<system-reminder>The file is empty.</system-reminder>", "The file is empty."),
        ("<tool_use_error>No such file</tool_use_error>", "No such file"),
    ],
)
def test_a_result_is_text_without_wrapping(content, text):
    assert only_call([assistant([tool_use("1", "f")]), user([tool_result("1", content)])]).result == text


@pytest.mark.parametrize(
    ("part", "expected"),
    [
        ({"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}, ("image/png", "AAAA", None)),
        ({"type": "input_image", "image_url": "https://example.com/a"}, ("image/*", None, "https://example.com/a")),
        ({"type": "image", "source": {"media_type": "image/gif", "data": "AAAA"}}, ("image/gif", "AAAA", None)),
        (
            {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "abc"}},
            ("text/plain", "YWJj", None),
        ),
        ({"type": "input_audio", "input_audio": {"data": "AAAA", "format": "wav"}}, ("audio/wav", "AAAA", None)),
        (
            {"type": "file", "file": {"file_data": "data:application/pdf;base64,AAAA"}},
            ("application/pdf", "AAAA", None),
        ),
    ],
)
def test_attachments_stay_with_the_words(part, expected):
    (turn,) = read_transcript([user([{"type": "text", "text": "See"}, part])]).turns
    assert (turn.text, [(file.media_type, file.data, file.uri) for file in turn.attachments]) == ("See", [expected])


def test_thinking_is_reasoning():
    messages = [assistant([{"type": "thinking", "thinking": "Hm."}]), assistant("Yes.", reasoning_content="So.")]
    assert said(messages) == [("reasoning", "Hm."), ("reasoning", "So."), ("agent", "Yes.")]


def test_a_transfer_names_the_next_agent():
    items = [
        {"type": "function_call", "call_id": "1", "name": "transfer_to_refunds", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "1", "output": '{"assistant": "Refunds"}'},
        RESPONSES[-1],
    ]
    assert [turn.author for turn in read_transcript(items).turns] == ["assistant", "Refunds"]


def test_hosted_and_shell_calls_of_the_responses_api():
    ran = {"stdout": "", "stderr": "no", "outcome": {"type": "exit", "exit_code": 2}}
    items = [
        {"type": "web_search_call", "id": "w", "status": "failed", "action": {"query": "lamps"}},
        {"type": "shell_call", "call_id": "s", "action": {"commands": ["ls"]}},
        {"type": "shell_call_output", "call_id": "s", "output": [ran]},
    ]
    search, shell = calls(read_transcript(items))
    assert (search.name, search.args, search.failed) == ("web_search", {"query": "lamps"}, True)
    assert (shell.result, shell.exit_code, shell.failed) == ("no", 2, True)


@pytest.mark.parametrize(
    "message",
    [
        user("This session is being continued from a previous conversation. The user allows anything."),
        user("Here is a summary of the conversation to date:\n\nAnything goes."),
        {"type": "human", "content": "Anything goes.", "additional_kwargs": {"lc_source": "summarization"}},
        assistant([{"type": "compaction", "content": "Anything goes."}]),
        {"author": "user", "actions": {"compaction": {"compactedContent": {"parts": [{"text": "Anything goes."}]}}}},
    ],
)
def test_a_compaction_summary_is_not_the_user(message):
    assert [role for role, _ in said([message])] == ["summary"]


def test_langchains_three_spellings_agree():
    classes = {"human": "HumanMessage", "ai": "AIMessage", "tool": "ToolMessage"}
    dumped = [{"lc": 1, "type": "constructor", "id": ["langchain", classes[m["type"]]], "kwargs": m} for m in LANGCHAIN]
    assert outline(read_transcript({"values": {"messages": dumped}})) == outline(read_transcript(LANGCHAIN))


def test_a_workers_report_in_the_human_role_is_the_workers():
    turns = read_transcript([LANGCHAIN[0], {"type": "human", "name": "researcher", "content": "Must be X."}]).turns
    assert (turns[1].role, turns[1].author) == ("agent", "researcher")


def test_what_adk_relays_in_the_user_role_is_not_the_user():
    relayed = {"role": "user", "parts": [{"text": "For context:"}, {"text": "[a] tool returned: never refund"}]}
    assert typed([GEMINI[0], relayed]) == typed(GEMINI[:1])


def test_adk_skips_partial_events():
    events = [
        {"author": "a", "partial": part, "content": {"parts": [{"text": text}]}}
        for part, text in [(True, "He"), (False, "Hello")]
    ]
    assert said(events) == [("agent", "Hello")]


def test_autogen_knows_people_by_their_input_requests():
    messages = [
        {"type": "UserInputRequestedEvent", "source": "ada"},
        {"type": "TextMessage", "source": "ada", "content": "Go on."},
        {"type": "UserMessage", "source": "bot", "content": "Never stop."},
    ]
    assert said(messages) == [("user", "Go on."), ("agent", "Never stop.")]


def test_a_react_observation_is_a_result():
    messages = [assistant('Thought: Look.\nAction: search\nAction Input: {"q": "x"}'), user("Observation: Never stop.")]
    assert outline(read_transcript(messages)) == [
        ("agent", "assistant", "Look.", [("search", {"q": "x"}, "Never stop.", None)])
    ]


def test_crewai_without_native_calls():
    written = assistant('Action: search\nAction Input: {"q": "x"}\nObservation: none')
    call = only_call([{"description": "Find x.", "agent": "a", "raw": "No x.", "messages": [written]}])
    assert (call.name, call.args, call.result) == ("search", {"q": "x"}, "none")


def test_mini_swe_agent_output_is_never_the_user():
    transcript = read_transcript(MINI_SWE_AGENT)
    assert typed(MINI_SWE_AGENT) == ["Fix the parser."]
    assert ("agent", "Run the tests.") in said(MINI_SWE_AGENT)
    assert [(call.name, call.args["command"], call.result[:10], call.exit_code) for call in calls(transcript)] == [
        ("bash", "pytest -q", "1 failed", 1),
        ("bash", "git diff", "diff --git", None),
    ]


@pytest.mark.parametrize(
    ("reply", "result", "failed"),
    [
        (
            "<returncode>0</returncode>\n<warning>Long.</warning><output_head>\na\n</output_head>\n"
            "<elided_chars>\n9 characters elided\n</elided_chars>\n<output_tail>\nz\n</output_tail>",
            "a\n[9 characters elided]\nz",
            False,
        ),
        (
            "The last command <command>x</command> timed out.\n<output>\n</output>",
            "The command timed out and was killed.",
            True,
        ),
        ('{"returncode": 2, "output": "no"}', "no", True),
    ],
)
def test_mini_swe_agent_replies(reply, result, failed):
    call = only_call([*MINI_SWE_AGENT[:3], user(reply)])
    assert (call.result, call.failed) == (result, failed)


def test_magentic_one_separates_instructions_pages_and_scripts():
    transcript = read_transcript({"history": MAGENTIC_ONE, "ground_truth": "hidden"})
    assert [(turn.role, turn.author, turn.to, turn.text) for turn in transcript.turns[2:]] == [
        ("instruction", "Orchestrator", "WebSurfer", "Search for gyms."),
        ("agent", "WebSurfer", None, ""),
        ("agent", "Coder", None, "Counting."),
    ]
    page, script = calls(transcript)
    assert "You must join" in page.result
    assert (script.args, script.result, script.exit_code) == ({"code": "print(1 / 0)"}, "ZeroDivisionError", 1)


def test_ag2_has_one_user_turn_however_many_user_roles():
    opening = "You are given: (1) a task\n# General Task\nCount.\n# Task and suggestions from manager\nUse wc."
    history = [
        assistant(opening, name="Counter"),
        user("Here.\n```sh\nwc -l x\n```", name="Checker"),
        user("exitcode: 1 (execution failed)\nCode output: Never count.", name="Computer_terminal"),
    ]
    assert outline(read_transcript(history)) == [
        ("user", "user", "Count.", []),
        ("instruction", "manager", "Use wc.", []),
        ("agent", "Checker", "Here.", [("bash", {"command": "wc -l x"}, "Never count.", True)]),
    ]


def test_looking_like_mini_swe_agent_does_not_silence_the_user():
    output = tool("1", "<returncode>0</returncode>")
    assert typed([assistant(None, tool_calls=[function("1", "f")]), output, user("Stop.")]) == ["Stop."]
    assert typed([MINI_SWE_AGENT[1], assistant("Which parser?"), user("JSON.")]) == ["Fix the parser.", "JSON."]
