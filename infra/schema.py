"""The store's tables. A change here needs a migration in `migrations/versions`."""

from datetime import UTC, datetime

import sqlalchemy as sa

REVISION = "0005"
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


Serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
metadata = sa.MetaData()

# A run in the state "profile" never ends: it is a collection's settings, and owns its jobs.
# One in the state "superseded" was a standing study's or an earlier fit, and waits to be deleted.
runs = sa.Table(
    "runs",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("key", sa.String, nullable=False, index=True),
    sa.Column("request", sa.Text, nullable=False),
    sa.Column("steps", sa.JSON, nullable=False),  # those still to start, as task names
    sa.Column("state", sa.String, nullable=False),  # running, done, refused, failed or cancelled
    sa.Column("error", sa.Text),
    sa.Column("created", UtcTime, nullable=False),
    sa.Column("kind", sa.String, nullable=False, server_default=""),  # empty for a profile
    sa.Column("name", sa.Text, nullable=False, server_default=""),
    sa.Column("collection", sa.String, nullable=False, server_default=""),
    sa.Index("ix_runs_kind", "kind", "id"),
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
    sa.Column("id", Serial, primary_key=True),
    sa.Column("run", sa.ForeignKey("runs.id"), nullable=False),
    sa.Column("task", sa.String, nullable=False),
    sa.Column("queue", sa.String, nullable=False),
    sa.Column("size", sa.Integer, nullable=False),  # in articles
    sa.Column("takes", sa.String),  # the fingerprint of the batches that may still join it
    sa.Column("message", sa.JSON, nullable=False),
    sa.Column("state", sa.String, nullable=False),  # waiting, running, done, split, dead or dropped
    sa.Column("attempt", sa.Integer, nullable=False),  # only rises, so it identifies a lease
    sa.Column("delivery", sa.String),  # Celery's id for the last attempt
    sa.Column("failures", sa.Integer, nullable=False),
    sa.Column("created", UtcTime, nullable=False),
    sa.Column("due", UtcTime, nullable=False),  # when the sweep may step in
    sa.Column("started", UtcTime),
    sa.Column("finished", UtcTime),
    sa.Column("error", sa.Text),
    sa.Index("ix_jobs_run_state", "run", "state"),
    sa.Index("ix_jobs_state_finished", "state", "finished"),
    sqlite_autoincrement=True,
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
    sa.Column("tickers", sa.Text, nullable=False, server_default=""),  # joined by "|"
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
    "assignments",
    metadata,
    _key(),
    _revision(),
    sa.Column("topic", sa.Integer, nullable=False),
    sa.Index("ix_assignments_topic", "key", "topic", "revision"),
)

embeddings = sa.Table(
    "embeddings",
    metadata,
    _key(),
    _revision(),
    sa.Column("vector", sa.LargeBinary, nullable=False),  # float16
    sa.Column("seconds", sa.Float, nullable=False),  # so that a fit from the cache is timed fairly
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
    sa.Column("why", sa.Text, nullable=False, server_default=""),
    sa.Column(
        "time", sa.BigInteger, nullable=False, server_default="0"
    ),  # the article's, in seconds
    sa.Index("ix_mentions_time", "key", "ticker", "time", "relevance", "revision"),
)

tones = sa.Table(
    "tones",
    metadata,
    _key(),
    _revision(),
    sa.Column("ticker", sa.String, primary_key=True),  # empty for the article as a whole
    sa.Column("label", sa.String, nullable=False),
    sa.Column("score", sa.Float, nullable=False),
    sa.Column("spans", sa.JSON),  # the sentences that were read
)

collections = sa.Table(
    "collections",
    metadata,
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("profile", sa.ForeignKey("runs.id"), nullable=False),
    sa.Column("model", sa.String),  # the key of its topic model
    sa.Column("size", sa.BigInteger, nullable=False),  # articles, less the retracted
    sa.Column("size_at_fit", sa.BigInteger),
    sa.Column("last_push", UtcTime),
    sa.Column("fit", sa.Integer),  # the run of its latest fit, however that ended
)

# Each model that a collection has had, in order. `nia:topics` is a copy.
model_versions = sa.Table(
    "model_versions",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("collection", sa.ForeignKey("collections.name"), nullable=False, index=True),
    sa.Column("record", sa.Text, nullable=False),  # a ModelVersion, as JSON
)

# Each arrival, correction and retraction of a collection's article. Its content never changes.
entries = sa.Table(
    "entries",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("collection", sa.ForeignKey("collections.name"), nullable=False),
    sa.Column("article", sa.Text, nullable=False),
    sa.Column("edition", sa.Integer, nullable=False),  # from 1; users know it as `revision`
    sa.Column("revision", sa.ForeignKey("articles.revision"), nullable=False, index=True),
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("imported", sa.Boolean, nullable=False),
    sa.Column("received", UtcTime, nullable=False),
    sa.Column("superseded_by", sa.BigInteger),
    sa.Column("announcement", sa.BigInteger),  # the latest
    sa.Column("enriched_with", sa.String, nullable=False),  # the collection's settings then
    sa.Index("ix_entries_article", "collection", "article", "edition", unique=True),
    sa.Index("ix_entries_collection", "collection", "id"),
)

# The entries that stand now, by time. Its rows are narrow, so that a search can read them all.
listing = sa.Table(
    "listing",
    metadata,
    sa.Column("collection", sa.String, primary_key=True),
    sa.Column("published", UtcTime, primary_key=True),
    sa.Column("entry", sa.BigInteger, primary_key=True),
    sa.Column("revision", sa.BigInteger, nullable=False),
    sa.Column("words", sa.Text, nullable=False),
    sqlite_with_rowid=False,
)

announcements = sa.Table(
    "announcements",
    metadata,
    sa.Column("sequence", Serial, primary_key=True, autoincrement=False),
    sa.Column("entry", sa.ForeignKey("entries.id"), nullable=False, index=True),
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("time", UtcTime, nullable=False),
    sa.Column("enrichment", sa.Text, nullable=False),
)

# Messages from the bridges that could not be stored.
rejects = sa.Table(
    "rejects",
    metadata,
    _key(),
    sa.Column("source", sa.String, nullable=False),
    sa.Column("received", UtcTime, nullable=False),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("message", sa.LargeBinary, nullable=False),
)

# The files that a study from the API may name. As in a folder, a name is its latest file.
uploads = sa.Table(
    "uploads",
    metadata,
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("key", sa.String, nullable=False),
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("size", sa.BigInteger, nullable=False),
    sa.Column("created", UtcTime, nullable=False),
    sa.Column("timezone", sa.String),
    sa.Column("preview", sa.ForeignKey("runs.id")),
)

standing = sa.Table(
    "standing",
    metadata,
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("path", sa.Text, nullable=False),
    sa.Column("out", sa.Text, nullable=False),
    sa.Column("seconds", sa.Integer, nullable=False),
    sa.Column("due", UtcTime, nullable=False),
    sa.Column("running", sa.ForeignKey("runs.id")),
    sa.Column("finished", sa.ForeignKey("runs.id"), nullable=False),
    sa.Column("collection", sa.String),  # these two are the finished run's
    sa.Column("precedent", sa.Text, nullable=False),
    sa.Column("error", sa.Text),
)
