"""Tests of a window's cumulative abnormal returns."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from nia.workers.impact.models import Array


class MeanTest(NamedTuple):
    statistic: float
    p_value: float
    low: float
    high: float


def design_effects(residuals: Array, session: NDArray[np.int64], longest: int) -> Array:
    """For windows of 1 to `longest` days: how much shared days raise the variance of a mean CAR.

    Two events whose days 0 lie k sessions apart share (length - k) days. Their covariance on such
    a day is read from their estimation residuals, shifted by k so that the dates agree. Summing
    the events of each day 0 first makes this linear in the number of events.
    """
    residuals = np.nan_to_num(residuals) / np.sqrt((~np.isnan(residuals)).sum(1, keepdims=True))
    sessions, group = np.unique(session, return_inverse=True)
    summed = np.zeros((len(sessions), width := residuals.shape[1]))
    np.add.at(summed, group, residuals)
    covariance = np.zeros(longest)
    for lag in range(min(longest, width // 2)):
        _, early, late = np.intersect1d(sessions + lag, sessions, True, return_indices=True)
        products = np.vdot(summed[early, lag:], summed[late, : width - lag])
        covariance[lag] = (2 if lag else 1) * products * width / (width - lag)
    variance = np.cumsum(np.cumsum(covariance)) / np.arange(1, longest + 1)
    # Chance can make the estimate negative; dependence is never allowed to narrow an interval.
    return np.asarray(np.maximum(variance / np.vdot(residuals, residuals), 1))


def mean_test(values: Array, design_effect: float) -> MeanTest:
    """A t test of the mean, and its 95% interval, for values that are not independent.

    The spread across events gives the variance, so it rises with the news. With an average
    correlation r, the design effect is 1 + (n - 1) r, and this is the deflator of Kolari and
    Pynnönen (2010).
    """
    n = len(values)
    if n < 2 or design_effect >= n * (1 - 1e-9) or np.ptp(values) == 0:
        return MeanTest(np.nan, np.nan, np.nan, np.nan)
    mean = values.mean()
    error = np.sqrt(values.var(ddof=1) / n * design_effect * (n - 1) / (n - design_effect))
    reach = stdtrit(n - 1, 0.975) * error
    return MeanTest(mean / error, 2 * stdtr(n - 1, -abs(mean / error)), mean - reach, mean + reach)


def holm(p_values: Array) -> Array:
    """Holm's (1979) correction for the number of tests. NaN is no test."""
    order = np.argsort(p_values)
    remaining = np.count_nonzero(~np.isnan(p_values)) - np.arange(len(order))
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * remaining), 1)
    return adjusted
