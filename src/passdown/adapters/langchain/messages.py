"""Reading and writing LangChain's messages."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, convert_to_messages

from passdown.adapters import core
from passdown.adapters.core import WITHHELD, Dialect, IsPrivate, Job, Said, Seat
from passdown.contract import Artifact

_REASONING = ("reasoning", "thinking", "redacted_thinking", "reasoning_content")
_CHAT = core.json_dialect("openai")


def as_list(messages: Any) -> list[Any]:
    return list(convert_to_messages([messages] if isinstance(messages, str) else messages))


def messages_in(state: Any) -> list[Any]:
    if isinstance(state, list):
        return state
    return list(state.get("messages", ()) if isinstance(state, dict) else getattr(state, "messages", ()))


def reply_of(seat: Seat, message: Any, structured: object = None) -> Job[None]:
    if not isinstance(message, AIMessage):
        return seat.replied(core.read_content(message)[0], final=True)
    if seat.router.restores:
        message.name = message.name or seat.name
    text = message.text if structured is None else message.text or str(structured)
    tokens = message.usage_metadata["total_tokens"] if message.usage_metadata else None
    return seat.replied(text, final=structured is not None or not message.tool_calls, tokens=tokens)


def _for_agent(message: Any, agent: str) -> Any:
    """The provider ties a block's id to the reasoning before it, so those ids go too."""
    if not isinstance(message, AIMessage) or message.name in (None, agent):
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
    calls = getattr(message, "tool_calls", ())
    named = [[call["id"], call["name"], core.text_of(call["args"])] for call in calls]
    text, files = core.read_content([message.content, named])
    # Middleware marks the messages that it writes in the user role, such as a summary.
    from_user = message.type == "human" and "lc_source" not in message.additional_kwargs
    results = {message.tool_call_id: text} if message.type == "tool" else {}
    return Said("user" if from_user else "other", text, files, message.id, bool(calls), results)


def _blank(message: Any, private: IsPrivate) -> Any:
    if message.type == "tool" and private(message.content):
        return message.model_copy(update={"content": WITHHELD, "artifact": None})
    hidden = [call for call in getattr(message, "tool_calls", ()) if private([call["name"], call["args"]])]
    if not hidden:
        return message
    # A provider's own blocks repeat the arguments.
    calls = [{**call, "args": {}} if call in hidden else call for call in message.tool_calls]
    return AIMessage(message.text, tool_calls=calls, name=message.name, id=message.id)


def _write(text: str, files: Sequence[Artifact]) -> AnyMessage:
    return HumanMessage(_CHAT.write(text, files)["content"])


DIALECT: Dialect[AnyMessage] = Dialect(_read, _write, _blank, _for_agent)
