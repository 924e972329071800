"""The error for handoff files, and saying where in one it lies."""

from collections.abc import Iterator
from contextlib import contextmanager

from passdown.contract import ContractError, PassdownError, VersionError


class InterchangeError(PassdownError, ValueError):
    """A handoff file cannot be read or written. The message names the file and the field."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Say where a fault is."""
    try:
        yield
    except VersionError:
        raise
    except (InterchangeError, ContractError) as error:
        raise InterchangeError(f"{place}: {error}") from None
    except RecursionError:
        raise InterchangeError(f"{place}: it is nested too deeply") from None
