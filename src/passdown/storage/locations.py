"""From a path or URL to an open, migrated database."""

import os
import re
import weakref
from collections.abc import Callable
from functools import partial
from pathlib import Path

from passdown.contract import UsageError
from passdown.contract.extras import needs_extra
from passdown.storage.database import Clock, Database
from passdown.storage.errors import no_store_at
from passdown.storage.ignoring import FOLDER
from passdown.storage.migrations import migrate
from passdown.storage.sqlite import SqliteDatabase

DEFAULT_PATH = Path(FOLDER, "passdown.db")
TEMPORARY = ":memory:"
"""A store that lasts until it is closed."""


def open_database(
    location: str | os.PathLike[str] | None = None,
    *,
    timeout: float = 30,
    clock: Clock | None = None,
    create: bool = True,
) -> Database:
    place = os.fspath(location or os.environ.get("PASSDOWN_URL") or _default_path()).strip()
    database = _open(place, timeout, clock, create)
    try:
        migrate(database, create=create)
    except BaseException:
        database.close()
        raise
    return database


def _default_path() -> Path:
    """The store of the project that the working folder is in, so that a subfolder does not get a second one."""
    here, home = Path.cwd(), Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111
    for folder in (here, *here.parents):
        if folder != here and folder.stat().st_uid != here.stat().st_uid:
            break  # Anyone could have left a store in a shared folder such as /tmp.
        # A repository of settings in the home folder is not the project.
        is_top = folder != home and any(os.path.lexists(folder / mark) for mark in ("passdown.toml", ".git"))
        if is_top or os.path.lexists(folder / DEFAULT_PATH):
            return folder / DEFAULT_PATH
    return DEFAULT_PATH


def _open(place: str, timeout: float, clock: Clock | None, create: bool) -> Database:
    scheme, separator, rest = place.partition("://")
    if place == TEMPORARY:
        return _TemporaryDatabase(timeout, clock)
    if separator and re.fullmatch(r"postgres(ql)?(\+\w+)?", scheme, re.IGNORECASE):
        with needs_extra("postgres"):
            from passdown.storage.postgres import PostgresDatabase
        return PostgresDatabase(f"postgresql://{rest}", timeout, clock)
    if place.startswith("sqlite:///"):
        place = rest[1:]
    # Taken for a path, a mistyped URL would make a new store and put its password in a file name.
    elif separator or re.search(r"^postgres(ql)?:|\b(password|host|dbname)\s*=|:[^/\\:]*@", place):
        raise UsageError("a store is a file path or a URL that starts with postgresql://")
    path = Path(os.path.realpath(os.path.expanduser(place)))  # noqa: PTH111 (Path raises for an unknown user)
    if not create and not path.exists():
        raise no_store_at(str(path))
    return SqliteDatabase(path, timeout, clock)


class _TemporaryDatabase(SqliteDatabase):
    def __init__(self, timeout: float, clock: Clock | None) -> None:
        import shutil
        import tempfile

        folder = tempfile.mkdtemp(prefix="passdown-")
        self._remove = weakref.finalize(self, _if_in_process, os.getpid(), partial(shutil.rmtree, folder, True))
        super().__init__(Path(folder, "passdown.db"), timeout, clock)

    def close(self) -> None:
        super().close()
        self._remove()


def _if_in_process(owner: int, remove: Callable[[], None]) -> None:
    if owner == os.getpid():  # A forked child that ends must not take its parent's store with it.
        remove()
