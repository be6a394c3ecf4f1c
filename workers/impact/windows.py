"""From a fit to each window's result, and to the curve."""

import numpy as np
import pandas as pd

from nia.workers.impact.dependence import design_effects, effective_dates
from nia.workers.impact.fit import Fit
from nia.workers.impact.headline import headline, mean_test
from nia.workers.impact.multiplicity import holm
from nia.workers.impact.significance import TESTS, Sample, Shared

COLUMNS = (
    *("start", "end", "n", "mcar", "median", "ci_low", "ci_high", "p_value", "p_adjusted"),
    *("t", "detectable", "positive"),
    *(prefix + test.__name__ for test in TESTS for prefix in ("", "p_")),
)


def summarise_windows(fit: Fit) -> pd.DataFrame:
    shared, rows = Shared(fit), []
    for window in fit.impact.windows:
        sample = Sample(shared, window, cars := fit.cars(window))
        row = {"start": window[0], "end": window[1], **headline(fit, window, cars)._asdict()}
        if sample.n:
            row |= {"median": np.median(sample.cars), "positive": np.mean(sample.cars > 0)}
        for test in TESTS if not np.isnan(row["p_value"]) else ():
            row[test.__name__], row[f"p_{test.__name__}"] = test(sample)
        rows.append(row)
    windows = pd.DataFrame(rows, columns=COLUMNS)
    p_values = windows["p_value"].to_numpy(float)
    return windows.assign(p_adjusted=[p_values[0], *holm(p_values[1:])])


def curve(fit: Fit) -> pd.DataFrame:
    """The MCAR from the first day to each later one, over the events that have the whole span."""
    has, rows = ~np.isnan(fit.cars(fit.impact.span)), []
    if has.any():
        cars = np.nancumsum(fit.abnormal[has].T, 0)
        effects, dates = design_effects(fit, 1.0 * has, len(cars)), effective_dates(fit, has)
        for day, (car, effect) in enumerate(zip(cars, effects, strict=True), fit.impact.span[0]):
            rows.append((day, *mean_test(car, effect, dates)[:4]))
    return pd.DataFrame(rows, columns=["day", "n", "mcar", "ci_low", "ci_high"])
