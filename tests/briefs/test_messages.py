import base64
import json
from collections.abc import Iterator

import pytest
from anthropic.types import MessageParam
from google.genai.types import Content
from hypothesis import given
from hypothesis import strategies as st
from openai.types.chat import ChatCompletionMessageParam
from openai.types.responses import EasyInputMessageParam
from pydantic import TypeAdapter

import passdown
from tests.briefs.conversations import agent, call, user

PIXELS = base64.b64encode(b"\x89PNG not really").decode()
PHOTO = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PIXELS}"}}]}]
PDF = [
    {
        "role": "user",
        "content": [
            {"type": "file", "file": {"filename": "a.pdf", "file_data": "data:application/pdf;base64,JVBERg=="}}
        ],
    }
]
SDK_TYPES = {
    "openai": TypeAdapter(ChatCompletionMessageParam),
    "responses": TypeAdapter(EasyInputMessageParam),
    "anthropic": TypeAdapter(MessageParam),
    "gemini": TypeAdapter(Content),
}

text = st.text(max_size=30)
turns = st.one_of(
    text.map(user),
    text.map(agent),
    st.builds(call, st.sampled_from(["look.up!", "x" * 80]), st.just({}), st.none() | text),
    st.just([{"role": "tool", "tool_call_id": "orphan", "content": "late"}]),
    st.sampled_from([PHOTO, PDF]),
)


def force(value):
    """The SDKs declare lists as iterables, which Pydantic checks only as they are read."""
    if isinstance(value, dict):
        return {key: force(item) for key, item in value.items()}
    return [force(item) for item in value] if isinstance(value, (list, Iterator)) else value


@pytest.mark.parametrize("api", SDK_TYPES)
@given(st.lists(turns, max_size=6), st.sampled_from(["summary", "full"]))
def test_any_conversation_becomes_a_list_that_the_provider_accepts(api, conversation, pattern):
    brief = passdown.brief(
        user("Begin.") + [m for turn in conversation for m in turn], task="Finish it", pattern=pattern
    )
    messages = json.loads(json.dumps(brief.messages(api)))
    for message in messages:
        force(SDK_TYPES[api].validate_python(message))
        assert message["role"] == "user"
        assert set(message) <= {"role", "content", "parts"}
    content = messages[-1].get("content") or messages[-1]["parts"]
    assert (content if isinstance(content, str) else content[-1]["text"]).endswith("Task: Finish it\n")


@pytest.mark.parametrize("api", SDK_TYPES)
def test_an_attachment_crosses_once(api):
    brief = passdown.brief(user("What is wrong here?") + PHOTO + agent("Send it again.") + PHOTO)
    assert json.dumps(brief.messages(api)).count(PIXELS) == 1
    assert "image/png" in brief.text
