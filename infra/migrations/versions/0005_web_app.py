"""Uploads, a listing of articles, what each run is, and the sentences behind a tone."""

import sqlalchemy as sa
from alembic import op

from nia.infra.listing import words

revision = "0005"
down_revision = "0004"
_HELD = """
    SELECT collection, published, entries.id, entries.revision, title, substr(body, 1, 1000)
    FROM entries JOIN articles ON articles.revision = entries.revision
    WHERE superseded_by IS NULL AND kind != 'retraction' AND entries.id > :after
    ORDER BY entries.id LIMIT 5000
"""


def upgrade() -> None:
    for name, kind in (("kind", sa.String()), ("name", sa.Text()), ("collection", sa.String())):
        op.add_column("runs", sa.Column(name, kind, nullable=False, server_default=""))
    op.create_index("ix_runs_kind", "runs", ["kind", "id"])
    op.create_index("ix_assignments_topic", "assignments", ["key", "topic", "revision"])
    op.add_column("tones", sa.Column("spans", sa.JSON()))
    op.create_table(
        "uploads",
        sa.Column("name", sa.String(), primary_key=True),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("created", sa.DateTime(), nullable=False),
        sa.Column("timezone", sa.String()),
        sa.Column("preview", sa.Integer(), sa.ForeignKey("runs.id")),
    )
    listing = op.create_table(
        "listing",
        sa.Column("collection", sa.String(), primary_key=True),
        sa.Column("published", sa.DateTime(), primary_key=True),
        sa.Column("entry", sa.BigInteger(), primary_key=True),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("words", sa.Text(), nullable=False),
        sqlite_with_rowid=False,
    )
    held, after = sa.text(_HELD).columns(published=sa.DateTime()), 0
    while page := op.get_bind().execute(held, {"after": after}).all():
        rows = [(*row[:4], words(*row[4:])) for row in page]
        op.bulk_insert(listing, [dict(zip(listing.c.keys(), row, strict=True)) for row in rows])
        after = page[-1].id
