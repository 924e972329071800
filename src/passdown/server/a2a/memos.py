"""What A2A needs to remember, kept in the run so that it outlives any process.

A memo is a message in the harness's voice, which no brief shows and no other agent can read.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress

from passdown.contract import Entry, Json, Message
from passdown.runs import Agent


def write_memo(agent: Agent, tag: str, data: dict[str, Json]) -> None:
    agent.say(f"<{tag}>{json.dumps(data)}", voice="harness")


def read_memos(entries: Iterable[Entry], tag: str) -> Iterator[tuple[int, dict[str, Json]]]:
    """Each memo with its place in the run. Given one agent's entries, these are that agent's own."""
    for entry in entries:
        if isinstance(entry, Message) and entry.voice == "harness" and entry.text.startswith(f"<{tag}>{{"):
            with suppress(ValueError):  # It only looks like a memo.
                yield entry.seq, json.loads(entry.text[len(tag) + 2 :])
