"""From abnormal returns to each window's result, and to the curve."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nia.contracts.study import Impact
from nia.workers.impact.models import Array, Fit
from nia.workers.impact.significance import design_effects, holm, mean_test

COLUMNS = (
    *("start", "end", "n", "mcar", "median", "ci_low", "ci_high", "p_value", "p_adjusted"),
    *("t", "kolari_pynnonen", "p_kolari_pynnonen"),
)


def cumulate(daily: Array, impact: Impact) -> Array:
    """One column a window. An event that lacks a day of a window has NaN there."""
    first = impact.span[0]
    return np.column_stack([daily[:, a - first : b - first + 1].sum(1) for a, b in impact.windows])


def summarise_windows(fit: Fit, session: NDArray[np.int64], impact: Impact) -> pd.DataFrame:
    observed = (~np.isnan(fit.residuals)).sum(1)
    sigma = np.sqrt(np.nansum(fit.residuals**2, 1) / (observed - 2)).clip(1e-12)
    cars, market = cumulate(fit.abnormal, impact), cumulate(fit.market_deviation, impact)
    rows = []
    for (start, end), car, moved in zip(impact.windows, cars.T, market.T, strict=True):
        has, days = ~np.isnan(car), end - start + 1
        rows.append({"start": start, "end": end, "n": has.sum()})
        if not has.any():
            continue
        # A CAR's forecast error includes the errors in alpha and in beta.
        standardised = car / (sigma * np.sqrt(days + days**2 / observed + moved**2))
        raw, scaled = fit.residuals[has], (fit.residuals / sigma[:, None])[has]
        test = mean_test(car[has], design_effects(raw, session[has], days)[-1])
        kolari = mean_test(standardised[has], design_effects(scaled, session[has], days)[-1])
        rows[-1] |= {
            "mcar": car[has].mean(),
            "median": np.median(car[has]),
            "ci_low": test.low,
            "ci_high": test.high,
            "p_value": test.p_value,
            "t": test.statistic,
            "kolari_pynnonen": kolari.statistic,
            "p_kolari_pynnonen": kolari.p_value,
        }
    windows = pd.DataFrame(rows, columns=COLUMNS)
    p_values = windows["p_value"].to_numpy(float)
    return windows.assign(p_adjusted=[p_values[0], *holm(p_values[1:])])


def curve(fit: Fit, session: NDArray[np.int64], impact: Impact) -> pd.DataFrame:
    """The MCAR from the first day to each later one, over the events that have every day."""
    has = ~np.isnan(fit.abnormal).any(1)
    rows = []
    if has.any():
        cars = fit.abnormal[has].cumsum(1)
        effects = design_effects(fit.residuals[has], session[has], cars.shape[1])
        for day, (car, effect) in enumerate(zip(cars.T, effects, strict=True), impact.span[0]):
            rows.append((day, has.sum(), car.mean(), *mean_test(car, effect)[2:]))
    return pd.DataFrame(rows, columns=["day", "n", "mcar", "ci_low", "ci_high"])
