"""From one exchange's prices to its part of the panel."""

from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nia.workers.integration.panel import FACTOR_NAMES, Array, Index, Mask, Panel

NEVER = 1 << 30
DELISTED_AFTER = 5
"""Sessions. Prices that end sooner before the market's do may only be late."""


def exchange_panel(
    prices: Array,
    volumes: Array,
    dates: NDArray[np.datetime64],
    factors: pd.DataFrame,
    delisting_returns: Array,
) -> tuple[Panel, Index]:
    """Row 0 of `prices` is the benchmark's. Also gives each delisted firm's last session."""
    if volumes.size:  # Yahoo repeats the last close through a halt
        is_repeated = (volumes[:, 1:] == 0) & (prices[:, 1:] == prices[:, :-1])
        prices[1:, 1:][is_repeated[1:] & (volumes[1:] > 0).any(1, keepdims=True)] = np.nan
    returns, stale, final = bridged(prices)
    stock, stale = returns[1:], stale[1:] | stale[0]
    latest = final[0] if final[0] >= 0 else final.max()
    ended = np.where((final >= 0) & (final < latest - DELISTED_AFTER), final, NEVER)[1:]
    last = np.where((ended < NEVER) & ~np.isnan(delisting_returns), ended + 1, NEVER)
    paid = np.flatnonzero(last < NEVER)
    stock[paid, last[paid]] = delisting_returns[paid]
    by_date = factors.reindex(pd.DatetimeIndex(dates), columns=FACTOR_NAMES).to_numpy(float)
    panel = Panel(
        stock=stock,
        stale=stale,
        volume=volumes[1:].astype(np.float32),
        exchange=np.zeros(len(stock), np.intp),
        last=last,
        market=returns[:1],
        factors=by_date.T[:, None],
        dates=dates[None],
    )
    return panel, ended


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
        return exchange_panel(nothing, nothing[:, :0], day, pd.DataFrame(), np.empty(0))[0]
    if len(parts) == 1:
        return parts[0]
    width, arrays = max(part.dates.shape[1] for part in parts), {}
    for name in (field.name for field in fields(Panel)):
        own = [getattr(part, name) for part in parts]
        if name == "exchange":
            own = [rows + at for at, rows in enumerate(own)]
        elif own[0].ndim > 1 and own[0].shape[-1]:
            blank: Any = {"stale": False, "dates": np.datetime64("NaT")}.get(name, np.nan)
            edges = [(0, 0)] * (own[0].ndim - 1)
            own = [
                np.pad(a, [*edges, (0, width - a.shape[-1])], constant_values=blank) for a in own
            ]
        arrays[name] = np.concatenate(own, int(name == "factors"))
    return Panel(**arrays)
