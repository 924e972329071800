"""The secrets that a run has named, so that they are hidden also where they stand alone."""

from typing import TYPE_CHECKING

from passdown.contract import Entry
from passdown.journal.view import View

if TYPE_CHECKING:
    from passdown.text.redaction import Redactor

_ENTRIES_SCANNED = 250
_FIELDS = ("text", "because", "args", "result", "error", "changes", "uri")


def redactor_of(view: View) -> "Redactor":
    """It has read the first request and the newest entries."""
    from passdown.text.redaction import Redactor

    def named_in(entry: Entry) -> dict[str, None]:
        key = "secrets" + view.event(entry.seq).hash
        found: dict[str, None] | None = view.cache.get(key)
        if found is None:
            (one := Redactor()).value([getattr(entry, name, None) for name in _FIELDS])
            view.cache.put(key, found := one.found)
        return found

    redactor, first = Redactor(), view.state.first_request
    for entry in (*view.entries_between(first - 1, first), *view.entries_between(0, view.head.seq, _ENTRIES_SCANNED)):
        redactor.found |= named_in(entry)
    return redactor
