"""Walking forward: a model sees only the days whose outcome was known when its period began."""

from collections.abc import Callable
from datetime import date
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nia.contracts.errors import InputError

Rows = NDArray[np.intp]
Fit = Callable[[Rows, NDArray[np.bool], Rows], NDArray[Any]]
"""From the rows to learn from, in order, whether each went up, and other rows: their chances."""
FEWEST_SAMPLES = 50
MONTHS = {"month": 1, "quarter": 3, "year": 12}


def first_fit(samples: pd.DataFrame, wanted: date) -> date:
    """That day; or if there is too little to learn from by then, the first day when there is."""
    known = samples.loc[samples["next_return"].notna(), "known"].sort_values()
    enough = known.iloc[FEWEST_SAMPLES - 1 :][:1] + pd.Timedelta(days=1)
    first: date = max([wanted, *enough.dt.date])
    tested = samples.loc[samples["date"] >= pd.Timestamp(first), "next_return"].count()
    if enough.empty or tested < 2:
        raise InputError(
            f"There is nothing to test. Of {len(known):,} firm-days with news, {FEWEST_SAMPLES} "
            f"are needed to learn from, and {tested:,} come from {first} on. "
            "Move [predict] test_from, or add companies."
        )
    return first


def walk_forward(samples: pd.DataFrame, fit: Fit, first: date, refit: str) -> pd.DataFrame:
    """`ticker, date, next_return, probability`, and when the model was `fitted`."""
    starts, last = [pd.Timestamp(first)], samples["date"].max()
    while refit in MONTHS and starts[-1] <= last:
        starts.append(starts[0] + pd.DateOffset(months=MONTHS[refit] * len(starts)))
    found, returns = [], samples["next_return"]
    for start, end in pairwise([*starts, pd.Timestamp.max]):
        known = np.flatnonzero((samples["known"] < start) & returns.notna())
        if len(asked := np.flatnonzero(samples["date"].between(start, end, inclusive="left"))):
            chances = fit(known, returns.to_numpy()[known] > 0, asked).astype(float)
            own = samples.iloc[asked][["ticker", "date", "next_return"]]
            found.append(own.assign(probability=chances, fitted=start))
    return pd.concat(found)
