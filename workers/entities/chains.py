"""The novelty of stored mentions: all of a study's at once, or a live batch's."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import Any

import pandas as pd
import sqlalchemy as sa

from nia.infra import collection, funnel
from nia.infra.schema import articles, entries, mentions
from nia.infra.store import Run, Store
from nia.workers.entities import novelty

COLUMNS = ["revision", "ticker", "novelty", "first_story", "first_published", "first_date_only"]


def stories(pairs: funnel.Query) -> funnel.Query:
    opening = sa.func.substr(articles.c.body, 1, novelty.OPENING).label("opening")
    described = articles.c["id", "title", "published", "date_only", "wording"]
    return pairs.join_from(mentions, articles).add_columns(
        *mentions.c["time", "spans"], opening, *described
    )


def chains(run: Run, store: Store) -> pd.DataFrame:
    """Each pair's novelty and, for a follow-up, the first story of its chain."""
    among = funnel.on_topic(run) if run.study.entities.match == "all" else funnel.corpus(run)
    query = stories(funnel.pairs(run, among)).order_by(mentions.c.ticker, *funnel.IN_ORDER)
    rows = []
    for ticker, group in groupby(store.database.rows(query), attrgetter("ticker")):
        own, firsts = list(group), list[Any]()
        for story, (score, follows) in zip(own, novelty.in_turn(own), strict=True):
            is_new = follows is None or score >= run.study.entities.min_novelty
            firsts.append(first := story if is_new else firsts[follows or 0])
            began = None if is_new else first.id, first.published, first.date_only
            rows.append((story.revision, ticker, score, *began))
    kinds = ["int64", "str", "int64", "str", "datetime64[us, UTC]", "bool"]
    return pd.DataFrame(rows, columns=COLUMNS).astype(dict(zip(COLUMNS, kinds, strict=True)))


def in_collection(run: Run, db: sa.Connection, told: list[Any]) -> Iterator[tuple[int, str | None]]:
    """For each row of `stories`: its novelty, and the id of any story that it follows."""
    if not told:
        return
    held = sa.exists().where(
        entries.c.revision == mentions.c.revision,
        collection.held(run.collection, by_revision=True),
    )
    query = stories(funnel.passing(run, by_ticker=False)).where(
        mentions.c.ticker == sa.bindparam("ticker"),
        mentions.c.time.between(sa.bindparam("since"), sa.bindparam("until")),
        articles.c.id != sa.bindparam("own"),
        held,
    )
    query = query.order_by(mentions.c.time.desc()).limit(novelty.MOST_COMPARED)
    order = attrgetter("published", "wording", "revision")
    for story in told:
        times = {"since": story.time - novelty.WINDOW, "until": story.time}
        found = db.execute(query, {"ticker": story.ticker, "own": story.id} | times)
        earlier = sorted((row for row in found if order(row) < order(story)), key=order)
        score, follows = novelty.against(story, earlier)
        is_new = follows is None or score >= run.study.entities.min_novelty
        yield score, None if is_new else earlier[follows or 0].id
