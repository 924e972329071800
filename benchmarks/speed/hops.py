"""A hop on SQLite, beside a LangGraph hop. Both commit to a write-ahead log with `synchronous=FULL`."""

import random
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Annotated, TypedDict

import passdown
from benchmarks.speed.measuring import Row, cpu_each, interleaved, ms, results, sentence

AGENTS = ("triage", "billing", "shipping", "review")
REQUEST = "Go through this week's damaged orders, and refund each one that the carrier has confirmed."
ROUNDS, HOPS, LONG_RUN, WINDOW = 5, 100, 1000, 48
_seeds = count()


@contextmanager
def hopping(path: Path, hops: int, *, unrelated: bool = False) -> Iterator[Callable[[], None]]:
    """A new run, and a function that makes its next hop. Tasks that are alike let receivers share a base."""
    chance = random.Random(0)
    waiting = enumerate(results(hops, next(_seeds)))
    with passdown.connect(path) as store:
        run = store.start(REQUEST, max_hops=hops)
        run.rule(
            "Never refund more than $200 without manager approval.",
            prerequisite="a manager approves the refund",
            authority="manager",
            fallback="tell the customer that the refund is in review",
            consequence="no refund is issued",
            blocks="issue_refund",
        )
        agent = run.agent(AGENTS[-1])

        def hop() -> None:
            nonlocal agent
            number, result = next(waiting)
            receiver = AGENTS[number % len(AGENTS)]
            agent.record_call("lookup_order", {"order_id": f"B-{number}"}, result, read_only=True)
            agent.hand_off(receiver, sentence(chance) if unrelated else f"Check order B-{number + 1} with the carrier")
            delivery = store.claim(receiver)
            assert "manager approval" in delivery.brief.text
            agent = delivery.accept()

        yield hop


def _ours(path: Path, *, unrelated: bool = False) -> float:
    with hopping(path, HOPS, unrelated=unrelated) as hop:
        return cpu_each(hop, HOPS)


def _langgraph(path: Path, *, delta: bool) -> float:
    from langchain_core.messages import AIMessage
    from langgraph.channels.delta import DeltaChannel
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import END, START, StateGraph, add_messages
    from langgraph.graph.message import _messages_delta_reducer  # The one that its documentation gives.
    from langgraph.types import Command

    class State(TypedDict):
        messages: Annotated[list, DeltaChannel(_messages_delta_reducer) if delta else add_messages]

    texts = results(HOPS, next(_seeds))

    def agent(state: State) -> Command:
        number = len(state["messages"])
        receiver = AGENTS[number % len(AGENTS)] if number < HOPS else END
        return Command(update={"messages": [AIMessage(texts[number - 1])]}, goto=receiver)

    builder = StateGraph(State)
    for name in AGENTS:
        builder.add_node(name, agent, destinations=(*AGENTS, END))
    builder.add_edge(START, AGENTS[0])
    with closing(sqlite3.connect(path, check_same_thread=False)) as connection:
        connection.execute("PRAGMA synchronous = FULL")
        saver = SqliteSaver(connection)
        saver.setup()
        graph = builder.compile(checkpointer=saver)
        config = {"configurable": {"thread_id": "1"}, "recursion_limit": 2 * HOPS}

        def run() -> None:
            # By default LangGraph goes on before a step is on disk.
            state = graph.invoke({"messages": [("user", REQUEST)]}, config, durability="sync")
            assert len(state["messages"]) == HOPS + 1

        return cpu_each(run, 1) / HOPS


def hop(folder: Path) -> list[Row]:
    paths = (folder / f"{number}.db" for number in count())
    ours, varied, default, delta = interleaved(
        ROUNDS,
        lambda: _ours(next(paths)),
        lambda: _ours(next(paths), unrelated=True),
        lambda: _langgraph(next(paths), delta=False),
        lambda: _langgraph(next(paths), delta=True),
    )
    return [
        Row(work, cost / peer, 1, f"{ms(cost)} against {ms(peer)}")
        for work, cost, peer in (
            ("One hop on SQLite, against LangGraph's default", ours, default),
            ("One hop on SQLite, against LangGraph's DeltaChannel", ours, delta),
            ("One hop with an unrelated task, against LangGraph's default", varied, default),
        )
    ]


def long_run(folder: Path) -> list[Row]:
    """The hops that lead up to each mark, a few from one run and then a few from the other."""
    path = folder / "long.db"
    with hopping(folder / "short.db", HOPS) as short, hopping(path, LONG_RUN) as long:
        cpu_each(short, HOPS - WINDOW)
        cpu_each(long, LONG_RUN - WINDOW)
        lap = len(AGENTS)
        first, last = interleaved(WINDOW // lap, lambda: cpu_each(short, lap), lambda: cpu_each(long, lap))
    megabytes = sum(file.stat().st_size for file in folder.glob(f"{path.name}*")) / 1e6
    return [
        Row("Hop 1,000, against hop 100", last / first, 1.5, f"{ms(last)} against {ms(first)}"),
        Row("Store after 1,000 hops", megabytes, 12, "for 2 MB of results and 1,000 briefs", " MB"),
    ]
