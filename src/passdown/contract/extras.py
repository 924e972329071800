"""A clear error for an optional dependency that is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager

from passdown.contract.errors import PassdownError


class MissingExtra(PassdownError, ImportError):
    """A feature needs one of Passdown's extras."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Put the imports of an extra's packages inside this."""
    try:
        yield
    except MissingExtra:
        raise
    except ImportError as error:
        raise MissingExtra(
            f"this needs Passdown's {extra} extra ({error}): in a clone of Passdown, run pip install '.[{extra}]'"
        ) from error
