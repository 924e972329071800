"""The parts that request bodies share. Names are those of the Python API, which checks the values again."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from passdown.contract import Pattern

Text = Annotated[str, Field(min_length=1)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Count = Annotated[int, Field(ge=0, lt=2**53)]
Seconds = Annotated[float, Field(ge=0, le=1e8)]
Lease = Annotated[float, Field(gt=0, le=86400, description="In seconds.")]
Moment = Annotated[float, Field(ge=0, le=1e11, description="Seconds from now or, from 10^9 up, since 1970.")]


class Body(BaseModel):
    # A misspelt field would otherwise be dropped, and with it perhaps a limit or an audience.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    def given(self, *but: str) -> dict[str, Any]:
        """The fields that were sent, so that the defaults are stated once, in the Python API."""
        return {
            name: value
            for name, value in self
            if name in self.model_fields_set and name not in but and value is not None
        }


class Deciding(Body):
    seen: Count | None = None
    """The run's `events` when you looked. The decision is refused if what it is about has changed since."""


class Reason(Deciding):
    reason: str = ""


class Statement(Body):
    text: Text


class HandoffTerms(Body):
    done_when: Text | None = None
    reason: str | None = None
    then: Name | None = None
    """`return` (the default), `finish`, or the agent that the work goes on to."""
    pattern: Pattern | None = None
    max_tokens: Count | None = None
    """The size of the brief, as is `max_chars`."""
    max_chars: Count | None = None
    max_hops: Count | None = None
    """How many more hops the receiver may make."""
    token_budget: Count | None = None
    deadline: Moment | None = None
    max_attempts: Count | None = None
    backoff: Seconds | None = None
    fallback: Name | None = None
    """The receiver to try when the attempts are used up."""
    pickup_within: Seconds | None = None
    key: Text | None = None
    """Unique within the run. It is stored with the handoff, so a repeat is safe even if the server died."""
    follows: Name | None = None
    """The declined handoff that this one is meant to complete."""
    force: bool | None = None
    """Send it even if it repeats an earlier task."""
