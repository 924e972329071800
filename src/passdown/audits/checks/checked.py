"""What a check yields."""

from typing import NamedTuple

from passdown.audits.losses import Difference


class Checked(NamedTuple):
    """One thing that was looked for: the entry that it came from, and its loss, if it was lost."""

    entry_id: str
    difference: Difference | None
    received_id: str | None = None
    cause: str = ""
    """Losses at several hops that share this are one finding."""
