import json

import pytest

from passdown.interchange import InterchangeError, export_files, read_files

URL = "https://example.com/queues"
CONTEXT = {
    "session_id": "ses_1",
    "version": "1",
    "captured_at": "2026-03-01T09:00:00Z",
    "title": "Choose a job queue",
    "summary": "Two queues were compared.",
    "tabs": [{"url": URL, "title": "Queues", "scroll_y_pct": 62, "selected_text": "at least once", "tab_role": "main"}],
    "media": [{"kind": "video", "url": "https://example.com/talk", "timestamp_s": 754}],
    "reasoning_thread": [
        {"id": "n1", "kind": "observation", "text": "Both retry", "evidence": [URL]},
        {"id": "n2", "kind": "partial_conclusion", "text": "One is cheaper", "depends_on": ["n1"], "confidence": 0.6},
        {"id": "n3", "kind": "decision_stance", "text": "Use the database", "supports": ["n2"]},
        {"id": "n4", "kind": "blocker", "text": "No budget yet"},
        {"id": "n5", "kind": "next_step", "text": "Price both"},
    ],
    "ai_tags": ["queues"],
    "redactions": [{"field": "tabs[1]", "reason": "banking"}],
}


def read(tmp_path, **changes):
    (tmp_path / "context.json").write_text(json.dumps({**CONTEXT, **changes}))
    return read_files(tmp_path / "context.json")


def test_a_persons_place_and_reasoning_reach_the_agent(tmp_path, store):
    imported = read(tmp_path)
    assert imported.warnings == ("the sender withheld tabs[1] (banking)",)
    brief = imported.start(store).agent("researcher").brief("Carry on").text
    places = ("scroll_y_pct 62", 'marked "at least once"', "at 12:34", URL)
    thoughts = (
        "confidence 0.6; check before use) One is cheaper",
        "Leaning: Use the",
        "Blocker: No budget",
        "Price both",
    )
    for words in (*places, *thoughts, "Choose a job queue"):
        assert words in brief


def test_a_context_comes_out_of_a_store_as_it_went_in(tmp_path, store):
    export_files(read(tmp_path).start(store), "unihodl", tmp_path / "again.json")
    again = json.loads((tmp_path / "again.json").read_text())
    assert again | {name: CONTEXT[name] for name in ("session_id", "captured_at")} == CONTEXT


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"tabs": [{"title": "a"}]}, r"tabs\[0\].url is missing"),
        ({"media": [{"kind": "video", "url": URL, "timestamp_s": -1}]}, r"media\[0\].timestamp_s must be a number"),
        ({"reasoning_thread": [{"id": "n", "kind": "hunch", "text": "a"}]}, r"reasoning_thread\[0\].kind must be one"),
    ],
)
def test_a_bad_field_is_named(tmp_path, changes, words):
    with pytest.raises(InterchangeError, match=words):
        read(tmp_path, **changes)


@pytest.mark.parametrize(
    ("typed", "words"), [("1e999", "1e999 is not a finite number"), ("“1”", "line 2.*curly quote")]
)
def test_a_slip_in_the_json_is_named(tmp_path, typed, words):
    (tmp_path / "context.json").write_text(f'{json.dumps(CONTEXT)[:-1]},\n"ai_tags": [{typed}]}}', encoding="utf-8")
    with pytest.raises(InterchangeError, match=words):
        read_files(tmp_path / "context.json")
