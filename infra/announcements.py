"""The numbered log of enriched articles. `nia:enriched`, the API and exports all read it."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from nia.contracts.stream import Enriched, Enrichment, trace
from nia.infra.database import Database, now
from nia.infra.schema import announcements, articles, entries

PAGE = 500
LAST = sa.select(sa.func.coalesce(sa.func.max(announcements.c.sequence), 0))
UPDATE_ENTRY = entries.update().where(entries.c.id == sa.bindparam("entry"))
_ROWS = sa.select(
    *articles.c["published", "date_only", "title", "body", "url", "source", "category", "tickers"],
    *entries.c["id", "collection", "article", "edition", "revision", "received"],
    *announcements.c["sequence", "time", "enrichment"],
    sa.func.coalesce(announcements.c.kind, entries.c.kind).label("kind"),
)
_AFTER = (
    _ROWS.select_from(announcements.join(entries).join(articles))
    .where(announcements.c.sequence > sa.bindparam("after"))
    .order_by(announcements.c.sequence)
    .limit(sa.bindparam("limit"))
)


def append(db: sa.Connection, found: Sequence[tuple[int, str, Enrichment]]) -> None:
    """Announce each entry, with that kind and those results."""
    if found:
        rows = [
            {"sequence": at, "entry": entry, "kind": kind, "enrichment": results.model_dump_json()}
            for at, (entry, kind, results) in enumerate(found, db.execute(LAST).scalar_one() + 1)
        ]
        db.execute(announcements.insert(), [row | {"time": now()} for row in rows])
        db.execute(
            UPDATE_ENTRY, [{"entry": r["entry"], "announcement": r["sequence"]} for r in rows]
        )


def after(
    database: Database, sequence: int, collection: str | None = None, limit: int = PAGE
) -> list[Enriched]:
    """The announcements that follow that one, in order."""
    # An expression, so that the database walks the sequence and does not sort the collection.
    query = _AFTER.where(entries.c.collection + "" == collection) if collection else _AFTER
    with database.connect() as db:
        return list(map(_enriched, db.execute(query, {"after": sequence, "limit": limit})))


def latest(database: Database, collection: str, article: str) -> Enriched | None:
    query = _with(entries, entries.c.announcement).where(
        entries.c.collection == collection,
        entries.c.article == article,
        entries.c.superseded_by.is_(None),
    )
    return next(map(_enriched, database.rows(query)), None)


def of_entries(database: Database, ids: Sequence[int]) -> list[Enriched]:
    """In that order, each with its latest results."""
    rows = database.rows(_with(entries, entries.c.announcement).where(entries.c.id.in_(ids)))
    found = {row.id: _enriched(row) for row in rows}
    return [found[entry] for entry in ids]


def known(database: Database, collection: str, time: datetime) -> Iterator[list[Enriched]]:
    """Pages of the collection's articles, with the text and the results that they had then."""
    earlier, successor = announcements.alias(), entries.alias()
    sequence = sa.select(sa.func.max(earlier.c.sequence)).correlate(entries)
    sequence = sequence.where(earlier.c.entry == entries.c.id, earlier.c.time <= time)
    superseded = sa.exists().where(
        successor.c.id == entries.c.superseded_by, successor.c.received <= time
    )
    then = sa.select(entries.c.id, sequence.scalar_subquery().label("sequence")).where(
        entries.c.collection == collection,
        entries.c.id > sa.bindparam("after"),
        entries.c.kind != "retraction",
        entries.c.received <= time,
        ~superseded,
    )
    page = then.order_by(entries.c.id).limit(PAGE).subquery()
    query = _with(page.join(entries, entries.c.id == page.c.id), page.c.sequence)
    last = 0
    while rows := database.rows(query.order_by(page.c.id).params(after=last)):
        yield list(map(_enriched, rows))
        last = rows[-1].id


def _with(source: sa.FromClause, sequence: sa.ColumnElement[Any]) -> sa.Select[*tuple[Any, ...]]:
    same = announcements.c.sequence == sequence
    return _ROWS.select_from(source.join(articles).outerjoin(announcements, same))


def _enriched(row: Any) -> Enriched:
    return Enriched(
        collection=row.collection,
        id=row.article,
        published=row.published.date() if row.date_only else row.published,
        title=row.title,
        body="" if row.kind == "retraction" else row.body,
        url=row.url or None,
        source=row.source or None,
        category=row.category or None,
        tickers=row.tickers.split("|") if row.tickers else [],
        kind=row.kind,
        sequence=row.sequence,
        revision=row.edition,
        trace=trace(row.revision),
        received_at=row.received,
        enriched=row.sequence is not None,
        enriched_at=row.time,
        **json.loads(row.enrichment or "{}"),
    )
