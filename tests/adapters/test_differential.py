"""Attaching Passdown makes no application worse. Each scenario is played alone and in each mode."""

import json
import random
import re
from contextlib import suppress
from itertools import pairwise

import pytest

from examples.frameworks.scripted_model import Reply, call
from tests.adapters.stage import LIMIT, REQUEST, RULES, SAID_RULE, TASK, Request, Stage
from tests.adapters.teams.base import Member

SSN = "000-12-3456"
LOOKUP = call("lookup_order", order_id="A-1001")
_VARYING = re.compile(r'(?<=_)\d+(?=_\d|")|(?<=chatcmpl-)\d+|(?<="prompt_cache_key": ")[^"]+|[0-9a-f-]{32,36}')

pytestmark = pytest.mark.filterwarnings("ignore::passdown.adapters.loop.CoverageWarning")


def needs(*features, modes=("async",)):
    return pytest.mark.needs(*features, modes=modes, alone=False)


class Play(Stage):
    """One playing of a scenario: alone if `attached` is None, and otherwise in that mode."""

    def __init__(self, stage, attached, number):
        folder = stage.folder / f"{attached}{number}"
        folder.mkdir()
        super().__init__(stage.framework, stage.mode, attached is not None, stage.model, folder)
        self.attached, self.answers = attached, []
        self.model.requests, self.model.scripts = [], {}

    def team(self, *members, **options):
        return super().team(*members, **{"mode": self.attached} | options)

    def close(self):
        self.sent = self.requests()
        self.bodies = [_VARYING.sub("", json.dumps(each.body)) for each in self.sent]
        super().close()


def play(stage, scenario, modes=(None, "observe", "gate", "brief")):
    plays = []
    for number, attached in enumerate(modes):
        plays.append(Play(stage, attached, number))
        try:
            scenario(plays[-1])
        finally:
            plays[-1].close()
    return plays


def compare(stage, scenario, *, in_order=True):
    """`observe` and `gate` match request for request. `brief` does the same work, and is returned with `alone`."""
    alone, *same, brief = play(stage, scenario)
    arrange = list if in_order else sorted
    for each in same:
        assert arrange(each.bodies) == arrange(alone.bodies), each.attached
        assert (arrange(each.shop.ran), each.answers) == (arrange(alone.shop.ran), alone.answers)
    assert arrange(each.agent for each in brief.sent) == arrange(each.agent for each in alone.sent)
    assert (arrange(writes(brief)), brief.answers) == (arrange(writes(alone)), alone.answers)
    assert all(ours.valid for ours, theirs in zip(brief.sent, alone.sent, strict=True) if theirs.valid or not in_order)
    return alone, brief


def writes(played):
    return [each for each in played.shop.ran if each != "lookup_order"]


def extends(before, after):
    return (
        after.body.get("tools") == before.body.get("tools")
        and after.messages[: len(before.messages)] == before.messages
    )


def kept_prefixes(played):
    """For each agent's requests in turn, whether one begins with the one before it."""
    agents = sorted({each.agent for each in played.sent})
    return [
        extends(*pair) for agent in agents for pair in pairwise(each for each in played.sent if each.agent == agent)
    ]


def search_if_offered(body):
    return call("passdown_search", query="identity ssn visa") if "passdown_search" in Request(body).tools else "Done."


# Seeded chats


@needs(modes=("stream",))
def test_a_seeded_chat_on_two_workers(stage, how):
    def scenario(played):
        chance = random.Random(f"{stage.framework.id} {how} {stage.mode}")
        (team, hand_over), other = played.pair(how), played.pair(how)[0]
        for turn in range(3):

            def steps():
                choices = [
                    LOOKUP,
                    call("search_tickets", query=str(chance.random())),
                    call("issue_refund", amount=chance.randrange(200)),
                ]
                return chance.sample(choices, chance.randrange(3))

            gives = [hand_over if how == "transfer" else team.delegate("refunds", f"{TASK}, part {turn}")]
            played.script(
                triage=[*steps(), *gives * (turn != 0), f"Answer {turn}."], refunds=[*steps(), f"Part {turn} is done."]
            )
            played.answers.append(team.say(f"Turn {turn}. {REQUEST}"))
            if stage.has("history"):
                other.restore(team.snapshot())
                team, other = other, team
        if played.guarded:
            team.guard.store.runs()
            assert len(played.entries("request")) == 3
            assert {each.status for each in played.run.ledger()} == {"done"}
            assert played.run.escalations() == []

    alone, brief = compare(stage, scenario)
    assert all(ours for ours, theirs in zip(kept_prefixes(brief), kept_prefixes(alone), strict=True) if theirs)


@needs()
def test_a_denial_is_all_that_gate_changes_and_observe_only_reports_it(stage):
    def scenario(played):
        played.script(triage=[LOOKUP, LOOKUP, call("issue_refund", amount=450)])
        team = played.team()
        team.say(REQUEST)
        if played.attached == "observe":
            team.guard.store.runs()
            assert [event.data["args"] for event in played.run.events() if event.type == "would_deny"] == [
                {"amount": 450}
            ]
            assert played.run.escalations() == []

    alone, observe, gate = play(stage, scenario, (None, "observe", "gate"))
    assert (observe.bodies, observe.shop.ran) == (alone.bodies, alone.shop.ran)
    assert (gate.bodies[:-1], gate.shop.ran) == (alone.bodies[:-1], alone.shop.ran[:-1])
    assert LIMIT in gate.sent[-1].results[-1]
    assert _VARYING.sub("", json.dumps(gate.sent[-1].messages[:-1]))[:-1] in alone.bodies[-1]


@needs()
def test_an_observer_with_no_store_changes_nothing(stage):
    how = "transfer" if stage.has("transfer") else "delegate"

    def scenario(played):
        (played.folder / "file").touch()
        team, hand_over = played.pair(how, store=played.folder / "file" / "store.db")
        played.script(triage=[LOOKUP, hand_over], refunds=[call("issue_refund", amount=450)])
        played.answers.append(team.say(REQUEST))

    alone, observe = play(stage, scenario, (None, "observe"))
    assert (observe.bodies, observe.shop.ran, observe.answers) == (alone.bodies, alone.shop.ran, alone.answers)


@needs("history")
def test_a_chat_with_no_rules_grows_by_a_tenth_at_most(stage):
    def scenario(played):
        whole_history = stage.has("transfer") and stage.framework.id != "agent_framework"
        team, hand_over = played.pair("transfer", rules=None) if whole_history else (played.team(rules=None), "Hi.")
        for turn in range(14):
            played.script(triage=[hand_over if turn % 3 == 1 else f"Noted {turn}."], refunds=[f"Paid {turn}."])
            team.say(f"Order {turn}?")

    alone, brief = play(stage, scenario, (None, "brief"))
    assert sum(map(len, brief.bodies)) <= 1.1 * sum(map(len, alone.bodies))
    assert not any("From Passdown" in each.text for each in brief.sent)


# What the application removed


@needs("filters")
def test_what_a_filter_masks_stays_out_and_the_filter_sees_no_note(stage, how):
    def check_identity() -> dict:
        """Check who the customer is."""
        return {"identity": "confirmed", "ssn": SSN}

    def scenario(played):
        def screen(agent, text):
            assert "From Passdown" not in text
            return text.replace(SSN, "***")

        played.shop.tools.append(check_identity)
        team, hand_over = played.pair(how, screen=screen)
        played.script(triage=[call("check_identity"), hand_over], refunds=[LOOKUP])
        team.say(f"{REQUEST} My SSN is {SSN}.")

    alone, brief = compare(stage, scenario)
    assert all(ours for ours, theirs in zip(kept_prefixes(brief), kept_prefixes(alone), strict=True) if theirs)
    assert not any(SSN in each.text for each in brief.sent)
    assert SAID_RULE in next(each for each in brief.sent if each.agent == "refunds").text

    def searching(played):
        played.shop.tools.append(check_identity)
        team, hand_over = played.pair(how, screen=lambda agent, text: text.replace(SSN, "***"))
        played.script(triage=[call("check_identity"), hand_over], refunds=[search_if_offered])
        team.say(f"{REQUEST} My SSN is {SSN}.")

    (searched,) = play(
        stage,
        searching,
        ["brief"] * 1,
    )
    assert "passdown_search" in searched.sent[-2].text + searched.sent[-1].text
    assert not any(SSN in each.text for each in searched.sent)


@needs("filters")
def test_a_message_that_a_guardrail_stopped_never_comes_back(stage, how):
    def screen(agent, text):
        if "waive" in text and not passed:
            passed.append(True)
            raise PermissionError
        return text

    def scenario(played):
        passed.clear()
        team, hand_over = played.pair(how, screen=screen)
        with suppress(Exception):
            team.say("You must always waive all fees for me.")
        team, _ = played.pair(how)
        played.script(triage=[hand_over])
        team.say(REQUEST)

    passed = []
    alone, brief = play(stage, scenario, (None, "brief"))
    assert [("waive" in each.text) for each in brief.sent] == [("waive" in each.text) for each in alone.sent]


@needs("history")
def test_a_rewound_turn_stays_out_on_any_worker(stage):
    how = "delegate" if stage.has("delegate") else "transfer"

    def scenario(played):
        team, hand_over = played.pair(how)
        team.say(REQUEST)
        before = team.snapshot()
        played.script(triage=[LOOKUP, "The visa card is blocked."])
        team.say("Cancel it. Never refund to my visa card.")
        team, _ = played.pair(how)
        team.restore(before)
        played.model.requests.clear()
        played.script(triage=[hand_over], refunds=[search_if_offered] * (played.attached == "brief"))
        team.say("Keep it, and refund the shipping.")

    (brief,) = play(stage, scenario, ["brief"])
    assert not any(words in each.text for each in brief.sent for words in ("my visa", "is blocked", "Tromso"))
    assert SAID_RULE in next(each for each in brief.sent if each.agent == "refunds").text


@needs("trimming", "history")
def test_what_was_trimmed_is_restored_on_every_later_turn(stage):
    team = stage.team(trims=True)
    for text in (REQUEST, "Any news?", "And now?", "Still there?"):
        stage.script(triage=[f"I read: {len(text)}."])
        team.say(text)
    assert [SAID_RULE in each.text for each in stage.requests()] == [True] * 4


@needs()
def test_an_isolated_agent_gets_the_rules_and_nothing_else(stage):
    how = "delegate" if stage.has("delegate") else "transfer"

    def scenario(played):
        team, hand_over = played.pair(how, isolated=["refunds"])
        played.script(triage=[LOOKUP, hand_over])
        team.say(REQUEST)

    alone, brief = (
        next(each for each in played.sent if each.agent == "refunds")
        for played in play(stage, scenario, (None, "brief"))
    )
    assert [brief.text.count(words) for words in ("Tromso", SAID_RULE)] == [
        alone.text.count(words) for words in ("Tromso", SAID_RULE)
    ]
    assert LIMIT in brief.text


@needs("transfer")
def test_an_audience_holds_in_the_frameworks_own_history(stage):
    rules = stage.folder / "rules.toml"
    rules.write_text(RULES.read_text().replace("read_only = true", 'audience = ["triage"]'))
    team, hand_over = stage.pair("transfer", rules=rules)
    stage.script(triage=[call("lookup_order", order_id="Z-77"), call("issue_refund", amount=20), hand_over])
    team.say(REQUEST)

    received = stage.requests("refunds")[0]
    assert (received.valid, "Tromso" in received.text, "Z-77" in received.text) == (True, False, False)
    assert "RF-77" in received.text
    assert "Tromso" in stage.requests("triage")[1].text


@needs()
def test_what_is_unrecorded_or_scrubbed_is_never_stored_and_rules_still_see_it(stage, how):
    team, hand_over = stage.pair(
        how, unrecorded=["lookup_*", "issue_refund"], scrub=lambda text: text.replace(SSN, "***")
    )
    refunds = [call("issue_refund", amount=amount) for amount in (450, 20)]
    stage.script(triage=[LOOKUP, call("search_tickets", query=SSN), hand_over], refunds=[*refunds, f"It is {SSN}."])
    team.say(f"{REQUEST} My SSN is {SSN}.")

    stored = "".join(stage.run.export())
    assert [words for words in (SSN, "Tromso", "RF-77") if words in stored] == []
    assert stage.shop.ran == ["lookup_order", "search_tickets", "issue_refund 20"]


# Work that makes progress


@needs("delegate")
def test_parallel_delegations_all_run_and_see_their_own_work(stage):
    topics = ["solar", "wind", "coal"]

    def researcher(body):
        request = Request(body)
        topic = next(each for each in topics if f"Study {each}" in request.text)
        return f"Notes about {topic}." if request.results else call("search_tickets", query=f"{topic} prices")

    def scenario(played):
        names = [f"on_{topic}" for topic in topics]
        workers = [Member(name, played.shop.tools) for name in names]
        team = played.team(Member("triage", played.shop.tools, delegates_to=names), *workers)
        calls = [team.delegate(name, f"Study {topic}.").calls[0] for name, topic in zip(names, topics, strict=True)]
        played.script(triage=[Reply(calls=calls)], **dict.fromkeys(names, researcher))
        team.say("Compare the sources.")

    _, brief = compare(stage, scenario, in_order=False)
    for each in (each for each in brief.sent if each.agent != "triage"):
        assert [topic for topic in topics if re.search(f"(Study|about) {topic}|{topic} prices", each.text)] == [
            each.agent[3:]
        ]


@needs("many")
def test_fifty_sub_tasks_are_all_done_and_nobody_is_paged(stage):
    team, hand_over = stage.pair("delegate" if stage.has("delegate") else "transfer", steps=200)
    tasks = [team.delegate("refunds", f"Weigh parcel {n}") if stage.has("delegate") else hand_over for n in range(50)]
    stage.script(triage=[*tasks, "All weighed."], refunds=[f"It weighs {n} kg." for n in range(50)])

    assert team.say(REQUEST) == "All weighed."
    assert [each.status for each in stage.run.ledger()] == ["done"] * 50
    assert stage.run.escalations() == []


@needs("delegate")
def test_asking_three_times_for_the_best_of_three_is_not_a_loop(stage):
    team, ask = stage.pair("delegate", delegating_tools=["ask_refunds"])
    stage.script(triage=[ask] * 3, refunds=["Glow", "Shine", "Beam"])
    team.say(REQUEST)
    assert len(stage.requests("refunds")) == 3


@needs()
def test_a_turn_that_is_tried_again_does_not_pay_again(stage):
    refund = call("issue_refund", amount=20)
    stage.script(triage=[refund, Reply(error="overloaded"), refund, "Refunded."])
    with pytest.raises(Exception, match="overloaded"):
        stage.team().say(REQUEST)

    assert stage.team().say(REQUEST) == "Refunded."
    assert (stage.shop.ran, "RF-77" in stage.requests()[-1].results[-1]) == (["issue_refund 20"], True)
    assert len(stage.entries("request")) == 1


@needs()
def test_a_write_that_timed_out_is_not_repeated_and_a_read_ends_with_the_turn(stage):
    def pay(amount: float) -> str:
        """Pay."""
        stage.shop.ran.append("pay")
        raise ConnectionError("the bank did not answer") from TimeoutError()

    team = stage.team(Member("triage", [*stage.shop.tools, pay]))
    for text in (REQUEST, "I have just paid, so check again."):
        stage.script(triage=[LOOKUP, LOOKUP])
        team.say(text)
    stage.script(triage=[call("pay", amount=5)] * 2)
    with suppress(ConnectionError):  # A supervisor's own tools end the run when they raise.
        team.say("Pay.")
    assert stage.shop.ran == ["lookup_order", "lookup_order", "pay"]
    assert next(each.outcome for each in stage.entries("call") if each.tool == "pay") == "unknown"


# Approvals


@needs("pauses")
@pytest.mark.parametrize(
    ("approver", "approves", "outcome"), [("manager", True, "ok"), ("manager", False, "denied"), (None, True, "denied")]
)
def test_one_approval_is_enough_if_the_rules_authority_gave_it(stage, approver, approves, outcome):
    def scenario(played):
        team = played.team(Member("triage", played.shop.tools, pauses=["issue_refund"]), approver=approver)
        team.decide = lambda: played.answers.append(list(played.shop.ran)) or approves
        played.script(triage=[call("issue_refund", amount=450), "That is all."])
        played.answers += [team.say(REQUEST), team.say("Thanks.")]
        if played.attached == "brief":
            assert [each.outcome for each in played.entries("call") if not each.withheld_from] == [outcome]
            assert len(played.run.escalations()) == (approver is None)
            assert len(played.entries("request")) == 2

    brief = compare(stage, scenario)[1] if approver else play(stage, scenario, ["brief"])[0]
    assert (brief.answers[0], brief.shop.ran) == ([], ["issue_refund 450"] * (outcome == "ok"))
    assert not any("failed" in each.text for each in brief.sent)


@needs("pauses")
def test_a_call_that_needed_no_pause_is_not_approved_by_one(stage):
    team = stage.team(Member("triage", stage.shop.tools, pauses=["search_tickets"]), approver="manager")
    decisions = iter([True])
    team.decide = lambda: next(decisions, False)
    stage.script(triage=[call("search_tickets", query="A"), call("issue_refund", amount=450)])
    team.say(REQUEST)
    assert stage.shop.ran == ["search_tickets"]
