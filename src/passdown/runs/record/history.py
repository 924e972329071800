"""A run as rules see it."""

from collections.abc import Iterator, Mapping, Sequence

from passdown.contract import Call, Entry, Json, Request
from passdown.rules.proposal import seen_by, still_said
from passdown.runs.record import state
from passdown.runs.record.facts import storable
from passdown.runs.record.view import View
from passdown.storage.events import compact_json

_FIRST_PAGE = 16


class RunHistory:
    def __init__(self, view: View) -> None:
        self._view = view
        self.now = view.now

    def calls(self, tools: Sequence[str] | None, reader: str | None) -> Iterator[Call]:
        """Read in growing pages, since `until` seldom looks far back."""
        view = self._view
        named = "" if tools is None else f" AND tool IN {view.tx.dialect.each_text}"
        names = () if tools is None else (compact_json([storable(tool.casefold()) for tool in tools]),)
        query = f"SELECT seq, id FROM calls WHERE run = ?{named} AND seq < ? ORDER BY seq DESC LIMIT ?"
        before, most = view.head.seq + 1, _FIRST_PAGE
        while rows := view.tx.all(query, view.key, *names, before, most):
            page = view.entries_named(row[1] for row in rows)
            yield from (call for call in reversed(page) if isinstance(call, Call) and seen_by(call, reader))
            if len(rows) < most:
                return
            before, most = rows[-1][0], most * 16

    def state(self, reader: str | None) -> Mapping[str, Json]:
        return state.values(self._view, reader)

    def requests(self, reader: str | None) -> Iterator[str]:
        view, last = self._view, self._view.tally.last_request
        yield from _said(view.entries_between(last - 1, last), reader)
        # Most conditions want only the last, and never come to this scan.
        yield from _said(
            view.entries_where("kind = 'request' AND entries.seq < ? ORDER BY entries.seq DESC", last), reader
        )


def _said(entries: list[Entry], reader: str | None) -> Iterator[str]:
    return (each.text for each in entries if isinstance(each, Request) and still_said(each, reader))
