"""A collection's articles: searched, read one by one, and watched as they arrive."""

from datetime import date
from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Query, Request, Response
from pydantic import BeforeValidator

from nia.contracts.stream import Id, Name
from nia.infra import announcements
from nia.infra.schema import entries
from nia.producers.api import articles, collections, companies
from nia.producers.api.desk import LARGEST, Desk, Search
from nia.producers.web.jobs import busy_with
from nia.producers.web.marks import reading
from nia.producers.web.replies import PAGE, Paged, page

_BLANK = BeforeValidator(lambda typed: typed or None)
router = APIRouter(prefix="/collections/{name}")


@router.get("")
def search(
    request: Request,
    desk: Desk,
    name: Name,
    paging: Paged,
    q: Search = "",
    topic: Annotated[int | None, Query(ge=-1, le=LARGEST)] = None,
    ticker: Annotated[str, Query(max_length=50)] = "",
    first: Annotated[date | None, _BLANK, Query(alias="from")] = None,
    last: Annotated[date | None, _BLANK, Query(alias="to")] = None,
) -> Response:
    return page(
        request,
        "articles",
        collection=collections.get_collection(desk, name),
        job=busy_with(desk, name),
        articles=articles.search_articles(desk, name, paging, q, topic, ticker, first, last),
    )


@router.get("/article")
def read(request: Request, desk: Desk, name: Name, id: Id, ticker: str = "") -> Response:
    """The id is in the query, since a browser would resolve one like `..` in a path."""
    article = articles.get_article(desk, name, id)
    marked = reading(companies.get_marks(desk, name, id), ticker)
    return page(request, "article", article=article, reading=marked)


@router.get("/live")
def live(request: Request, desk: Desk, name: Name) -> Response:
    newest = sa.select(entries.c.id).filter_by(collection=name).order_by(entries.c.id.desc())
    return page(
        request,
        "live",
        collection=collections.get_collection(desk, name),
        articles=announcements.of_entries(desk.database, desk.store.values(newest.limit(PAGE))),
    )
