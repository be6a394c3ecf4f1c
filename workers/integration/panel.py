"""Returns in calendar time, and sums over windows of them.

An event is a firm's row and a session's column. Every window is a difference of two running
totals, so an event costs the same however long its windows are.
"""

from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Array = NDArray[np.float64]
Mask = NDArray[np.bool]
Index = NDArray[np.intp]
Window = tuple[int, int]
FACTOR_NAMES = ("rf", "mkt_rf", "smb", "smb5", "hml", "rmw", "cma", "mom")
_BY_FIRM = ("stock", "stale", "volume", "exchange", "last")


class Events(NamedTuple):
    firm: Index
    day0: Index

    def take(self, rows: Any) -> Events:
        return Events(self.firm[rows], self.day0[rows])


class Running:
    """Running totals along each row."""

    def __init__(self, values: NDArray[Any]) -> None:
        kind = np.int32 if values.dtype == bool else values.dtype
        self.totals = np.zeros((len(values), values.shape[1] + 1), kind)
        np.cumsum(values, 1, kind, self.totals[:, 1:])

    def over(self, row: Index, first: Index, last: Index) -> NDArray[Any]:
        """From `first` to `last`, both included, as far as the row reaches."""
        width, flat = self.totals.shape[1], self.totals.ravel()
        start = row * width
        sums = flat.take(start + (last + 1).clip(0, width - 1))
        return np.asarray(sums - flat.take(start + first.clip(0, width - 1)))


def total(values: NDArray[Any], events: Events, window: Window) -> NDArray[Any]:
    return Running(values).over(events.firm, events.day0 + window[0], events.day0 + window[1])


class Days:
    """Each event's stretch of a row, day by day. Past the row's ends it has `fill`."""

    def __init__(self, values: NDArray[Any], day0: Index, window: Window, fill: Any) -> None:
        self.before = max(-(int(day0.min(initial=2**40)) + window[0]), 0)
        after = max(int(day0.max(initial=0)) + window[1] + 1 - values.shape[1], 0)
        length, self.first = window[1] - window[0] + 1, window[0]
        after = max(after, length - values.shape[1] - self.before)
        if self.before or after:
            values = np.pad(values, ((0, 0), (self.before, after)), constant_values=fill)
        self.view = sliding_window_view(values, length, 1)

    def of(self, row: Index, day0: Index) -> NDArray[Any]:
        return self.view[row, day0 + self.first + self.before]


def daily(values: NDArray[Any], events: Events, window: Window, fill: Any) -> NDArray[Any]:
    return Days(values, events.day0, window, fill).of(*events)


@dataclass(frozen=True)
class Panel:
    """One row a firm or an exchange, and one column a session of that exchange."""

    stock: Array
    """Simple returns. NaN where none is known, or it is excluded."""
    stale: Mask
    """The firm or its benchmark has no price. The move counts on the day that both have again."""
    volume: NDArray[np.float32]
    """No columns if the prices came with none."""
    exchange: Index
    """Each firm's row in `market`, `factors` and `dates`."""
    last: Index
    """The session of a firm's delisting return. For the other firms, one that never comes."""
    market: Array
    factors: Array
    """A layer for each of `FACTOR_NAMES`."""
    dates: NDArray[np.datetime64]

    def arrays(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def firms(self, rows: slice | Index) -> Self:
        return replace(self, **{name: getattr(self, name)[rows] for name in _BY_FIRM})

    def by_firm(self, values: NDArray[Any]) -> NDArray[Any]:
        """An exchange's row for each of its firms; or the only row, to broadcast."""
        return values if len(values) == 1 else values[self.exchange]

    def factor(self, name: str) -> Array:
        return np.asarray(self.factors[FACTOR_NAMES.index(name)])

    def one_day(self, known: Mask) -> Mask:
        """Where a return is known, and is that of a single session."""
        single = known & ~self.stale
        single[:, 1:] &= ~self.stale[:, :-1]
        return single

    def bounds(self, events: Events, window: Window) -> tuple[Index, Index]:
        """A window's first and last session. A delisting ends it early."""
        return events.day0 + window[0], np.minimum(events.day0 + window[1], self.last[events.firm])

    def is_complete(self, known: Running, events: Events, window: Window) -> Mask:
        """Whether the window has every return, and has real prices at both of its ends."""
        first, last = self.bounds(events, window)
        is_whole = (known.over(events.firm, first, last) > last - first) & (first <= last)
        is_whole &= events.day0 <= self.last[events.firm]
        width = self.stale.shape[1]
        for end in (first - 1, last):
            is_whole &= ~self.stale.ravel().take(events.firm * width + end.clip(0, width - 1))
        return np.asarray(is_whole)
