"""What each release stored opens whole, and the work in it can go on. The saved files never change."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import passdown
from passdown.interchange import open_handoff
from passdown.server import tokens
from passdown.storage.schema import MIGRATIONS
from tests.formats.contents import FINISHED, OPEN, contents
from tests.postgres import cluster, url  # noqa: F401
from tests.runs.story import LIMIT

pytestmark = pytest.mark.parametrize("number", range(1, len(MIGRATIONS) + 1))


def saved(number, name):
    return gzip.decompress((Path(__file__).with_name(str(number)) / f"{name}.gz").read_bytes())


def expected_of(number, back_end):
    return json.loads(saved(number, "expected.json"))[back_end]


def as_far_as(earlier, value):
    """A later version may add keys."""
    if isinstance(earlier, dict) and isinstance(value, dict):
        return {key: as_far_as(earlier[key], item) for key, item in value.items() if key in earlier}
    if isinstance(earlier, list) and isinstance(value, list) and len(earlier) == len(value):
        return list(map(as_far_as, earlier, value))
    return value


def assert_whole_and_usable(store, expected):
    assert as_far_as(expected["contents"], contents(store)) == expected["contents"]
    assert store.verify() == []

    run, delivery = store.find("ticket-17"), store.claim("shipping")
    assert LIMIT in delivery.brief.text
    assert "Carrier status API" in delivery.brief.text
    shipping = delivery.accept()
    assert shipping.check("book_pickup").allowed
    assert shipping.check("send_voucher").allowed
    assert not shipping.check("notify_depot", {"depot": 7}).allowed
    denied = shipping.check("issue_refund", {"amount": 900})
    assert denied.id in [escalation["about"] for escalation in expected["contents"][OPEN]["escalations"]]
    run.approve(denied, by="manager")
    assert shipping.check("issue_refund", {"amount": 900}).allowed
    assert shipping.budget().tokens == 48_800
    delivery.done("Booked")
    assert run.agent("triage").hand_off("refunds", "Refund order A-1001", key="refund").duplicate
    assert store.verify() == []


@pytest.mark.parametrize("back_end", ["sqlite", "postgres"])
def test_a_store_opens(number, back_end, tmp_path, request):
    if back_end == "sqlite":
        place = tmp_path / "store.db"
        place.write_bytes(saved(number, "store.db"))
    else:
        server = request.getfixturevalue("cluster")
        place = server.empty()
        server.run("psql", "--set=ON_ERROR_STOP=1", place, stdin=saved(number, "postgres.sql").decode())
    expected = expected_of(number, back_end)
    with passdown.connect(place, clock=lambda: expected["now"]) as store:
        assert tokens.authenticate(store, expected["token"]).principal.authorities == ("manager",)
        assert_whole_and_usable(store, expected)


def test_an_export_opens(number, url):  # noqa: F811
    expected = expected_of(number, "sqlite")
    with passdown.connect(url, clock=lambda: expected["now"]) as store:
        for run_id in (OPEN, FINISHED):
            store.import_run(saved(number, f"{run_id}.jsonl").decode().splitlines())
        assert_whole_and_usable(store, expected)


def test_a_handoff_file_opens(number, tmp_path):
    (tmp_path / "handoff.json").write_bytes(content := saved(number, "handoff.json"))
    file, written = open_handoff(tmp_path / "handoff.json"), json.loads(content)
    assert file.brief.text == written["brief"]["text"]
    assert as_far_as(written["handoff"], file.handoff.to_json()) == written["handoff"]
    assert [entry.to_json() for entry in file.entries if entry.kind != "rule"] == written["entries"]
    assert not file.check("issue_refund", {"amount": 450}).allowed


def test_a_damaged_run_does_not_keep_a_store_shut(number, tmp_path):
    (place := tmp_path / "store.db").write_bytes(saved(number, "store.db"))
    with closing(sqlite3.connect(place)) as connection, connection:
        connection.execute("UPDATE events SET body = '{}' WHERE run = 2 AND seq = 2")
    with passdown.connect(place) as store:
        assert [(each.run_id, each.seq) for each in store.verify()] == [(FINISHED, 2)]
        assert [each.id for each in store.runs(query="Tromsø")] == [OPEN]
