"""Jumps in a price that are no returns: splits that were not adjusted, and slips of the pen."""

import numpy as np

from nia.workers.integration.panel import Array, Events, Mask, daily

LARGE = 0.3
"""As a log return. Just under a three-for-two split."""
PLAUSIBLE = np.log([0.02, 10])
"""The worst real days lose about 95%."""
SPLITS = np.log([2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40, 50])
# A crash has the size of a split too, but comes amid other wild days. Each pair is how near to the
# split a jump must be, and the largest share of it that the days around may move. Looser ones miss
# fewer splits, and take more crashes for splits.
WHOLE, THREE_FOR_TWO = (0.1, 0.1), (0.05, 0.075)


def false_jumps(returns: Array, cells: Events) -> Mask:
    """Which of these large returns look false."""
    around = np.log1p(daily(returns, cells, (-10, 3), np.nan))
    jump = around[:, 10]
    before, after = (
        np.nansum(abs(side), 1) / np.isfinite(side).sum(1).clip(1)
        for side in (around[:, :10], around[:, 11:])
    )
    unrest = np.maximum(before, after) / abs(jump)
    off = abs(abs(jump)[:, None] - SPLITS).min(1)
    is_split = (off < WHOLE[0]) & (unrest < WHOLE[1])
    is_split |= (abs(jump + np.log(1.5)) < THREE_FOR_TWO[0]) & (unrest < THREE_FOR_TWO[1])
    # One wrong price is a jump, and the same jump back.
    is_blip = (off < WHOLE[0]) & (abs(jump[:, None] + around[:, [9, 11]]) < WHOLE[0]).any(1)
    return np.asarray(is_split | is_blip | (jump < PLAUSIBLE[0]) | (jump > PLAUSIBLE[1]))


def large_moves(returns: Array) -> Events:
    return Events(*np.nonzero((returns > np.expm1(LARGE)) | (returns < np.expm1(-LARGE))))
