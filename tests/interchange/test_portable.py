import json
from dataclasses import replace

import pytest

from passdown.contract import Receipt, VersionError
from passdown.interchange import InterchangeError, export_handoff, open_handoff, record_receipt
from passdown.runs import Denied, LeaseLost, ReceiptRefused


@pytest.fixture
def path(store, run, tmp_path):
    return export_handoff(store, run.ledger()[0], tmp_path / "handoff.json").files[0]


def test_a_receiver_with_no_store_checks_and_accepts(store, run, path):
    file = open_handoff(path)
    assert "Never refund more than $200" in file.brief.text
    assert (file.check("issue_refund", {"amount": 450}).allowed, file.check("lookup_order").allowed) == (False, True)
    with pytest.raises(Denied):
        file.agent.tool(lambda amount: amount, name="issue_refund")(amount=450)
    assert file.agent.content("b1") == b"\x89PNG"
    with pytest.raises(ReceiptRefused, match="omits r1"):
        file.accept("I will refund it")
    receipt = file.accept("I will keep to r1")
    assert receipt.first_actions == ("Book the pickup",)

    assert store.claim("refunds") is None
    record_receipt(store, receipt).done("Refunded $200")
    assert run.ledger()[0].status == "done"
    assert replace(run.receipt(receipt.handoff_id), at=None) == replace(receipt, at=None)


@pytest.mark.parametrize("change", [{"brief_digest": "sha256:00"}, {"rules": ()}, {"receiver": "billing"}])
def test_the_sender_refuses_a_receipt_for_something_else(store, path, change):
    with pytest.raises((ReceiptRefused, InterchangeError)):
        record_receipt(store, replace(open_handoff(path).accept(), **change))


def test_nothing_leaves_that_the_receiver_may_not_see(store, run, tmp_path):
    key = "ghp_" + "a1B2" * 9
    triage = run.agent("triage")
    triage.record_call("log_in", {"token": key}, "ok")
    sent = triage.hand_off("pickup", f"Book it with {key}")
    text = export_handoff(store, sent, tmp_path / "out").files[0].read_text()
    assert (key in text, "ends in 4242" in text) == (False, False)
    assert record_receipt(store, open_handoff(tmp_path / "out").accept()).receipt


@pytest.mark.parametrize(
    ("old", "new", "part"),
    [
        ("args.amount > 200", "false", "handoff"),
        ("## Rules", "## Hints", "brief"),
        ('"total": 450', '"total": 4', "entries"),
    ],
)
def test_a_changed_part_is_named(path, old, new, part):
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InterchangeError, match=f"{part} does not match its checksum"):
        open_handoff(path)


def test_reformatting_is_no_damage_and_a_newer_version_says_so(path):
    content = json.loads(path.read_text(), parse_int=float)
    path.write_text(json.dumps(content, sort_keys=True), encoding="utf-16")
    assert open_handoff(path).accept().rules == ("r1",)
    path.write_text(json.dumps({**content, "version": "2.0"}))
    with pytest.raises(VersionError):
        open_handoff(path)


def test_writing_it_again_brings_new_rules_and_ends_the_old_file(store, run, path):
    old, sent = open_handoff(path), run.ledger()[0]
    run.rule("No pickups.", prerequisite="p", authority="user", fallback="f", consequence="c", blocks="book")
    with pytest.raises(InterchangeError, match="exists already"):
        export_handoff(store, sent, path)
    assert len(run.ledger()[0].attempts) == 1
    export_handoff(store, sent, path, overwrite=True)
    assert not open_handoff(path).check("book")
    with pytest.raises(LeaseLost):
        record_receipt(store, old.accept())


def test_a_handoff_that_a_worker_holds_is_not_exported(store, run, tmp_path):
    held = store.claim("refunds", lease=600)
    with pytest.raises(InterchangeError, match="cannot be claimed"):
        export_handoff(store, held.id, tmp_path / "out")


def test_it_can_be_queued_in_another_store_once(path, other_store):
    file = open_handoff(path)
    assert file.start(other_store).id == file.start(other_store).id
    delivery = other_store.claim("refunds")
    assert (delivery.handoff.task, delivery.handoff.budget) == (file.handoff.task, file.handoff.budget)
    assert not delivery.accept().check("issue_refund", {"amount": 450})
    assert other_store.claim("refunds") is None


def test_a_receipt_of_version_1_is_read():
    written = {"version": "1.0", "handoff_id": "h1", "attempt": 2, "receiver": "refunds", "at": 1767323045.5}
    written |= {"brief_digest": "sha256:" + "ab" * 32, "rules": ["r1"], "first_actions": ["Book the pickup"]}
    receipt = Receipt.from_json(written)
    assert (receipt.to_json(), receipt.extra) == (written, {})
