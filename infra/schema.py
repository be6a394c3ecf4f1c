"""The store's tables. A change here needs a migration in `migrations/versions`."""

from datetime import UTC, datetime

import sqlalchemy as sa

REVISION = "0001"
"""The newest migration. A store that is already there opens without importing Alembic."""


class UtcTime(sa.TypeDecorator[datetime]):
    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def _key() -> sa.Column[str]:
    """The fingerprint of all that determines a row, besides its article."""
    return sa.Column("key", sa.String, primary_key=True)


def _revision() -> sa.Column[int]:
    return sa.Column("revision", sa.ForeignKey("articles.revision"), primary_key=True)


metadata = sa.MetaData()

runs = sa.Table(
    "runs",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("key", sa.String, nullable=False, index=True),
    sa.Column("request", sa.Text, nullable=False),
    sa.Column("steps", sa.JSON, nullable=False),  # those still to start, as task names
    sa.Column("state", sa.String, nullable=False),  # running, done, refused or failed
    sa.Column("error", sa.Text),
    sa.Column("created", UtcTime, nullable=False),
)

# What a run has settled on: the keys of its results and artefacts.
pins = sa.Table(
    "pins",
    metadata,
    sa.Column("run", sa.ForeignKey("runs.id"), primary_key=True),
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("value", sa.JSON, nullable=False),
)

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("run", sa.ForeignKey("runs.id"), nullable=False),
    sa.Column("task", sa.String, nullable=False),
    sa.Column("message", sa.JSON, nullable=False),
    sa.Column("state", sa.String, nullable=False),  # waiting, running, done, split, dead or dropped
    sa.Column("attempt", sa.Integer, nullable=False),  # only rises, so it identifies a lease
    sa.Column("failures", sa.Integer, nullable=False),
    sa.Column("due", UtcTime, nullable=False),  # when the sweep may step in
    sa.Column("started", UtcTime),
    sa.Column("finished", UtcTime),
    sa.Column("error", sa.Text),
    sa.Index("ix_jobs_run_state", "run", "state"),
)

# Finished results that cover a whole file or corpus.
products = sa.Table("products", metadata, _key(), sa.Column("value", sa.JSON, nullable=False))

articles = sa.Table(
    "articles",
    metadata,
    sa.Column("revision", sa.BigInteger, primary_key=True, autoincrement=False),  # content hash
    sa.Column("id", sa.Text, nullable=False),
    sa.Column("published", UtcTime, nullable=False),
    sa.Column("date_only", sa.Boolean, nullable=False),  # `published` is then that date in UTC
    sa.Column("category", sa.Text, nullable=False),
    sa.Column("wording", sa.BigInteger, nullable=False),  # hash of the text, less case and spacing
    sa.Column("received", UtcTime, nullable=False),
    sa.Column("title", sa.Text, nullable=False),
    sa.Column("url", sa.Text, nullable=False),
    sa.Column("source", sa.Text, nullable=False),
    sa.Column("body", sa.Text, nullable=False),
)

# A row of a news file is an article, or has a problem.
file_rows = sa.Table(
    "file_rows",
    metadata,
    _key(),
    sa.Column("row", sa.Integer, primary_key=True),
    sa.Column("revision", sa.ForeignKey("articles.revision")),
    sa.Column("problem", sa.Text),
)

members = sa.Table("members", metadata, _key(), _revision())

assignments = sa.Table(
    "assignments", metadata, _key(), _revision(), sa.Column("topic", sa.Integer, nullable=False)
)

matches = sa.Table(
    "matches",
    metadata,
    _key(),
    _revision(),
    sa.Column("score", sa.Float, nullable=False),
    sa.Column("selected", sa.Boolean, nullable=False),
)

# An article is here once it has been searched, so that "no companies" is a result too.
linked = sa.Table("linked", metadata, _key(), _revision())

mentions = sa.Table(
    "mentions",
    metadata,
    _key(),
    _revision(),
    sa.Column("ticker", sa.String, primary_key=True),
    sa.Column("relevance", sa.Integer, nullable=False),
    sa.Column("spans", sa.JSON, nullable=False),  # offsets into the title, a newline and the body
)

tones = sa.Table(
    "tones",
    metadata,
    _key(),
    _revision(),
    sa.Column("ticker", sa.String, primary_key=True),  # empty for the article as a whole
    sa.Column("label", sa.String, nullable=False),
    sa.Column("score", sa.Float, nullable=False),
)
