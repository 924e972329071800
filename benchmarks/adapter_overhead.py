"""The CPU and input tokens that each adapter adds to a pipeline of three agents, eight model calls and two handoffs.

python -m benchmarks.adapter_overhead [FRAMEWORK ...]

It measures the frameworks in the environment that runs it. The model's server is another process, so it is not counted.
"""

import json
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
from passdown.briefs import estimate_tokens
from tests.adapters.frameworks import FRAMEWORKS
from tests.adapters.stage import REQUEST, RULES, Shop
from tests.adapters.teams.base import Member

ROUNDS = 21
WARM_UP = 3
CHAT_TURNS = 14
MODES = ("brief", "gate", "observe")


def input_tokens(body) -> int:
    """Passdown's estimate, for the messages, instructions and tool definitions."""
    parts = [body[key] for key in ("messages", "input", "instructions", "system", "tools") if key in body]
    return estimate_tokens(json.dumps(parts, ensure_ascii=False))


def serve(pipe) -> None:
    model = ScriptedModel()
    pipe.send((model.url, model.origin))
    while (scripts := pipe.recv()) is not None:
        model.scripts, made, model.requests = scripts, [input_tokens(body) for body in model.requests], []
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


def play(pipe, team, scripts, text: str, key: str) -> tuple[float, list[int]]:
    """The CPU of one turn, and the tokens in each of its requests."""
    pipe.send(scripts)
    pipe.recv()
    start = time.process_time()
    team.say(text, key)
    taken = time.process_time() - start
    pipe.send({})
    return taken, pipe.recv()


def measure(framework, server, pipe, folder: Path) -> tuple[list[float], list[int]]:
    """The pipeline's median CPU and its tokens: alone, and in each of `MODES`."""
    options = {"store": folder / f"{framework.id}.db", "rules": RULES}
    sides = [pipeline(framework, server, each) for each in (None, *(options | {"mode": mode} for mode in MODES))]
    times: list[list[float]] = [[] for _ in sides]
    tokens = [0 for _ in sides]
    for number in range(WARM_UP + ROUNDS):
        for side, (team, scripts) in enumerate(sides):
            taken, requests = play(pipe, team, scripts, REQUEST, f"chat-{side}-{number}")
            if len(requests) != 8:
                sys.exit(f"{framework.id} made {len(requests)} model calls")
            times[side].append(taken)
            tokens[side] = sum(requests)
    for team, _ in sides:
        team.close()
    return [statistics.median(each[WARM_UP:]) for each in times], tokens


def chat_tokens(framework, server, pipe, options) -> int:
    """A terse chat with no rules, whose whole history the framework passes on. Every third turn is handed over."""
    hands_over = "transfer" in framework.has and framework.id != "agent_framework"
    members = [Member("triage", Shop().tools, ["refunds"] * hands_over), Member("refunds", Shop().tools)]
    team = framework.load()(server, members, options, "async" if "async" in framework.modes else "sync")
    total = 0
    for turn in range(CHAT_TURNS):
        reply = team.transfer("refunds") if hands_over and turn % 3 == 1 else f"Noted {turn}."
        total += sum(play(pipe, team, {"triage": [reply], "refunds": [f"Paid {turn}."]}, f"Order {turn}?", "talk")[1])
    team.close()
    return total


def main() -> None:
    logging.disable(logging.WARNING)
    pipe, theirs = multiprocessing.Pipe()
    multiprocessing.get_context("spawn").Process(target=serve, args=(theirs,), daemon=True).start()
    url, origin = pipe.recv()
    server = SimpleNamespace(url=url, origin=origin)
    columns = ["Alone, ms", *(f"`{mode}`, ms" for mode in MODES), "Alone, tokens", "`brief`, tokens"]
    print(f"| Framework | {' | '.join(columns)} | Chat, tokens added |")
    print("|---" * (len(columns) + 2) + "|")
    with tempfile.TemporaryDirectory() as folder:
        for framework in (each for each in FRAMEWORKS if each.id in (sys.argv[1:] or [each.id])):
            times, tokens = measure(framework, server, pipe, Path(folder))
            chat = "–"
            if "history" in framework.has:
                sides = None, {"store": Path(folder) / f"{framework.id}.db"}
                alone, guarded = (chat_tokens(framework, server, pipe, each) for each in sides)
                chat = f"{guarded / alone - 1:z.0%}"
            cells = [
                framework.id,
                *(f"{each * 1000:.1f}" for each in times),
                *(f"{each:,}" for each in tokens[:2]),
                chat,
            ]
            print(f"| {' | '.join(cells)} |", flush=True)
    pipe.send(None)


if __name__ == "__main__":
    main()
