"""Scales for the SVG charts that the templates draw."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

TICKS = 8


@dataclass(frozen=True)
class Scale:
    """From values between `low` and `high` to places between `start` and `end`."""

    low: float
    high: float
    start: float
    end: float
    whole: bool = False

    @classmethod
    def around(cls, values: Iterable[float], start: float, end: float) -> Self:
        """One that holds these values, and ends on ticks."""
        values = list(filter(math.isfinite, values))
        step = _round_step(max(values) - min(values) or 0.01)
        low, high = math.floor(min(values) / step), math.floor(max(values) / step) + 1
        return cls(low * step, high * step, start, end)

    @property
    def ticks(self) -> list[float]:
        step = max(_round_step(self.high - self.low), self.whole)
        counts = range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)
        return [count * step for count in counts]

    def __call__(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low)
        return round(float(self.start + (self.end - self.start) * share), 1)


def _round_step(extent: float) -> float:
    least = extent / TICKS
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * multiple for multiple in (1, 2, 5, 10) if power * multiple >= 0.999 * least)
