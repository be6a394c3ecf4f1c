"""Jumps in a price: real moves, splits that were not adjusted, and slips of the pen."""

import numpy as np
from numpy.typing import NDArray

from nia.workers.integration.panel import Array, Events, daily

FALSE, DOUBTFUL, LARGE = "split or slip", "possible split", "large move"
SMALLEST, NOTABLE = 0.18, 0.3
"""As log returns: under a five-for-four split, and worth a look whatever it is."""
PLAUSIBLE = np.log([0.02, 10])
"""The worst real days lose about 95%."""
WHOLE = np.log(np.arange(2, 51))
FRACTIONS = -np.log([3 / 2, 4 / 3, 5 / 4])
HEAVY = 4
"""Times the usual volume, beyond what a split itself would add. News trades; a split does not."""


def jumps(returns: Array, volume: NDArray[np.float32]) -> tuple[Events, NDArray[np.str_]]:
    """The large returns, and the kind of each. One that is not worth a word has none."""
    cells = Events(*np.nonzero((returns > np.expm1(SMALLEST)) | (returns < np.expm1(-SMALLEST))))
    around = np.log1p(daily(returns, cells, (-10, 3), np.nan))
    jump = around[:, 10]
    # A crash has the size of a split too, but comes amid other wild days.
    unrest = np.maximum(_mean(abs(around[:, :10])), _mean(abs(around[:, 11:]))) / abs(jump)
    if volume.size:
        traded = daily(volume, cells, (-10, 0), np.nan)
        usual = _mean(traded[:, :10]) * np.exp(-jump).clip(1)
        unrest[(traded[:, 10] > HEAVY * usual) & (usual > 0)] = np.inf
    off_whole, off = abs(abs(jump)[:, None] - WHOLE).min(1), abs(jump[:, None] - FRACTIONS)
    is_undone = (abs(jump[:, None] + around[:, [9, 11]]) < 0.1).any(1)
    # Looser limits miss fewer splits, and take more crashes for splits. Bad news often costs a
    # third, so three-for-two is held to much more; and a quarter or a fifth so often that those
    # are only named.
    is_false = (off_whole < 0.1) & ((unrest < 0.1) | is_undone)
    is_false |= (off[:, 0] < 0.03) & (unrest < 0.05)
    is_false |= (jump < PLAUSIBLE[0]) | (jump > PLAUSIBLE[1])
    is_doubtful = (off.min(1) < 0.05) & (unrest < 0.1)
    kinds = [is_false, is_doubtful, abs(jump) > NOTABLE]
    return cells, np.select(kinds, [FALSE, DOUBTFUL, LARGE], "")


def _mean(values: Array) -> Array:
    return np.asarray(np.nansum(values, 1) / np.isfinite(values).sum(1).clip(1))
