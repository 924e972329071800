import gzip
import json
import subprocess
import sys

import pytest

from passdown.transcripts import FORMATS, read_transcript
from passdown.transcripts.formats import reader
from tests.transcripts.samples import (
    ARGS,
    ASK,
    BROKEN,
    DONE,
    EVERY_FORMAT,
    FOUND,
    NOTE,
    STORIES,
    calls,
    jsonl,
    outline,
    said,
)

NO_FAILURE_FLAG = {"openai", "responses", "codex", "ag2"}
NAMES_ITS_AGENT = {"otel", "adk", "agent-framework", "autogen", "crewai", "atif", "ag2"}


@pytest.mark.parametrize("format", STORIES)
def test_each_format_tells_the_same_story(format):
    transcript = read_transcript(STORIES[format])
    assert (transcript.format, transcript.warnings) == (format, [])
    spoken = [turn for turn in said(STORIES[format]) if turn[0] != "harness"]
    assert spoken == [("user", ASK), ("agent", NOTE), ("agent", DONE)]
    assert [(call.name, call.args, call.result, bool(call.failed)) for call in calls(transcript)] == [
        ("lookup", ARGS, FOUND, False),
        ("track", ARGS, BROKEN, format not in NO_FAILURE_FLAG),
    ]
    agents = {turn.author for turn in transcript.turns if turn.role == "agent"}
    assert agents == {"triage" if format in NAMES_ITS_AGENT else "assistant"}


@pytest.mark.parametrize("format", EVERY_FORMAT)
def test_how_a_file_was_saved_makes_no_difference(format):
    records = EVERY_FORMAT[format]
    lines, pretty = jsonl(records), json.dumps(records, indent=2, ensure_ascii=False)
    files = [
        lines,
        gzip.compress(lines),
        b"```jsonl\n" + lines + b"```\n",
        f"```json\n{pretty}\n```\n".encode(),
        f"// exported\n{pretty}".encode(),
        b"\n \n" + lines.replace(b"\n", b"\r\n\r\n"),
        lines.replace(b"\n", b"\r"),
        json.dumps({"messages": records}).encode(),
        "\n".join(json.dumps(record, indent=1) for record in records).encode(),
        gzip.compress(lines.decode().encode("utf-16")),
        *map(pretty.encode, ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")),
    ]
    expected = outline(read_transcript(records))
    assert [outline(read_transcript(file)) for file in files] == [expected] * len(files)


@pytest.mark.parametrize("format", EVERY_FORMAT)
def test_naming_the_format_reads_the_same(format):
    records = EVERY_FORMAT[format]
    assert format in FORMATS
    assert outline(read_transcript(jsonl(records), source_format=format)) == outline(read_transcript(records))


@pytest.mark.parametrize("format", sorted(EVERY_FORMAT.keys() - {"atif", "otel"}))
def test_an_unknown_record_costs_only_a_warning(format):
    records = EVERY_FORMAT[format]
    transcript = read_transcript([*records, {"type": "hologram"}])
    assert transcript.warnings == ["skipped 1 record of unknown type: hologram"]
    assert outline(transcript) == outline(read_transcript(records))


def test_a_named_format_overrides_detection():
    messages = [{"role": "user", "content": "exitcode: 0 (execution succeeded)\nCode output: hi"}]
    assert read_transcript(messages).format == "ag2"
    assert said(messages, source_format="openai")[0][0] == "user"


def test_a_named_format_reads_what_detection_does_not_know():
    assert said({"messages": [{"from": "customer", "value": "Hello"}]}, source_format="openai") == [("user", "Hello")]


def test_a_claude_code_log_loads_no_other_formats_reader():
    program = (
        "import sys; from passdown.transcripts import read_transcript as read;"
        "read([{'type': 'user', 'message': {'content': 'Hi'}}]); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert {reader(format).__name__ for format in FORMATS}.intersection(loaded) == {reader("claude-code").__name__}
