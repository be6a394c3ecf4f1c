"""Each firm's news by day 0, and what its share did the day after."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from nia.contracts.errors import InputError
from nia.infra.exchanges import exchange_of
from nia.workers.integration.day0 import Sessions, day0_positions
from nia.workers.integration.quotes import Quotes

KEY = ["date", "ticker"]


def place(
    stories: pd.DataFrame, quotes: Quotes, calendar: Callable[[str, int, int], Sessions]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The stories whose firm has a close on their day 0, as `date`; and each close's `next_return`.

    That is the return to the next session's close, on `known`. It is NaN if there is none.
    `held_return` runs to whichever close comes next, as a holder's does through a halt.
    """
    tickers = pd.Series(
        sorted(t for t in set(stories["ticker"]) if quotes.code(t) >= 0), dtype="str"
    )
    placed, closes = [], []
    for exchange, own in tickers.groupby(tickers.map(lambda t: exchange_of(t, quotes.market))):
        assert quotes.years
        sessions = calendar(str(exchange), quotes.years[0], quotes.years[1] + 1)
        prices, _ = quotes.on_sessions(list(map(quotes.code, own)), sessions.dates, str(exchange))
        firm, at = np.nonzero(prices[:, :-1] > 0)
        days = {
            "date": sessions.dates[at],
            "ticker": own.to_numpy()[firm],
            "known": sessions.dates[at + 1],
        }
        following = pd.DataFrame(prices).bfill(axis=1).to_numpy()
        moves = {
            name: later[firm, at + 1] / prices[firm, at] - 1
            for name, later in (("next_return", prices), ("held_return", following))
        }
        closes.append(pd.DataFrame(days | moves))
        told = stories[stories["ticker"].isin(own)]
        position = day0_positions(told, sessions)
        is_inside = (position > 0) & (position < len(sessions.dates))
        placed.append(told[is_inside].assign(date=sessions.dates[position[is_inside]]))
    if not placed:
        raise InputError(
            f"No article is about a chosen company that has prices in {quotes.market.source}."
        )
    returns = pd.concat(closes).sort_values(KEY, ignore_index=True)
    found = pd.concat(placed).merge(returns, on=KEY).sort_values(KEY, kind="stable")
    if not found["next_return"].count():
        raise InputError(
            f"{quotes.market.source} has no close for both a story's day and the next. "
            "It needs daily prices, for the dates of the news."
        )
    # Later news must not choose which stocks there are to buy.
    return found, returns[
        returns["date"] >= returns["ticker"].map(found.groupby("ticker")["date"].min())
    ]


def samples_of(stories: pd.DataFrame) -> pd.DataFrame:
    """A row for each firm and day 0, by date."""
    days = stories.groupby(KEY)
    found = days.agg(
        known=("known", "first"),
        next_return=("next_return", "first"),
        articles=("title", "size"),
        titles=("title", "\n".join),
        openings=("opening", "\n".join),
        tone=("sentiment", "mean"),
        worst=("sentiment", "min"),
        best=("sentiment", "max"),
        novelty=("novelty", "mean"),
        relevance=("relevance", "mean"),
    )
    topics = stories["topic"].astype("str").fillna("").groupby([stories[name] for name in KEY])
    return found.assign(topics=topics.agg(" ".join)).reset_index()
