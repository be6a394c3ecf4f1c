"""Embeddings, and the history of topic models. A collection fits its model afresh."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.execute("UPDATE runs SET state = 'failed', error = 'upgraded' WHERE state = 'running'")
    op.execute("UPDATE collections SET model = NULL, size_at_fit = NULL")
    failed = "SELECT id FROM runs WHERE state = 'failed'"
    op.execute(f"DELETE FROM jobs WHERE task = 'topics.FitCollection' OR run IN ({failed})")
    op.execute("UPDATE standing SET collection = NULL")  # until its next run gives a new precedent
    op.add_column("collections", sa.Column("fit", sa.Integer(), nullable=True))
    op.create_table(
        "embeddings",
        sa.Column("key", sa.String(), primary_key=True),
        sa.Column(
            "revision", sa.BigInteger(), sa.ForeignKey("articles.revision"), primary_key=True
        ),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.Column("seconds", sa.Float(), nullable=False),
    )
    op.create_table(
        "model_versions",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("collection", sa.String(), sa.ForeignKey("collections.name"), nullable=False),
        sa.Column("record", sa.Text(), nullable=False),
    )
    op.create_index("ix_model_versions_collection", "model_versions", ["collection"])
