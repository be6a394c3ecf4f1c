"""The tables that a study writes."""

import numpy as np
import pandas as pd
import pyarrow as pa
import sqlalchemy as sa
from numpy.typing import NDArray

from nia.contracts.results import PENDING
from nia.infra import funnel
from nia.infra.schema import articles, assignments, jobs, matches
from nia.infra.store import Run, Store
from nia.infra.tables.writer import keep_apart
from nia.workers.impact.placebo import p_placebo
from nia.workers.topics.stored import table_of

Tables = dict[str, pd.DataFrame]
COLUMNS = {
    "topics": ["topic", "label", "size", "words", "selected", "articles_selected"],
    "articles": ["id", "published", "title", "topic", "score", "selected"],
    "mentions": [
        *("article_id", "ticker", "relevance", "sentiment", "label", "kept", "novelty"),
        *("first_story", "why", "revision"),
    ],
    "set_aside": ["file", "row", "id", "reason"],
}


def study_tables(run: Run, store: Store) -> Tables:
    """All but those of `return_tables`."""
    tables = {name: pd.DataFrame(columns=columns) for name, columns in COLUMNS.items()}
    tables |= {name: store.artefacts.get_frame(key) for name, key in run.pinned("table").items()}
    tables["events"] = events_table(run, store)
    if run.study.news:
        tables["articles"] = _articles(run, store)
        tables["mentions"] = funnel.mentioned(run, store)[COLUMNS["mentions"]]
    if run.study.topics:
        tables["topics"] = _topics(run, store, tables["articles"])
    tables["set_aside"] = set_aside(run, store)
    labels = tables["topics"].set_index("topic")["label"]
    if run.request.scan:
        tables["scan"].insert(1, "label", tables["scan"]["topic"].map(labels))
    else:
        groups = tables["groups"]
        named = groups["group"].map({str(t): f"{t}: {label}" for t, label in labels.items()})
        is_named = (groups["by"] == "topic") & named.notna()
        groups["group"] = np.where(is_named, named, groups["group"])
        tables["windows"]["p_placebo"] = pd.Series([p_placebo(tables["placebo"])])
    return tables


def set_aside(run: Run, store: Store) -> pd.DataFrame:
    rejects = [*map(store.artefacts.get_frame, run.pinned("set_aside").values()), _dead(run, store)]
    return pd.concat(rejects).reindex(columns=COLUMNS["set_aside"]).astype({"row": "Int64"})


def events_table(run: Run, store: Store) -> pd.DataFrame:
    events = store.artefacts.get_frame(run.pins["events"])
    reason = events["reason"]
    events = events.assign(
        published=_written(events),
        day0=_iso(events["day0"], "D"),
        status=np.select([reason == "", reason == PENDING], ["used", "pending"], "dropped"),
    )
    first = ["ticker", "published", "day0", "status", "reason"]
    events = events[[*first, *events.columns.drop([*first, "date_only", "firm", "session"])]]
    if not run.study.events:
        return events
    return events.join(
        keep_apart(store.artefacts.get_frame(run.pins["own_columns"]), events.columns)
    )


def measured(run: Run, events: pd.DataFrame, cars: NDArray[np.float64]) -> pd.DataFrame:
    """For browsing: each candidate, with a used one's CAR of each window, and its `path`'s row."""
    told = ["article_id", "title", "sentiment", "revision"] if run.study.news else []
    found = events[["ticker", "published", "day0", "status", "reason", *told]].reset_index(
        drop=True
    )
    sums = pd.DataFrame(cars, found.index[found["status"] == "used"]).add_prefix("car ")
    return found.join(sums.assign(path=np.arange(len(sums))))


def return_tables(run: Run, store: Store) -> Tables:
    events, impact = events_table(run, store), run.study.impact
    used = events.loc[events["status"] == "used", ["ticker", "day0"]].astype("category")
    abnormal = store.artefacts.get_arrays(run.pins["abnormal"])["abnormal"]
    fitted = store.artefacts.get_arrays(run.pins["cars"])
    sums = fitted.pop("cars")

    def repeat(times: int) -> pd.DataFrame:
        return used.take(np.arange(len(used)).repeat(times))

    days, windows = np.arange(impact.span[0], impact.span[1] + 1), np.array(impact.windows)
    daily = repeat(len(days)).assign(day=np.tile(days, len(used)), abnormal_return=abnormal.ravel())
    loadings = dict.fromkeys(("alpha", "beta"), np.full(len(used), np.nan)) | fitted
    cars = repeat(len(windows)).assign(
        start=np.tile(windows[:, 0], len(used)),
        end=np.tile(windows[:, 1], len(used)),
        car=sums.ravel(),
        **{name: values.repeat(len(windows)) for name, values in loadings.items()},
    )
    if run.study.events:
        own = store.artefacts.get_frame(run.pins["own_columns"])
        cars = cars.join(keep_apart(own, cars.columns))
    else:
        behind = events.groupby(["ticker", "day0"])["article_id"].transform(" | ".join)
        cars = cars.join(behind.rename("articles"))
    return {"abnormal_returns": daily, "cars": cars}


def _written(frame: pd.DataFrame) -> pd.Series[str]:
    """A time in UTC, or a bare date as it was given."""
    text = (_iso(frame["published"].dt.tz_convert(None), "s").str.replace(" ", "T") + "Z").fillna(
        ""
    )
    return text.mask(frame["date_only"], text.str[:10])


def _iso(times: pd.Series[pd.Timestamp], unit: str) -> pd.Series[str]:
    """Through Arrow, which is ten times as fast as `strftime`."""
    text = pa.array(times.to_numpy().astype(f"M8[{unit}]"), from_pandas=True).cast(pa.string())
    return pd.Series(pd.array(text, "str"), times.index)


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
    topics = table_of(store, run.pins["topics"])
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
