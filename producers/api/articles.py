"""Push articles, and read them back enriched."""

from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Query
from pydantic import Discriminator, Field, Tag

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
from nia.infra import announcements, collection
from nia.infra.articles import pushed
from nia.producers.api.problems import RETRY, documented
from nia.producers.intake import Intake

OneOrMany = Annotated[
    Annotated[Article, Tag("one")]
    | Annotated[list[Article], Field(max_length=MAX_REQUEST_ARTICLES), Tag("many")],
    Discriminator(lambda body: "many" if isinstance(body, list) else "one"),
]


def routes(intake: Intake) -> APIRouter:
    router = APIRouter(prefix="/v1/collections/{name}", responses=documented(401, 403, 422, 503))
    database = intake.database

    @router.post("/articles", status_code=202, responses=documented(400, 413, 415, 429))
    def push(name: Name, body: Annotated[OneOrMany, Body()]) -> Receipts:
        """Store an article, or a list of them: all, or none. The first push creates `name`."""
        if intake.is_full():
            detail = f"{intake.max_backlog:,} articles are waiting. Nothing was stored."
            raise HTTPException(429, detail, RETRY)
        rows = []
        for at, article in enumerate(body if isinstance(body, list) else [body]):
            try:
                rows.append(pushed(article))
            except InputError as error:
                raise InputError(f"[{at}]: {error}") from error
        return Receipts(articles=list(filter(None, intake.accept(name, rows))))

    @router.get("/articles/{id:path}", responses=documented(404, 410))
    def read(name: Name, id: Id) -> Enriched:
        """An article's latest revision, with its results once `enriched` is true."""
        if not (article := announcements.latest(database, name, id)):
            raise HTTPException(404, f"{name} has no such article.")
        if article.kind == "retraction":
            raise HTTPException(410, "The article was retracted.")
        return article

    @router.delete("/articles/{id:path}", status_code=202, responses=documented(404))
    def retract(name: Name, id: Id) -> Receipt:
        """Take an article out of studies and exports, and announce that."""
        if not (receipt := intake.accept(name, [id])[0]):
            raise HTTPException(404, f"{name} has no such article.")
        return receipt

    @router.get("/announcements", responses=documented(404))
    def catch_up(
        name: Name,
        after: Annotated[int, Query(ge=0, le=2**62)] = 0,
        limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    ) -> Announcements:
        """What `nia:enriched` said after that sequence number, in order. Empty once caught up."""
        with database.connect() as db:
            if not collection.find(db, name):
                raise HTTPException(404, f"There is no collection named {name}.")
            last = db.execute(announcements.LAST).scalar_one()
        found = announcements.after(database, after, name, limit)
        reached = found[-1].sequence if found else None
        # Past other collections' announcements too, so that no poll reads them again.
        return Announcements(articles=found, next=reached or max(after, last))

    return router
