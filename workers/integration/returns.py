"""From one exchange's prices to its part of the panel."""

from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nia.contracts.study import Impact
from nia.workers.integration.panel import FACTOR_NAMES, Array, Index, Mask, Panel

NEVER = 1 << 30
DELISTED_AFTER = 5
"""Sessions. Prices that end sooner before the market's do may only be late."""
PADDED = 10
"""A close that is repeated so often is a vendor's filling of a halt, or of a delisting."""
LONGEST_HOLIDAY = np.timedelta64(5, "D")


def exchange_panel(
    prices: Array,
    volumes: Array,
    dates: NDArray[np.datetime64],
    latest: int,
    factors: pd.DataFrame,
    delisting_returns: Array,
    impact: Impact,
) -> tuple[Panel, Index]:
    """Row 0 of `prices` is the benchmark's, and `latest` is the market's last session with prices.

    Also gives each delisted firm's last session.
    """
    prices[_not_traded(prices, volumes)] = np.nan
    returns, stale, final = bridged(prices)
    by_session, is_holiday = _on_sessions(factors.reindex(columns=FACTOR_NAMES), dates)
    stock, final = returns[1:], final[1:]
    stale = stale[1:] | (stale[0] & impact.needs_benchmark) | (is_holiday & bool(impact.factors))
    ended = np.where((final >= 0) & (final < latest - DELISTED_AFTER), final, NEVER)
    last = np.where((ended < NEVER) & ~np.isnan(delisting_returns), ended + 1, NEVER)
    paid = np.flatnonzero(last < NEVER)
    stock[paid, last[paid]] = delisting_returns[paid].clip(-1 + 1e-12)  # it must have a logarithm
    panel = Panel(
        stock=stock,
        stale=stale,
        volume=volumes[1:].astype(np.float32),
        exchange=np.zeros(len(stock), np.intp),
        last=last,
        market=returns[:1],
        factors=by_session.T[:, None],
        dates=dates[None],
    )
    return panel, ended


def _not_traded(prices: Array, volumes: Array) -> Mask:
    """The closes that only repeat the last: for long, or with no volume."""
    is_repeat = np.zeros(prices.shape, bool)
    is_repeat[:, 1:] = prices[:, 1:] == prices[:, :-1]
    repeats = np.flatnonzero(is_repeat)
    run = np.cumsum(np.diff(repeats, prepend=-2) > 1)
    is_idle = np.bincount(run)[run] >= PADDED
    if volumes.size:
        is_idle |= ((volumes == 0) & (volumes > 0).any(1, keepdims=True)).ravel()[repeats]
    is_repeat.ravel()[repeats] = is_idle
    return is_repeat


def _on_sessions(factors: pd.DataFrame, dates: NDArray[np.datetime64]) -> tuple[Array, Mask]:
    """The factors from one session to the next, and the sessions that are holidays for them."""
    days = factors.index.to_numpy("M8[us]")
    later = np.searchsorted(days, dates)
    if not len(days):
        return np.full((len(dates), factors.shape[1]), np.nan), later > 0
    gaps = np.diff(days, prepend=np.datetime64(-(10**5), "D"), append=np.datetime64(10**5, "D"))
    is_holiday = ~np.isin(dates, days) & (gaps[later] <= LONGEST_HOLIDAY)
    logs = pd.DataFrame(np.log1p(factors.to_numpy(float)))[days >= dates[0]]
    summed = logs.groupby(np.searchsorted(dates, days[days >= dates[0]])).sum(skipna=False)
    found = np.expm1(summed.reindex(range(len(dates))).to_numpy())
    found[is_holiday] = np.where(factors.notna().any(), np.nan_to_num(found[is_holiday]), np.nan)
    return found, is_holiday


def bridged(prices: Array) -> tuple[Array, Mask, Index]:
    """Returns from each price to the next, the gaps between them, and each row's last price."""
    is_quoted, sessions = prices > 0, np.arange(prices.shape[1])
    final = np.where(is_quoted.any(1), sessions[-1] - is_quoted[:, ::-1].argmax(1), -1)
    stale = ~is_quoted & (sessions > is_quoted.argmax(1)[:, None]) & (sessions < final[:, None])
    gappy = np.flatnonzero(stale.any(1))
    latest = np.maximum.accumulate(np.where(stale[gappy], 0, sessions), 1)
    prices[gappy] = np.take_along_axis(prices[gappy], latest, 1)
    returns = np.full(prices.shape, np.nan)
    np.divide(prices[:, 1:], prices[:, :-1], returns[:, 1:])
    returns -= 1
    return returns, stale, final


def joined(parts: list[Panel]) -> Panel:
    """Several exchanges' panels as one, each from its own first session."""
    if not parts:
        nothing, day = np.full((1, 1), np.nan), np.zeros(1, "M8[us]")
        return exchange_panel(
            nothing, nothing[:, :0], day, 0, pd.DataFrame(), np.empty(0), Impact()
        )[0]
    if len(parts) == 1:
        return parts[0]
    width, arrays = max(part.dates.shape[1] for part in parts), {}
    for name in (field.name for field in fields(Panel)):
        own = [getattr(part, name) for part in parts]
        if name == "exchange":
            own = [rows + at for at, rows in enumerate(own)]
        elif own[0].ndim > 1 and own[0].shape[-1]:
            blank: Any = {"stale": False, "dates": np.datetime64("NaT", "us")}.get(name, np.nan)
            edges = [(0, 0)] * (own[0].ndim - 1)
            own = [
                np.pad(a, [*edges, (0, width - a.shape[-1])], constant_values=blank) for a in own
            ]
        arrays[name] = np.concatenate(own, int(name == "factors"))
    return Panel(**arrays)
