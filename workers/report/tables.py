"""The tables that a study writes."""

import numpy as np
import pandas as pd
import sqlalchemy as sa

from nia.contracts.results import PENDING
from nia.infra import funnel
from nia.infra.schema import articles, assignments, jobs, matches
from nia.infra.store import Run, Store
from nia.infra.tables.writer import keep_apart

COLUMNS = {
    "topics": ["topic", "label", "size", "words", "selected", "articles_selected"],
    "articles": ["id", "published", "title", "topic", "score", "selected"],
    "mentions": ["article_id", "ticker", "relevance", "sentiment", "label", "kept"],
    "set_aside": ["file", "row", "id", "reason"],
}


def study_tables(run: Run, store: Store) -> dict[str, pd.DataFrame]:
    tables = {name: pd.DataFrame(columns=columns) for name, columns in COLUMNS.items()}
    if run.study.news:
        tables["articles"] = _articles(run, store)
        tables["mentions"] = funnel.mentioned(run, store)[COLUMNS["mentions"]]
    if run.study.topics:
        tables["topics"] = _topics(run, store, tables["articles"])
    rejects = [*map(store.artefacts.get_frame, run.pinned("set_aside").values()), _dead(run, store)]
    tables["set_aside"] = (
        pd.concat(rejects).reindex(columns=COLUMNS["set_aside"]).astype({"row": "Int64"})
    )
    return (
        tables
        | _events(run, store)
        | {name: store.artefacts.get_frame(run.pins[name]) for name in ("windows", "curve")}
    )


def _written(frame: pd.DataFrame) -> "pd.Series[str]":
    """A time in UTC, or a bare date as it was given."""
    times = np.datetime_as_string(frame["published"].dt.tz_convert(None).to_numpy(), "s", "UTC")
    text = pd.Series(times, frame.index, "str").where(frame["published"].notna(), "")
    return text.mask(frame["date_only"], text.str[:10])


def _articles(run: Run, store: Store) -> pd.DataFrame:
    query = sa.select(*articles.c["id", "published", "date_only", "title"])
    query = query.where(articles.c.revision.in_(funnel.corpus(run))).order_by(*funnel.IN_ORDER)
    for table, pin in ((assignments, "topics"), (matches, "about")):
        same = (table.c.revision == articles.c.revision) & (table.c.key == run.pins.get(pin, ""))
        query = query.outerjoin(table, same)
    found = store.frame(
        query.add_columns(
            sa.func.coalesce(assignments.c.topic, -1).label("topic"),
            matches.c.score,
            articles.c.revision.in_(funnel.on_topic(run)).label("selected"),
        )
    )
    return found.assign(published=_written(found))[COLUMNS["articles"]]


def _topics(run: Run, store: Store, found: pd.DataFrame) -> pd.DataFrame:
    topics = store.artefacts.get_frame(store.product(run.pins["topics"])["table"])
    picks = (
        topics["topic"]
        .map(found.loc[found["selected"], "topic"].value_counts())
        .fillna(0)
        .astype(int)
    )
    # A collection's model was fitted on other articles than the study's.
    topics["size"] = topics["topic"].map(found["topic"].value_counts()).fillna(0).astype(int)
    topics = topics.assign(selected=picks > 0, articles_selected=picks)
    return topics.loc[topics["size"] > 0, COLUMNS["topics"]]


def _dead(run: Run, store: Store) -> pd.DataFrame:
    dead = store.database.rows(
        sa.select(*jobs.c["task", "message", "error"]).filter_by(run=run.id, state="dead")
    )
    rows = [
        (article, f"{task} failed on it: {error}")
        for task, message, error in dead
        for article in store.values(
            sa.select(articles.c.id).where(articles.c.revision.in_(message["revisions"]))
        )
    ]
    return pd.DataFrame(rows, columns=["id", "reason"])


def _events(run: Run, store: Store) -> dict[str, pd.DataFrame]:
    events = store.artefacts.get_frame(run.pins["events"])
    events = events.assign(
        published=_written(events),
        day0=events["day0"].dt.strftime("%Y-%m-%d"),
        status=events["reason"].map({"": "used", PENDING: "pending"}).fillna("dropped"),
    )
    first = ["ticker", "published", "day0", "status", "reason"]
    events = events[[*first, *events.columns.drop([*first, "date_only"])]]
    used = events[events["status"] == "used"]
    fit, impact = store.artefacts.get_arrays(run.pins["fit"]), run.study.impact

    def repeat(times: int) -> pd.DataFrame:
        return used.loc[used.index.repeat(times), ["ticker", "day0"]]

    days, windows = np.arange(impact.span[0], impact.span[1] + 1), np.array(impact.windows)
    daily = repeat(len(days)).assign(
        day=np.tile(days, len(used)), abnormal_return=fit["abnormal"].ravel()
    )
    cars = repeat(len(windows)).assign(
        start=np.tile(windows[:, 0], len(used)),
        end=np.tile(windows[:, 1], len(used)),
        car=fit["cars"].ravel(),
        alpha=fit["alpha"].repeat(len(windows)),
        beta=fit["beta"].repeat(len(windows)),
    )
    if run.study.events:
        own = store.artefacts.get_frame(run.pins["own_columns"])
        cars, events = (ours.join(keep_apart(own, ours.columns)) for ours in (cars, events))
    else:
        behind = events.groupby(["ticker", "day0"])["article_id"].agg(" | ".join).rename("articles")
        cars = cars.assign(
            articles=behind.reindex(pd.MultiIndex.from_frame(cars[["ticker", "day0"]])).to_numpy()
        )
    return {"events": events, "abnormal_returns": daily, "cars": cars}
