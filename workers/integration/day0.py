"""An exchange's sessions, and day 0 among them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nia.infra.exchanges import calendar_type


class Sessions(NamedTuple):
    dates: NDArray[np.datetime64]
    closes: NDArray[np.datetime64]
    """In UTC."""


def sessions_of(exchange: str, first_year: int, last_year: int) -> Sessions:
    """Those years, as far as the exchange's calendar is known."""
    calendar = calendar_type(exchange)
    start, end = pd.Timestamp(first_year, 1, 1), pd.Timestamp(last_year, 12, 31)
    start, end = max(start, calendar.bound_min() or start), min(end, calendar.bound_max() or end)
    if start >= end:
        return Sessions(np.array([], "M8[us]"), np.array([], "M8[us]"))
    closes = calendar(start=start, end=end).closes
    return Sessions(closes.index.to_numpy("M8[us]"), closes.dt.tz_convert(None).to_numpy("M8[us]"))


def day0_positions(candidates: pd.DataFrame, sessions: Sessions) -> NDArray[np.int64]:
    """The first session that closes after each time; for a bare date, that day's or the next."""
    times = candidates["published"].dt.tz_convert(None).to_numpy("M8[us]")
    on_or_after = np.searchsorted(sessions.dates, times, side="left")
    closing_after = np.searchsorted(sessions.closes, times, side="right")
    return np.asarray(np.where(candidates["date_only"], on_or_after, closing_after))
