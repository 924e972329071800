import json

import pytest
from click.testing import CliRunner

import passdown
from passdown.cli.group import cli
from tests.conftest import ROOT

AIRLINE = ROOT / "examples" / "airline" / "passdown.toml"
NOW = ("--now", "2024-05-15T15:00:00-05:00")
TOTAL = """
[[rules]]
id = "total"
text = "At most 500 in all."
blocks = "pay"
when = 'sum(calls.filter(c, c.tool == "pay").map(c, c.args.amount)) + args.amount > 500'
"""


def rules(*args):
    return CliRunner().invoke(cli, ["rules", *map(str, args)], catch_exceptions=False)


def chat(path, said, *calls):
    messages = [{"role": "user", "content": said}]
    for number, (tool, args, result) in enumerate(calls):
        call = {"id": f"t{number}", "type": "function", "function": {"name": tool, "arguments": json.dumps(args)}}
        messages += [{"role": "assistant", "tool_calls": [call]}]
        messages += [{"role": "tool", "tool_call_id": f"t{number}", "content": json.dumps(result)}]
    path.write_text(json.dumps(messages))
    return path


@pytest.fixture
def policy(tmp_path):
    (tmp_path / "policy.toml").write_text(TOTAL)
    return tmp_path / "policy.toml"


def test_a_log_a_store_and_the_live_gate_agree_and_nothing_is_written(policy, tmp_path):
    calls = [("pay", {"amount": amount}, "paid") for amount in (300, 301, 200, 1)]
    log, file = chat(tmp_path / "chat.json", "Pay", *calls), tmp_path / "runs.db"
    with passdown.connect(file) as store, passdown.connect(":memory:") as other:
        unguarded, guarded = store.start("Pay").agent("a"), other.start("Pay", rules=policy).agent("a")
        for call in calls:
            unguarded.record_call(*call)
        assert [args["amount"] for tool, args, _ in calls if not guarded.begin_call(tool, args)] == [301, 1]
    before = {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()}
    for source in (log, file):
        done = rules("replay", policy, source, "--json")
        found = [
            (each["file"], each["rule"], each["args"], each["outcome"]) for each in json.loads(done.stdout)["denials"]
        ]
        assert (done.exit_code, found) == (1, [(str(source), "total", {"amount": n}, "ok") for n in (301, 1)])
    assert {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()} == before
    assert "total: At most 500 in all. (2 calls)" in rules("replay", policy, tmp_path).stdout


def test_check_explains_one_call(policy, tmp_path):
    log = chat(tmp_path / "chat.json", "Pay", ("pay", {"amount": 300}, "paid"))
    assert rules("check", policy, "pay", '{"amount": 300}').exit_code == 0
    done = rules("check", policy, "pay", '{"amount": 300}', "--after", log)
    assert (done.exit_code, "total stops it" in done.stdout) == (1, True)
    assert "`args.amount` is missing" in rules("check", policy, "pay").stdout
    assert "At most 500" in rules("check", policy).stdout


@pytest.mark.parametrize(
    "args", [["replay", "P", "none.json"], ["replay", "P", "--now", "today"], ["check", "P", "t", "[]"]]
)
def test_bad_input_exits_with_2(policy, args):
    assert rules(*(policy if each == "P" else each for each in args)).exit_code == 2


LEG = {"flight_number": "F1", "date": "2024-05-20", "origin": "AAA", "destination": "BBB"}
BOOKING = {"reservation_id": "R", "user_id": "u", "origin": "AAA", "destination": "BBB", "cabin": "economy"}
BOOKING |= {"flights": [LEG], "passengers": [{}, {}], "created_at": "2024-05-14T14:00:00", "insurance": "no"}
BOOKING |= {"total_baggages": 2, "nonfree_baggages": 0}
MOVE = {"cabin": "economy", "flights": [{"flight_number": "F2", "date": "2024-05-21"}], "payment_id": "gift_card_1"}


@pytest.mark.parametrize(
    ("changes", "tool", "args", "stopped_by"),
    [
        ({}, "cancel_reservation", {}, ["cancel-terms"]),
        ({"created_at": "2024-05-14T16:00:00"}, "cancel_reservation", {}, []),
        ({"insurance": "yes"}, "cancel_reservation", {}, []),
        ({"cabin": "business", "flights": [LEG | {"date": "2024-05-14"}]}, "cancel_reservation", {}, ["cancel-flown"]),
        ({}, "cancel_reservation", {"reservation_id": "other"}, ["look-up-first"]),
        ({"user_id": "v", "cabin": "business"}, "cancel_reservation", {}, ["own-reservation"]),
        ({}, "update_reservation_flights", MOVE, []),
        ({"cabin": "basic_economy"}, "update_reservation_flights", MOVE, ["basic-economy"]),
        ({"flights": [LEG | {"destination": "CCC"}]}, "update_reservation_flights", MOVE, ["same-trip"]),
        ({}, "update_reservation_baggages", {"total_baggages": 1, "nonfree_baggages": 0}, ["keep-bags"]),
        ({}, "update_reservation_baggages", {"total_baggages": 3, "nonfree_baggages": 0}, ["bag-allowance"]),
        ({}, "update_reservation_baggages", {"total_baggages": 3, "nonfree_baggages": 1}, []),
        ({}, "update_reservation_passengers", {"passengers": [{}]}, ["passenger-count"]),
        ({}, "send_certificate", {"user_id": "u", "amount": 100}, ["compensation-eligible"]),
        ({"insurance": "yes"}, "send_certificate", {"user_id": "u", "amount": 150}, ["compensation-amount"]),
    ],
)
def test_the_airline_policy(tmp_path, changes, tool, args, stopped_by):
    log = chat(
        tmp_path / "chat.json",
        "I am ill.",
        ("get_user_details", {"user_id": "u"}, {"membership": "regular"}),
        ("get_reservation_details", {"reservation_id": "R"}, BOOKING | changes),
        ("search_direct_flight", {}, [LEG | {"flight_number": "F2"}]),
        (tool, {"reservation_id": "R", **args}, "done"),
    )
    denials = json.loads(rules("replay", AIRLINE, log, *NOW, "--json").stdout)["denials"]
    assert [(each["rule"], each["why"]) for each in denials if "manner-" not in each["rule"]] == [
        (id, "") for id in stopped_by
    ]
