"""The CPU that each adapter adds to a scripted pipeline of three agents, eight model calls and two handoffs.

python -m benchmarks.adapter_overhead [FRAMEWORK ...]

It measures the frameworks in the environment that runs it. The model's server is another process, so it is not counted.
"""

import logging
import multiprocessing
import statistics
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import tests.conftest  # noqa: F401  It turns each framework's telemetry off.
from examples.frameworks.scripted_model import ScriptedModel, call
from tests.adapters.frameworks import FRAMEWORKS
from tests.adapters.stage import REQUEST, RULES, Shop
from tests.adapters.teams.base import Member

ROUNDS = 21
WARM_UP = 3


def serve(pipe) -> None:
    model = ScriptedModel()
    pipe.send((model.url, model.origin))
    while (scripts := pipe.recv()) is not None:
        model.scripts, made, model.requests = scripts, len(model.requests), []
        pipe.send(made)


def pipeline(framework, server, options):
    """A team and its scripts. No call is denied or repeated, so the same work is done with and without Passdown."""
    tools, chained = Shop().tools, "transfer" in framework.has and "supervisor" not in framework.id
    route = "hands_to" if "transfer" in framework.has else "delegates_to"
    members = [
        Member("triage", tools, **{route: ["refunds"] if chained else ["refunds", "logistics"]}),
        Member("refunds", tools, ["logistics"] if chained else []),
        Member("logistics", tools),
    ]
    team = framework.load()(server, members, options, "async" if "async" in framework.modes else "sync")
    give = team.transfer if route == "hands_to" else lambda to: team.delegate(to, f"Deal with {to}")
    looking = [call("lookup_order", order_id="A-1001"), call("search_tickets", query="A-1001")]
    refunding = [call("search_tickets", query="refunds"), call("issue_refund", amount=20)]
    shipping = [call("search_tickets", query="pickup"), "Booked."]
    if chained:
        return team, {
            "triage": [*looking, give("refunds")],
            "refunds": [*refunding, give("logistics")],
            "logistics": shipping,
        }
    return team, {
        "triage": [*looking, give("refunds"), give("logistics")],
        "refunds": refunding[1:],
        "logistics": shipping[1:],
    }


def measure(framework, server, pipe, folder: Path) -> tuple[float, float]:
    options = {"store": folder / f"{framework.id}.db", "rules": RULES}
    sides = [pipeline(framework, server, each) for each in (None, options)]
    times: list[list[float]] = [[], []]
    for number in range(WARM_UP + ROUNDS):
        for (team, scripts), taken in zip(sides, times, strict=True):
            pipe.send(scripts)
            pipe.recv()
            start = time.process_time()
            team.say(REQUEST, f"chat-{number}")
            taken.append(time.process_time() - start)
            pipe.send({})
            if (made := pipe.recv()) != 8:
                sys.exit(f"{framework.id} made {made} model calls")
    for team, _ in sides:
        team.close()
    alone, guarded = (statistics.median(each[WARM_UP:]) for each in times)
    return alone, guarded


def main() -> None:
    logging.disable(logging.WARNING)
    pipe, theirs = multiprocessing.Pipe()
    multiprocessing.get_context("spawn").Process(target=serve, args=(theirs,), daemon=True).start()
    url, origin = pipe.recv()
    print("| Framework | Alone, ms | With Passdown, ms | Added |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for framework in FRAMEWORKS:
            if framework.id in (sys.argv[1:] or [framework.id]):
                alone, guarded = measure(framework, SimpleNamespace(url=url, origin=origin), pipe, Path(folder))
                print(
                    f"| {framework.id} | {alone * 1000:.0f} | {guarded * 1000:.0f} | {guarded / alone - 1:.0%} |",
                    flush=True,
                )
    pipe.send(None)


if __name__ == "__main__":
    main()
