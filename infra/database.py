"""The connection to the store, migrated to the current schema."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock
from sqlalchemy.dialects.sqlite import insert

from nia.contracts.errors import RunError
from nia.infra import schema

Rows = Sequence[Mapping[Any, Any]]

# Older SQLite can corrupt a write-ahead log that several processes write to.
_VERSION = sqlite3.sqlite_version_info
_WAL_IS_SAFE = (
    _VERSION >= (3, 51, 3) or (3, 50, 7) <= _VERSION < (3, 51) or (3, 44, 6) <= _VERSION < (3, 45)
)


class Database:
    def __init__(self, home: Path) -> None:
        url = sa.URL.create("sqlite", database=str(home / "nia.db"))
        self.engine = sa.create_engine(url, connect_args={"timeout": 120, "isolation_level": None})
        sa.event.listen(self.engine, "connect", _configure)
        with FileLock(home / "migration.lock"):
            if self._revision() != schema.REVISION:
                self._migrate()

    def rows(self, query: sa.Executable) -> Sequence[sa.Row[*tuple[Any, ...]]]:
        with self.engine.connect() as connection:
            return connection.execute(query).all()

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """Take the write lock at once: a lock upgraded later fails instead of waiting."""
        with self.engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def _revision(self) -> str | None:
        if not sa.inspect(self.engine).has_table("alembic_version"):
            return None
        return str(self.rows(sa.text("SELECT version_num FROM alembic_version"))[0][0])

    def _migrate(self) -> None:
        from alembic import command, config, util

        self.rows(sa.text(f"PRAGMA journal_mode = {'WAL' if _WAL_IS_SAFE else 'DELETE'}"))
        with self.transaction() as connection:
            alembic = config.Config(attributes={"connection": connection})
            alembic.set_main_option("script_location", "nia.infra:migrations")
            try:
                command.upgrade(alembic, "head")
            except util.CommandError as error:
                raise RunError(f"A newer nia wrote this store ({error}). Upgrade nia.") from error


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    # Room for a large commit, which would otherwise lock readers out while it spills.
    connection.execute("PRAGMA cache_size = -131072")


def insert_new(connection: sa.Connection, table: sa.Table, rows: Rows) -> None:
    """Results are keyed by what determines them, so a row that is already there is this row."""
    if rows:
        connection.execute(insert(table).on_conflict_do_nothing(), rows)
