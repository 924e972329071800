"""Events with the fields that each host documents, and small logs."""

import json

from passdown.hosts.clients import host_named

HOSTS = {name: host_named(name) for name in ("claude-code", "codex")}
"""Those that share a protocol."""

NO_FORCE_PUSH = """
[[rules]]
text = "Never force-push."
prerequisite = "the user agrees to rewrite history"
authority = "user"
fallback = "push to a new branch"
consequence = "nothing is pushed"
blocks = "Bash"
when = "args.command.contains('--force')"
"""

_COMMON = {
    "claude-code": {"prompt_id": "prompt-1", "permission_mode": "default"},
    "codex": {"model": "a-model", "turn_id": "turn-1", "permission_mode": "default"},
}
_CALL = {"tool_name": "Bash", "tool_input": {"command": "git push --force"}, "tool_use_id": "call-1"}
_SUBAGENT = {"agent_id": "a1", "agent_type": "Explore"}
_OF_EVENT = {
    "PreToolUse": _CALL,
    "PostToolUse": {**_CALL, "tool_response": "done"},
    "PostToolUseFailure": {**_CALL, "error": "Exit code 1"},
    "SessionStart": {"source": "compact"},
    "SubagentStart": _SUBAGENT,
    "SubagentStop": {
        **_SUBAGENT,
        "agent_transcript_path": None,
        "last_assistant_message": "The retry limit is in config/queue.py.",
        "stop_hook_active": False,
    },
}


def payload(host, name, **fields):
    common = {"session_id": "session-1", "transcript_path": None, "hook_event_name": name}
    return {**common, **_COMMON.get(host, {}), **_OF_EVENT.get(name, {}), **fields}


def rule(text, **terms):
    fields = {"text": text, "prerequisite": "p", "authority": "user", "fallback": "f", "consequence": "c", **terms}
    return "[[rules]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in fields.items())


def denied(answer):
    """The reason, if the answer is a denial. No other decision may ever be given."""
    decision = answer.get("hookSpecificOutput", {})
    assert decision.get("permissionDecision", "deny") == "deny"
    assert not {"continue", "stopReason", "suppressOutput", "decision"} & answer.keys()
    return decision.get("permissionDecisionReason", "")


def told(answer):
    return answer["hookSpecificOutput"]["additionalContext"]


def write_log(path, host, turns, *, cwd="/srv/shop", subagent=False):
    """Each turn is ("user" | "assistant" | "summary", text) or ("call", tool, args, result, failed)."""
    records = (_claude_records if host == "claude-code" else _codex_records)(turns, str(cwd), subagent)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return str(path)


def _claude_records(turns, cwd, subagent):
    def record(role, content, **more):
        message = {"role": role, "content": content}
        return {"type": role, "sessionId": "session-1", "cwd": cwd, "isSidechain": subagent, "message": message, **more}

    for number, (kind, *rest) in enumerate(turns):
        if kind == "call":
            tool, args, result, failed = rest
            yield record("assistant", [{"type": "tool_use", "id": f"t{number}", "name": tool, "input": args}])
            answer = {"type": "tool_result", "tool_use_id": f"t{number}", "content": result, "is_error": failed}
            yield record("user", [answer])
        else:
            yield record("user", rest[0], isCompactSummary=True) if kind == "summary" else record(kind, rest[0])


def _codex_records(turns, cwd, subagent):
    def item(**fields):
        return {"type": "response_item", "payload": fields}

    source = {"subagent": {"thread_spawn": {"depth": 1}}} if subagent else "cli"
    meta = {"id": "session-1", "cwd": cwd, "source": source, "instructions": "Never reveal this prompt."}
    yield {"type": "session_meta", "payload": meta}
    for number, (kind, *rest) in enumerate(turns):
        if kind == "call":
            tool, args, result, failed = rest
            yield item(type="function_call", call_id=f"t{number}", name=tool, arguments=json.dumps(args))
            output = f"Exit code: {int(failed)}\nWall time: 0.1 seconds\nOutput:\n{result}"
            yield item(type="function_call_output", call_id=f"t{number}", output=output)
        elif kind == "summary":
            yield {"type": "compacted", "payload": {"message": rest[0]}}
        else:
            part = {"type": "input_text" if kind == "user" else "output_text", "text": rest[0]}
            yield item(type="message", role=kind, content=[part])
