"""The items of OpenAI's Responses API that are not messages: calls, their outputs and reasoning."""

from passdown.transcripts.builder import Builder
from passdown.transcripts.content import add_content, add_result, text_of
from passdown.transcripts.fields import Record, as_text, dig, first, integer, mappings, string
from passdown.transcripts.model import Attachment, ToolCall

_BOOKKEEPING = (
    *("item_reference", "mcp_list_tools", "mcp_approval_request", "mcp_approval_response", "ghost_snapshot"),
    *("additional_tools", "configuration_update"),
)
# The provider runs these itself, and the item is both the call and its result.
_HOSTED = ("web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call", "mcp_call")
_AGENTS_SDK_ERROR = "An error occurred while running the tool."


def add_item(out: Builder, item: Record) -> ToolCall | None:
    """Add an item. If it answers a call, return that call."""
    kind = string(item.get("type"))
    if kind == "reasoning":
        out.say("reasoning", text_of(item.get("content")) or text_of(item.get("summary")))
    elif kind in ("compaction", "compaction_summary"):
        out.warnings.append("a compaction summary is encrypted and cannot be read")
    elif kind.endswith("_call"):
        _add_call(out, kind, item)
    elif kind.endswith(("_call_output", "_search_output")):
        return _add_output(out, kind, item)
    elif kind == "message":
        add_content(out, "agent", item.get("content"))
    elif kind not in _BOOKKEEPING:
        out.unknown(kind)
    return None


def _add_call(out: Builder, kind: str, item: Record) -> None:
    args = first(item, "arguments", "input", "action", "operation")
    if args is None:
        args = {key: item[key] for key in ("queries", "code", "actions", "revised_prompt") if item.get(key)}
    call = out.call(item.get("name") or kind.removesuffix("_call"), args, first(item, "call_id", "id"))
    if kind in _HOSTED and item.get("status") in (None, "completed", "failed"):
        image = string(item.get("result"))
        shown = as_text(first(item, "error", "output", "outputs", "results"))
        out.answer(
            call.id,
            # The results of a search are usually not logged, which is not the same as finding nothing.
            shown or "(the provider ran this and did not log the result)",
            name=call.name,
            failed=bool(item.get("error")) or item.get("status") == "failed",
            attachments=[Attachment("image/png", data=image)] if image else [],
        )


def _add_output(out: Builder, kind: str, item: Record) -> ToolCall:
    commands = mappings(item.get("output")) if kind == "shell_call_output" else []
    if commands:
        text = "\n".join(filter(None, (string(ran.get(stream)) for ran in commands for stream in ("stdout", "stderr"))))
        codes = [integer(dig(ran, "outcome", "exit_code")) for ran in commands]
        code = next(filter(None, codes), codes[-1])
        timed_out = any(dig(ran, "outcome", "type") == "timeout" for ran in commands)
        return out.answer(item.get("call_id"), text, failed=timed_out or None, exit_code=code)
    call = add_result(out, {**item, "output": first(item, "output", "tools")})
    if item.get("status") == "failed" or (call.result or "").startswith(_AGENTS_SDK_ERROR):
        call.failed = True
    return call
