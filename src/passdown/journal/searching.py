"""Ranked search within one run. The index finds a bounded set of candidates, so cost does not grow with the run."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from passdown.contract import Entry, Json
from passdown.contract.entries import readable
from passdown.contract.text import clip, one_line, printable
from passdown.journal.journal import Journal
from passdown.journal.secrets import redactor_of
from passdown.journal.view import View
from passdown.storage import Event, events
from passdown.storage import search as index
from passdown.text.terms import stem, terms, words

_BATCH = 256
"""Events between updates of the index. A search brings it up to date first, so writers need not."""
_CANDIDATES = 100
_RARE = 8
_MOST_QUERY_TERMS = 16
_LONGEST_RANKED = 50_000
_SEARCHED_FIELDS = ("text", "because", "tool", "args", "error", "result", "changes", "name", "uri", "fallback")
_SEARCHED_EVENTS = ("started", "sent", "moved", "approved", "refused", "lifted")
_SEARCHED_IN_EVENTS = ("id", "key", "sender", "receiver", "task", "done_when", "reason", "note", "person")
_COMMON = frozenset(terms("a an and are as at be by do for from in is it of on or that the this to was what with"))


@dataclass(frozen=True)
class Hit:
    entry: Entry
    score: float
    snippet: str

    @property
    def id(self) -> str:
        return self.entry.id

    def to_json(self) -> dict[str, Json]:
        entry = self.entry
        return {
            "id": entry.id,
            "kind": entry.kind,
            "author": entry.author,
            "score": self.score,
            "snippet": self.snippet,
        }


def keep_up(journal: Journal) -> None:
    if journal.head.seq - journal.head.indexed >= _BATCH:
        catch_up(journal)


def behind(view: View) -> bool:
    return bool(view.tx.one("SELECT 1 FROM entries WHERE run = ? AND seq > ? LIMIT 1", view.key, view.head.indexed))


def catch_up(journal: Journal) -> None:
    head = journal.head
    texts = [(entry.seq, text_of(entry)) for entry in journal.entries_between(head.indexed, head.seq)]
    # These are no entries, so only a search of the whole store finds them.
    query = f"SELECT {events.COLUMNS} FROM events WHERE run = ? AND seq > ? AND type IN {_SEARCHED_EVENTS}"
    for event in map(Event._make, journal.tx.all(query, journal.key, head.indexed)):
        said = (value for name in _SEARCHED_IN_EVENTS if isinstance(value := journal.data(event).get(name), str))
        texts.append((index.NOT_ENTRIES + event.seq, " ".join([head.id] * (event.seq == 1) + list(said))))
    for seq, text in sorted(texts):
        if found := terms(text):
            index.add(journal.tx, journal.key, seq, found)
    head.indexed = head.seq


def search(view: View, query: str, reader: str | None, most: int) -> list[Hit]:
    redact = redactor_of(view).text
    wanted = query_terms(query)
    cap = max(_CANDIDATES, most)
    matches = {term: _newest(view, [term], reader, cap, view.head.seq) for term in wanted}
    weights = {term: math.log(1 + view.state.entries / _frequency(view, seqs, cap)) for term, seqs in matches.items()}
    scores: dict[int, float] = {}
    for term, seqs in matches.items():
        for seq in seqs:
            scores[seq] = scores.get(seq, 0) + weights[term]
    if len(wanted) > 1:
        # An old entry with every term may be past the cap for each of them alone.
        scores |= dict.fromkeys(_newest(view, wanted, reader, cap, view.head.seq), sum(weights.values()))
    shortlist = sorted(scores, key=lambda seq: (scores[seq], seq), reverse=True)[: 4 * most]
    entries = [entry for seq in shortlist for entry in view.entries_between(seq - 1, seq) if readable(entry, reader)]
    ranked = [(round(scores[each.seq] + _closeness(each, query, weights), 3), each.seq, each) for each in entries]
    return [
        Hit(entry, score, _snippet(redact(text_of(entry)), weights))
        for score, _, entry in sorted(ranked, key=lambda item: item[:2], reverse=True)[:most]
    ]


def recall(journal: Journal, task: str, reader: str, through: int) -> list[Entry]:
    """Old entries that share a rare term with the task, such as an order's number or a file's name."""
    if journal.head.indexed < through:
        catch_up(journal)
    found = [_newest(journal, [term], reader, _RARE + 1, through) for term in query_terms(task)]
    best = Counter(seq for seqs in found if len(seqs) <= _RARE for seq in seqs).most_common(_RARE)
    return [entry for seq, _ in best for entry in journal.entries_between(seq - 1, seq)]


def text_of(entry: Entry) -> str:
    """What is indexed. As with `terms`, a change here needs a migration that empties the index."""
    parts = (part for name in _SEARCHED_FIELDS for part in _strings(getattr(entry, name, None)))
    return printable("\n".join(filter(None, parts)))


def _strings(value: Json) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            if isinstance(item, (dict, list)):
                yield key
                yield from _strings(item)
            else:
                yield key if key == "base64" else f"{key}: {item}"
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)
    elif value is not None:
        yield str(value)


def query_terms(query: str) -> list[str]:
    every = terms(query[:4000])
    return ([term for term in every if term not in _COMMON] or every)[:_MOST_QUERY_TERMS]


def _newest(view: View, wanted: list[str], reader: str | None, most: int, through: int) -> list[int]:
    """What the reader may not see takes no place among them."""
    found: list[int] = []
    page = most
    while True:
        rows = index.newest(view.tx, view.key, wanted, through, page)
        found += (seq for seq, id, readers in rows if reader is None or view.row_is_readable(id, readers, reader))
        if len(found) >= most or len(rows) < page:
            return found[:most]
        through, page = rows[-1][0] - 1, page * 4


def _frequency(view: View, seqs: list[int], cap: int) -> float:
    """How many entries hold a term. Past the cap, that is estimated from how far back the matches reach."""
    return max(1, len(seqs)) if len(seqs) < cap else cap * view.head.seq / (view.head.seq - seqs[-1] + 1)


def _closeness(entry: Entry, query: str, weights: dict[str, float]) -> float:
    """BM25's reward for repeats in a short text, and a bonus for the exact phrase."""
    stems = [stem(word) for word in words(text_of(entry)[:_LONGEST_RANKED])]
    counts = Counter(stems)
    damping = 0.3 + 0.9 * len(stems) / 50
    repeats = sum(weight * counts[term] / (counts[term] + damping) for term, weight in weights.items())
    phrase = f" {' '.join(map(stem, words(query)))} " in f" {' '.join(stems)} "
    return (repeats + phrase * sum(weights.values())) / 2


def _snippet(text: str, weights: dict[str, float]) -> str:
    lowered = text.lower()
    places = (lowered.find(term) for term in sorted(weights, key=weights.__getitem__, reverse=True))
    place = next((each for each in places if each >= 0), 0)
    start = text.rfind(" ", max(0, place - 80), place - 40) + 1 or place - 40 if place > 100 else 0
    return "…" * bool(start) + clip(one_line(text[start : start + 600]), 200)
