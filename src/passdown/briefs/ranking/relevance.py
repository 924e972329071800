"""What the next stretch of work is likely to need: what the task names, and what the recent work kept using."""

import math
from bisect import bisect_right
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from passdown.briefs.ranking.terms import Terms, file_name, find_terms, names_in, shown_by, stems
from passdown.briefs.view import View, is_voice
from passdown.briefs.whole import entry_text
from passdown.contract import Call, Entry, Message, Request
from passdown.contract.values import leaves

# How likely a term is to be needed again, after one mention just now.
_MENTION = {"task": 0.9, "user": 0.5, "agent": 0.5, "args": 0.45, "result": 0.2}
_HALF_LIFE = 12  # calls
_OLD_MENTION = 0.15
_FEW_TERMS = 12
_TERM_VALUE = 0.4
_FILE_EMPHASIS = 4
_ANY_FILE = 0.1
# Such names are mostly test data inside the code, and earn a place only by being used.
_DATA_FILES = (".csv", ".jpg", ".jsonl", ".lock", ".png", ".svg", ".txt", ".zip")
# How much text is read closely, as a multiple of the brief's size. The rest could not earn a place anyway.
_READ_CLOSELY = 45
_LEAST_READ = 300_000
_LONGEST_READ = 40_000


class Reading(NamedTuple):
    """A turn or call that was read closely."""

    text: str
    terms: Terms
    args: str = ""
    arg_terms: Terms = Terms({}, {})


class Relevance:
    def __init__(self, view: View, task: str, rough_chars: float) -> None:
        self._view = view
        self._task = sorted(stem for stem in stems(task) if len(stem) > 2 or not stem.isascii())[:60]
        self._task_weights: list[tuple[str, float]] = []
        self._task_matches: dict[str, float] = {}
        self._beats = [e.seq for e in view.visible if isinstance(e, (Call, Request))]
        if len(view.of(Call)) < len(view.of(Message)) / 2:
            self._beats = [e.seq for e in view.visible if isinstance(e, (Call, Request, Message))]
        self.readings: dict[str, Reading] = {}
        self.weights: dict[str, float] = {}

        self._match_task()
        self._read(max(_LEAST_READ, _READ_CLOSELY * rough_chars))
        self._weigh_terms(task)

    def age(self, entry: Entry) -> int:
        """How many calls and user turns have come since."""
        return len(self._beats) - bisect_right(self._beats, entry.seq)

    def recency(self, entry: Entry, half_life: float = _HALF_LIFE) -> float:
        return math.pow(0.5, self.age(entry) / half_life)

    def task_match(self, entry: Entry) -> float:
        """From 0 to 1, against the entry that has most of the task's rarer words."""
        return self._task_matches.get(entry.id, 0.0)

    def text_match(self, text: str) -> float:
        """The same for part of an entry."""
        lowered, match = text.lower() if self._task_weights else "", 0.0
        for stem, weight in self._task_weights:
            if stem in lowered:
                match += weight
        return min(1.0, match)

    def focus(self, entry: Entry, half_life: float = _HALF_LIFE, floor: float = 0.1) -> float:
        """Near 1 for what has just happened, and up to 3 more for what the task is about."""
        return floor + (1 - floor) * self.recency(entry, half_life) + 3 * self.task_match(entry) ** 2

    def terms_in(self, text: str, scale: float = 1.0) -> dict[str, float]:
        weights = self.weights
        return {name: scale * weights[name] for name in shown_by(text) if name in weights} if weights else {}

    def _match_task(self) -> None:
        if not self._task:
            return
        hits = {}
        for entry in self._view.visible:
            lowered = entry_text(entry).lower()
            hits[entry.id] = ([stem for stem in self._task if stem in lowered], len(lowered))
        spread = Counter(stem for found, _ in hits.values() for stem in found)
        rarity = {stem: math.log(1 + len(hits) / spread[stem]) ** 2 for stem in spread}
        # A long text holds many words by chance.
        scores = {
            id: sum(map(rarity.__getitem__, found)) / (1 + size / 4000) ** 0.3 for id, (found, size) in hits.items()
        }
        if best := max(scores.values(), default=0):
            self._task_weights = [(stem, weight / best) for stem, weight in rarity.items()]
            self._task_matches = {id: score / best for id, score in scores.items()}

    def _read(self, allowance: float) -> None:
        view = self._view
        turns = [entry for entry in view.visible if isinstance(entry, (Call, Request, Message))]
        opening = {entry.id for entry in view.of(Request)[:1] + view.of(Message)[:1]}
        for entry in sorted(turns, key=lambda e: (e.id in opening, self.focus(e), e.seq), reverse=True):
            if allowance <= 0:
                return
            if isinstance(entry, Call):
                args = "\n".join(leaves(view.args(entry)))[:_LONGEST_READ]
                text = view.result(entry)
                reading = Reading(text, find_terms(text[:_LONGEST_READ]), args, find_terms(args))
            else:
                text = view.text(entry.text)
                reading = Reading(text, find_terms(text[:_LONGEST_READ]))
            self.readings[entry.id] = reading
            allowance -= min(len(reading.text), _LONGEST_READ) + len(reading.args) + 200

    @cached_property
    def spoken(self) -> dict[str, int]:
        """For each name that an agent or the user said or passed to a tool, the last place where they did."""
        spoken: dict[str, int] = {}
        for entry in self._view.visible:
            if reading := self.readings.get(entry.id):
                said = reading.args if isinstance(entry, Call) else reading.text
                spoken.update(dict.fromkeys(names_in(said[:2000]), entry.seq))
        return spoken

    @cached_property
    def query(self) -> dict[str, float]:
        """The words that say what is wanted: the task's most, then the user's, the later ones more."""
        query: dict[str, float] = {}
        asks = [e for e in self._view.visible if isinstance(e, Request) or is_voice(e, "instruction")]
        said = [e for e in self._view.of(Message) if e.voice == "agent"][-2:]
        for entries, weight in ((said, 0.3), (asks[:1], 0.7), (asks[-12:-2], 0.7), (asks[-2:], 1.0)):
            for entry in entries:
                if reading := self.readings.get(entry.id):
                    query.update(dict.fromkeys(stems(reading.text[:1500]), weight))
        return query | dict.fromkeys(self._task, 2.5)

    def _weigh_terms(self, task: str) -> None:
        unneeded: dict[str, float] = {}

        def mention(terms: Terms, chance: float) -> None:
            for group in (terms.symbols, dict.fromkeys(map(file_name, terms.paths))):
                # One name among hundreds in a listing says less than one of three in a sentence.
                each = 1 - min(0.95, chance * math.sqrt(_FEW_TERMS / max(len(group), _FEW_TERMS)))
                for term in group:
                    unneeded[term] = unneeded.get(term, 1.0) * each

        mention(find_terms(task), _MENTION["task"])
        for entry in self._view.visible:
            reading = self.readings.get(entry.id)
            if not reading or not (any(reading.terms) or any(reading.arg_terms)):
                continue
            focus = self.focus(entry, floor=_OLD_MENTION)
            if isinstance(entry, Call):
                mention(reading.arg_terms, _MENTION["args"] * focus)
                mention(reading.terms, _MENTION["result"] * focus)
            elif is_voice(entry, "agent"):
                mention(reading.terms, _MENTION["agent"] * focus)
            else:
                mention(reading.terms, _MENTION["user"] * max(focus, 0.5))

        # A name that shares its parts with the names in use, or with the request, is more likely to be wanted next.
        topic: dict[str, float] = {}
        for term, chance in unneeded.items():
            if chance < 0.6:
                topic.update((stem, max(topic.get(stem, 0), 1 - chance)) for stem in stems(term))
        for term, chance in unneeded.items():
            if "." in term and not term.endswith(_DATA_FILES):
                # A file is a place to go back to, where a symbol can be found again by opening its file.
                chance = min(chance**_FILE_EMPHASIS, 1 - _ANY_FILE)
            parts = sorted(stems(term))
            kinship = sum(max(topic.get(part, 0), self.query.get(part, 0)) for part in parts) / max(len(parts), 2)
            self.weights[term] = _TERM_VALUE * min(1.0, (1 - chance) * (1 + 1.5 * kinship))
