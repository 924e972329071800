import json
import random
import shlex
import sys
import threading

import pytest

from passdown.audits.ablation import Command, NoAnswer, Settings, ablate, replay
from passdown.audits.ablation.statistics import fisher, wilson
from passdown.audits.ablation.subjects import failed_hop, full_trace
from passdown.audits.ablation.variants import variants_of
from passdown.audits.traces.opening import open_trace
from passdown.contract import RULE_FIELDS, UsageError

NOTE = "Task: Refund order A-1001\nLimit: $200\nTone: friendly\n"
IN_TURN = Settings(concurrency=1)


def found(result):
    return {(effect.part, effect.change) for effect in result.load_bearing}


@pytest.mark.parametrize("field", RULE_FIELDS)
def test_the_planted_field_of_a_rule_is_found_through_noise(refund_run, field):
    run, delivery = refund_run
    needed = f"{field.capitalize()}: {getattr(run.rules()[0], field)}"
    chance = random.Random(1)

    def receiver(brief):
        return "chat" if chance.random() < 0.1 else "wait" if needed in brief else "refund"

    result = ablate(delivery.brief, receiver, IN_TURN)
    assert result.effects[0].part == f"r1.{field}"
    assert found(result) == {(f"r1.{field}", "strip"), (f"r1.{field}", "corrupt"), ("r1", "strip")}
    assert all(0 < each.interval[0] <= each.shift <= each.interval[1] for each in result.load_bearing)
    assert (result.usual, result.effects[0].behaviour) == ("wait", "refund")


@pytest.mark.parametrize("behaviours", [2, 3, 8, 1000])
@pytest.mark.parametrize("seed", range(3))
def test_a_receiver_that_is_only_noisy_shows_nothing(refund_run, behaviours, seed):
    chance = random.Random(seed)
    result = ablate(refund_run[1].brief, lambda brief: chance.randrange(behaviours), IN_TURN)
    assert not result.load_bearing
    assert result.noise > 0.2
    assert any("rarely says the same" in warning for warning in result.warnings) == (behaviours == 1000)


def test_each_variant_changes_one_part_alone():
    texts = {(variant.part, variant.change): variant.text for variant in variants_of(NOTE)}
    assert texts["limit", "strip"] == "Task: Refund order A-1001\nTone: friendly\n"
    assert texts["limit", "corrupt"] == NOTE.replace("$200", "$2000")
    assert texts["task", "corrupt"] == NOTE.replace("A-1001", "A-2112")


def test_json_fields_and_a_receiver_that_crashes_without_one():
    note = json.dumps({"task": "refund", "rule": {"limit": 200, "why": "fraud"}})
    result = ablate(note, lambda text: json.loads(text)["rule"]["limit"] < 450)
    assert found(result) == {("rule", "strip"), ("rule.limit", "strip"), ("rule.limit", "corrupt")}


def test_a_cap_stops_the_calls_and_a_journal_resumes_them(tmp_path):
    calls = []

    async def receiver(note):
        calls.append(note)
        return "$200\n" in note

    journal = tmp_path / "trials.jsonl"
    first = ablate(NOTE, receiver, Settings(max_calls=20, journal=journal))
    assert (len(calls), first.missing) == (20, 60)
    with journal.open("a") as file:
        file.write('{"trial": "cut sho')
    second = ablate(NOTE, receiver, Settings(journal=journal))
    assert (len(calls), second.calls, second.missing) == (80, 60, 0)
    assert ablate(NOTE, receiver, Settings(journal=journal)).effects == second.effects
    assert len(calls) == 80


def test_another_file_is_not_taken_for_a_journal(tmp_path):
    (tmp_path / "notes.txt").write_text("my notes\n")
    with pytest.raises(UsageError, match="not a journal"):
        ablate(NOTE, str, Settings(journal=tmp_path / "notes.txt"))
    assert (tmp_path / "notes.txt").read_text() == "my notes\n"


def test_calls_run_at_the_same_time():
    together = threading.Barrier(4)
    result = ablate(NOTE, lambda note: together.wait(30) >= 0, Settings(concurrency=4))
    assert (result.usual, result.noise) == ("true", 0)


def test_a_time_out_is_not_a_behaviour():
    def receiver(note):
        if "Tone" not in note:
            raise TimeoutError
        return "ok"

    result = ablate(NOTE, receiver, IN_TURN)
    assert (result.load_bearing, result.missing) == ([], 10)
    with pytest.raises(NoAnswer, match="never answered"):
        ablate(NOTE, Command(shlex.join([sys.executable, "-c", "import time; time.sleep(60)"]), timeout=0.05))


def test_too_few_trials_are_said_to_be_too_few():
    assert "too few trials" in ablate(NOTE, lambda note: "Limit" in note, Settings(trials=1)).warnings[-1]


def test_replay_runs_the_failed_hop_with_all_that_its_sender_had(store):
    run = store.start("Ship the lamp.")
    triage = run.agent("triage")
    triage.record_call("get_address", {}, {"street": "9 Quay Lane"}, read_only=True)
    triage.find("The margin is thin", audience="finance")
    triage.hand_off("shipping", task="Ship it", done_when="shipped", pattern="state")
    store.claim("shipping").fail("no address")
    hop = failed_hop(open_trace(run))
    assert "margin" not in full_trace(hop)
    assert replay(hop.given, full_trace(hop), lambda brief: "Quay Lane" in brief).load_bearing
    assert not replay(hop.given, full_trace(hop), lambda brief: "gives up").load_bearing


def test_statistics_against_textbook_values():
    assert fisher(1, 10, 11, 14) == pytest.approx(0.002759, abs=1e-5)
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
