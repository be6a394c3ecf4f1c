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
    day, summed = _by_day0(fit, weights)
    width = summed.shape[1]
    pace = min(fit.residuals.shape[1] / width, 1)  # one exchange's sessions for each shared day
    lags = np.arange(min(int(longest / pace), width // 2))
    # With a row for every day and zeros after each, one lag's products are one dot product.
    rows = np.cumsum(np.diff(day, prepend=day[0]).clip(0, len(lags)))
    spaced = np.zeros((rows[-1] + len(lags), width + len(lags)))
    spaced[rows, :width] = summed
    flat, step = spaced.ravel(), spaced.shape[1]
    products = [flat[lag : len(flat) - lag * (step - 1)] @ flat[lag * step :] for lag in lags]
    covariance = np.where(lags, 2, 1) * width / (width - lags) * products
    shared = (1 - lags * pace / np.arange(1, longest + 1)[:, None]).clip(0)
    # Chance can make the estimate negative; dependence is never allowed to narrow an interval.
    return np.asarray(np.maximum(shared @ covariance / max(weights**2 @ fit.squares, 1e-300), 1))


def effective_dates(fit: Fit, has: Mask) -> float:
    """The number of days 0, if they all had equal shares of the events."""
    exchange = fit.panel.exchange[fit.events.firm[has]]
    counts = np.bincount(fit.panel.shared_days[exchange, fit.events.day0[has]])
    return float(counts.sum() ** 2 / (counts @ counts))


def _by_day0(fit: Fit, weights: Array) -> tuple[Index, Array]:
    """The distinct days 0, and the sums of their residuals, on the exchanges' joint calendar."""
    panel, (firm, day0) = fit.panel, fit.events
    cells, group = np.unique(
        panel.exchange[firm] * panel.dates.shape[1] + day0, return_inverse=True
    )
    columns = np.arange(len(group) + 1)
    adding = sparse.csc_array(
        (weights.astype(np.float32), group, columns), (len(cells), len(group))
    )
    summed = adding @ fit.residuals
    distinct = Events(*np.divmod(cells, panel.dates.shape[1]))
    if distinct.firm[0] == distinct.firm[-1]:
        return distinct.day0, summed
    day = panel.shared_days[distinct]
    dates = daily(panel.shared_days, distinct, fit.impact.estimation, -1)
    back = np.where(dates < 0, 0, day[:, None] - dates + fit.impact.estimation[1])
    days, row = np.unique(day, return_inverse=True)
    joint = np.zeros((len(days), back.max() + 1))
    np.add.at(joint, (row[:, None], back.max() - back), summed)
    return days, joint
