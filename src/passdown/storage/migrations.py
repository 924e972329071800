"""Bringing a store's tables up to date."""

from passdown.storage.database import Database, Transaction
from passdown.storage.errors import StoreTooNew, no_store_at
from passdown.storage.schema import MIGRATIONS, SPELLINGS


def migrate(database: Database, *, create: bool) -> None:
    """Apply what is missing in one transaction. Any number of processes may try at once."""

    def version(tx: Transaction) -> int:
        found = max(tx.column("SELECT version FROM passdown_schema")) if tx.one(tx.dialect.has_schema) else 0
        if found > len(MIGRATIONS):
            raise StoreTooNew(
                f"the store at {database.location} has format {found}, and this Passdown reads up to "
                f"format {len(MIGRATIONS)}: upgrade Passdown"
            )
        return int(found)

    def upgrade(tx: Transaction) -> None:
        tx.all(tx.dialect.lock_schema)
        # Read again under the lock: another process may have done the work.
        for number in range(version(tx), len(MIGRATIONS)):
            for statement in MIGRATIONS[number].format_map(SPELLINGS[tx.dialect.name]).split(";"):
                if statement.strip():
                    tx.run(statement)
            tx.run("INSERT INTO passdown_schema VALUES (?)", number + 1)

    found = database.read(version)
    if not (found or create):
        raise no_store_at(database.location)
    if found < len(MIGRATIONS):
        database.write(upgrade)
