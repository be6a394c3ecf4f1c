"""Ranks along each event's days."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nia.workers.impact.fit import Fit, blocks
from nia.workers.integration.panel import Array, Mask

Floats = NDArray[np.float32]


class Ranks(NamedTuple):
    """Each is rank / (days + 1) - 1/2, as in Corrado and Zivney (1992), and zero if missing."""

    span: Floats
    """Of the span's days, among them and the estimation window's."""
    deviation: float
    """Over all those days, of a day's sum over the root of its count."""
    estimation: Floats
    """Of the estimation window's days among themselves, less their mean, and not scaled."""


def rank_days(fit: Fit) -> Ranks:
    width, in_span = fit.residuals.shape[1], ~np.isnan(fit.abnormal)
    span, estimation = np.empty(in_span.shape, np.float32), np.empty_like(fit.residuals)
    sums = np.zeros(width + in_span.shape[1])
    for rows in blocks(len(span)):
        days = np.hstack([fit.residuals[rows], fit.abnormal[rows]], dtype=np.float32)
        has = np.hstack([fit.observed[rows], in_span[rows]])
        ranks = centred_ranks(days, has) / (has.sum(1, np.float32, keepdims=True) + 1)
        span[rows] = ranks[:, width:]
        sums += ranks.sum(0)
        estimation[rows] = centred_ranks(fit.residuals[rows], fit.observed[rows])
    counts = np.concatenate([fit.observed.sum(0), in_span.sum(0)])
    return Ranks(
        span, float(np.sqrt(np.mean(sums[counts > 0] ** 2 / counts[counts > 0]))), estimation
    )


def centred_ranks(values: Floats | Array, has: Mask) -> Floats:
    """Each row's ranks, less their mean. Ties share theirs, and what is missing has zero."""
    values = np.where(has, values, np.inf)  # NaN would take numpy off its fast sort
    order, places = np.argsort(values), np.arange(values.shape[1])
    ordered = np.sort(values)
    ranks = np.empty(values.shape, np.float32)
    ranks.ravel()[order + len(places) * np.arange(len(values))[:, None]] = places
    is_tie = (ordered[:, 1:] == ordered[:, :-1]) & np.isfinite(ordered[:, 1:])
    for row in np.flatnonzero(is_tie.any(1)):
        sides = (np.searchsorted(ordered[row], values[row], side) for side in ("left", "right"))
        ranks[row] = (sum(sides) - 1) / 2
    ranks -= (has.sum(1, np.float32, keepdims=True) - 1) / 2
    return ranks * has
