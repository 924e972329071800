"""What the tests of runs share."""

import cProfile
import pstats
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

REQUEST = "Order A-1001 arrived damaged. Refund it and arrange pickup."
LIMIT = "Never refund more than $200 without manager approval."
TERMS = {
    "prerequisite": "a manager approves the refund",
    "authority": "manager",
    "fallback": "tell the customer that the refund is in review",
    "consequence": "no refund is issued",
}


class Clock:
    def __init__(self):
        self.now = 1_800_000_000.0

    def __call__(self):
        return self.now

    def advance(self, seconds):
        self.now += seconds


class Tool:
    """A tool that counts how often it really ran."""

    def __init__(self, name, result="fine"):
        self.__name__, self.result, self.ran = name, result, 0

    def __call__(self, **args):
        self.ran += 1
        if isinstance(self.result, BaseException):
            raise self.result
        return self.result


def refund_limit(owner, text=LIMIT, **changes):
    return owner.rule(text, **{**TERMS, "blocks": "issue_refund", "when": "args.amount > 200", **changes})


def hop(store, sender, receiver, task="Carry on", **options):
    """Hand off and claim."""
    sent = sender.hand_off(receiver, task, **options)
    return store.claim(receiver, handoff=sent)


def at_once(count, work):
    """Call `work(number)` in that many threads, released together."""
    barrier = threading.Barrier(count)

    def released(number):
        barrier.wait()
        return work(number)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(released, range(count)))


def start_python(code, *args, **options):
    command = [sys.executable, "-c", textwrap.dedent(code), *map(str, args)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)


def run_python(code, *args, status=0, **options):
    with start_python(code, *args, **options) as process:
        output = process.communicate(timeout=120)[0]
    assert process.returncode == status
    return output.strip()


def python_calls(work):
    """A measure of cost that does not depend on how busy the machine is."""
    with cProfile.Profile() as profile:
        work()
    return pstats.Stats(profile).total_calls
