"""The companies of a collection, and the evidence for each link and tone."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from fastapi import APIRouter, HTTPException

from nia.contracts.api import Company, Mark, Marked, Page
from nia.contracts.stream import Id, Name
from nia.infra import announcements, collection, funnel
from nia.infra.schema import articles, entries, listing, mentions, tones
from nia.producers.api.collections import found
from nia.producers.api.desk import Desk, Paged
from nia.producers.api.problems import documented

router = APIRouter(prefix="/v1/collections/{name}", tags=["companies"], responses=documented(404))


@router.get("/companies")
def list_companies(desk: Desk, name: Name, page: Paged) -> Page[Company]:
    """Those that its articles are about, the most covered first."""
    own = sa.select(listing.c.revision).filter_by(collection=name)
    count = sa.func.count().label("articles")
    query = subjects(desk, found(desk, name)).with_only_columns(mentions.c.ticker, count)
    # An expression, so that the database reads the mentions and does not probe for each article.
    query = query.where((mentions.c.revision + 0).in_(own)).group_by(mentions.c.ticker)
    query = query.order_by(count.desc(), mentions.c.ticker)
    return page.of(
        lambda start, stop: [
            Company(**row._asdict()) for row in desk.database.rows(query.slice(start, stop))
        ]
    )


@router.get("/marks/{id:path}")
def get_marks(desk: Desk, name: Name, id: Id) -> Marked:
    """Where an article names each company, and the sentences that each tone was read from."""
    article = announcements.latest(desk.database, name, id)
    if not article or article.kind == "retraction":
        raise HTTPException(404, f"{name} has no such article.")
    linking, scoring = (article.versions.get(stage, "") for stage in ("mentions", "sentiment"))
    return marked(desk, [int(article.trace, 16)], linking, funnel.tones_key(scoring, linking))[0]


def subjects(desk: Desk, it: collection.Collection) -> sa.Select[*tuple[Any, ...]]:
    """The revision of each pair that passes its profile's relevance, by its latest linking."""
    told = sa.select(entries.c.id).where(
        collection.held(it.name), entries.c.announcement.is_not(None)
    )
    ids = desk.store.values(told.order_by(entries.c.id.desc()).limit(1))
    keys = [a.versions.get("mentions") for a in announcements.of_entries(desk.database, ids)]
    entities = it.profile.study.entities
    least = 0 if entities.match == "all" else entities.min_relevance
    return sa.select(mentions.c.revision).where(
        mentions.c.key.in_(keys), mentions.c.relevance >= least
    )


def marked(desk: Desk, revisions: Sequence[int], linking: str, scoring: str) -> list[Marked]:
    """By the results under those two keys."""
    same = (tones.c.revision == mentions.c.revision) & (tones.c.ticker == mentions.c.ticker)
    links = sa.select(
        *mentions.c["revision", "ticker", "relevance", "why"],
        *(mentions.c.spans.label("names"), tones.c.spans.label("sentences")),
        *(tones.c.score.label("sentiment"), tones.c.label),
    ).outerjoin_from(mentions, tones, same & (tones.c.key == scoring))
    links = links.where(mentions.c.key == linking, mentions.c.revision.in_(revisions))
    marks: dict[int, list[Mark]] = {revision: [] for revision in revisions}
    for link in desk.database.rows(links.order_by(mentions.c.relevance.desc(), mentions.c.ticker)):
        own: dict[str, Any] = link._asdict() | {"sentences": link.sentences or []}
        marks[own.pop("revision")].append(Mark(**own))
    query = articles.select().where(articles.c.revision.in_(revisions)).order_by(*funnel.IN_ORDER)
    return [
        Marked(
            id=row.id,
            published=row.published.date() if row.date_only else row.published,
            title=row.title,
            body=row.body,
            url=row.url or None,
            source=row.source or None,
            marks=marks[row.revision],
        )
        for row in desk.database.rows(query)
    ]
