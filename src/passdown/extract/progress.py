"""How far the work has come, by its to-do lists and plans and by what was said after them."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from passdown.calls import name_words
from passdown.contract import Call, Entry, Message, Request, Step, StepStatus
from passdown.contract.patterns import lazy_pattern
from passdown.extract.todos import Todos
from passdown.text.prose import plain, sentences
from passdown.text.second_thoughts import SecondThought, about_work
from passdown.text.words import stems

_MOST_OPEN = 60
_MOST_READ = 40
_FINISHED = lazy_pattern(
    r"\b(?:done|complete[d]?|finished|pass(?:es|ed)?|green|in place|(?:is|are) in|(?:is|are|been|all|now|have"
    r"|'ve) \w+(?:ed|ten))\b|^\w+ed\b"
)
_UNFINISHED = lazy_pattern(
    r"n't|\b(?:not|yet|next|left|still|will|need|needs|to do|todo|fail\w*|once|when|if|until|before|after"
    r"|let me|going to"
    r"|partly|some|half|except|should)\b|'ll|\?"
)
_OPENS_A_PLAN = lazy_pattern(r"(?im)<proposed_plan>|^(?:#+ |\*\*)[^\n]{0,60}\bplan\b|\b(?:following|my|the) plan:")
_ANY_STEP = stems("run add make update fix write check implement")


class Progress(NamedTuple):
    """One step, as it last stood."""

    text: str
    status: StepStatus
    detail: str
    sources: tuple[Entry, ...]
    """What added it, and what last changed it."""
    said_done: Message | None = None
    """A turn that says it is done, though the list does not."""


class Plan(NamedTuple):
    call: Call
    text: str
    status: Literal["approved", "not approved", "proposed", "replaced", "shelved"]
    later: SecondThought | None = None


def steps_in(entries: Sequence[Entry], kept_out: set[str]) -> list[Progress]:
    """`kept_out` is the ids of entries, such as a sub-agent's, whose lists are not the work's own."""
    todos, ids = Todos(), {entry.id for entry in entries}
    steps: dict[str, Progress] = {}
    for entry in entries:
        if isinstance(entry, Call):
            worked = entry.outcome not in ("failed", "denied") and entry.id not in kept_out
            changes = todos.from_call(entry.tool, entry.args, entry.result) if worked else ()
        elif isinstance(entry, Message) and entry.voice == "agent" and entry.id not in kept_out:
            changes = todos.from_text(entry.text)
        else:
            if isinstance(entry, Step) and entry.origin not in ids:
                steps.pop(entry.replaces or "", None)
                steps[entry.id] = Progress(entry.text, entry.status, "", (entry,))
            continue
        for text, status, detail in changes:
            added = steps[text].sources[:1] if text in steps else ()
            steps[text] = Progress(text, status, detail, (*added, entry))
    return _with_prose([step for step in steps.values() if step.status != "dropped"], entries)


def _with_prose(steps: list[Progress], entries: Sequence[Entry]) -> list[Progress]:
    unfinished = [place for place, step in enumerate(steps) if step.status != "done"][-_MOST_OPEN:]
    if not unfinished:
        return steps
    since = min(steps[place].sources[-1].seq for place in unfinished)
    later = [e for e in entries if isinstance(e, Message) and e.voice == "agent" and e.seq > since][-_MOST_READ:]
    reports = [
        (message, stems(clause))
        for message in later
        for sentence in sentences(message.text[:3000])
        if not _UNFINISHED.search(words := plain(sentence))
        for clause in words.split(" and ")
        if _FINISHED.search(clause)
    ]
    for place in unfinished:
        step = steps[place]
        topic = stems(step.text) - _ANY_STEP
        for message, said in reports:
            if topic and message.seq > step.sources[-1].seq and 4 * len(said & topic) >= 3 * len(topic):
                steps[place] = step._replace(said_done=message)
    return steps


def is_plan(text: str) -> bool:
    return bool(_OPENS_A_PLAN.search(text[:400]))


def plans_in(calls: Sequence[Call], requests: Sequence[Request]) -> dict[str, Plan]:
    """The plans that were put to the user, by their calls' ids."""
    plans: dict[str, Plan] = {}
    written = ""
    for call in calls:
        if call.files_changed and call.files_changed[0].endswith(".md"):
            written = content if isinstance(content := call.args.get("content"), str) else written
        if text := _plan_of(call, written):
            for earlier in plans.values():
                if earlier.status != "approved" or _title(earlier.text) == _title(text):
                    plans[earlier.call.id] = earlier._replace(status="replaced")
            if call.outcome in ("ok", "empty"):
                later = about_work(_title(text), [request for request in requests if request.seq > call.seq])
                plans[call.id] = Plan(call, text, "shelved" if later and later.certain else "approved", later)
            else:
                plans[call.id] = Plan(call, text, "proposed" if call.outcome == "unknown" else "not approved")
    return plans


def _plan_of(call: Call, last_written: str) -> str:
    """The user may edit a plan before approving it. Some hosts pass just the file that it was written to."""
    words, given = name_words(call.tool), call.args.get("plan")
    if "plan" not in words or not ("exit" in words or isinstance(given, str)):
        return ""
    approved = str(call.result).partition("## Approved Plan")[2].partition("\n")[2]
    return approved or (given if isinstance(given, str) else last_written)


def _title(plan: str) -> str:
    return plan.strip().partition("\n")[0]
