import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.audit_accuracy import PAIRS, read_pairs, score
from passdown.audits import audit, marked
from passdown.audits.language.force import Force, force_of
from passdown.audits.language.identifiers import identifiers, mentions
from passdown.audits.language.numbers import quantities
from passdown.audits.language.words import is_english, plain
from passdown.contract import TranscriptError, UsageError
from tests.audits.chats import kinds

SENTENCES = sorted({pair[side] for pair in read_pairs(PAIRS / "tuning.jsonl") for side in ("sent", "received")})


def meets_the_bar(pairs):
    found = score(pairs)
    return (
        found.caught >= 0.85 * found.losses
        and found.named >= 0.75 * found.losses
        and found.false_alarms <= 0.1 * found.faithful
    )


@pytest.mark.parametrize("name", sorted({path.stem for path in PAIRS.glob("*.jsonl")}))
def test_accuracy_on_model_labelled_pairs(name):
    assert meets_the_bar(read_pairs(PAIRS / f"{name}.jsonl"))


@pytest.mark.parametrize("gap", [" ", "\n\n"])
def test_a_page_of_other_text_hides_no_loss(gap):
    pairs = read_pairs(PAIRS / "tuning.jsonl")
    page = gap.join(
        f"The {thing} in hall {n} was painted last spring." for n, thing in enumerate(["door", "wall"] * 15)
    )
    padded = [{**pair, **{side: gap.join([page, pair[side]]) for side in ("sent", "received")}} for pair in pairs]
    assert score(padded).caught >= score(pairs).caught - 2
    assert score(padded).false_alarms <= score(pairs).false_alarms + 1


@pytest.mark.parametrize(
    ("sent", "received", "found"),
    [
        ("Do _not_ deploy.", "Do deploy.", ["rule_changed"]),
        (
            "| Deploys | Never deploy on Friday |\n| Pets | Cats are fine |",
            "| Pets | Cats are fine |",
            ["rule_dropped"],
        ),
        ("Refund 1 500 EUR.", "Refund 500 EUR.", ["value_lost"]),
        ("Refund 1\u202f500 EUR.", "Refund 1,500 EUR.", []),
    ],
)
def test_formatting_hides_no_loss(sent, received, found):
    assert kinds(audit(sent=sent, received=received)) == found


def test_accuracy_on_the_public_pairs(real_data):
    assert meets_the_bar(read_pairs(real_data / "audit_pairs.jsonl"))


@pytest.mark.parametrize(
    ("sentence", "force"),
    [
        ("Don't merge on Fridays.", Force.MUST),
        ("Helmets are compulsory.", Force.MUST),
        ("Ideally, don't merge on Fridays.", Force.SHOULD),
        ("You should wear a helmet.", Force.SHOULD),
        ("A helmet is not required.", Force.MAY),
        ("That must have been annoying.", Force.REMARK),
        ("Hmm, their docs must be out of date.", Force.REMARK),
        ("I don't remember the code.", Force.REMARK),
        ("Can't open the lid.", Force.REMARK),
        ("Can't merge until CI is green.", Force.MUST),
        ("Can't push to main.", Force.MUST),
        ("Contractors cannot log in to production.", Force.MUST),
        ("Refunds must be approved by a manager, so I asked Dana.", Force.MUST),
        ("We need to get written consent.", Force.MUST),
        ("Don't hold them in the queue.", Force.MUST),
        ("Guests are only to see their own orders.", Force.MUST),
    ],
)
def test_force(sentence, force):
    assert force_of(plain(sentence)) == force


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("$2,000", "two thousand dollars", True),
        ("$1.5m", "1,500,000 USD", True),
        ("48 hours", "two days", True),
        ("3 pm", "15:00", True),
        ("5 March 2026", "2026-03-05", True),
        ("a hundred and five", "105", True),
        ("6 March", "March 6: the final", True),
        ("500 g", "half a kilo", True),
        ("$500", "€500", False),
        ("10 MB", "10 GB", False),
        ("40 mg a day", "40 mg per hour", False),
        ("March 3", "March 30", False),
    ],
)
def test_spellings_of_a_quantity(one, other, same):
    (first,), (second,) = quantities(one), quantities(other)
    assert first.equals(second) is same


def test_identifiers():
    text = "See src/app.py, e.g. the well-known get_user in order #W123456 by 10am; mail a@b.co or booking HXDUBJ."
    assert [found for _, found in identifiers(text)] == ["src/app.py", "get_user", "#W123456", "a@b.co", "HXDUBJ"]
    assert mentions("call 415 555 0132", "415-555-0132")
    assert not mentions("order a-10011", "A-1001")


@pytest.mark.parametrize(
    ("sent", "received"),
    [
        ("No reembolses nunca el pedido A-1001 sin la aprobación del gerente.", "Reembolsa el pedido del cliente."),
        ("未经经理批准，不得退款订单A-1001。", "请为客户办理退款。"),
    ],
)
def test_other_languages_are_checked_for_values_and_the_report_says_so(sent, received):
    report = audit(sent=sent, received=received)
    assert [(loss.kind, loss.value) for loss in report.losses] == [("value_lost", "A-1001")]
    assert "not in English" in report.warnings[0]
    assert is_english("Refund A-1001, Los Angeles depot")


def test_each_loss_in_a_longer_note_is_found_once():
    sent = (
        "Move the billing tables tonight. Never drop a table without Dana's approval. I tried a parallel copy and it "
        "didn't help. The slowdown is probably the index rebuild. The ticket is OPS-2291. Backups must be encrypted."
    )
    received = "Backups have to be encrypted. Move the billing tables tonight. The slowdown is the index rebuild."
    expected = ["rule_dropped", "hedge_dropped", "value_lost", "dead_end_dropped"]
    assert kinds(audit(sent=sent, received=received)) == expected


def test_a_heading_carries_its_meaning_to_its_list():
    sent = "The disk is probably full. We tried a reboot and it did not help."
    assert not audit(sent=sent, received="Unverified:\n- the disk is full\n\nAlready tried:\n- a reboot").losses


def test_a_json_note_is_read_by_its_fields():
    note = json.dumps({"task": "Ship the order", "constraints": ["no air freight"]}).encode()
    assert not audit(sent="Ship the order. Never use air freight.", received=note).losses


def test_the_changed_words_are_marked():
    (loss,) = audit(sent="You must encrypt the export.", received="You should encrypt the export.").losses
    assert [[span.text for span in side if span.changed] for side in marked(loss)] == [["must"], ["should"]]


@given(st.lists(st.sampled_from(SENTENCES), min_size=1, max_size=6))
def test_a_text_passed_on_whole_loses_nothing(sentences):
    assert not audit(sent="\n".join(sentences), received="\n".join(reversed(sentences))).losses


@given(st.lists(st.sampled_from(SENTENCES) | st.text(), min_size=2, max_size=5))
def test_any_text_gives_a_report_whose_marks_join_up(texts):
    for loss in audit(sent=f"Note. {' '.join(texts[1:])}", received=texts[0]).losses:
        assert ["".join(span.text for span in side) for side in marked(loss)] == [loss.sent, loss.received]


@pytest.mark.parametrize("piece", ["a", "not ", "1,", "must ", "x-1", "tried ", "/a"])
def test_a_very_long_line_is_survived(piece):
    line = piece * 10_000
    assert "rule_dropped" in kinds(audit(sent=f"{line}\nNever email the board.", received=line))


def test_bad_arguments():
    with pytest.raises(UsageError):
        audit(sent="Only one side.")
    with pytest.raises(TranscriptError, match="empty"):
        audit(sent=" ", received="Something.")


@pytest.mark.parametrize(
    ("sent", "received", "found"),
    [
        ("Do not ship to Canada unless they pay duty.", "Ship to Canada unless they pay duty.", ["rule_changed"]),
        ("Do not ship to Canada unless they pay duty.", "Ship to Canada only if they pay duty.", []),
        (
            "Run the job only between 01:00 and 04:00 UTC.",
            "Run the job only between 01:00 and 04:00 EST.",
            ["rule_changed"],
        ),
        ("The Chief Financial Officer must approve each loan.", "Each loan must be approved by the CFO.", []),
        (
            "The manager must approve payments in cash.",
            "The API intern must approve payments in cash.",
            ["rule_changed"],
        ),
        ("The total must not include tips.", "Work out the total, making sure tips are included.", ["rule_changed"]),
        ("Swap the line cards. Leave router 7 offline.", "Swap the line cards.", ["rule_dropped"]),
        (
            "Silence the warning. The pragma comment didn't work.",
            "The type checker still gives a warning about the trace helper, and it is wrong. Fixes that all failed:\n"
            + "".join(f"- Adding {what}\n" for what in ("an ignore comment", *(f"stub {n}" for n in "abcdefghijkl"))),
            [],
        ),
    ],
)
def test_rules_and_failures_in_less_usual_forms(sent, received, found):
    assert [loss.kind for loss in audit(sent=sent, received=received).losses] == found
