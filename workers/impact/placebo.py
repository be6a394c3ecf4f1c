"""The study again, with every date moved by the same number of sessions.

One shift keeps the sample's firms, and its bunching in time. The model is fitted once for every
firm and session, and all shifts are then one cross-correlation with the events.
"""

import numpy as np
import pandas as pd

from nia.contracts.study import Impact
from nia.workers.impact.estimation import Regressions
from nia.workers.integration.panel import Array, Events, Panel

CELLS_AT_ONCE = 50_000
FEWEST_SHIFTS = 100


def shifted(panel: Panel, events: Events, impact: Impact) -> pd.DataFrame:
    """`shift, n, mcar, t` of the first window; the real dates first. Dates wrap at the end."""
    (start, end), priced = impact.windows[0], np.flatnonzero((~np.isnan(panel.stock)).any(0))
    if not len(events.firm):
        return pd.DataFrame({"shift": [], "n": [], "mcar": [], "t": []})
    first = min(priced[0] - impact.estimation[0], events.day0.min())
    sessions = np.arange(first, max(priced[-1] - end, events.day0.max()) + 1)
    happens = np.zeros((len(panel.stock), len(sessions)))
    np.add.at(happens, (events.firm, events.day0 - first), 1)
    # Transforms are slow at a prime length, so the wrap is made by folding a longer result.
    length, step = 1 << (2 * len(sessions)).bit_length(), CELLS_AT_ONCE // len(sessions) + 1
    spectra = np.zeros((3, length // 2 + 1), complex)
    for rows in (slice(at, at + step) for at in range(0, len(happens), step)):
        cars = _everywhere(panel.firms(rows), sessions, impact)
        powers = np.array([~np.isnan(cars), cars := np.nan_to_num(cars), cars**2])
        spectra += (np.fft.rfft(powers, length) * np.fft.rfft(happens[rows], length).conj()).sum(1)
    sums = np.fft.irfft(spectra, length)
    n, summed, squares = sums[:, : len(sessions)] + sums[:, -len(sessions) :]
    n, shift = n.round().astype(int), np.arange(len(sessions))
    shift = np.where(shift > len(sessions) / 2, shift - len(sessions), shift)
    is_clear = (shift + start > impact.span[1]) | (shift + end < impact.span[0])
    kept = (is_clear | (shift == 0)) & (n >= max(n[0] / 2, 2))
    n, mean = n[kept], summed[kept] / n[kept]
    error = np.sqrt((squares[kept] / n - mean**2).clip(1e-24) / (n - 1))
    return pd.DataFrame({"shift": shift[kept], "n": n, "mcar": mean, "t": mean / error})


def p_placebo(shifts: pd.DataFrame) -> float:
    """The share of dates, the real ones among them, whose cross-sectional t is as far from zero."""
    sizes = shifts["t"].abs().to_numpy()
    return float(np.mean(sizes >= sizes[0])) if len(sizes) > FEWEST_SHIFTS else np.nan


def _everywhere(panel: Panel, sessions: np.ndarray, impact: Impact) -> Array:
    firms = np.arange(len(panel.stock))
    events = Events(firms.repeat(len(sessions)), np.tile(sessions, len(firms)))
    regressions = Regressions(panel, impact)
    coefficients, _, count = regressions.estimate(events)
    cars = regressions.cars(events, coefficients, impact.windows[0])
    return np.where(count > 0, cars, np.nan).reshape(len(firms), -1)
