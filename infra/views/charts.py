"""Scales for the SVG charts that the templates draw."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Axes:
    first: int
    last: int
    levels: list[float]
    left, right, top, bottom = 64, 780, 16, 300

    @classmethod
    def around(cls, days: Iterable[int], values: Iterable[float]) -> Self:
        """Axes that hold these values. A curve starts from zero, the day before its first."""
        days, values = list(days), [0, *filter(math.isfinite, values)]
        step = _round_step((max(values) - min(values) or 0.01) / 6)
        steps = range(math.floor(min(values) / step), math.floor(max(values) / step) + 2)
        return cls(min(days) - 1, max(days), [count * step for count in steps])

    @property
    def days(self) -> list[int]:
        step = max(int(_round_step((self.last - self.first) / 10)), 1)
        return [day for day in range(self.first, self.last + 1) if day % step == 0]

    def x(self, day: float) -> float:
        return round(
            self.left + (self.right - self.left) * (day - self.first) / (self.last - self.first), 1
        )

    def y(self, value: float) -> float:
        share = (value - self.levels[0]) / (self.levels[-1] - self.levels[0])
        return round(self.bottom - (self.bottom - self.top) * share, 1)


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * multiple for multiple in (1, 2, 5, 10) if power * multiple >= least)
