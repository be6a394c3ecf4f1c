"""Why each company was linked, and when. Links are made again, under a new key, when needed."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.execute("UPDATE runs SET state = 'failed', error = 'upgraded' WHERE state = 'running'")
    op.execute("DELETE FROM jobs WHERE run IN (SELECT id FROM runs WHERE state = 'failed')")
    op.execute("UPDATE standing SET collection = NULL")  # until its next run gives a new precedent
    op.add_column("mentions", sa.Column("why", sa.Text(), nullable=False, server_default=""))
    op.add_column(
        "mentions", sa.Column("time", sa.BigInteger(), nullable=False, server_default="0")
    )
    covered = ["key", "ticker", "time", "relevance", "revision"]
    op.create_index("ix_mentions_time", "mentions", covered)
