"""The test that the finding rests on."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from nia.contracts.results import FEWEST_EVENTS, LEVEL
from nia.workers.impact.dependence import design_effects, effective_dates
from nia.workers.impact.fit import Fit
from nia.workers.integration.panel import Array, Index, Window

POWER = 0.8
ONE_DATE = 12
"""The degrees of freedom of a shock that all events share, whose tails are fat. Fewer give fewer
false alarms on one date, and less power."""


class MeanTest(NamedTuple):
    n: int
    mcar: float = np.nan
    ci_low: float = np.nan
    ci_high: float = np.nan
    p_value: float = np.nan
    t: float = np.nan
    detectable: float = np.nan
    """The smallest effect that the test would find four times in five."""


def mean_test(values: Array, design_effect: float = 1, dates: float = np.inf) -> MeanTest:
    """A t test of the mean, and its 95% interval, for values that are not independent.

    The spread across events gives the variance, so it rises with the news. With an average
    correlation r, the design effect is 1 + (n - 1) r, and this is the deflator of Kolari and
    Pynnönen (2010). On very few `dates`, the shared part of the variance costs degrees of freedom.
    """
    if not (n := len(values)):
        return MeanTest(0)
    mean = values.mean()
    if design_effect >= n * (1 - 1e-4) or np.ptp(values) < 1e-12:
        return MeanTest(n, mean)
    error = np.sqrt(values.var(ddof=1) / n * design_effect * (n - 1) / (n - design_effect))
    freedom = 1 / (1 / (n - 1) + ((1 - 1 / design_effect) / dates) ** 2 / ONE_DATE)
    critical, spare = stdtrit(freedom, [1 - LEVEL / 2, POWER]) * error
    p_value = two_sided(mean / error, freedom)
    return MeanTest(
        n, mean, mean - critical, mean + critical, p_value, mean / error, critical + spare
    )


def headline(fit: Fit, window: Window, cars: Array | None = None) -> MeanTest:
    """`cars` are the window's, if they are at hand; NaN leaves an event out."""
    cars = fit.cars(window) if cars is None else cars
    if (has := ~np.isnan(cars)).sum() < 2:
        return mean_test(cars[has])
    effect = design_effects(fit, 1.0 * has, window[1] - window[0] + 1)[-1]
    return mean_test(cars[has], effect, effective_dates(fit, has))


def of_part(fit: Fit, window: Window, cars: Array, rows: Index) -> MeanTest:
    """For some of a study's events. From too few, it gives their mean and claims nothing."""
    if len(rows := rows[~np.isnan(cars[rows])]) < FEWEST_EVENTS:
        return MeanTest(*mean_test(cars[rows])[:2])
    if 2 * len(rows) < len(cars):
        return headline(fit.take(rows), window, cars[rows])
    return headline(fit, window, np.where(np.isin(np.arange(len(cars)), rows), cars, np.nan))


def of_all(fit: Fit, window: Window) -> MeanTest:
    return of_part(fit, window, fit.cars(window), np.arange(len(fit.count)))


def two_sided(statistic: float, freedom: float = np.inf) -> float:
    return float(2 * stdtr(freedom, -abs(statistic)))
