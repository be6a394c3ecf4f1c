"""Collections, announcements and standing studies. An unfinished run starts again."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"
SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.execute("UPDATE runs SET state = 'failed', error = 'upgraded' WHERE state = 'running'")
    op.drop_table("jobs")
    op.create_table(
        "rejects",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("received", sa.DateTime(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("message", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_table(
        "collections",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("profile", sa.Integer(), nullable=False),
        sa.Column("model", sa.String(), nullable=True),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("size_at_fit", sa.BigInteger(), nullable=True),
        sa.Column("last_push", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(
            ["profile"],
            ["runs.id"],
        ),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "jobs",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("run", sa.Integer(), nullable=False),
        sa.Column("task", sa.String(), nullable=False),
        sa.Column("queue", sa.String(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("takes", sa.String(), nullable=True),
        sa.Column("message", sa.JSON(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("delivery", sa.String(), nullable=True),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("created", sa.DateTime(), nullable=False),
        sa.Column("due", sa.DateTime(), nullable=False),
        sa.Column("started", sa.DateTime(), nullable=True),
        sa.Column("finished", sa.DateTime(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["run"],
            ["runs.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_jobs_run_state", "jobs", ["run", "state"], unique=False)
    op.create_index("ix_jobs_state_finished", "jobs", ["state", "finished"], unique=False)
    op.create_table(
        "standing",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("out", sa.Text(), nullable=False),
        sa.Column("seconds", sa.Integer(), nullable=False),
        sa.Column("due", sa.DateTime(), nullable=False),
        sa.Column("running", sa.Integer(), nullable=True),
        sa.Column("finished", sa.Integer(), nullable=False),
        sa.Column("collection", sa.String(), nullable=True),
        sa.Column("precedent", sa.Text(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["finished"],
            ["runs.id"],
        ),
        sa.ForeignKeyConstraint(
            ["running"],
            ["runs.id"],
        ),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "entries",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("collection", sa.String(), nullable=False),
        sa.Column("article", sa.Text(), nullable=False),
        sa.Column("edition", sa.Integer(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("imported", sa.Boolean(), nullable=False),
        sa.Column("received", sa.DateTime(), nullable=False),
        sa.Column("superseded_by", sa.BigInteger(), nullable=True),
        sa.Column("announcement", sa.BigInteger(), nullable=True),
        sa.Column("enriched_with", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["collection"],
            ["collections.name"],
        ),
        sa.ForeignKeyConstraint(
            ["revision"],
            ["articles.revision"],
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(
        "ix_entries_article", "entries", ["collection", "article", "edition"], unique=True
    )
    op.create_index("ix_entries_collection", "entries", ["collection", "id"], unique=False)
    op.create_index(op.f("ix_entries_revision"), "entries", ["revision"], unique=False)
    op.create_table(
        "announcements",
        sa.Column("sequence", SERIAL, autoincrement=False, nullable=False),
        sa.Column("entry", SERIAL, nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("time", sa.DateTime(), nullable=False),
        sa.Column("enrichment", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["entry"],
            ["entries.id"],
        ),
        sa.PrimaryKeyConstraint("sequence"),
    )
    op.create_index(op.f("ix_announcements_entry"), "announcements", ["entry"], unique=False)
    op.add_column("articles", sa.Column("tickers", sa.Text(), server_default="", nullable=False))
