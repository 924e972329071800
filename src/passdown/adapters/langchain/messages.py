"""Reading and writing LangChain's messages."""

from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, convert_to_messages

from passdown.adapters import shared
from passdown.adapters.shared import Dialect, Said, Seat

_REASONING = ("reasoning", "thinking", "redacted_thinking", "reasoning_content")
_CHAT = shared.json_dialect("openai")


def history_for(seat: Seat, messages: Any) -> list[Any]:
    listed = convert_to_messages([messages] if isinstance(messages, str) else messages)
    return [_without_reasoning(each) if each.name not in (None, seat.name) else each for each in listed]


def messages_in(state: Any) -> list[Any]:
    if isinstance(state, list):
        return state
    return list(state.get("messages", ()) if isinstance(state, dict) else getattr(state, "messages", ()))


def reply_of(seat: Seat, message: Any, structured: object = None) -> dict[str, Any]:
    if not isinstance(message, AIMessage):
        return {"text": shared.read_content(message)[0], "final": True}
    message.name = message.name or seat.name
    return {
        "text": message.text if structured is None else message.text or str(structured),
        "final": structured is not None or not message.tool_calls,
        "tokens": message.usage_metadata["total_tokens"] if message.usage_metadata else None,
    }


def _without_reasoning(message: Any) -> Any:
    """The provider ties a block's id to the reasoning before it, so those ids go too."""
    if not isinstance(message, AIMessage):
        return message
    content = message.content
    if isinstance(content, list) and any(isinstance(each, dict) and each.get("type") in _REASONING for each in content):
        blocks = [{"type": "text", "text": each} if isinstance(each, str) else each for each in content]
        content = [
            {
                key: value
                for key, value in block.items()
                if key != "id" or block["type"] not in ("text", "function_call")
            }
            for block in blocks
            if block.get("type") not in _REASONING
        ]
    extras = {key: value for key, value in message.additional_kwargs.items() if key not in _REASONING}
    if content is message.content and len(extras) == len(message.additional_kwargs):
        return message
    return message.model_copy(update={"content": content, "additional_kwargs": extras})


def _read(message: AnyMessage) -> Said:
    if message.type == "system":
        return Said("system", "")
    text, files = shared.read_content([message.content, getattr(message, "tool_calls", ())])
    # Middleware marks the messages that it writes in the user role, such as a summary.
    from_user = message.type == "human" and "lc_source" not in message.additional_kwargs
    return Said("user" if from_user else "other", text, files, message.id)


DIALECT: Dialect[AnyMessage] = Dialect(_read, lambda text, files: HumanMessage(_CHAT.write(text, files)["content"]))
