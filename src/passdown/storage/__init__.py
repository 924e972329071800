"""The event log, blobs and search index, on SQLite or PostgreSQL."""

from passdown.storage.database import Database, Transaction
from passdown.storage.errors import (
    StoreClosed,
    StoreDamaged,
    StoreError,
    StoreFull,
    StoreLocked,
    StoreTooNew,
    StoreUnreachable,
    TooLarge,
)
from passdown.storage.events import Event
from passdown.storage.locations import TEMPORARY, open_database

__all__ = [
    "TEMPORARY",
    "Database",
    "Event",
    "StoreClosed",
    "StoreDamaged",
    "StoreError",
    "StoreFull",
    "StoreLocked",
    "StoreTooNew",
    "StoreUnreachable",
    "TooLarge",
    "Transaction",
    "open_database",
]
