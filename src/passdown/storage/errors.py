"""What can go wrong with a store. Each message says what to do."""

from passdown.contract import PassdownError


class StoreError(PassdownError):
    """The store could not do what was asked, and is as it was before."""


class StoreClosed(StoreError):
    """The store was used after `close()`."""


class StoreDamaged(StoreError):
    """The file or its content is not what Passdown wrote."""


class StoreFull(StoreError):
    """The disk has no room."""


class StoreLocked(StoreError):
    """Another process held a lock for longer than the timeout."""


class StoreTooNew(StoreError):
    """A newer Passdown has migrated the store."""


class StoreUnreachable(StoreError):
    """The file cannot be opened, or the server does not answer."""


class TooLarge(StoreError, ValueError):
    """One value is over the size limit."""


def no_store_at(location: str) -> StoreUnreachable:
    return StoreUnreachable(f"there is no store at {location}: name one with --store or PASSDOWN_URL")
