"""Expected returns, fitted for all events at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nia.contracts.study import Impact
from nia.workers.integration.panel import Panel

Array = NDArray[np.float64]


class Fit(NamedTuple):
    alpha: Array
    beta: Array
    residuals: Array
    """Over the estimation window. NaN where a return is missing."""
    abnormal: Array
    """Over the span of the event windows."""
    market_deviation: Array
    """Over that span: the market less its estimation mean, over the root sum of squares."""


def market_model(panel: Panel, impact: Impact) -> Fit:
    """Ordinary least squares of the stock's return on the market's (MacKinlay, 1997)."""
    first, last = impact.estimation
    estimation, event = slice(last - first + 1), slice(impact.span[0] - first, None)
    missing = np.isnan(panel.stock + panel.market)
    stock, market = (np.where(missing, np.nan, side) for side in (panel.stock, panel.market))
    stock_mean, market_mean = (np.nanmean(side[:, estimation], 1) for side in (stock, market))
    deviation = market - market_mean[:, None]
    squares = np.nansum(deviation[:, estimation] ** 2, 1)
    beta = np.nansum(deviation[:, estimation] * stock[:, estimation], 1) / squares
    errors = stock - stock_mean[:, None] - beta[:, None] * deviation
    scaled = deviation[:, event] / np.sqrt(squares)[:, None]
    return Fit(
        stock_mean - beta * market_mean, beta, errors[:, estimation], errors[:, event], scaled
    )
