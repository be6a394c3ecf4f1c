"""Events, with their returns lined up in event time."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nia.contracts.errors import InputError
from nia.contracts.study import Impact, Market
from nia.infra.exchanges import exchange_of, symbol
from nia.workers.integration.day0 import Sessions, day0_positions, follow_ups

Returns = NDArray[np.float64]
MERGED, TOO_SOON = "merged", "too soon"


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
) -> tuple[pd.DataFrame, Panel]:
    """Give each candidate its `day0`, or a `reason`. The panel has those with none, in order."""
    events = candidates.assign(day0=pd.Series(dtype="M8[us]")).sort_values(
        ["published", "ticker"], kind="stable"
    )
    days = np.arange(impact.estimation[0], impact.span[1] + 1)
    stock, index = np.full((2, len(events), len(days)), np.nan)
    pending = events[events["reason"] == ""]
    exchanges = pending["ticker"].map(
        {t: exchange_of(t, market) or "" for t in set(pending["ticker"])}
    )
    wide = _wide(prices, set(pending["ticker"]), market) if len(pending) else pd.DataFrame()
    for exchange, group in pending.groupby(exchanges):
        if not exchange:
            events.loc[group.index, "reason"] = "unknown exchange: set [market] exchange"
            continue
        first, last = wide.index.min(), wide.index.max()
        sessions = calendar(str(exchange), first.year, last.year + 1)
        group = group.assign(position=day0_positions(group, sessions)).sort_values(
            "position", kind="stable"
        )
        known = group["position"].between(1, len(sessions.dates) - 1)
        events.loc[group.index[~known], "reason"] = (
            f"no prices: they run from {first:%Y-%m-%d} to {last:%Y-%m-%d}"
        )
        group = group[known]
        events.loc[group.index, "day0"] = sessions.dates[group["position"]]
        symbols = group["ticker"].map(lambda ticker: symbol(ticker, market.exchange))
        gaps = follow_ups(symbols.tolist(), group["position"].tolist(), impact.min_gap)
        repeats = pd.DataFrame({"symbol": symbols, "position": group["position"]}).duplicated()
        events.loc[group.index, "reason"] = [
            f"{MERGED}: the same company and day 0 as an earlier row"
            if repeat
            else f"{TOO_SOON}: {gap} of {impact.min_gap} sessions after the firm's last event"
            if gap > 0
            else ""
            if ticker in wide
            else "no prices: there are none for this ticker"
            for gap, repeat, ticker in zip(gaps, repeats, symbols, strict=True)
        ]
        group = group[events.loc[group.index, "reason"] == ""]
        returns = _returns(wide.reindex(sessions.dates).to_numpy(), impact)
        # Days beyond either end fall on the first row, which has no return.
        at = group["position"].to_numpy()[:, None] + days
        at[(at < 0) | (at >= len(returns))] = 0
        rows = events.index.get_indexer(group.index)
        stock[rows] = returns[at, wide.columns.get_indexer(pd.Index(symbols[group.index]))[:, None]]
        index[rows] = returns[
            at, wide.columns.get_loc(symbol(market.benchmark or "", market.exchange))
        ]
    events["reason"] = events["reason"].mask(
        events["reason"] == "", _missing(stock, index, days, impact)
    )
    used = (events["reason"] == "").to_numpy()
    return events, Panel(stock[used], index[used], _count_sessions(events["day0"][used], wide))


def _wide(prices: pd.DataFrame, tickers: set[str], market: Market) -> pd.DataFrame:
    """A column for each symbol that has prices, from the spelling closest to the study's own."""
    benchmark = market.benchmark or ""
    offered = sorted(prices["ticker"].unique())
    by_symbol = {symbol(spelling, market.exchange): spelling for spelling in offered}
    spelt = {}
    for ticker in sorted({benchmark, *tickers}):
        name = symbol(ticker, market.exchange)
        if spelling := ticker if ticker in offered else by_symbol.get(name):
            spelt[name] = spelling
    if symbol(benchmark, market.exchange) not in spelt:
        indices = [ticker for ticker in offered if ticker.startswith("^")]
        raise InputError(
            f"{market.prices} has no prices for the benchmark, {benchmark}. Add them, or set "
            f"[market] benchmark{' to ' + ' or '.join(indices[:5]) if indices else ''}."
        )
    prices = (
        prices[prices["ticker"].isin(list(spelt.values()))]
        .astype({"ticker": "str"})
        .drop_duplicates()
    )
    if len(clash := prices[prices.duplicated(["ticker", "date"])]):
        ticker, date = clash.iloc[0][["ticker", "date"]]
        raise InputError(
            f"{market.prices} has two different prices for {ticker} on {date:%Y-%m-%d}. Keep one."
        )
    wide = prices.pivot(index="date", columns="ticker", values="price")
    return wide[list(spelt.values())].set_axis(list(spelt), axis=1)


def _returns(prices: Returns, impact: Impact) -> Returns:
    """A return needs two sessions' prices in a row, so none spans a gap."""
    growth: Returns = np.vstack([np.full(prices.shape[1], np.nan), prices[1:] / prices[:-1]])
    return np.log(growth) if impact.returns == "log" else growth - 1


def _missing(stock: Returns, market: Returns, days: NDArray[np.int64], impact: Impact) -> list[str]:
    has = ~np.isnan(stock + market)
    estimation = days <= impact.estimation[1]
    start, end = impact.windows[0]
    complete: Any = has[:, (days >= start) & (days <= end)].all(1)
    moves: Any = [np.where(has, side, 0)[:, estimation].any(1) for side in (stock, market)]
    return [
        f"short history: {count} of the estimation window's {estimation.sum()} days have returns"
        if count < estimation.sum() / 2
        else f"missing returns: a price is missing in [{start}, {end}]"
        if not whole
        else ""
        if moving
        else "stale prices: they never change in the estimation window"
        for count, whole, moving in zip(
            has[:, estimation].sum(1), complete, moves[0] & moves[1], strict=True
        )
    ]


def _count_sessions(day0: "pd.Series[pd.Timestamp]", wide: pd.DataFrame) -> NDArray[np.int64]:
    return np.searchsorted(wide.index.to_numpy("M8[us]"), day0.to_numpy())
