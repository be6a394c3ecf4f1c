"""The connection to the store, SQLite or PostgreSQL, migrated to the current schema."""

import logging
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime
from functools import cache
from importlib import import_module
from itertools import count
from operator import itemgetter
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from nia.contracts.errors import RunError
from nia.infra import schema
from nia.infra.locks import locked

Rows = Sequence[Mapping[Any, Any]]
Writes = Mapping[sa.Table, Rows]
log = logging.getLogger(__name__)
_LOCK = sa.text(
    # A holder that hangs, or whose machine vanishes, loses the lock.
    "SELECT set_config('idle_in_transaction_session_timeout', '20s', true), "
    "pg_advisory_xact_lock(hashtext('nia'))"
)
_LOCK_LIGHTLY = sa.text(f"{_LOCK.text}, set_config('synchronous_commit', 'off', true)")


class Database:
    def __init__(self, home: Path, url: str | None = None, *, patient: bool = False) -> None:
        """A patient one waits for a server that is down. Any other raises `RunError`."""
        self.patient = patient
        self.engine = _postgresql(url) if url else _sqlite(home / "nia.db")
        self._write_lock = None if url else home / "write.lock"
        if self._revision() != schema.REVISION:
            self._migrate()

    def rows(self, query: sa.Executable) -> Sequence[sa.Row[*tuple[Any, ...]]]:
        with self.connect() as connection:
            return connection.execute(query).all()

    @contextmanager
    def transaction(
        self, writes: Writes | None = None, *, durable: bool = True
    ) -> Iterator[sa.Connection]:
        """Insert `writes`, and then be the only writer until the commit.

        So sequence numbers appear in order, and a stage's last job sees that it is the last. On
        PostgreSQL the bulk of the work, the inserts, comes before the lock. On SQLite a file lock
        does it, which also keeps out the race between a write and a checkpoint that could corrupt
        the write-ahead log before 3.51.3.

        One that is not `durable` does not wait for the disk. A power cut may undo it, whole.
        """
        lock = locked(self._write_lock) if self._write_lock else nullcontext()
        with lock, self.connect() as connection:
            if self._write_lock:
                connection.exec_driver_sql(
                    f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}"
                )
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            for table, rows in (writes or {}).items():
                insert_new(connection, table, rows)
            if not self._write_lock:
                connection.execute(_LOCK if durable else _LOCK_LIGHTLY)
            yield connection
            connection.commit()

    def connect(self) -> sa.Connection:
        attempts = count()
        while True:
            try:
                return self.engine.connect()
            except sa.exc.OperationalError as error:
                if not self.patient:
                    raise RunError(f"Cannot reach the database: {error.orig}") from error
                if next(attempts) % 100 == 0:
                    log.warning("Waiting for the database: %s", error.orig)
            time.sleep(0.25)

    def _revision(self) -> str | None:
        with self.connect() as connection:
            if not sa.inspect(connection).has_table("alembic_version"):
                return None
            return str(connection.scalar(sa.text("SELECT version_num FROM alembic_version")))

    def _migrate(self) -> None:
        from alembic import command, config, util

        if self._write_lock:
            with locked(self._write_lock):
                self.rows(sa.text("PRAGMA journal_mode = WAL"))
        with self.transaction() as connection:
            alembic = config.Config(attributes={"connection": connection})
            alembic.set_main_option("script_location", "nia.infra:migrations")
            try:
                command.upgrade(alembic, "head")
            except util.CommandError as error:
                raise RunError(f"A newer nia wrote this store ({error}). Upgrade nia.") from error


def _sqlite(path: Path) -> sa.Engine:
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.execute("PRAGMA foreign_keys = ON")
        # Keys are hashes, so a batch dirties pages all over. Both keep a page from being written
        # again and again: 32 MB of cache, and 80 MB of log between checkpoints.
        connection.execute("PRAGMA cache_size = -32768")
        connection.execute("PRAGMA wal_autocheckpoint = 20000")

    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)),
        connect_args={"timeout": 120, "isolation_level": None},
        hide_parameters=True,
    )
    sa.event.listen(engine, "connect", configure)
    return engine


def _postgresql(url: str) -> sa.Engine:
    def plan_for_many(_: object, cursor: Any, statement: str, *__: object) -> None:
        """A new corpus's keys are in no statistics, so the planner expects one row under each,
        and nests loops over thousands. A query of `members` is always about a whole corpus."""
        if f"FROM {schema.members.name}" in statement:
            cursor.execute("SET LOCAL enable_nestloop = off; SET LOCAL jit = off")

    engine = sa.create_engine(
        sa.make_url(url).set(drivername="postgresql+psycopg"),
        # A prepared statement would keep the plan that it got while its tables were small.
        connect_args={"connect_timeout": 5, "prepare_threshold": None, "client_encoding": "utf8"},
        pool_size=1,
        max_overflow=9,
        pool_pre_ping=True,
        hide_parameters=True,
    )
    sa.event.listen(engine, "before_cursor_execute", plan_for_many)
    return engine


def insert_new(connection: sa.Connection, table: sa.Table, rows: Rows) -> None:
    """Results are keyed by what determines them, so a row that is already there is this row."""
    if rows and connection.dialect.name == "postgresql":  # writers in another order would deadlock
        rows = sorted(rows, key=itemgetter(*table.primary_key.columns.keys()))
    if rows:
        connection.execute(_inserting(connection.dialect.name, table), rows)


@cache
def _inserting(dialect: str, table: sa.Table) -> Any:
    return import_module(f"sqlalchemy.dialects.{dialect}").insert(table).on_conflict_do_nothing()


def now() -> datetime:
    return datetime.now(UTC)
