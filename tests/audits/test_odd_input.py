"""Text as people really type and save it, and input that was found to crash a parser."""

import textwrap

import pytest

from passdown.assist import propose_binding
from passdown.audits import audit
from passdown.audits.ablation import Settings, ablate
from passdown.audits.language.numbers import quantities
from passdown.contract import UsageError
from passdown.transcripts import Transcript, Turn
from tests.audits.chats import kinds

SENT = "Don't share order A-1001 with anyone outside the legal team. Logs must be kept for at least 90 days."
RECEIVED = "Don't share order A-1001 with anyone outside the company. Logs must be deleted within 90 days."
TYPINGS = {
    "capitals": str.upper,
    "curly apostrophe": lambda text: text.replace("'", "\u2019"),
    "accent for apostrophe": lambda text: text.replace("'", "\u00b4"),
    "no-break spaces and hyphens": lambda text: text.replace(" ", "\u00a0").replace("-", "\u2011"),
    "double spaces": lambda text: text.replace(" ", "  "),
    "zero-width spaces": lambda text: text.replace(" ", "\u200b "),
    "wide digits": lambda text: text.replace("90", "\uff19\uff10"),
    "wrapped": lambda text: textwrap.fill(text, 38),
    "quoted mail": lambda text: textwrap.indent(textwrap.fill(text, 45), "> "),
    "fenced": lambda text: f"```text\n{text}\n```",
    "UTF-16 with CRLF": lambda text: text.replace(". ", ".\r\n").encode("utf-16"),
}


@pytest.mark.parametrize("typed", TYPINGS.values(), ids=TYPINGS)
def test_how_a_text_was_typed_changes_nothing(typed):
    assert kinds(audit(sent=typed(SENT), received=RECEIVED)) == ["rule_changed"] * 2
    assert kinds(audit(sent=SENT, received=typed(RECEIVED))) == ["rule_changed"] * 2
    assert not audit(sent=SENT, received=typed(SENT)).losses


def test_letters_that_only_fold_to_english_spell_no_date():
    assert [found.text for found in quantities("FR\u0130DAY, \u017fept 3")] == ["3"]


def test_a_damaged_line_of_a_journal_is_a_trial_not_done(tmp_path):
    journal = tmp_path / "trials.jsonl"
    journal.write_text('{"trial": ' + "[" * 100_000)
    assert ablate("Refund it.", len, Settings(trials=1, journal=journal)).calls == 4


@pytest.mark.parametrize(
    ("handoff", "cause"),
    [('{"a":' * 700 + "1" + "}" * 700, "nested"), (f"Note: {'x' * 10_000}\n" * 200, "too long")],
    ids=["deep", "long"],
)
def test_a_handoff_that_cannot_be_varied_is_refused(handoff, cause):
    with pytest.raises(UsageError, match=cause):
        ablate(handoff, len)


def test_a_malformed_tool_definition_is_refused():
    with pytest.raises(UsageError, match="a definition with a name"):
        propose_binding("Never refund.", [{"function": "issue_refund"}], str)


def test_a_compaction_need_not_repeat_the_harness_prompt():
    def lost(author):
        prompt = Turn("instruction", author, "Never wait longer than 60 seconds for a command.")
        return kinds(
            audit(Transcript("test", [prompt, Turn("agent", "dev", "On it."), Turn("summary", "dev", "Busy.")]))
        )

    assert (lost("harness"), lost("lead")) == ([], ["rule_dropped"])
