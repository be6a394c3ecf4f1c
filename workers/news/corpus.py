"""Which of the articles that were read belong in the study."""

from datetime import date

import pandas as pd

from nia.contracts.base import fingerprint
from nia.contracts.errors import InputError
from nia.contracts.study import News
from nia.infra.articles import categories
from nia.infra.schema import members
from nia.infra.store import Store

REPEAT_WITHIN = pd.Timedelta(days=5)
"""The same words later than this are news again, like a quarterly "X declares dividend"."""
MOST_LEARNT = 100_000
"""Models learn from a sample of this size, and then judge the rest. It bounds their memory."""
LEARNING_DAYS, LEARNING_ARTICLES = 365, 5000
"""Point in time, models learn until either is reached. More leaves fewer events to measure."""


def in_scope(articles: pd.DataFrame, news: News, zone: str | None) -> pd.Series[bool]:
    day = days(articles, zone)
    kept: pd.Series[bool] = day.between(
        pd.Timestamp(news.first or day.min()), pd.Timestamp(news.last or day.max())
    )
    if not kept.any():
        raise InputError(
            f"No article lies between [news] from and to. The news runs from {day.min():%Y-%m-%d} "
            f"to {day.max():%Y-%m-%d}."
        )
    if news.category:
        wanted = {category.casefold() for category in news.category}
        cells = articles["category"][kept].value_counts().index
        kept &= articles["category"].isin([cell for cell in cells if categories(cell) & wanted])
        if not kept.any():
            raise InputError(
                f"No article has the [news] category {' or '.join(news.category)}. "
                f"The commonest are: {', '.join(filter(None, cells[:10])) or 'none'}."
            )
    return kept


def learning_period(
    articles: pd.DataFrame, given: date | bool, zone: str | None, key: str
) -> tuple[list[int], date]:
    """The revisions that models may learn from, and their last day. No later news moves it."""
    day = days(articles, zone).sort_values()
    ends = [day.iloc[0] + pd.Timedelta(days=LEARNING_DAYS - 1), *day.iloc[LEARNING_ARTICLES:][:1]]
    last = pd.Timestamp(given) if isinstance(given, date) else min(ends)
    if not day.iloc[0] <= last < day.iloc[-1]:
        raise InputError(
            f"Models would learn through {last:%Y-%m-%d} and be applied after it, but the news "
            f"runs from {day.iloc[0]:%Y-%m-%d} to {day.iloc[-1]:%Y-%m-%d}. "
            f"Set {key} to a date between those."
        )
    return sorted(articles.loc[day.index[day <= last], "revision"].tolist()), last.date()


def sample(revisions: list[int]) -> list[int]:
    """Revisions are hashes, so the lowest are a random sample, which a refit mostly keeps."""
    return sorted(revisions)[:MOST_LEARNT]


def kept(store: Store, revisions: list[int]) -> str:
    """Store a set of articles, and give its key."""
    key = fingerprint(revisions)
    store.stage(members, ({"key": key, "revision": revision} for revision in revisions))
    return key


def days(articles: pd.DataFrame, zone: str | None) -> pd.Series[pd.Timestamp]:
    """By that zone's clock."""
    times = articles["published"].dt
    clock = times.tz_convert(zone or "UTC").dt.tz_localize(None)
    return pd.Series(clock.mask(articles["date_only"], times.tz_convert(None)).dt.normalize())


def repeated(articles: pd.DataFrame) -> pd.Series[str]:
    """For each repeat, the id of the earlier article with its words, or with its id and title."""
    alike = articles.duplicated("wording", keep=False) | articles.duplicated("id", keep=False)
    rows = articles.loc[alike, ["published", "wording", "id", "title"]]
    kept: dict[object, tuple[pd.Timestamp, str]] = {}
    originals = {}
    for row, published, wording, name, title in rows.sort_values(
        "published", kind="stable"
    ).itertuples():
        keys = [wording, (name, title)] if title else [wording]
        earlier = [
            kept[k][1] for k in keys if k in kept and published - kept[k][0] <= REPEAT_WITHIN
        ]
        if earlier:
            originals[row] = earlier[0]
        else:
            kept |= dict.fromkeys(keys, (published, name))
    return pd.Series(originals, dtype="str")
