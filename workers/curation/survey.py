"""What a collection's articles say of each topic, gathered a batch at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from nia.workers.text.terms import Matrix
from nia.workers.topics.model import TopicModel
from nia.workers.topics.reading import counted
from nia.workers.topics.vectors import sum_by_group, unit_rows

TYPICAL = 5
SMALLEST_SHARE = 0.02
"""Of an article, for a row of `proportions`."""


class Survey:
    def __init__(self, model: TopicModel) -> None:
        self.model = model
        self.topics, self.topic_of_part = np.unique(model.ids, return_inverse=True)
        self.words = Matrix((len(self.topics), model.centroids.shape[1]))
        """Each topic's weight on each of the model's columns."""
        if model.prior:
            self.words = sum_by_group(self.topic_of_part, model.centroids, len(self.topics))
        self.articles: list[pd.DataFrame] = []
        self.days: list[pd.DataFrame] = []
        self.proportions: list[pd.DataFrame] = []

    def add(self, articles: Sequence[Any]) -> None:
        model, (counts, headlines) = self.model, counted([articles])
        vectors = model.space.vectors(counts)
        shares = model.shares(vectors)
        parts = model.largest(shares)
        shares = shares @ (self.topic_of_part[:, None] == np.arange(len(self.topics)))
        found = pd.DataFrame(
            {
                "revision": [article.revision for article in articles],
                "topic": model.topics(parts),
                "fit": vectors.multiply(unit_rows(model.centroids)[parts.clip(0)]).sum(1),
                "published": [article.published for article in articles],
                "title": headlines,
            }
        )
        # Of the titles, only those that may turn out typical are kept.
        best = (
            found.sort_values("fit", ascending=False)
            .drop_duplicates("title")
            .groupby("topic")
            .head(TYPICAL)
        )
        self.articles.append(found.assign(title=best["title"]))
        day = found["published"].dt.tz_convert(None).dt.normalize()
        self.days.append(
            pd.DataFrame(shares, columns=self.topics).assign(articles=1).groupby(day).sum()
        )
        if model.prior:
            row, column = np.nonzero(shares >= SMALLEST_SHARE)
            large = {"revision": found["revision"].to_numpy()[row], "topic": self.topics[column]}
            self.proportions.append(pd.DataFrame(large | {"share": shares[row, column]}))
        else:
            own = np.append(self.topic_of_part, -1)[parts]
            self.words += sum_by_group(own, vectors, len(self.topics))

    def typical(self) -> pd.DataFrame:
        """The articles nearest to each topic's words, with no headline twice."""
        found = pd.concat(self.articles).dropna(subset="title").query("topic >= 0")
        found = found.sort_values(["topic", "fit", "revision"], ascending=[True, False, True])
        return found.drop_duplicates("title").groupby("topic").head(TYPICAL)

    def attention(self) -> pd.DataFrame:
        """`period, topic, attention, articles`: the mean of the period's articles' shares."""
        days = pd.concat(self.days)
        extent = (days.index.max() - days.index.min()).days
        unit = "D" if extent < 30 else "W" if extent < 200 else "M"
        periods = days.groupby(pd.DatetimeIndex(days.index).to_period(unit).start_time).sum()
        shares = periods.drop(columns="articles").div(periods["articles"], axis=0)
        long = shares.melt(var_name="topic", value_name="attention", ignore_index=False)
        long = long.astype({"topic": int}).join(periods["articles"])
        return long.reset_index(names="period").sort_values(["topic", "period"])


def suggestions(topics: pd.Series[int], mentions: pd.DataFrame) -> pd.DataFrame:
    """For each topic: the companies in a twentieth of its articles, and any sector that half of
    its mentions are of. `topics` is by revision, and `mentions` has `revision, ticker, sector`."""
    sizes, rows = topics.value_counts(), {}
    for topic, own in mentions.groupby(mentions["revision"].map(topics)):
        counts = (
            own["ticker"].value_counts().sort_index().sort_values(ascending=False, kind="stable")
        )
        counts = counts[counts >= max(sizes[topic] / 20, 2)].head(5)
        sectors = own["sector"].value_counts(normalize=True).drop("", errors="ignore")
        is_clear = len(sectors) and sectors.iloc[0] >= 0.5 and len(own) >= max(sizes[topic] / 10, 3)
        rows[topic] = ", ".join(counts.index), sectors.index[0] if is_clear else ""
    return pd.DataFrame(list(rows.values()), list(rows), ["companies", "sector"], "str")
