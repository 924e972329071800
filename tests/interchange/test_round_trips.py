import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from passdown.contract import (
    RULE_FIELDS,
    Artifact,
    Assumption,
    Call,
    DeadEnd,
    Decision,
    Finding,
    Message,
    Question,
    Request,
    Rule,
    Step,
)
from passdown.interchange import export_files, export_handoff, open_handoff, read_files
from passdown.interchange.formats import format_named
from passdown.interchange.items import first_source

AWKWARD = st.sampled_from(
    [
        *("|", "\\", "\\|", "\n", "\r\n", "\x85", "\u2028", " ", "\t", "-", "—", "- ", "# ", ": ", "*", "'", '"'),
        *("&amp;", "&#124;", "&", "<br>", "<!-- /SECTION: passdown_rule -->", "\n  - blocks: x", "\n## T-009: x"),
        *("no", "null", "~", "1.10", "2026-01-01", "\ufeff", "\ud800", "\0", "🚀", "---"),
    ]
)
TEXT = st.lists(AWKWARD | st.text(max_size=6), min_size=1, max_size=5).map("".join).filter(str.strip)
PROSE = TEXT | TEXT.map(lambda text: text * 60)
NAME = st.sampled_from(["triage", "refund desk", "no", "a|b"])
NAMES = st.sampled_from([(), ("triage",), ("no", "a|b")])


def entry(cls, **fields):
    return st.builds(cls, **{"id": st.just("x"), "author": NAME, **fields})


def declared(**fields):
    return entry(Rule, text=PROSE, applies_to=NAMES, **dict.fromkeys(RULE_FIELDS, TEXT), **fields)


ENTRIES = st.lists(
    st.one_of(
        entry(Request, text=PROSE, author=st.just("user")),
        entry(Message, text=PROSE),
        entry(Rule, text=PROSE, origin=st.just("earlier")),
        declared(),
        declared(commands=st.just(("git push -f",)), protect=NAMES, until=st.just(("lookup",)), same=NAMES),
        declared(protect=st.just(("vault/**",))),
        declared(blocks=NAMES.filter(bool), until=NAMES, when=st.sampled_from([None, 'args.a < 1 ||\n args.b == "|"'])),
        entry(Decision, text=PROSE, because=st.just("") | TEXT),
        entry(DeadEnd, text=PROSE, because=st.just("") | TEXT),
        entry(Question, text=PROSE, to=st.none() | NAME),
        entry(Assumption, text=PROSE),
        entry(Step, text=PROSE, status=st.sampled_from(["pending", "in_progress", "done"])),
        entry(Artifact, name=TEXT, uri=st.just("https://example.com/a"), position=st.none() | TEXT),
        entry(Call, tool=NAME, outcome=st.just("ok")),
        entry(
            Finding,
            text=PROSE,
            source=st.sampled_from(["tool", "user", "inference"]),
            confidence=st.none() | st.floats(0, 1),
            expires_at=st.integers(1, 4_000_000_000).map(float),
            verify=st.booleans(),
        ),
        entry(Finding, text=PROSE, source=st.just("inherited"), original_source=st.just("tool")),
    ),
    max_size=8,
).map(lambda drawn: [replace(each, id=f"{each.prefix}{n}", seq=n) for n, each in enumerate(drawn, 1)])


def held(entries, holds):
    """What the format says that it holds of each entry."""

    def value(each, name):
        return first_source(each) if name == "source" else getattr(each, name)

    replaced = {getattr(each, "replaces", None) for each in entries}
    return Counter(
        (each.kind, getattr(each, "declared", None), *(value(each, name) for name in names))
        for each in entries
        if each.id not in replaced and (names := holds(replace(each, extra={})))
    )


@given(ENTRIES)
def test_a_format_gives_back_what_it_holds_and_names_the_rest(format, entries):
    holds = format_named(format).holds
    entries = [each for each in entries if not isinstance(each, Rule) or each.binds("triage")]
    with tempfile.TemporaryDirectory() as folder:
        notes = " ".join(export_files(entries, format, Path(folder, "out"), to="triage", redact=False).notes)
        imported = read_files(Path(folder, "out"))
    assert imported.format == format
    assert [warning for warning in imported.warnings if not warning.startswith("rule r")] == []  # Of odd names.
    assert held(imported.entries, holds) == held(entries, holds)
    assert all(each.source == "inherited" for each in imported.entries if isinstance(each, Finding))
    for kind in {each.kind for each in entries if not holds(each)}:
        assert f"{kind} (" in notes or f"{kind}s (" in notes


@settings(max_examples=25)
@given(ENTRIES, TEXT)
def test_a_handoff_file_gives_back_all_that_its_receiver_may_see(store, entries, task):
    run = store.start_from(entries)
    sent = run.agent("lead").hand_off("triage", task)
    with tempfile.TemporaryDirectory() as folder:
        export_handoff(store, sent, Path(folder, "out"), redact=False)
        file = open_handoff(Path(folder, "out"))
    assert file.handoff == run.handoff(sent)
    assert file.brief.text == run.shown(sent).text
    visible = run.agent("triage").entries()
    assert list(file.entries) == [each for each in visible if not isinstance(each, Rule) or each.binds("triage")]
