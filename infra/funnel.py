"""A study's filters, as queries. Each narrows the one before, by what the run has pinned."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from nia.contracts.base import fingerprint
from nia.infra.schema import articles, assignments, matches, members, mentions, tones
from nia.infra.store import Run, Store

if TYPE_CHECKING:
    import pandas as pd

Query = sa.Select[*tuple[Any, ...]]
IN_ORDER = (articles.c.published, articles.c.wording, articles.c.revision)


def corpus(run: Run) -> Query:
    return sa.select(members.c.revision).filter_by(key=run.pins["corpus"])


def learnt_from(run: Run) -> Query:
    """The articles that the topic model and `about` learn from."""
    return sa.select(members.c.revision).filter_by(key=run.pins["learning"])


def on_topic(run: Run) -> Query:
    topics, chosen = run.study.topics, corpus(run)
    # Point in time, what the models may have learnt from is no event. A prediction trains on it.
    if "early" in run.pins and run.request.purpose != "prediction":
        early = sa.select(members.c.revision).filter_by(key=run.pins["early"]).correlate(None)
        chosen = chosen.where(members.c.revision.not_in(early))
    # A model may also have judged articles that lie outside this study.
    if topics and topics.about:
        matching = sa.select(matches.c.revision).filter_by(key=run.pins["about"], selected=True)
        return chosen.where(members.c.revision.in_(matching))
    if topics and topics.ids:
        assigned = sa.select(assignments.c.revision).filter_by(key=run.pins["topics"])
        return chosen.where(
            members.c.revision.in_(assigned.where(assignments.c.topic.in_(topics.ids)))
        )
    return chosen


def passing(run: Run, *, by_ticker: bool = True) -> Query:
    """The pairs of an article and a company that pass `[entities]`."""
    entities = run.study.entities
    query = sa.select(*mentions.c["revision", "ticker", "relevance"])
    query = query.where(mentions.c.key == run.pins["mentions"])
    if by_ticker and run.pins["tickers"]:
        query = query.where(mentions.c.ticker.in_(run.pins["tickers"]))
    least = 0 if entities.match == "all" else entities.min_relevance
    return query.where(mentions.c.relevance >= least)


def pairs(run: Run, among: Sequence[int] | Query | None = None) -> Query:
    """Those of the study's articles, or of these."""
    return passing(run).where(mentions.c.revision.in_(on_topic(run) if among is None else among))


def toned_pairs(run: Run) -> Query:
    """Those pairs with their article and their tone, and whether it passes `[sentiment]`."""
    same = (tones.c.revision == mentions.c.revision) & (tones.c.ticker == mentions.c.ticker)
    scored = pairs(run).outerjoin_from(
        mentions, tones, same & (tones.c.key == run.pins.get("tones", ""))
    )
    wanted = run.study.sentiment
    kept: sa.ColumnElement[bool]
    if not (wanted and wanted.keep):
        kept = sa.true()
    elif wanted.threshold is None:
        kept = tones.c.label == wanted.keep
    else:
        so_far = articles.c.published if run.study.point_in_time else None
        mean = sa.func.avg(tones.c.score).over(order_by=so_far)
        threshold = mean if wanted.threshold == "mean" else wanted.threshold
        kept = tones.c.score < threshold if wanted.keep == "negative" else tones.c.score > threshold
    kept = sa.func.coalesce(kept, False, type_=sa.Boolean)
    return scored.join(articles, articles.c.revision == mentions.c.revision).add_columns(
        *(mentions.c.why, tones.c.score.label("sentiment"), tones.c.label, kept.label("kept")),
        *(articles.c.id.label("article_id"), *articles.c["published", "date_only", "title"]),
    )


def mentioned(run: Run, store: Store) -> pd.DataFrame:
    found = store.frame(toned_pairs(run).order_by(*IN_ORDER, mentions.c.ticker))
    return found.merge(
        store.artefacts.get_frame(run.pins["chains"]), "left", ["revision", "ticker"]
    )


def candidates(run: Run, store: Store) -> pd.DataFrame:
    """What may become an event: a `ticker`, when `published`, and any `reason` to drop it."""
    listed = run.pins.get("listed_events")
    found = store.artefacts.get_frame(listed) if listed else _told(run, store)
    if exposed := run.pins.get("exposed"):
        found[["exposure", "reason"]] = store.artefacts.get_frame(exposed)
    return found


def _told(run: Run, store: Store) -> pd.DataFrame:
    found = mentioned(run, store).query("kept").rename(columns={"label": "tone"})
    topics = sa.select(*assignments.c["revision", "topic"]).where(
        assignments.c.key == run.pins.get("topics", ""),
        assignments.c.revision.in_(pairs(run).with_only_columns(mentions.c.revision)),
    )
    found = found.merge(store.frame(topics), "left", "revision").astype({"topic": "Int64"})
    found = found.join(store.artefacts.get_frame(run.pins["sectors"]), "ticker")
    described = ["article_id", "title", "sentiment", "tone", "relevance", "novelty", "first_story"]
    times = ["published", "date_only", "first_published", "first_date_only"]
    return found[["ticker", *times, *described, "topic", "sector", "revision"]].assign(reason="")


def tones_key(model: str, mentions: str) -> str:
    """From an enriched article's `versions`, or a run's pins."""
    return fingerprint("tones", model, mentions)


def lacking(store: Store, table: sa.Table, key: str, revisions: Sequence[int]) -> list[int]:
    """Those of the articles that have no result in that table yet."""
    have = sa.select(table.c.revision).where(table.c.key == key, table.c.revision.in_(revisions))
    done = set(store.values(have))
    return [revision for revision in revisions if revision not in done]


def texts(store: Store, revisions: Sequence[int]) -> Iterator[list[Any]]:
    """These articles, in this order, a few thousand at a time."""
    query = sa.select(*articles.c["revision", "published", "title", "body", "category", "tickers"])
    for start in range(0, len(revisions), 4000):
        batch = revisions[start : start + 4000]
        rows = {
            row[0]: row for row in store.database.rows(query.where(articles.c.revision.in_(batch)))
        }
        yield [rows[revision] for revision in batch]
