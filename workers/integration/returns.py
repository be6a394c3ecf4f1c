"""From prices to returns in event time, and whether an event has enough of them."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nia.contracts.errors import InputError
from nia.contracts.results import Dropped
from nia.contracts.study import Impact, Market
from nia.infra.exchanges import symbol

Returns = NDArray[np.float64]
PLAUSIBLE = (-0.98, 9.0)
"""A day's return outside this is a misplaced decimal. The worst real days lose about 95%."""


def wide_prices(prices: pd.DataFrame, tickers: set[str], market: Market) -> pd.DataFrame:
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


def session_returns(wide: pd.DataFrame, dates: NDArray[np.datetime64], exchange: str) -> Returns:
    """A return needs two sessions' prices in a row, so none spans a gap."""
    prices = wide.reindex(dates)
    # Bars dated in UTC put an Asian Monday on a Sunday, and every other day one day early.
    shifted = wide.reindex(dates - np.timedelta64(1, "D"))
    if (misfits := shifted.count() > 1.1 * prices.count() + 5).any():
        raise InputError(
            f"The prices of {misfits.idxmax()} are dated a day before the sessions of {exchange}. "
            "Date them in the exchange's own time zone, not in UTC; or set [market] exchange."
        )
    returns: Returns = (prices / prices.shift() - 1).to_numpy()
    return returns


def shortfalls(stock: Returns, market: Returns, impact: Impact) -> list[str]:
    """For each event, why its simple returns cannot be used; or nothing."""
    days = np.array(impact.days)
    start, end = impact.windows[0]
    estimation, span = days <= impact.estimation[1], days >= impact.span[0]
    has = ~np.isnan(stock + market)
    extremes = (np.fmin(stock, market) < PLAUSIBLE[0]) | (np.fmax(stock, market) > PLAUSIBLE[1])

    def is_flat(returns: Returns, within: NDArray[np.bool]) -> Any:
        return ~np.where(has, returns, 0)[:, within].any(1)

    faults: dict[str, Any] = {
        Dropped.NO_PRICES.because("there are none around day 0"): ~has[:, span].any(1),
        Dropped.SHORT_HISTORY.because("under half of the estimation window has returns"): (
            has[:, estimation].sum(1) < estimation.sum() / 2
        ),
        Dropped.MISSING_RETURNS.because(f"a price is missing in [{start}, {end}]"): (
            ~has[:, (days >= start) & (days <= end)].all(1)
        ),
        Dropped.SUSPECT_PRICES.because("one rises tenfold or loses 98% in a day"): extremes.any(1),
        Dropped.SUSPECT_PRICES.because("they never change in the estimation window"): (
            is_flat(stock, estimation) | is_flat(market, estimation)
        ),
        Dropped.SUSPECT_PRICES.because("they never change around the event"): (
            is_flat(stock, span) & (span.sum() > 10)
        ),
    }
    return list(np.select(list(faults.values()), list(faults), "").tolist())
