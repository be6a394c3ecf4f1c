"""Which of the articles that were read belong in the study."""

import re
from zoneinfo import ZoneInfo

import pandas as pd

from nia.contracts.errors import InputError
from nia.contracts.study import News

REPEAT_WITHIN = pd.Timedelta(days=7)
"""The same words later than this are news again, like a quarterly "X declares dividend"."""


def in_scope(articles: pd.DataFrame, news: News, zone: ZoneInfo) -> "pd.Series[bool]":
    times = articles["published"].dt
    clock = (
        times.tz_convert(zone)
        .dt.tz_localize(None)
        .mask(articles["date_only"], times.tz_convert(None))
    )
    day = clock.dt.normalize()
    kept: pd.Series[bool] = day.between(
        pd.Timestamp(news.first or day.min()), pd.Timestamp(news.last or day.max())
    )
    if not kept.any():
        raise InputError(
            f"No article lies between [news] from and to. The files run from {day.min():%Y-%m-%d} "
            f"to {day.max():%Y-%m-%d}."
        )
    if news.category:
        wanted = {category.casefold() for category in news.category}
        cells = articles["category"][kept].value_counts().index
        parts = {c: {p.strip().casefold() for p in (c, *re.split(r"[|;,]", c))} for c in cells}
        kept &= articles["category"].isin([cell for cell in cells if parts[cell] & wanted])
        if not kept.any():
            raise InputError(
                f"No article has the [news] category {' or '.join(news.category)}. "
                f"The commonest are: {', '.join(filter(None, cells[:10])) or 'none'}."
            )
    return kept


def repeated(articles: pd.DataFrame) -> "pd.Series[str]":
    """For each repeat, the id of the earlier article with its words, or with its id and title."""
    articles = articles.sort_values("published", kind="stable")
    original = pd.Series(index=articles.index, dtype="str")
    for same, rows in (
        (["wording"], articles),
        (["id", "title"], articles[articles["title"] != ""]),
    ):
        earlier = rows.groupby(same)[["published", "id"]].shift()
        is_recent = rows["published"] - earlier["published"] <= REPEAT_WITHIN
        original = original.fillna(earlier["id"][is_recent])
    return original.dropna()
