"""What every part of a summary draws on: the story, and each entry's age, speaker and paths."""

import posixpath
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from passdown.briefs.view import View, is_voice
from passdown.calls import call_label, command_of
from passdown.contract import Call, Entry, Message, Request
from passdown.contract.text import one_line
from passdown.contract.values import leaves
from passdown.extract.story import Story
from passdown.transcripts.model import DEFAULT_AGENT

# How much text is read closely, as a multiple of the brief's size. The rest could not earn a place anyway.
_READ_CLOSELY = 8
_LEAST_READ, _LONGEST_READ = 50_000, 17_000
_CALLS_SEARCHED = 300


class Telling:
    def __init__(self, view: View, rough_chars: float) -> None:
        self.view = view
        self.story = Story(view.readable)
        self.rough_chars = rough_chars
        self.most_read = max(_LEAST_READ, _READ_CLOSELY * rough_chars)
        self.new = {entry.id for entry in view.visible}
        """The ids of the entries that the reader does not have yet."""
        self.root = view.text(_root(self.story.calls))
        own = [entry for entry in view.readable if entry.id not in self.story.delegated]
        self._beats = [entry.seq for entry in own if isinstance(entry, (Call, Request))]
        if 2 * len(self._beats) < len(view.of(Message)):
            self._beats = [entry.seq for entry in own if isinstance(entry, (Call, Request, Message))]
        self._many_agents = len({e.author for e in own if isinstance(e, Call) or is_voice(e, "agent")}) > 1
        lookups = sum(
            not call.files_read and not command_of(call.tool, call.args) and _is_data(call)
            for call in self.story.calls[-40:]
        )
        self.serves_from_lookups = len(self.story.requests) > 1 and 2 * lookups > len(self.story.calls[-40:])
        """Whether this is a conversation that an agent answers from records, as in customer support."""
        self._allowance = 2 * self.most_read
        self._last_said = max((entry.seq for entry in own if is_voice(entry, "agent")), default=0)
        self._opening = {
            call.id
            for episode in self.story.episodes
            for call in islice((entry for entry in episode.entries if isinstance(entry, Call)), 2)
        }

    def may_read(self, text: str) -> bool:
        """Whether there is time left to split one more long result or pasted turn. The latest are asked about first."""
        self._allowance -= min(len(text), _LONGEST_READ)
        return self._allowance > 0

    def changes_since(self, place: float) -> str:
        """The arguments of the latest calls that changed something, or may have."""
        later = [call for call in self.story.calls[-_CALLS_SEARCHED:] if call.seq > place and call.changed is not False]
        return "\n".join(leaf[:_LONGEST_READ] for call in later for leaf in leaves(call.args))

    def opens_an_episode(self, call: Call) -> bool:
        return call.id in self._opening

    def is_unexplained(self, call: Call) -> bool:
        """Whether no turn has yet said what came of it."""
        return call.seq > self._last_said

    def is_just_now(self, call: Call) -> bool:
        return self.is_unexplained(call) and self.age(call) < 2

    def age(self, entry: Entry) -> int:
        """How many calls and user turns have come since."""
        return len(self._beats) - bisect_right(self._beats, entry.seq)

    def fade(self, entry: Entry, half_life: float, floor: float = 0.0) -> float:
        """From 1 for what has just happened, down to the floor."""
        return float(floor + (1 - floor) * 0.5 ** (self.age(entry) / half_life))

    def speaker(self, message: Message) -> str:
        who = "Agent" if message.author == DEFAULT_AGENT else message.author
        return one_line(f"{who} to {message.to}" if message.to and message.to != DEFAULT_AGENT else who)

    def relative(self, text: str) -> str:
        return re.sub(re.escape(self.root) + r"/(?=[\w.@])", "", text) if self.root and self.root in text else text

    def paths(self, paths: Iterable[str]) -> list[str]:
        return [one_line(self.relative(self.view.text(path))).removeprefix("./") for path in paths]

    def label(self, call: Call, most: int) -> str:
        self.view.result(call)  # It may name a secret that is bare in the arguments.
        args = self.view.args(call)
        if self.root:
            args = {key: self.relative(value) if isinstance(value, str) else value for key, value in args.items()}
        is_named = (self._many_agents and call.author != DEFAULT_AGENT) or call.author == "user"
        return f"{one_line(call.author)}: " * is_named + call_label(call.tool, args, most)


def _is_data(call: Call) -> bool:
    return isinstance(call.result, (dict, list)) or (
        isinstance(call.result, str) and call.result.startswith(("{", "["))
    )


def _root(calls: list[Call]) -> str:
    """The working folder or, where no call gives one, the folder that holds most of the files."""
    if folders := Counter(call.folder.rstrip("/") for call in calls if call.folder):
        return folders.most_common(1)[0][0]
    paths = {path for call in calls[-500:] for path in call.files_changed + call.files_read if path.startswith("/")}
    holders: Counter[str] = Counter()
    for path in paths:
        while (path := posixpath.dirname(path)).strip("/"):
            holders[path] += 1
    return max(sorted(path for path, count in holders.items() if count > max(1, 0.8 * len(paths))), key=len, default="")
