"""An answer on the list to go through before shipping."""

from typing import Literal, NamedTuple

Status = Literal["pass", "fail", "unknown"]


class Check(NamedTuple):
    name: str
    status: Status
    evidence: str
