"""Events, with their returns lined up in event time."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nia.contracts.results import PENDING, Dropped
from nia.contracts.study import Impact, Market
from nia.infra.exchanges import exchange_of, symbol
from nia.workers.integration.day0 import Sessions, day0_positions, follow_ups
from nia.workers.integration.returns import Returns, session_returns, shortfalls, wide_prices


class Panel(NamedTuple):
    """One row an event; one column a day, from the estimation window's first to the last."""

    stock: Returns
    market: Returns
    session: NDArray[np.int64]
    """Day 0 as a count of sessions, which shows the events whose windows overlap."""


def line_up(
    candidates: pd.DataFrame,
    prices: pd.DataFrame,
    market: Market,
    impact: Impact,
    calendar: Callable[[str, int, int], Sessions],
    ongoing: bool = False,
) -> tuple[pd.DataFrame, Panel]:
    """Give each candidate its `day0`, or a `reason`. The panel has those with none, in order."""
    events = candidates.sort_values(["published", "ticker"], kind="stable")
    events = events.assign(day0=pd.Series(dtype="M8[us]"))
    fresh = events[events["reason"] == ""]
    tickers = set(fresh["ticker"])
    wide = wide_prices(prices, tickers, market) if tickers else pd.DataFrame()
    symbols = fresh["ticker"].map({ticker: symbol(ticker, market.exchange) for ticker in tickers})
    exchanges = fresh["ticker"].map({t: exchange_of(t, market) or "" for t in tickers})
    benchmark = symbol(market.benchmark or "", market.exchange)
    days = np.array(impact.days)
    parts = [(fresh.index[:0], np.empty((0, len(days))), np.empty((0, len(days))))]
    all_sessions = np.array([], "M8[us]")
    for exchange, group in fresh.groupby(exchanges):
        if not exchange:
            events.loc[group.index, "reason"] = Dropped.UNKNOWN_EXCHANGE.because(
                "set [market] exchange"
            )
            continue
        sessions = calendar(str(exchange), wide.index.min().year, wide.index.max().year + 1)
        all_sessions = np.union1d(all_sessions, sessions.dates)
        placed = pd.DataFrame(
            {"symbol": symbols[group.index], "position": day0_positions(group, sessions)}
        )
        events.loc[group.index, "reason"] = Dropped.NO_PRICES.because("there are none in that year")
        priced = (sessions.dates <= wide[benchmark].dropna().index.to_numpy().max()).sum()
        is_open = ongoing & (placed["position"] + max(impact.windows[0][1], 0) >= priced)
        events.loc[group.index[is_open], "reason"] = PENDING
        placed = placed[placed["position"].between(1, len(sessions.dates) - 1)]
        events.loc[placed.index, "day0"] = sessions.dates[placed["position"]]
        events.loc[placed.index, "reason"] = Dropped.MERGED.because(
            "an earlier row has this company and day 0"
        )
        placed = placed.drop_duplicates().sort_values("position", kind="stable")
        # A ticker with no prices gets a column with no returns.
        columns = pd.Index([benchmark, *sorted(set(placed["symbol"]) - {benchmark})])
        returns = session_returns(wide.reindex(columns=columns), sessions.dates, str(exchange))
        at = placed["position"].to_numpy()[:, None] + days
        at[(at < 0) | (at >= len(returns))] = 0  # the first session has no return either
        stock, index = (
            returns[at, columns.get_indexer(pd.Index(placed["symbol"]))[:, None]],
            returns[at, 0],
        )
        reasons = np.where(is_open[placed.index], PENDING, shortfalls(stock, index, impact))
        events.loc[placed.index, "reason"] = _spaced(placed, reasons.tolist(), impact.min_gap)
        parts.append((placed.index, stock, index))
    rows, stock, index = (np.concatenate(part) for part in zip(*parts, strict=True))
    used = events[events["reason"] == ""]
    order = pd.Index(rows).get_indexer(used.index)
    stock, index = stock[order], index[order]
    events["largest_move"] = pd.Series(np.nanmax(abs(stock), 1, initial=0), used.index)
    if impact.returns == "log":
        stock, index = np.log1p(stock), np.log1p(index)
    return events, Panel(stock, index, np.searchsorted(all_sessions, used["day0"].to_numpy()))


def _spaced(placed: pd.DataFrame, reasons: list[str], min_gap: int) -> list[str]:
    """Add the reason to each usable event that follows its firm's last one too soon."""
    usable = [at for at, reason in enumerate(reasons) if not reason]
    kept = placed.iloc[usable]
    gaps = follow_ups(kept["symbol"].tolist(), kept["position"].tolist(), min_gap)
    soon = {
        at: Dropped.TOO_SOON.because(f"{gap} of {min_gap} sessions after the firm's last event")
        for at, gap in zip(usable, gaps, strict=True)
        if gap >= 0
    }
    return [soon.get(at, reason) for at, reason in enumerate(reasons)]
