"""Walking forward: a model sees only the days whose outcome was known when its period began."""

from collections.abc import Callable
from datetime import date
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Rows = NDArray[np.intp]
Fit = Callable[[Rows, NDArray[np.bool], Rows], NDArray[Any]]
"""From the rows to learn from, in order, whether each went up, and other rows: their chances."""
FEWEST_SAMPLES = 50
MONTHS = {"month": 1, "quarter": 3, "year": 12}


def walk_forward(samples: pd.DataFrame, fit: Fit, first: date, refit: str) -> pd.DataFrame:
    """`ticker, date, probability, next_return`. A period with too little before it has none."""
    starts, last = [pd.Timestamp(first)], samples["date"].max()
    while refit in MONTHS and starts[-1] <= last:
        starts.append(starts[0] + pd.DateOffset(months=MONTHS[refit] * len(starts)))
    chances, returns = np.full(len(samples), np.nan), samples["next_return"]
    for start, end in pairwise([*starts, pd.Timestamp.max]):
        known = np.flatnonzero((samples["known"] < start) & returns.notna())
        asked = np.flatnonzero(samples["date"].between(start, end, inclusive="left"))
        if len(known) >= FEWEST_SAMPLES and len(asked):
            chances[asked] = fit(known, returns.to_numpy()[known] > 0, asked)
    found = samples[["ticker", "date", "next_return"]].assign(probability=chances)
    return found.dropna(subset="probability")
