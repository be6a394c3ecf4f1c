"""Push articles, search them, and read them back enriched."""

from datetime import UTC, date, datetime, time
from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Body, HTTPException, Query
from pydantic import Discriminator, Field, Tag

from nia.contracts.api import Page
from nia.contracts.errors import InputError
from nia.contracts.stream import (
    MAX_REQUEST_ARTICLES,
    Announcements,
    Article,
    Enriched,
    Id,
    Name,
    Receipt,
    Receipts,
)
from nia.infra import announcements, listing, schema
from nia.infra.articles import pushed
from nia.infra.exchanges import symbol
from nia.infra.schema import assignments, mentions
from nia.producers.api import collections
from nia.producers.api.companies import subjects
from nia.producers.api.desk import LARGEST, Desk, Paged, Search
from nia.producers.api.problems import RETRY, documented

OneOrMany = Annotated[
    Annotated[Article, Tag("one")]
    | Annotated[list[Article], Field(max_length=MAX_REQUEST_ARTICLES), Tag("many")],
    Discriminator(lambda body: "many" if isinstance(body, list) else "one"),
]
router = APIRouter(prefix="/v1/collections/{name}", tags=["articles"])


@router.post("/articles", status_code=202, responses=documented(400, 413, 415, 429))
def push(desk: Desk, name: Name, body: Annotated[OneOrMany, Body()]) -> Receipts:
    """Store an article, or a list of them: all, or none. The first push creates `name`."""
    if desk.intake.is_full():
        detail = f"{desk.intake.max_backlog:,} articles are waiting. Nothing was stored."
        raise HTTPException(429, detail, RETRY)
    rows = []
    for at, article in enumerate(body if isinstance(body, list) else [body]):
        try:
            rows.append(pushed(article))
        except InputError as error:
            raise InputError(f"[{at}]: {error}") from error
    return Receipts(articles=list(filter(None, desk.intake.accept(name, rows))))


@router.get("/articles", responses=documented(404))
def search_articles(
    desk: Desk,
    name: Name,
    page: Paged,
    q: Search = "",
    topic: Annotated[int | None, Query(ge=-1, le=LARGEST)] = None,
    ticker: Annotated[str, Query(max_length=50)] = "",
    first: Annotated[date | None, Query(alias="from")] = None,
    last: Annotated[date | None, Query(alias="to")] = None,
) -> Page[Enriched]:
    """Newest first. `q` is sought in the headline and the body's first 400 characters.

    Dates are in UTC.
    """
    it, query = collections.found(desk, name), listing.matching(name, q)
    if first:
        query = query.where(schema.listing.c.published >= datetime.combine(first, time.min, UTC))
    if last:
        query = query.where(schema.listing.c.published <= datetime.combine(last, time.max, UTC))
    if topic is not None:
        assigned = sa.select(assignments.c.revision).filter_by(key=it.model or "", topic=topic)
        query = query.where(schema.listing.c.revision.in_(assigned))
    if ticker := ticker.strip().upper():
        spellings = {ticker, ticker.replace("-", "."), symbol(ticker)}
        about = subjects(desk, it).where(mentions.c.ticker.in_(spellings))
        query = query.where(schema.listing.c.revision.in_(about))
    return page.of(
        lambda start, stop: announcements.of_entries(
            desk.database, desk.store.values(query.slice(start, stop))
        )
    )


@router.get("/articles/{id:path}", responses=documented(404, 410))
def get_article(desk: Desk, name: Name, id: Id) -> Enriched:
    """An article's latest revision, with its results once `enriched` is true."""
    if not (article := announcements.latest(desk.database, name, id)):
        raise HTTPException(404, f"{name} has no such article.")
    if article.kind == "retraction":
        raise HTTPException(410, "The article was retracted.")
    return article


@router.delete("/articles/{id:path}", status_code=202, responses=documented(404))
def retract(desk: Desk, name: Name, id: Id) -> Receipt:
    """Take an article out of studies and exports, and announce that."""
    if not (receipt := desk.intake.accept(name, [id])[0]):
        raise HTTPException(404, f"{name} has no such article.")
    return receipt


@router.get("/announcements", responses=documented(404))
def catch_up(
    desk: Desk,
    name: Name,
    after: Annotated[int, Query(ge=0, le=2**62)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Announcements:
    """What `nia:enriched` said after that sequence number, in order. Empty once caught up."""
    collections.found(desk, name)
    (last,) = desk.store.values(announcements.LAST)
    found = announcements.after(desk.database, after, name, limit)
    reached = found[-1].sequence if found else None
    # Past other collections' announcements too, so that no poll reads them again.
    return Announcements(articles=found, next=reached or max(after, last))
