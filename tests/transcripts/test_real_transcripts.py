import pytest

from passdown.contract import TranscriptError
from passdown.transcripts import list_conversations, read_transcript
from tests.transcripts.samples import calls, typed

NOT_TYPED = (
    "<returncode>",
    "<system-reminder>",
    "<command-",
    "<local-command",
    "exitcode:",
    "# AGENTS.md",
    "diff --git",
)


@pytest.mark.parametrize("family", ["support", "coding", "multi_agent", "formats"])
def test_every_real_transcript_reads_without_strays(real_data, family):
    read, refused = [], []
    for path in (path for path in (real_data / family).rglob("*.json*") if ".meta." not in path.name):
        try:
            read += [conversation.read() for conversation in list_conversations(path)]
        except TranscriptError as error:
            refused.append(str(error))
    assert read
    assert all(reason.endswith("holds no messages") for reason in refused)
    assert not [warning for one in read for warning in one.warnings if warning.startswith(("skipped", "no call"))]
    assert not [
        turn.text for one in read for turn in one.turns if turn.role == "user" and turn.text.startswith(NOT_TYPED)
    ]


def test_the_codex_and_atif_copies_of_a_run_agree(real_data):
    paths = sorted((real_data / "formats" / "codex_and_atif").glob("*.json*"))
    log, copy = (
        (typed(path), [(c.name, c.args, c.result, c.failed, c.exit_code) for c in calls(read_transcript(path))])
        for path in paths
    )
    assert log == copy
    assert all(log)
