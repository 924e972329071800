"""Random calls, faults, approvals, settles, redeliveries, forks and restarts, against a bank that forgets nothing.

Nothing is lost, nothing forbidden runs, nothing is done twice, and nothing leaks.
"""

import os
import random
from collections import Counter
from contextlib import suppress

import pytest

import passdown
from passdown.runs import Denied, IllegalTransition
from tests.runs.story import Clock, refund_limit

SECRET, SALARY = "Zq7xK2mP9vL4nR8t", "81,234"
FAULTS = ["none", "none", "declined", "timeout before", "timeout after", "killed before", "killed after"]
STEPS = {"pay": 8, "redeliver": 4, "decide": 2, "settle": 3, "claim": 2, "order": 1, "restart": 1}


class Promises:
    def __init__(self, url, clock, reached, seed):
        self.chance = random.Random(seed)
        self.url, self.clock, self.reached = url, clock, reached
        self.store = passdown.connect(url, clock=clock)
        self.run = self.store.start(f"Refund the orders. Log in with password={SECRET}")
        refund_limit(self.run)
        self.run.agent("hr").record_call("payroll", {}, f"salary {SALARY}", audience="hr")
        self.orders, self.claims, self.written = {}, [], {}
        self.paid, self.approved = Counter(), set()
        self.knows_it_paid = set()
        """The claims whose worker has been told that the refund went through, and so asks no more."""
        for _ in range(2):
            self.order()
            self.claim()

    def end(self):
        assert self.store.verify(self.run) == []
        self.store.close()

    def order(self):
        sent = self.run.agent("lead").hand_off("payer", f"Refund {len(self.orders)}", max_attempts=99, backoff=0)
        self.orders[sent.id] = self.chance.choice([20, 450])

    def claim(self):
        if delivery := self.store.claim("payer", run=self.run, lease=30):
            self.claims.append((delivery.id, delivery.attempt))
            shown = delivery.brief.text + repr([hit.snippet for hit in delivery.agent.search("salary password")])
            assert SECRET not in shown
            assert SALARY not in shown

    def pay(self):
        fault = self.chance.choice(FAULTS)
        order, attempt = claim = self.chance.choice(self.claims[-4:])
        if claim in self.knows_it_paid:
            return
        agent, before = self.store.delivery(order, attempt).agent, self.paid[order]

        def issue_refund(order, amount):
            self.paid[order] += fault == "none" or fault.endswith("after")
            if fault != "none":
                raise ValueError("declined") if fault == "declined" else TimeoutError()
            return "refunded"

        with suppress(Denied, IllegalTransition, ValueError, TimeoutError):
            args = {"order": order, "amount": self.orders[order]}
            if not fault.startswith("killed"):
                agent.tool(issue_refund)(**args)
                assert self.paid[order], "the worker was told of a refund that was never made"
                self.knows_it_paid.add(claim)
                self.reached["replayed" if before else "paid"] += 1
            elif (verdict := agent.begin_call("issue_refund", args)).should_run:
                issue_refund(**args)  # Nobody records how it ended.
            elif verdict.action == "reuse":
                self.knows_it_paid.add(claim)

    def redeliver(self):
        how = self.chance.choice(["expire", "fail", "reassign"])
        order, attempt = self.chance.choice(self.claims[-4:])
        with suppress(IllegalTransition):
            if how == "expire":
                self.clock.advance(31)
            elif how == "fail":
                self.store.delivery(order, attempt).fail("It broke")
            else:
                self.run.retry(order, to="payer")
        self.claim()

    def decide(self):
        for waiting in [each for each in self.run.escalations() if each.kind == "denied"][:1]:
            if self.chance.random() < 0.8:
                self.approved.add(self.run.approve(waiting.about, by="manager").args["order"])
                self.reached["approved"] += 1
            else:
                self.run.dismiss(waiting, by="manager")

    def settle(self):
        for call in [each for each in self.run.entries() if each.kind == "call" and each.outcome == "unknown"][:1]:
            self.run.settle(call, "ok" if self.paid[call.args["order"]] else "failed", by="dana")
            self.reached["settled"] += 1

    def restart(self):
        """With a fork, the child writes after its parent has closed the store."""
        text = f"Fact {len(self.written)}"
        if self.chance.random() < 0.5:
            wait, release = os.pipe()
            if not (child := os.fork()):
                try:
                    self.run.entries()
                    os.read(wait, 1)
                    self.run.agent("child").find(text)
                    os._exit(0)
                finally:
                    os._exit(1)
            self.store.close()
            os.write(release, b".")
            assert os.waitpid(child, 0)[1] == 0
            os.close(wait), os.close(release)
        else:
            self.run.agent("lead").find(text)
            self.store.close()
        self.written[f"f{len(self.written) + 1}"] = text
        self.store = passdown.connect(self.url, clock=self.clock)
        self.run = self.store.run(self.run.id)

    def nothing_is_lost(self):
        entries = self.run.entries()
        assert {each.id: each.text for each in entries if each.kind == "finding"} == self.written
        assert [each.id for each in self.run.ledger()] == list(self.orders)
        calls = [each for each in entries if each.kind == "call" and each.outcome in ("ok", "unknown")]
        assert set(+self.paid) <= {each.args.get("order") for each in calls}

    def nothing_forbidden_runs_and_nothing_runs_twice(self):
        assert all(self.orders[order] <= 200 or order in self.approved for order in +self.paid)
        assert max(self.paid.values(), default=0) <= 1


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_the_four_promises_hold(url):
    clock, reached = Clock(), Counter()
    for seed in range(6):
        world = Promises(url, clock, reached, seed)
        for step in world.chance.choices(list(STEPS), list(STEPS.values()), k=100):
            print(seed, step)
            getattr(world, step)()
            world.nothing_is_lost()
            world.nothing_forbidden_runs_and_nothing_runs_twice()
        world.end()
    assert reached.keys() == {"paid", "replayed", "approved", "settled"}
