import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import passdown
from benchmarks.token_samples import SAMPLES
from passdown.briefs import entry_text, estimate_tokens
from passdown.briefs.assignment import Assignment
from passdown.briefs.compiler import compile_brief
from passdown.briefs.size import Size
from passdown.contract import BriefTooSmall, PassdownError, Statement, UsageError
from passdown.extract import extract
from passdown.transcripts import read_transcript
from tests.briefs.conversations import call, user
from tests.briefs.test_recorded import declared_rule
from tests.conftest import ROOT

ENTRIES = extract(read_transcript(ROOT / "examples" / "webhook_retries.jsonl"))

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=20),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=6), inner, max_size=4),
    max_leaves=25,
)


def words_only(text):
    return "".join(filter(str.isalnum, text))


@given(st.integers(120, 9000), st.sampled_from(["summary", "full", "memory"]), st.sampled_from(["", "Add jitter"]))
def test_a_brief_is_never_over_and_its_manifest_is_true(limit, pattern, task):
    brief = compile_brief(ENTRIES, Assignment(task=task), pattern=pattern, size=Size(max_chars=limit))
    assert len(brief.text) <= limit
    assert task in brief.text
    assert [item.id for item in brief.manifest] == [entry.id for entry in ENTRIES]
    for entry, item in zip(ENTRIES, brief.manifest, strict=True):
        if item.fate == "kept" and isinstance(entry, Statement) and entry.kind != "dead_end":
            assert words_only(entry.text) in words_only(brief.text)
        if item.fate in ("referenced", "withheld"):
            assert f"[{entry.id}] " not in brief.text.replace(f"[{entry.id}] mentions", "")


@given(st.integers(80, 2500), st.sampled_from(["brief", "note"]))
def test_a_token_limit_holds_by_the_estimate_or_by_the_callers_count(limit, form):
    assert compile_brief(ENTRIES, size=Size(limit), form=form).tokens <= limit

    def uneven(text):
        return len(text.split()) + len(text) % 7 + text.count("\n\n") * 5

    assert uneven(compile_brief(ENTRIES, size=Size(limit, count_tokens=uneven), form=form).text) <= limit


@given(json_values, st.dictionaries(st.text(max_size=6), json_values, max_size=3), st.integers(100, 3000))
def test_any_call_can_be_briefed(result, args, limit):
    text = passdown.brief(user("Look it up.") + call("tool", args, json.dumps(result, indent=9)), max_chars=limit).text
    assert "Look it up." in text
    assert len(text) <= limit


def test_a_result_nested_too_deep_to_shape_is_quoted_as_text():
    assert "[[[" in passdown.brief(user("Look it up.") + call("tool", {}, "[" * 900 + "]" * 900)).text


# The larger count of cl100k_base and o200k_base, from `python -m benchmarks.tokens`.
REAL_TOKENS = {
    "English": 59,
    "German": 101,
    "Code": 151,
    "JSON with UUIDs": 3384,
    "JSON with call ids": 2380,
    "JSON with short codes": 769,
    "Base64": 1413,
    "Chinese": 116,
}


@pytest.mark.parametrize("kind", SAMPLES)
def test_the_estimate_is_close_to_a_real_tokenizer(kind):
    assert 0.95 <= estimate_tokens(SAMPLES[kind]) / REAL_TOKENS[kind] <= 1.2


@given(st.text(st.characters(), max_size=60))
def test_no_text_is_free_and_more_of_it_never_costs_less(text):
    assert estimate_tokens(text + "\ud800") >= estimate_tokens(text) >= len(text) / 25


def test_the_default_limit_is_2000_tokens():
    long_run = ENTRIES[:1] + extract(
        read_transcript([m for n in range(400) for m in user(f"Request number {n} is different.")])
    )
    assert 1500 < compile_brief(long_run).tokens <= 2000


@pytest.mark.parametrize("unit", ["max_chars", "max_tokens"])
def test_the_error_gives_the_size_that_the_task_and_rules_need(unit):
    entries, assignment = [declared_rule()], Assignment(task="Refund the order, then tell the customer.")
    with pytest.raises(BriefTooSmall, match=r"at least \d+") as raised:
        compile_brief(entries, assignment, size=Size(**{unit: 20}))
    needed = raised.value.needed
    text = compile_brief(entries, assignment, size=Size(**{unit: needed})).text
    assert assignment.task in text
    assert entry_text(entries[0]) in text
    with pytest.raises(BriefTooSmall):
        compile_brief(entries, assignment, size=Size(**{unit: needed - 1}))


def test_entries_can_be_briefed_and_the_footer_says_how_to_read_what_was_cut():
    calls = [entry for entry in ENTRIES if entry.kind == "call"]
    brief = passdown.brief(calls, max_tokens=400, read_with="open(ID)")
    assert [item.id for item in brief.manifest] == [entry.id for entry in calls]
    assert brief.text.endswith("cut or left out. Read one whole: open(ID))\n")


def test_small_inputs_are_not_padded_and_small_limits_have_no_headings():
    assert passdown.brief(user("Cancel order W2378156.")).text == "[u1] User's request: Cancel order W2378156.\n"
    tight = compile_brief(ENTRIES, size=Size(max_chars=300)).text
    assert "#" not in tight
    assert "Never run migrations against production" in tight


@pytest.mark.parametrize("limit", [0, -5, 2.5, "100"])
def test_a_senseless_limit_is_refused(limit):
    with pytest.raises(UsageError, match="max_tokens"):
        passdown.brief(user("Hello"), max_tokens=limit)


def test_a_limit_that_holds_nothing_is_an_error_and_not_an_empty_brief():
    with pytest.raises(PassdownError, match="too small"):
        passdown.brief(user("Cancel order W2378156."), max_chars=5)


@pytest.mark.parametrize("text", ["请" * 5000, "word " * 150], ids=["wide", "one sentence"])
def test_a_request_with_no_thought_that_fits_still_shows_its_beginning(text):
    assert text[:20] in passdown.brief(user(text), max_tokens=130).text
