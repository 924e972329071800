"""A run as rules see it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from operator import itemgetter
from typing import TypeAlias

from passdown.contract import Call, Entry, Json, Request, digest
from passdown.contract.entries import readable
from passdown.journal import typed_state
from passdown.journal.tables import storable
from passdown.journal.view import View
from passdown.rules.conditions.call_index import FORM, CallIndex, Filer
from passdown.rules.proposal import counts, still_said
from passdown.storage.events import compact_json

_FIRST_PAGE = 16
_PAGE = 200
_SAVE = "INSERT INTO call_indexes VALUES (?, ?, ?) ON CONFLICT (run, name) DO UPDATE SET content = excluded.content"
_MOST_COPIES, _BYTES_IN_COPIES = 8, 24 * 2**20

_Kept: TypeAlias = tuple[int, str, CallIndex]
"""An index, after the number and hash of the last event that it has seen."""


class RunHistory:
    def __init__(self, view: View) -> None:
        self._view = view
        self.now = view.now

    def calls(self, tools: Sequence[str] | None, reader: str | None) -> Iterator[Call]:
        """Read in growing pages, since `until` seldom looks far back."""
        view = self._view
        named, names = self._naming(tools)
        query = f"SELECT seq, id FROM calls WHERE run = ?{named} AND seq < ? ORDER BY seq DESC LIMIT ?"
        before, most = view.head.seq + 1, _FIRST_PAGE
        while rows := view.tx.all(query, view.key, *names, before, most):
            page = view.entries_named(row[1] for row in rows)
            yield from (call for call in reversed(page) if isinstance(call, Call) and readable(call, reader))
            if len(rows) < most:
                return
            before, most = rows[-1][0], most * 16

    def calls_named(self, ids: list[str]) -> Iterator[Call]:
        for start in range(0, len(ids), _PAGE):
            yield from (each for each in self._view.entries_named(ids[start : start + _PAGE]) if isinstance(each, Call))

    @contextmanager
    def indexed(
        self, identity: str, tools: Sequence[str] | None, reader: str | None, filer: Filer
    ) -> Iterator[CallIndex]:
        """Only the calls that have begun or ended since it was last saved, or this process last asked, are read."""
        view, head = self._view, self._view.head
        key = ("calls", head.id, identity, reader, *self._stamp(reader))
        copies: list[_Kept] | None = view.cache.get(key)
        if copies is None:
            view.cache.put(key, copies := [])
        seq, last_hash, index = _take(copies, head.seq) or self._saved(identity, reader, filer)
        if last_hash != head.hash:
            named, names = self._naming(tools)
            if 0 < seq < head.seq and view.event(seq).hash == last_hash:
                is_named = f"EXISTS (SELECT 1 FROM calls WHERE run = entries.run AND id = entries.id{named})"
                query = f"SELECT id, {is_named if tools else 'true'} FROM entries WHERE run = ? AND seq > ?"
                rows = view.tx.all(f"{query} AND kind = 'call' ORDER BY seq", *names, view.key, seq)
            else:
                index = CallIndex(filer)
                rows = view.tx.all(f"SELECT id, true FROM calls WHERE run = ?{named} ORDER BY seq", view.key, *names)
            for call_id, _ in reversed(rows):
                index.remove(call_id)
            for call in self.calls_named([call_id for call_id, wanted in rows if wanted]):
                if counts(call) and readable(call, reader):
                    index.add(call.id, call)
        yield index
        if index.is_worth_saving:
            self._save(identity, reader, index)
        copies.append((head.seq, head.hash, index))
        most = max(1, min(_MOST_COPIES, _BYTES_IN_COPIES // index.bytes))
        del copies[:-most]
        view.cache.put(key, copies, len(copies) * index.bytes + len(identity))

    def _saved(self, identity: str, reader: str | None, filer: Filer) -> _Kept:
        view = self._view
        query = "SELECT content FROM call_indexes WHERE run = ? AND name = ?"
        for content in view.tx.column(query, view.key, digest([identity, reader])):
            with suppress(ValueError, TypeError, LookupError, ArithmeticError):  # It can be built again.
                stamp, seq, last_hash, saved = json.loads(content)
                if stamp == self._stamp(reader):
                    return seq, last_hash, CallIndex.from_json(filer, saved)
        return 0, "", CallIndex(filer)

    def _save(self, identity: str, reader: str | None, index: CallIndex) -> None:
        view = self._view
        view.has_work_to_save = True
        if view.writes:
            content = compact_json([self._stamp(reader), view.head.seq, view.head.hash, index.to_json()])
            view.tx.later(_SAVE, view.key, digest([identity, reader]), content)

    def _stamp(self, reader: str | None) -> list[int]:
        """An index holds only while this stays the same. What an agent may read changes when an entry is withheld."""
        return [FORM, self._view.state.last_removal if reader else 0]

    def _naming(self, tools: Sequence[str] | None) -> tuple[str, tuple[str, ...]]:
        if tools is None:
            return "", ()
        names = compact_json([storable(tool.casefold()) for tool in tools])
        return f" AND tool IN {self._view.tx.dialect.each_text}", (names,)

    def state(self, reader: str | None) -> Mapping[str, Json]:
        return typed_state.values(self._view, reader)

    def requests(self, reader: str | None) -> Iterator[str]:
        view, last = self._view, self._view.state.last_request
        yield from _said(view.entries_between(last - 1, last), reader)
        # Most conditions want only the last, and never come to this scan.
        yield from _said(view.newest_entries(["request"], through=last - 1), reader)


def _take(copies: list[_Kept], seq: int) -> _Kept | None:
    """Threads that check at once each need a copy, and one that has seen no more than their transaction can."""
    for kept in sorted(copies, key=itemgetter(0), reverse=True):
        with suppress(ValueError):  # Another thread has just taken it.
            if kept[0] <= seq:
                copies.remove(kept)
                return kept
    return None


def _said(entries: list[Entry], reader: str | None) -> Iterator[str]:
    return (each.text for each in entries if isinstance(each, Request) and still_said(each, reader))
