"""How a claim is named outside Python: its handoff's id, a colon and its attempt's number.

The number is what stops an earlier holder from writing.
"""

import re

from passdown.contract import Json, UsageError
from passdown.runs import Delivery

CLAIM = r"^[^:]{1,200}:[0-9]{1,9}$"


def claim_id(handoff_id: str, attempt: int) -> str:
    return f"{handoff_id}:{attempt}"


def split_claim(claim: str) -> tuple[str, int]:
    if not re.fullmatch(CLAIM, claim):
        raise UsageError(f"{claim!r:.80} is not a claim: pass the one that `claim` gave you, such as h3f2a1c:1")
    handoff_id, _, attempt = claim.partition(":")
    return handoff_id, int(attempt)


def ids_of(delivery: Delivery) -> dict[str, Json]:
    """What names a delivery in a reply."""
    claim = claim_id(delivery.id, delivery.attempt)
    return {"claim": claim, "id": delivery.id, "run_id": delivery.run_id, "attempt": delivery.attempt}
