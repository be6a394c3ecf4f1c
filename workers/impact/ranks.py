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


def rank_days(fit: Fit) -> Ranks:
    width, in_span = fit.residuals.shape[1], ~np.isnan(fit.abnormal)
    span = np.empty(in_span.shape, np.float32)
    sums, scale = np.zeros(width + in_span.shape[1]), 1 / (fit.count + in_span.sum(1) + 1)
    for rows in blocks(len(span)):
        days = np.hstack([fit.residuals[rows], fit.abnormal[rows]], dtype=np.float32)
        ranks = centred_ranks(days, np.hstack([fit.observed[rows], in_span[rows]]))
        span[rows] = ranks[:, width:]
        sums += scale[rows].astype(np.float32) @ ranks
    span *= scale[:, None].astype(np.float32)
    counts = np.concatenate([fit.observed.sum(0), in_span.sum(0)])
    deviation = np.sqrt(np.mean(sums[counts > 0] ** 2 / counts[counts > 0]))
    return Ranks(span, float(deviation))


def estimation_ranks(fit: Fit, weights: Array) -> Array:
    """For each day of the estimation window, the weighted sum of its ranks within that window.

    They are less the mean rank that the window would have with one more day.
    """
    sums, events = np.zeros(fit.residuals.shape[1]), np.flatnonzero(weights)
    for rows in (events[block] for block in blocks(len(events))):
        ranks = centred_ranks(fit.residuals[rows], has := fit.observed[rows])
        np.subtract(ranks, 0.5, ranks, where=has)
        sums += weights[rows].astype(np.float32) @ ranks
    return sums


def centred_ranks(values: Floats | Array, has: Mask) -> Floats:
    """Each row's ranks, less their mean. Ties share theirs, and what is missing has zero."""
    width, gappy = values.shape[1], np.flatnonzero(~has.all(1))
    if len(gappy):
        values = np.where(has, values, np.inf)  # NaN would take numpy off its fast sort
    order = np.argsort(values)
    order += width * np.arange(len(values))[:, None]
    ranks, ordered = np.empty(values.shape, np.float32), np.sort(values)
    places = np.arange(width, dtype=np.float32) - (width - 1) / 2
    ranks.ravel()[order.ravel()] = np.tile(places, len(values))
    is_tie = (ordered[:, 1:] == ordered[:, :-1]) & np.isfinite(ordered[:, 1:])
    for row in np.flatnonzero(is_tie.any(1)):
        sides = (np.searchsorted(ordered[row], values[row], side) for side in ("left", "right"))
        ranks[row] = (sum(sides) - width) / 2
    ranks[gappy] = (ranks[gappy] + (~has[gappy]).sum(1, keepdims=True) / 2) * has[gappy]
    return ranks
