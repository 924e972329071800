import copy
import gzip
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from passdown.contract import TranscriptError
from passdown.text import decoding
from passdown.text.decoding import read_text
from passdown.transcripts import list_conversations, read_transcript
from tests.fuzz.mutation import places
from tests.transcripts.samples import (
    EVERY_FORMAT,
    OPENAI,
    assistant,
    calls,
    claude,
    function,
    jsonl,
    outline,
    tool,
    user,
)


def nested(depth):
    return b"[" * depth + b"]" * depth


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b" \r\n\n", "empty"),
        (b"\xef\xbb\xbf", "empty"),
        (b"[]", "no messages"),
        (b'{"messages": []}', "no messages"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "binary"),
        (bytes(range(256)) * 9, "binary"),
        (bytes(4000), "binary"),
        (b"\x1f\x8bnot really gzip", "gzip"),
        (b'{"name": "left-pad", "version": "1"}', "not a transcript.*keys name, version"),
        (b"[1, 2, 3]", "not a transcript"),
        (b"id,name\n1,Ada\n2,Bo\n", "a table"),
        (b"import os\n\ndef main():\n    return os.sep\n", "code"),
        (b"<!DOCTYPE html>\n<p>Hello</p>", "markup"),
        (b'\n[\n{"role": "user",\n "content": oops}]', "line 4, column 13: not valid JSON"),
        (b'[{"role": "user", "content": "Hel', "line 1.*cut short"),
        (b'[{"n": ' + b"9" * 5000 + b"}]", "line 1.*too long"),
        (nested(201), "line 1.*limit of 200"),
        (nested(100_000), "line 1.*limit of 200"),
        (jsonl(OPENAI) + nested(201), "line 6.*limit of 200"),
        (b'[{"span_id": "a", "name": "chat", "attributes": {"gen_ai.operation.name": "chat"}}]', "no message content"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_error_names_the_cause(content, cause):
    with pytest.raises(TranscriptError, match=cause):
        read_transcript(content)


@pytest.mark.parametrize(("path", "cause"), [("gone.json", "No such file"), (".", "directory"), ("a\0b", "not a path")])
def test_a_string_is_always_a_path(path, cause):
    with pytest.raises(TranscriptError, match=cause):
        read_transcript(path)


def test_an_unknown_format_lists_the_known_ones():
    with pytest.raises(TranscriptError, match="claude-code"):
        read_transcript(OPENAI, source_format="klingon")


def test_nesting_up_to_the_limit_is_read():
    content = b'[{"role": "user", "content": "Hi", "extra": ' + nested(198) + b"}]"
    assert read_transcript(content).turns[0].text == "Hi"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit_also_holds_after_gunzip(monkeypatch, pack):
    assert decoding.MAX_BYTES >= 500_000_000
    monkeypatch.setattr(decoding, "MAX_BYTES", 2**20)
    with pytest.raises(TranscriptError, match="limit of 1 MB"):
        read_transcript(pack(jsonl(OPENAI) + b"\n" * 2**20))


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (jsonl(OPENAI) + '{"role": "user", "content": "é'.encode()[:-1], "line 6, the last, is half-written"),
        (jsonl(OPENAI[:2]) + b"oops\n" + jsonl(OPENAI[2:]), "line 3 is not valid JSON"),
        (b'tent": "cut by tail"}\n' + jsonl(OPENAI), "line 1 is not valid JSON"),
        (gzip.compress(jsonl(OPENAI))[:-8], "the gzip file is cut short"),
    ],
    ids=["last", "middle", "first", "gzip"],
)
def test_damage_costs_only_a_warning(content, warning):
    transcript = read_transcript(content)
    assert outline(transcript) == outline(read_transcript(OPENAI))
    assert [text[: len(warning)] for text in transcript.warnings] == [warning]


def test_unpaired_calls_and_results_are_kept_with_a_warning():
    transcript = read_transcript([tool("old", "stray"), assistant(None, tool_calls=[function("new", "book")])])
    assert [(call.name, call.result) for call in calls(transcript)] == [("unknown", "stray"), ("book", None)]
    assert transcript.warnings == ["no result for 1 call: book", "no call for 1 tool result"]


def test_read_text_only_decodes(tmp_path):
    path = tmp_path / "note.txt.gz"
    path.write_bytes(gzip.compress("规则\r\n\r\n{not json\r\n".encode("utf-16")))
    assert read_text(path) == read_text(path.read_bytes()) == "规则\n\n{not json\n"
    assert read_text(b"") == ""


def test_a_log_is_streamed(tmp_path):
    path = tmp_path / "log.jsonl"
    path.write_bytes(jsonl([claude(user("Hi"))] + [{"type": "progress", "data": {"output": "x" * 2000}}] * 5000))
    tracemalloc.start()
    read_transcript(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 2


def reads_or_refuses(source, format=None):
    """Whether the source gives well-typed transcripts or a deliberate error, rather than the last-resort one."""
    try:
        transcripts = [conversation.read() for conversation in list_conversations(source, source_format=format)]
    except TranscriptError as error:
        return error.__cause__ is None
    turns = [turn for transcript in transcripts for turn in transcript.turns]
    made = [call for turn in turns for call in turn.calls]
    texts = [text for turn in turns for text in (turn.text, turn.author, turn.to or "")]
    texts += [text for call in made for text in (call.name, call.id, call.result or "")]
    return all(isinstance(text, str) for text in texts) and all(isinstance(call.args, dict) for call in made)


ODD_VALUES = [None, True, -1, 1e300, "", "user", "{", [], [[]], [None], [{}], {}, {"type": []}, {"role": {}}]


@pytest.mark.parametrize("format", EVERY_FORMAT)
def test_no_value_in_any_place_breaks_a_reader(format):
    records = copy.deepcopy(EVERY_FORMAT[format])
    for holder, key in list(places(records)):
        original = holder[key]
        for odd in ODD_VALUES:
            holder[key] = odd
            assert reads_or_refuses(records), (key, odd)
        holder[key] = original


@given(st.binary(max_size=200) | st.text(max_size=200).map(str.encode))
def test_any_bytes_are_read_or_refused(content):
    assert reads_or_refuses(content)


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("{“role”: “user”, “content”: “Hi”}", "curly quote"),
        ("[{'role': 'user', 'content': 'Hi'}]", "as Python prints"),
        ('[{"role": "user", "content": "Hi"},\n]', "a comma with nothing after it"),
        ('[{"role":\u00a0"user", "content": "Hi"}]', "special space"),
    ],
)
def test_a_slip_in_json_is_named(content, says):
    with pytest.raises(TranscriptError, match=says):
        read_transcript(content.encode())


def test_a_comma_after_each_line_makes_no_difference():
    assert outline(read_transcript(jsonl(OPENAI).replace(b"\n", b",\n"))) == outline(read_transcript(OPENAI))


@pytest.mark.parametrize(
    ("text", "encoding"), [("Никогда не плати.", "cp1251"), ("返金しないでください。", "shift_jis")]
)
def test_another_code_page_is_named(text, encoding):
    content = f"User: {text}\nAssistant: OK".encode(encoding)
    assert "save the file as UTF-8" in read_transcript(content).warnings[0]
    with pytest.raises(TranscriptError, match="save the file as UTF-8"):
        read_text(content)


def test_a_number_too_large_for_a_float_is_kept_as_it_was_written():
    content = b'[{"role": "assistant", "tool_calls": [{"name": "pay", "args": {"amount": 1e999}}]}]'
    assert calls(read_transcript(content))[0].args == {"amount": "1e999"}
