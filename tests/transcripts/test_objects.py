"""Message objects, first as stand-ins and then from whichever SDKs are installed."""

from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from passdown.contract import TranscriptError
from passdown.transcripts import read_transcript
from tests.transcripts.samples import ANTHROPIC, GEMINI, OPENAI, STORIES, outline, said, user


def same(objects, records):
    return outline(read_transcript(objects)) == outline(read_transcript(records))


@dataclass
class Message:
    role: str
    content: str


@pytest.mark.parametrize(
    "source",
    [
        [Message("user", "Hi")],
        (("human", "Hi"),),
        [SimpleNamespace(role="user", content="Hi")],
        [SimpleNamespace(model_dump=lambda: user("Hi"))],
        [SimpleNamespace(to_dict=lambda: user("Hi"))],
        SimpleNamespace(to_input_list=lambda: [user("Hi")]),
        SimpleNamespace(all_messages=lambda: [user("Hi")]),
        SimpleNamespace(messages=[user("Hi")]),
    ],
)
def test_objects_are_known_by_what_they_can_do(source):
    assert said(source) == [("user", "Hi")]


@pytest.mark.parametrize("source", [None, 7, object(), SimpleNamespace(model_dump=lambda: 1 / 0)])
def test_other_objects_are_refused(source):
    with pytest.raises(TranscriptError):
        read_transcript(source)


def test_a_list_that_holds_itself_is_refused():
    messages = [user("Hi")]
    messages.append(messages)
    with pytest.raises(TranscriptError, match="contains itself"):
        read_transcript(messages)


def test_openai():
    chat = pytest.importorskip("openai.types.chat")
    assert same([chat.ChatCompletionMessage(**m) if m["role"] == "assistant" else m for m in OPENAI], OPENAI)


def test_anthropic():
    types = pytest.importorskip("anthropic.types")
    text, *uses = ANTHROPIC[1]["content"]
    reply = {"role": "assistant", "content": [types.TextBlock(**text), *(types.ToolUseBlock(**use) for use in uses)]}
    assert same([ANTHROPIC[0], reply, *ANTHROPIC[2:]], ANTHROPIC)


def test_gemini():
    types = pytest.importorskip("google.genai.types")
    assert same([types.Content(**content) for content in GEMINI], GEMINI)


def test_langchain():
    messages = pytest.importorskip("langchain_core.messages")
    assert same({"messages": messages.messages_from_dict(STORIES["langchain"])}, STORIES["langchain"])


def test_pydantic_ai():
    messages = pytest.importorskip("pydantic_ai.messages")
    assert same(messages.ModelMessagesTypeAdapter.validate_python(STORIES["pydantic-ai"]), STORIES["pydantic-ai"])
