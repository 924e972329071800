"""Telling what the application removed from what it only trimmed.

A dropped beginning is trimming. A changed message, a dropped end or middle, and a handoff filter are removal: those
entries are withheld, which keeps them out of every brief and search.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from difflib import SequenceMatcher
from functools import cached_property

from passdown.adapters.core.history import History, Said, Visible, words
from passdown.adapters.core.recording.memory import Heard
from passdown.adapters.core.recording.scope import Scope, Sent
from passdown.adapters.core.recording.shifts import Shift
from passdown.contract import Call, Entry, Request, Rule
from passdown.runs import attaching, internals
from passdown.transcripts.user_text import is_summary

EVERYONE = "*"
_ALIKE = 0.6
_WORDS_COMPARED = 400
_MASK = re.compile(r"\*{3}|X{3}|█|\[[A-Z_]{3}|<[A-Z_]{3}|(?i:redacted)")
_STOCK_ERRORS = ("An error occurred while running the tool", "Error: Function failed")
"""What frameworks show in place of an error's cause. The application had no hand in that."""


class Removals:
    """What one model call shows to have been removed. `save` withholds it."""

    def __init__(self, scope: Scope, shift: Shift, history: History) -> None:
        self._scope, self._shift, self._history = scope, shift, history
        self._visible = Visible(history.sent)
        self._readers: dict[str, set[str]] = {}

    @cached_property
    def entries(self) -> list[Entry]:
        return self._scope.run.entries()

    def by_filters(self) -> None:
        """Between the stored history and the request."""
        kept, dropped = _not_trimmed(self._history.stored, self._history.sent, same_call=True)
        if not (marks := {said.fingerprint for said in dropped}) <= self._shift.filtered_out:
            self._shift.filtered_out |= marks
            self._withhold_from_agent(Visible(kept).__contains__)

    def since(self, earlier: Sequence[Said]) -> None:
        """Between an earlier request and this one."""
        kept, dropped = _not_trimmed(earlier, self._history.stored, same_call=False)
        if dropped:
            self._withhold_from_agent(Visible(kept).__contains__)

    def at_handoff(self, sent: Sent) -> None:
        last = self._history.sent[-3:]
        # A prompt that code wrote need not hold the sender's words, but a history that goes on from them does.
        if last and (last[-1].role == "other" or any(_MASK.search(said.text) for said in last)):
            self.of_words(sent.sender)
        if sent.filtered:
            self._withhold_from_agent(lambda entry: entry.author != self._shift.name)
        else:
            if sent.passes_history:
                self.since(sent.sender.stored)
            sender, receiver = sent.sender.name, self._shift.name
            self._withhold_from_agent(lambda entry: sender in entry.withheld_from and entry.author != receiver)

    def of_words(self, speaker: Shift) -> None:
        """An agent's latest words, which this history ought to show."""
        if speaker.said and self._history.on_server is None and not self._visible.together([speaker.said[1]]):
            said = speaker.said[0]
            self._withhold_from_agent(lambda entry: entry.id == said)

    def of_results(self) -> None:
        """Calls that the history shows with another result than the recorded one."""
        if not any(said.calling for said in self._history.sent):
            return
        calls = Visible(said for said in self._history.sent if said.calling)
        stock = any(said.results and any(map(said.text.__contains__, _STOCK_ERRORS)) for said in self._history.sent)
        latest = {(each.tool, repr(each.args)): each for each in self.entries if isinstance(each, Call)}
        changed = {
            key
            for key, call in latest.items()
            if (call.outcome == "ok" or (call.outcome == "failed" and not stock))
            and not self._shift.branch.hides(call)
            and calls.shows_call(call)
            and not self._visible.shows_ending(call)
        }
        if changed:
            self._withhold_from_agent(lambda each: isinstance(each, Call) and (each.tool, repr(each.args)) in changed)

    def of_turns(self, earlier: Sequence[Said], *, new_turn: bool) -> list[Heard]:
        """Turns that were edited, deleted or rewound. Returns the requests that the history still holds."""
        from_user = [said for said in earlier if said.role == "user" and not is_summary(said.text)]
        held = self._scope.memory.held_in(from_user)
        removed = self._removed_requests(from_user, held, emptied=new_turn and not earlier)
        if new_turn and self._scope.memory.heard:
            back = {each.request for each in held}
            withdrawn = (each for each in self.entries if EVERYONE in each.withheld_from)
            self._readers |= {each.id: set() for each in withdrawn if each.id in back}
            self._withdraw_turns(removed, Visible(earlier))
        elif removed:
            self._withhold_from_agent(lambda entry: entry.id in removed)
        return held

    def _removed_requests(self, from_user: list[Said], held: list[Heard], *, emptied: bool) -> set[str]:
        memory, name, kept = self._scope.memory, self._shift.name, self._history.kept
        if len(held) == len(memory.heard):
            return set()
        held_ids, known = {each.request for each in held}, {mark for each in held for mark in each.fingerprints}
        # A task often retells the request, and that is the loss to make good. It is an edit only if it masks something.
        unknown = [
            said.text
            for said in from_user
            if said.fingerprint not in known and (said.text.strip() not in self._shift.task or _MASK.search(said.text))
        ]
        texts = {each.id: each.text for each in self.entries if isinstance(each, Request)}
        ids = {said.id for said in self._history.stored if said.id}
        cleared = emptied and (name in memory.carrying if kept is None else kept)
        removed: set[str] = set()
        for each in (each for each in memory.heard.values() if each.request not in held_ids):
            after_one_kept = each.follows in held_ids or each.follows in removed
            edited = each.message in ids or any(_alike(text, texts.get(each.request, "")) for text in unknown)
            if after_one_kept or edited or (cleared and each.to == name):
                removed.add(each.request)
        return removed

    def _withdraw_turns(self, requests: Iterable[str], but: Visible) -> None:
        wanted, turn = set(requests), None
        for entry in self.entries if wanted else ():
            turn = entry.id if isinstance(entry, Request) else turn
            if turn in wanted and not isinstance(entry, Rule) and (entry.id == turn or entry not in but):
                self._readers[entry.id] = {EVERYONE}

    def of_answer(self, earlier: Sequence[Said]) -> None:
        """The last turn's answer, if the history has its request and not it."""
        answer = self.entries[-1]
        if answer.kind in ("message", "finding") and answer not in Visible(earlier):
            self._readers[answer.id] = {EVERYONE}

    def save(self) -> None:
        readers, self._readers = self._readers, {}
        if readers:
            withhold(self._scope, self.entries, readers)
            del self.entries

    def _withhold_from_agent(self, removed: Callable[[Entry], bool]) -> None:
        name = self._shift.name
        for entry in self.entries:
            if not isinstance(entry, Rule) and entry.visible_to(name) and removed(entry) and entry not in self._visible:
                # What is kept from its own author is not for anyone.
                self._readers[entry.id] = {EVERYONE} if entry.author == name else {name, *entry.withheld_from}


def withhold(scope: Scope, entries: Sequence[Entry], readers: dict[str, set[str]]) -> None:
    """What was quoted from an entry goes with it."""
    changes = {
        entry.id: sorted(names)
        for entry in entries
        if (names := readers.get(entry.origin or entry.id)) is not None and names != set(entry.withheld_from)
    }
    if changes:
        attaching.withhold(scope.run, changes)


def withdraw_from(scope: Scope, seq: int) -> None:
    """Withhold everything that was said and done from this event on."""
    entries = scope.run.entries()
    later = (each for each in entries if each.seq >= seq and not (isinstance(each, Rule) and each.declared))
    withhold(scope, entries, {each.id: {EVERYONE} for each in later})


def of_returned(scope: Scope, said: tuple[str, str], result: str) -> None:
    """The answer of an agent that ran inside a tool, if the tool returned a masked copy."""
    if _MASK.search(result) and not Visible([Said("other", result)]).together([said[1]]):
        attaching.withhold(scope.run, {said[0]: [EVERYONE]})


def restate_results(scope: Scope, shift: Shift, history: History) -> None:
    """Record each result as the application left it, where that is after the hook that Passdown has."""
    shown = {key: text for said in history.stored for key, text in said.results.items()} if shift.finished_calls else {}
    for key in shown.keys() & shift.finished_calls.keys():
        call, result = shift.finished_calls.pop(key), Visible([Said("other", shown[key])])
        if result.shows_ending(call):
            continue
        if call.outcome == "ok":
            internals.restate_result(shift.agent, call.id, shown[key])
        elif call.outcome == "failed" and not any(map(shown[key].__contains__, _STOCK_ERRORS)):
            attaching.withhold(scope.run, {call.id: [EVERYONE]})


def _not_trimmed(before: Sequence[Said], after: Sequence[Said], *, same_call: bool) -> tuple[list[Said], list[Said]]:
    """The messages of `before` that were not trimmed off, and those among them that `after` lacks."""
    if before is after:
        return [], []
    old, new = ([said for said in each if said.role != "system"] for each in (before, after))
    old_texts, new_texts = ([said.text for said in each] for each in (old, new))
    if new_texts[: len(old)] == old_texts or (new and old_texts[-len(new) :] == new_texts):
        return [], []
    blocks = SequenceMatcher(None, old_texts, new_texts, autojunk=False).get_matching_blocks()
    start, replacements = blocks[0].a, new[: blocks[0].b]
    # From one call to the next, an agent's own messages are often alike, and a window just moves over them.
    stand_ins = [said for said in replacements if (same_call or said.role == "user") and not is_summary(said.text)]
    one_for_one = start == len(replacements) and (same_call or blocks[0].size > 0)
    changed = [
        said
        for said in old[:start]
        if any(each.role == said.role and (one_for_one or _alike(each.text, said.text)) for each in stand_ins)
    ]
    kept, present = [*changed, *old[start:]], set(new_texts)
    return kept, [said for said in kept if said.text not in present]


def _alike(one: str, other: str) -> bool:
    first, second = (words(each).split()[:_WORDS_COMPARED] for each in (one, other))
    matcher = SequenceMatcher(None, first, second, autojunk=False)
    return matcher.quick_ratio() >= _ALIKE and matcher.ratio() >= _ALIKE
