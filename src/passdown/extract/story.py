"""From entries to the story of the work: its episodes, and what of it is still true.

It reads turns and calls, and not the statements quoted from them, so a live run and a log tell the same story.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from passdown.calls import command_of, name_words
from passdown.contract import Call, Entry, Message, Request, StateChange
from passdown.contract.patterns import lazy_pattern
from passdown.extract.commands import runs_of
from passdown.extract.failures import Failures
from passdown.extract.progress import is_plan, plans_in, steps_in
from passdown.extract.removals import removed_files
from passdown.extract.todos import keeps_todos
from passdown.text.second_thoughts import about_work, changes_course
from passdown.transcripts.background import started_id

_MERE_REPLY = lazy_pattern(
    r"(?i)(?:yes|yep|yeah|no|nope|ok|okay|sure|both|neither|go ahead|go on|do it|please do|that one|option|continue"
    r"|proceed|thanks|thank you|the (?:first|second|last))\b(?:.{0,16}$|.*\b(?:proceed|go ahead|confirm))|.{0,6}$"
)
_AGREES = lazy_pattern(
    r"(?i)(?!.*\b(?:but|not|no|don'?t|except|instead)\b)(?:please )?"
    r"(?:yes|ok|okay|sure|approved|lgtm|looks good|sounds good|go ahead|do it|proceed|implement)\b.{0,40}$"
)
_SHORT_REPLY, _LONGEST_ASIDE, _FORM_QUESTION = 120, 200, 500
_PROMPT_KEYS = ("prompt", "message", "task", "input", "request", "instructions", "query", "objective")
_DELEGATES = frozenset("agent subagent task delegate ask consult".split())


@dataclass(slots=True, repr=False, eq=False)
class Episode:
    """A request, what was found, decided and changed for it, and how it ended."""

    request: Request | None
    entries: list[Entry] = field(default_factory=list)
    account: list[Message] = field(default_factory=list)
    """The agents' own account of it: the turns with no more work after them."""
    asked: Message | None = None
    """The question that the request answers, if it means little without it."""

    @property
    def closing(self) -> Message | None:
        return self.account[-1] if self.account else None


class Story:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self.requests = [entry for entry in entries if isinstance(entry, Request)]
        self.calls = [entry for entry in entries if isinstance(entry, Call)]
        self.delegated = _delegated(entries)
        """The ids of sub-agents' own turns and calls, each with the call that started that sub-agent."""
        self.work_of: dict[str, list[Entry]] = {}
        """The same entries, under that call's id."""
        for entry in entries if self.delegated else ():
            if entry.id in self.delegated:
                self.work_of.setdefault(self.delegated[entry.id].id, []).append(entry)
        self.episodes = _episodes([entry for entry in entries if entry.id not in self.delegated])
        self.steps = steps_in(entries, set(self.delegated))
        self.plans = plans_in(self.calls, self.requests)
        self.agreed = dict(_agreed_plans(self.episodes))
        """For each plan that was put in an ordinary turn and still stands, the request that said yes to it."""
        self.overcome = _overcome(entries)
        """For each failed call, the later one that did what it could not."""
        self.removed = removed_files(self.calls)
        """For each changed file that is no longer there, the call that deleted or moved it."""
        reported = {entry.author for entry in entries if isinstance(entry, Message) and entry.to}
        self.running = {
            call.id: id
            for call in self.calls
            if isinstance(call.result, str)
            and (id := started_id(call.result))
            and id not in reported
            and id.partition("@")[0] not in reported
        }
        """For each call whose work is going on in the background, that work's id."""

    @property
    def current(self) -> Request | None:
        """What is being worked on. An answer, a "go ahead" or an aside during the work does not replace it."""
        for before, episode in zip(self.episodes[-2::-1], reversed(self.episodes), strict=False):
            request = episode.request
            if not (request and before.request) or len(request.text) > _LONGEST_ASIDE or changes_course(request):
                return request
            if before.closing and not (episode.asked or _MERE_REPLY.match(request.text)):
                return request
        return self.episodes[0].request if self.episodes else None


def outdates(later: Sequence[Entry], earlier: Sequence[Entry]) -> bool:
    """Whether an account of the earlier entries would now show something as current that is not."""
    ids = {entry.id for entry in earlier}
    fields = {name for entry in earlier if isinstance(entry, StateChange) for name in entry.changes}
    failed = {entry.tool for entry in earlier if isinstance(entry, Call) and entry.outcome in ("failed", "denied")}
    has_files = any(isinstance(entry, Call) and entry.files_changed for entry in earlier)
    for entry in later:
        if isinstance(entry, Request) or not ids.isdisjoint((entry.id, *entry.settles, getattr(entry, "replaces", ""))):
            return True
        if isinstance(entry, StateChange) and not fields.isdisjoint(entry.changes):
            return True
        if isinstance(entry, Call):
            moves_on = any(run.check or run.git for run in runs_of(entry.tool, entry.args))
            moves_on = moves_on or bool(has_files and entry.changed and command_of(entry.tool, entry.args))
            if moves_on or entry.files_changed or entry.tool in failed or keeps_todos(entry.tool, entry.args):
                return True
    return False


def prompt_of(call: Call) -> str:
    """What it asked of another agent, if it delegated."""
    words = name_words(call.tool)
    if words == ("task",) or (not _DELEGATES.isdisjoint(words) and "task" not in words):
        return next((text for key in _PROMPT_KEYS if isinstance(text := call.args.get(key), str)), "")
    return ""


def _episodes(entries: Sequence[Entry]) -> list[Episode]:
    episodes = [Episode(None)]
    for entry in entries:
        episode = episodes[-1]
        if isinstance(entry, Request):
            episodes.append(Episode(entry, asked=_asked(episode, entry)))
        elif isinstance(entry, Call):
            episode.entries.append(entry)
            episode.account = []
        elif isinstance(entry, Message):
            episode.entries.append(entry)
            episode.account = [*episode.account[-3:], entry] if entry.voice == "agent" else episode.account
    return episodes if episodes[0].entries else episodes[1:]


def _agreed_plans(episodes: Sequence[Episode]) -> Iterator[tuple[str, Request]]:
    for place, (before, episode) in enumerate(pairwise(episodes), 2):
        plan, reply = before.closing, episode.request
        if plan and reply and _AGREES.match(reply.text) and is_plan(plan.text):
            later = [each.request for each in episodes[place : place + 60] if each.request]
            if not about_work(plan.text, later):
                yield plan.id, reply


def _asked(before: Episode, reply: Request) -> Message | None:
    question = before.closing
    if not question or "?" not in question.text[-_FORM_QUESTION:]:
        return None
    from_a_form = any(isinstance(each, Call) and is_form(each) for each in before.entries[-2:]) or (
        before.asked and len(before.entries) == 1 and len(question.text) <= _FORM_QUESTION and "\n" not in question.text
    )
    return question if from_a_form or (len(reply.text) <= _SHORT_REPLY and _MERE_REPLY.match(reply.text)) else None


def is_form(call: Call) -> bool:
    """Whether it puts a question to a person."""
    words = name_words(call.tool)
    return not {"ask", "request"}.isdisjoint(words) and not {"user", "human", "followup"}.isdisjoint(words)


def _delegated(entries: Sequence[Entry]) -> dict[str, Call]:
    """A sub-agent's entries stand between its instruction and the call that gave it."""
    instructions: dict[str, int] = {}
    delegated: dict[str, Call] = {}
    for place, entry in enumerate(entries):
        if isinstance(entry, Message) and entry.voice == "instruction":
            instructions[entry.text] = place
        elif instructions and isinstance(entry, Call) and (prompt := prompt_of(entry).strip()) in instructions:
            inner = entries[instructions.pop(prompt) : place]
            if not any(isinstance(each, Request) for each in inner):
                delegated.update((each.id, entry) for each in inner if isinstance(each, (Call, Message)))
    return delegated


def _overcome(entries: Sequence[Entry]) -> dict[str, Entry]:
    """A log's entries say which call overcame which dead end. A live run's calls are followed here."""
    origins = {entry.id: entry.origin for entry in entries if entry.kind == "dead_end" and entry.origin}
    followed = set(origins.values())
    overcome: dict[str, Entry] = {}
    failures = Failures()
    for entry in entries:
        for settled in entry.settles:
            overcome[origins.get(settled) or settled] = entry
        if isinstance(entry, Call):
            if entry.proven:
                overcome.update(dict.fromkeys(failures.overcome_by(entry.tool, entry.args), entry))
            elif entry.outcome in ("failed", "denied") and entry.id not in followed:
                failures.add(entry.id, entry.tool, entry.args)
    return overcome
