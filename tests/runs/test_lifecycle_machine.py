"""Random workers, senders and people against one run."""

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

import passdown
from passdown.runs import HandoffRefused, IllegalTransition
from tests.runs.story import Clock

agents = st.sampled_from(["a", "b"])
picks = st.integers(0, 50)
MOVES = {
    "accept": lambda delivery: delivery.accept(),
    "renew": lambda delivery: delivery.renew(),
    "done": lambda delivery: delivery.done("Done"),
    "fail": lambda delivery: delivery.fail("Broke"),
    "give up": lambda delivery: delivery.fail("Hopeless", retry=False),
    "reject": lambda delivery: delivery.reject("Not mine"),
    "ask": lambda delivery: delivery.ask("Which?"),
    "pass on": lambda delivery: delivery.pass_on("b"),
}


class Lifecycle(RuleBasedStateMachine):
    def __init__(self, store, clock):
        super().__init__()
        self.store, self.clock = store, clock
        self.run = store.start("Work")
        self.ledger = {}
        self.deliveries = []
        self.holders = {}
        """The model: for each handoff, the one delivery that may move it, and when its lease ends."""
        self.finished = {}
        self.send("a", "return", 2, "b")

    @rule(
        receiver=agents,
        then=st.sampled_from(["return", "finish", "b"]),
        attempts=st.integers(1, 3),
        fallback=st.none() | agents,
    )
    def send(self, receiver, then, attempts, fallback):
        options = {"then": then, "max_attempts": attempts, "fallback": fallback, "force": True, "pickup_within": 50}
        self.run.request("More")
        self.run.agent("lead").hand_off(receiver, "Work", **options)

    @rule(receiver=agents)
    def claim(self, receiver):
        ready = [each for each in self.ledger.values() if each.status == "sent" and each.due <= self.clock()]
        delivery = self.store.claim(receiver, run=self.run, lease=30)
        assert delivery or not any(each.receiver == receiver for each in ready)
        if delivery:
            assert delivery.id not in self.finished
            assert self.holders.get(delivery.id, (None, 0))[1] <= self.clock()
            self.holders[delivery.id] = (delivery, self.clock() + 30)
            self.deliveries.append(delivery)

    @precondition(lambda self: self.deliveries)
    @rule(pick=picks, move=st.sampled_from(sorted(MOVES)))
    def work(self, pick, move):
        delivery = self.deliveries[-1 - pick % min(4, len(self.deliveries))]
        holder, until = self.holders.get(delivery.id, (None, 0))
        try:
            MOVES[move](delivery)
        except IllegalTransition:
            assert holder is not delivery or until <= self.clock()
        except HandoffRefused:
            assert holder is delivery
        else:
            assert holder is delivery
            if move == "renew":
                self.holders[delivery.id] = (delivery, self.clock() + 30)
            elif move != "accept":
                del self.holders[delivery.id]

    @rule(pick=picks, action=st.sampled_from(["cancel", "reassign", "answer"]))
    def step_in(self, pick, action):
        chosen = list(self.ledger.values())[pick % len(self.ledger)]
        if action == "answer":
            if chosen.question:
                self.run.answer(chosen.question, "That one")
                assert self.run.delegation(chosen).status == "sent"
            return
        act = self.run.cancel if action == "cancel" else lambda handoff: self.run.retry(handoff, to="a")
        if chosen.open:
            act(chosen)
            self.holders.pop(chosen.id, None)
        else:
            with pytest.raises(IllegalTransition):
                act(chosen)

    @rule(seconds=st.sampled_from([1, 5, 31]))
    def pass_time(self, seconds):
        self.clock.advance(seconds)

    @invariant()
    def one_owner_and_nothing_reopens(self):
        self.ledger = {each.id: each for each in self.run.ledger()}
        for each in self.ledger.values():
            under_way = [attempt for attempt in each.attempts if attempt.ending is None]
            assert len(under_way) == (each.status in ("delivered", "processing"))
            assert [attempt.ending for attempt in each.attempts].count("done") == (each.status == "done")
            if not each.open or each.id in self.finished:
                assert self.finished.setdefault(each.id, (each.status, each.attempts)) == (each.status, each.attempts)
                self.holders.pop(each.id, None)
            # Open work is claimable, or will be, or someone has been told about it.
            assert not each.open or each.due or {each.id, each.question} & {x.about for x in self.run.escalations()}
        summary, still_open = self.run.summary(), [each for each in self.ledger.values() if each.open]
        assert summary.open_handoffs == len(still_open)
        assert summary.owner == still_open[-1].owner if still_open else summary.owner

    def teardown(self):
        assert self.store.verify(self.run) == []
        self.store.delete(self.run)


def test_the_lifecycle_keeps_its_promises(url):
    clock = Clock()
    with passdown.connect(url, clock=clock) as store:
        options = settings(max_examples=30 if url.endswith(".db") else 12, stateful_step_count=40)
        run_state_machine_as_test(lambda: Lifecycle(store, clock), settings=options)
