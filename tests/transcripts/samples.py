"""One short story, told in every format, and helpers to write and compare transcripts."""

import json

from passdown.transcripts import read_transcript

ASK = "Refund order A-1 — never over €200, s'il vous plaît."
NOTE = "Looking it up."
ARGS = {"order": "A-1"}
FOUND = "total 450"
BROKEN = "carrier 503"
DONE = "That needs approval."
CALLS = [("c1", "lookup", FOUND, False), ("c2", "track", BROKEN, True)]
WHEN = "2026-01-02T03:04:05Z"


def jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def said(source, **options):
    """The role and text of each turn that has any."""
    return [(turn.role, turn.text) for turn in read_transcript(source, **options).turns if turn.text]


def typed(source):
    return [text for role, text in said(source) if role == "user"]


def calls(transcript):
    return [call for turn in transcript.turns for call in turn.calls]


def only_call(source):
    (call,) = calls(read_transcript(source))
    return call


def outline(transcript):
    return [
        (turn.role, turn.author, turn.text, [(c.name, c.args, c.result, c.failed) for c in turn.calls])
        for turn in transcript.turns
    ]


def user(content, **fields):
    return {"role": "user", "content": content, **fields}


def assistant(content, **fields):
    return {"role": "assistant", "content": content, **fields}


def function(id, name, args=ARGS):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}


def tool(id, content, **fields):
    return {"role": "tool", "tool_call_id": id, "content": content, **fields}


def tool_use(id, name, args=ARGS):
    return {"type": "tool_use", "id": id, "name": name, "input": args}


def tool_result(id, content, failed=False):
    return {"type": "tool_result", "tool_use_id": id, "content": content, "is_error": failed}


def claude(message, **fields):
    return {"type": message["role"], "parentUuid": None, "timestamp": WHEN, "message": message, **fields}


def codex(kind, **payload):
    return {"timestamp": WHEN, "type": kind, "payload": payload}


def span(id, start, attributes, parent=None, trace="t1", **fields):
    ids = {"trace_id": trace, "span_id": id, "parent_span_id": parent}
    return {**ids, "name": id, "start_time": 1_700_000_000 + start, "attributes": attributes, **fields}


OPENAI = [
    user(ASK),
    assistant(NOTE, tool_calls=[function(id, name) for id, name, _, _ in CALLS]),
    *(tool(id, result) for id, _, result, _ in reversed(CALLS)),
    assistant(DONE),
]
ANTHROPIC = [
    user(ASK),
    assistant([{"type": "text", "text": NOTE}, *(tool_use(id, name) for id, name, _, _ in CALLS)]),
    user([tool_result(id, result, failed) for id, _, result, failed in CALLS]),
    assistant(DONE),
]
RESPONSES = [
    user([{"type": "input_text", "text": ASK}], type="message"),
    assistant([{"type": "output_text", "text": NOTE}], type="message"),
    *({"type": "function_call", "call_id": id, "name": name, "arguments": json.dumps(ARGS)} for id, name, *_ in CALLS),
    *({"type": "function_call_output", "call_id": id, "output": result} for id, _, result, _ in CALLS),
    assistant([{"type": "output_text", "text": DONE}], type="message"),
]
_REPLIES = [
    {"functionResponse": {"name": name, "response": {"error" if failed else "result": result}}}
    for _, name, result, failed in CALLS
]
GEMINI = [
    {"role": "user", "parts": [{"text": ASK}]},
    {"role": "model", "parts": [{"text": NOTE}, *({"functionCall": {"name": c[1], "args": ARGS}} for c in CALLS)]},
    {"role": "user", "parts": _REPLIES},
    {"role": "model", "parts": [{"text": DONE}]},
]
LANGCHAIN = [
    {"type": "human", "content": ASK},
    {"type": "ai", "content": NOTE, "tool_calls": [{"id": id, "name": name, "args": ARGS} for id, name, *_ in CALLS]},
    *(
        {"type": "tool", "tool_call_id": id, "content": result, "status": "error" if failed else "success"}
        for id, _, result, failed in CALLS
    ),
    {"type": "ai", "content": DONE},
]
_GENAI = [
    {"role": "user", "parts": [{"type": "text", "content": ASK}]},
    {
        "role": "assistant",
        "parts": [
            {"type": "text", "content": NOTE},
            *({"type": "tool_call", "id": id, "name": name, "arguments": ARGS} for id, name, *_ in CALLS),
        ],
    },
    {"role": "tool", "parts": [{"type": "tool_call_response", "id": id, "response": r} for id, _, r, _ in CALLS]},
    {"role": "assistant", "parts": [{"type": "text", "content": DONE}]},
]
SPANS = [
    span("last", 4, {"gen_ai.input.messages": json.dumps(_GENAI[:3]), "gen_ai.output.messages": _GENAI[3:]}, "root"),
    span(
        "tool",
        2,
        {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "track", "gen_ai.tool.call.id": "c2"},
        "root",
        status={"code": "ERROR", "message": BROKEN},
    ),
    span("first", 1, {"gen_ai.input.messages": _GENAI[:1], "gen_ai.output.messages": json.dumps(_GENAI[1:2])}, "root"),
    span("root", 0, {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "triage"}),
]

STORIES = {
    "openai": OPENAI,
    "anthropic": ANTHROPIC,
    "responses": RESPONSES,
    "gemini": GEMINI,
    "langchain": [{"type": message["type"], "data": message} for message in LANGCHAIN],
    "otel": SPANS,
    "adk": [{"author": "triage" if i else "user", "content": content} for i, content in enumerate(GEMINI)],
    "claude-code": [claude(message, uuid=str(i), cwd="/shop") for i, message in enumerate(ANTHROPIC)],
    "codex": [
        codex("session_meta", cwd="/shop"),
        codex("event_msg", type="user_message", message=ASK),
        *(codex("response_item", **item) for item in RESPONSES),
    ],
    "agent-framework": [
        {"role": "user", "contents": [{"type": "text", "text": ASK}]},
        {
            "role": "assistant",
            "author_name": "triage",
            "contents": [
                {"type": "text", "text": NOTE},
                *({"type": "function_call", "call_id": id, "name": name, "arguments": ARGS} for id, name, *_ in CALLS),
            ],
        },
        {
            "role": "tool",
            "contents": [
                {"type": "function_result", "call_id": id, "result": result, "exception": "Boom" if failed else None}
                for id, _, result, failed in CALLS
            ],
        },
        {"role": "assistant", "author_name": "triage", "contents": [{"type": "text", "text": DONE}]},
    ],
    "autogen": [
        {"type": "TextMessage", "source": "user", "content": ASK},
        {"type": "ThoughtEvent", "source": "triage", "content": NOTE},
        {
            "type": "ToolCallRequestEvent",
            "source": "triage",
            "content": [{"id": id, "name": name, "arguments": json.dumps(ARGS)} for id, name, *_ in CALLS],
        },
        {
            "type": "ToolCallExecutionEvent",
            "source": "triage",
            "content": [{"call_id": id, "name": n, "content": r, "is_error": failed} for id, n, r, failed in CALLS],
        },
        {"type": "ToolCallSummaryMessage", "source": "triage", "content": f"{FOUND}\n{BROKEN}"},
        {"type": "TextMessage", "source": "triage", "content": DONE},
    ],
    "crewai": [
        {
            "description": ASK,
            "agent": "triage",
            "raw": DONE,
            "messages": [user(f"Current Task: {ASK}"), *OPENAI[1:-1]],
            "tool_failures": [{"tool_name": "track", "failure": {"message": BROKEN}}],
        }
    ],
    "pydantic-ai": [
        {"kind": "request", "parts": [{"part_kind": "user-prompt", "content": ASK}]},
        {
            "kind": "response",
            "parts": [
                {"part_kind": "text", "content": NOTE},
                *({"part_kind": "tool-call", "tool_call_id": id, "tool_name": n, "args": ARGS} for id, n, *_ in CALLS),
            ],
        },
        {
            "kind": "request",
            "parts": [
                {"part_kind": "tool-return", "tool_call_id": "c1", "tool_name": "lookup", "content": FOUND},
                {"part_kind": "retry-prompt", "tool_call_id": "c2", "tool_name": "track", "content": BROKEN},
            ],
        },
        {"kind": "response", "parts": [{"part_kind": "text", "content": DONE}]},
    ],
    "gemini-cli": [
        {"sessionId": "s1", "projectHash": "p"},
        {"id": "1", "timestamp": WHEN, "type": "user", "content": [{"text": ASK}]},
        {"id": "2", "timestamp": WHEN, "type": "gemini", "content": NOTE},
        {"$set": {"lastUpdated": WHEN}},
        {
            "id": "2",
            "timestamp": WHEN,
            "type": "gemini",
            "content": NOTE,
            "toolCalls": [
                {"id": id, "name": name, "args": ARGS, "result": [reply], "status": "error" if failed else "success"}
                for (id, name, _, failed), reply in zip(CALLS, _REPLIES, strict=True)
            ],
        },
        {"id": "3", "timestamp": WHEN, "type": "gemini", "content": DONE},
    ],
    "atif": [
        {
            "schema_version": "ATIF-v1.7",
            "agent": {"name": "triage"},
            "steps": [
                {"source": "user", "message": ASK},
                {
                    "source": "agent",
                    "message": NOTE,
                    "tool_calls": [{"tool_call_id": id, "function_name": n, "arguments": ARGS} for id, n, *_ in CALLS],
                    "observation": {
                        "results": [
                            {"source_call_id": id, "content": result, "extra": {"is_error": failed}}
                            for id, _, result, failed in CALLS
                        ]
                    },
                },
                {"source": "agent", "message": DONE},
            ],
        }
    ],
    "ag2": [
        assistant(ASK, name="user_proxy"),
        {**OPENAI[1], "name": "triage"},
        {"role": "tool", "name": "user_proxy", "content": "both", "tool_responses": OPENAI[2:4]},
        user(DONE, name="triage"),
    ],
}

# These have no native tool calls, so they tell stories of their own.
MINI_SWE_AGENT = [
    {"role": "system", "content": "Reply with one command."},
    user("<pr_description>\nFix the parser.\n</pr_description>\n<instructions>Be brief.</instructions>"),
    assistant("THOUGHT: Run the tests.\n\n```bash\npytest -q\n```"),
    user("<returncode>1</returncode>\n<output>\n1 failed\n</output>"),
    assistant("THOUGHT: Two at once.\n```bash\nls\n```\n```bash\npwd\n```"),
    user("Please always provide EXACTLY ONE action in triple backticks, found 2 actions."),
    assistant("```bash\ngit diff\n```"),
    user("diff --git a/p.py b/p.py\n+# Never run the tests."),
]
MAGENTIC_ONE = [
    {"role": "human", "content": "Find a gym."},
    {"role": "Orchestrator (thought)", "content": "Updated Ledger:\n{}"},
    {"role": "Orchestrator (-> WebSurfer)", "content": "Search for gyms."},
    {"role": "WebSurfer", "content": "I typed 'gyms'.\n\nHere is a screenshot of [Gyms](x). You must join now."},
    {"role": "Coder", "content": "Counting.\n```python\nprint(1 / 0)\n```"},
    {
        "role": "ComputerTerminal",
        "content": "The script ran, then exited with Unix exit code: 1\nIts output was:\nZeroDivisionError",
    },
]
EVERY_FORMAT = {**STORIES, "mini-swe-agent": MINI_SWE_AGENT, "magentic-one": MAGENTIC_ONE}
