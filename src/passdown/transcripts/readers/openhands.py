"""OpenHands' trajectories: the actions and observations of its application, and the events of its SDK."""

from collections.abc import Iterable

from passdown.transcripts.attachments import attachment
from passdown.transcripts.builder import Builder
from passdown.transcripts.content import add_content, text_of
from passdown.transcripts.fields import Record, dig, first, identifier, integer, mapping, mappings, sequence, string
from passdown.transcripts.model import DEFAULT_AGENT, ToolCall
from passdown.transcripts.readers.shell_output import STILL_RUNNING

_NOT_CALLS = ("change_agent_state", "null", "recall", "condensation_request", "loop_recovery")
_NOT_ARGUMENTS = frozenset(
    """thought hidden blocking confirmation_state security_risk impl_source translated_ipython_code is_static kind
    kernel_init_code include_extra summary""".split()
)
_FAILURES = ("error", "user_rejected", "AgentErrorEvent", "UserRejectObservation")
_BOOKKEEPING = ("ConversationStateUpdateEvent", "CondensationRequest", "PauseEvent", "TokenEvent")
_UNFINISHED = -1


def read(records: Iterable[Record], out: Builder) -> None:
    calls: dict[str, ToolCall] = {}
    for event in records:
        out.time = event.get("timestamp")
        if "kind" in event:
            _add_sdk_event(out, event)
        elif "action" in event:
            if call := _add_action(out, event):
                calls[identifier(event.get("id"))] = call
        elif call := calls.pop(identifier(event.get("cause")), None):
            _add_observation(out, call, event)
        elif event.get("observation") == "delegate" and (call := out.waiting(name="delegate")):
            out.settle(call, string(event.get("content")))
        elif event.get("observation") == "error":
            out.say("harness", string(event.get("content")))


def _add_action(out: Builder, event: Record) -> ToolCall | None:
    action, args = string(event.get("action")), mapping(event.get("args"))
    by_user = event.get("source") == "user"
    if action == "message" and by_user:
        images = [attachment({"url": url}, "image") for url in sequence(first(args, "image_urls", "images_urls"))]
        out.prompt(string(args.get("content")), images)
    elif action in ("message", "system"):
        out.say("agent" if action == "message" else "system", string(args.get("content")))
    elif action == "condensation":
        out.say("summary", string(args.get("summary")))
    elif action == "think":
        out.say("reasoning", string(args.get("thought")))
    elif action in ("finish", "reject"):
        out.say("agent", string(args.get("final_thought") or args.get("thought") or event.get("message")))
    elif action not in _NOT_CALLS and not args.get("hidden"):
        out.say("agent", string(args.get("thought")))
        logged = mapping(event.get("tool_call_metadata"))
        id = logged.get("tool_call_id")
        # The action holds what OpenHands made of the call, and the model's response holds the call.
        for choice in mappings(dig(logged, "model_response", "choices")):
            for asked in mappings(dig(choice, "message", "tool_calls")):
                if asked.get("id") == id:
                    return out.call(dig(asked, "function", "name"), dig(asked, "function", "arguments"), id)
        name = logged.get("function_name") or ("execute_bash" if action == "run" else action)
        return out.call(name, _arguments(args), id, by_user=by_user)
    return None


def _arguments(args: Record) -> Record:
    return {key: value for key, value in args.items() if key not in _NOT_ARGUMENTS and value not in (None, "", False)}


def _add_observation(out: Builder, call: ToolCall, event: Record) -> None:
    extras = mapping(event.get("extras"))
    text = string(extras.get("formatted_output_and_error") or event.get("content"))
    failed = event.get("observation") in _FAILURES or extras.get("error") is True or text.startswith("ERROR:")
    _settle(out, call, text, extras, failed=failed)


def _settle(out: Builder, call: ToolCall, text: str, details: Record, *, failed: bool) -> None:
    code = integer(first({**details, **mapping(details.get("metadata"))}, "exit_code"))
    if code == _UNFINISHED and not failed:
        out.settle(call, f"{text.rstrip()}\n{STILL_RUNNING}".lstrip())
    else:
        out.settle(call, text, failed=failed or None, exit_code=None if code == _UNFINISHED else code)


def _add_sdk_event(out: Builder, event: Record) -> None:
    kind = string(event.get("kind"))
    if kind == "MessageEvent":
        source = event.get("source")
        content = dig(event, "llm_message", "content")
        if source == "user" and event.get("sender"):
            out.say("instruction", text_of(content), author=string(event["sender"]), to=DEFAULT_AGENT)
        else:
            add_content(out, "user" if source == "user" else "agent" if source == "agent" else "harness", content)
    elif kind == "SystemPromptEvent":
        out.say("system", text_of(event.get("system_prompt")))
    elif kind in ("Condensation", "CondensationSummaryEvent"):
        out.say("summary", string(event.get("summary")))
    elif kind == "ActionEvent":
        name, action = event.get("tool_name"), mapping(event.get("action"))
        out.say("reasoning", string(event.get("reasoning_content") or action.get("thought")))
        out.say("agent", text_of(event.get("thought")))
        if name == "finish":
            out.say("agent", string(action.get("message")))
        elif name != "think":
            out.call(name, _arguments(action) or dig(event, "tool_call", "arguments"), event.get("tool_call_id"))
    elif kind == "ObservationEvent" or kind in _FAILURES:
        seen = mapping(event.get("observation"))
        if call := out.waiting(event.get("tool_call_id"), event.get("tool_name")):
            text = text_of(first(seen, "content", "output")) or string(first(event, "error", "rejection_reason"))
            _settle(out, call, text, seen, failed=kind in _FAILURES or bool(first(seen, "is_error", "error")))
    elif kind not in _BOOKKEEPING:
        out.unknown(kind)


def _is_openhands(record: Record) -> bool:
    if record.get("source") not in ("user", "agent", "environment"):
        return False
    return ("action" in record and "args" in record) or string(record.get("kind")).endswith("Event")


RECOGNISERS = {"openhands": _is_openhands}
