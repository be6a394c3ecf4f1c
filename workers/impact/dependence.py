"""How far shared days inflate the variance of a mean CAR."""

import numpy as np
from scipy import sparse

from nia.workers.impact.fit import Fit
from nia.workers.integration.panel import Array, Events, Index, Mask, daily


def design_effects(fit: Fit, weights: Array, longest: int) -> Array:
    """For windows of 1 to `longest` days. An event with no weight is left out.

    Two events whose days 0 lie k sessions apart share (length - k) days. Their covariance on such
    a day is read from their estimation residuals on the same dates. Summing the events of each
    day 0 first makes this linear in the number of events.
    """
    weights = weights / np.sqrt(fit.count.clip(1))
    day, summed, sizes = _by_day0(fit, weights)
    width = summed.shape[1]
    pace = min(fit.residuals.shape[1] / width, 1)  # one exchange's sessions for each shared day
    lags = np.arange(int(longest / pace))
    covariance = _covariances(day, summed, lags[: width // 2])
    if len(lags) > len(covariance):
        # Further apart, estimation windows share few dates, so take the nearer pairs' correlation.
        daily_sizes = np.bincount(day - day[0], sizes, day[-1] - day[0] + len(lags))
        pairs = np.correlate(daily_sizes, daily_sizes[: day[-1] - day[0] + 1])
        nearer = covariance[1:].sum() / max(pairs[1 : len(covariance)].sum(), 1e-300)
        covariance = np.append(covariance, nearer * pairs[len(covariance) :])
    shared = (1 - lags * pace / np.arange(1, longest + 1)[:, None]).clip(0)
    # Chance can make the estimate negative; dependence is never allowed to narrow an interval.
    return np.asarray(np.maximum(shared @ covariance / max(weights**2 @ fit.squares, 1e-300), 1))


def effective_dates(fit: Fit, has: Mask) -> float:
    """The number of days 0, if they all had equal shares of the events."""
    dates = fit.panel.dates[fit.panel.exchange[fit.events.firm[has]], fit.events.day0[has]]
    counts = np.bincount((dates - dates.min()) // np.timedelta64(1, "D"))
    return float(counts.sum() ** 2 / (counts @ counts))


def _covariances(day: Index, summed: Array, lags: Index) -> Array:
    """For each lag, summed over the pairs of events that lie so far apart."""
    width = summed.shape[1]
    # With a row for every day and zeros after each, one lag's products are one dot product.
    rows = np.cumsum(np.diff(day, prepend=day[0]).clip(0, len(lags)))
    spaced = np.zeros((rows[-1] + len(lags), width + len(lags)))
    spaced[rows, :width] = summed
    flat, step = spaced.ravel(), spaced.shape[1]
    products = [flat[lag : len(flat) - lag * (step - 1)] @ flat[lag * step :] for lag in lags]
    return np.asarray(np.where(lags, 2, 1) * width / (width - lags) * products)


def _by_day0(fit: Fit, weights: Array) -> tuple[Index, Array, Array]:
    """The distinct days 0, on the calendar of every day that one of the events' exchanges opens.

    With each, the sum of its events' residuals on that calendar, and of their deviations.
    """
    panel, (firm, day0) = fit.panel, fit.events
    cells, group = np.unique(
        panel.exchange[firm] * panel.dates.shape[1] + day0, return_inverse=True
    )
    columns = np.arange(len(group) + 1)
    adding = sparse.csc_array(
        (weights.astype(np.float32), group, columns), (len(cells), len(group))
    )
    summed, sizes = adding @ fit.residuals, adding @ np.sqrt(fit.squares)
    distinct = Events(*np.divmod(cells, panel.dates.shape[1]))
    if distinct.firm[0] == distinct.firm[-1]:
        return distinct.day0, summed, sizes
    own = np.fmax.accumulate(panel.dates, 1)  # a shorter calendar ends in NaT
    shared = np.searchsorted(np.unique(own[np.unique(distinct.firm)]), own)
    day, dates = shared[distinct], daily(shared, distinct, fit.impact.estimation, -1)
    back = np.where(dates < 0, 0, day[:, None] - dates + fit.impact.estimation[1])
    days, row = np.unique(day, return_inverse=True)
    joint = np.zeros((len(days), back.max() + 1))
    np.add.at(joint, (row[:, None], back.max() - back), summed)
    return days, joint, np.bincount(row, sizes).astype(float)
