"""One small case for each kind of fault that fuzzing found in an export whose hashes were made again."""

import json

import pytest

import passdown
from passdown.storage.events import chain_hash
from tests.fuzz.samples import exports
from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("changes", [{"at": 10**400}, {"at": 2**63}, {"type": 1.5}], ids=["float", "integer", "type"])
def test_an_event_that_a_store_cannot_keep_is_refused(changes):
    *lines, last = exports()["run"].decode().split("\n")
    assert not TARGETS["run"].run("\n".join([*lines, json.dumps(json.loads(last) | changes)]).encode())


def test_a_handoff_file_with_half_a_character_in_a_kind_is_refused():
    assert not TARGETS["handoff"].run(exports()["handoff"].replace(b'"kind": "artifact"', rb'"kind": "\ud83d"'))


def forged(event_type, changes):
    header, *items = map(json.loads, exports()["run"].decode().split("\n"))
    event = next(item for item in items if item.get("type") == event_type)
    event["body"] = json.dumps(json.loads(event["body"]) | changes)
    header["hash"] = header["run"]
    for item in (item for item in items if "seq" in item):
        item["hash"] = header["hash"] = chain_hash(header["hash"], item["seq"], item["type"], item["at"], item["body"])
    return list(map(json.dumps, [header, *items]))


@pytest.mark.parametrize(
    ("event_type", "changes", "cause"),
    [
        ("entry", {"origin": 7}, "origin cannot be 7"),
        ("started", {"settings": {"log_only": "no"}}, "settings.log_only cannot be 'no'"),
        ("started", {"settings": {"tools": {"pay": {"fresh_for": "1"}}}}, "tools.pay.fresh_for cannot be '1'"),
        ("sent", {"pattern": "all"}, "pattern cannot be 'all'"),
        ("sent", {"parent": "h1"}, "h1"),
        ("approved", {"call": "c99"}, "no entry 'c99'"),
        ("base", {"seed": 1000}, "event 1000 is not an earlier base"),
        ("claimed", {"base": 1}, "event 1 is not an earlier base"),
        ("claimed", {"manifest": [["r1"]]}, "manifest.0.1 is missing"),
        ("sent", {"hop": 1.0}, "hop cannot be 1.0"),
        ("sent", {"hop": True}, "hop cannot be True"),
        ("sent", {"hop": 2**63}, "hop cannot be 9223"),
        ("sent", {"backoff": 10**400}, "backoff cannot be 1000"),
        ("sent", {"chain": "triage"}, "chain cannot be 'triage'"),
        ("sent", {"chain": {"triage": 1}}, "chain cannot be"),
        ("sent", {"pattern": "\ud83d"}, "pattern cannot be"),
    ],
)
def test_an_event_that_would_fail_when_used_is_refused_by_name(event_type, changes, cause):
    with passdown.connect(":memory:") as store:
        with pytest.raises(passdown.PassdownError, match=cause):
            store.import_run(forged(event_type, changes))
        assert store.runs() == []


def test_a_field_from_a_later_release_is_imported():
    with passdown.connect(":memory:") as store:
        assert store.import_run(forged("sent", {"priority": 3})).ledger()


def test_half_a_character_in_a_text_or_a_key_is_imported():
    with passdown.connect(":memory:") as store:
        changes = {"reason": "cut \ud83d", "token_limits": {"\ud83d": 5}, "\ud83d": 1}
        assert store.import_run(forged("sent", changes)).ledger()[0].reason == "cut \ud83d"
