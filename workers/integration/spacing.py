"""Which candidates are events of their own. A series is one firm within one sample."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nia.contracts.results import Dropped
from nia.workers.integration.panel import Index, Mask

Reasons = NDArray[np.object_]


def merge(reason: Reasons, series: Index, day0: NDArray[np.datetime64], counts: Mask) -> None:
    """Of the rows that count, the first of a series and a day stands for the rest."""
    rows = np.flatnonzero(counts)
    is_repeat = pd.DataFrame({"series": series[rows], "day0": day0[rows]}).duplicated()
    reason[rows[is_repeat]] = Dropped.MERGED.because("an earlier row has this company and day 0")


def space(reason: Reasons, series: Index, session: Index, min_gap: int) -> None:
    """Drop each usable event that follows its series' last too soon. It starts no gap itself."""
    usable, last = np.flatnonzero(reason == "") if min_gap > 1 else series[:0], dict[int, int]()
    usable = usable[np.argsort(session[usable], kind="stable")]
    rows = zip(usable.tolist(), series[usable].tolist(), session[usable].tolist(), strict=True)
    for row, key, position in rows:
        if (gap := position - last.get(key, -min_gap)) < min_gap:
            detail = f"{gap} of {min_gap} sessions after the firm's last event"
            reason[row] = Dropped.TOO_SOON.because(detail)
        else:
            last[key] = position
