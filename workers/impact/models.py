"""Models of expected returns. Each is linear in series that all firms of an exchange share."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from nia.contracts.study import FACTORS
from nia.workers.integration.panel import Array, Panel

Scale = Callable[[Array], Array]
"""From simple returns to those of the study."""


class Model(NamedTuple):
    less: Array
    """Taken from the stock's return as it is."""
    regressors: dict[str, Array]
    instruments: Sequence[Array] | None = None


def market(panel: Panel, scale: Scale) -> Model:
    """MacKinlay (1997)."""
    return Model(_all(panel, 0), {"alpha": _all(panel, 1), "beta": scale(panel.market)})


def scholes_williams(panel: Panel, scale: Scale) -> Model:
    """For shares that trade late: the market over three days is the instrument (1977)."""
    padded = np.pad(np.nan_to_num(scale(panel.market)), ((0, 0), (1, 1)))
    three_days = padded[:, :-2] + padded[:, 1:-1] + padded[:, 2:]
    return market(panel, scale)._replace(instruments=[_all(panel, 1), three_days])


def market_adjusted(panel: Panel, scale: Scale) -> Model:
    return Model(scale(panel.market), {})


def constant_mean(panel: Panel, scale: Scale) -> Model:
    return Model(_all(panel, 0), {"alpha": _all(panel, 1)})


def factor_model(names: Sequence[str], panel: Panel, scale: Scale) -> Model:
    """Excess returns on a constant and French's factors, the first of which is the market's."""
    riskless = panel.factor("rf")
    excess = scale(panel.factor(names[0]) + riskless) - scale(riskless)
    others = {name.rstrip("5"): scale(panel.factor(name)) for name in names[1:]}
    return Model(scale(riskless), {"alpha": _all(panel, 1), "beta": excess, **others})


def _all(panel: Panel, value: float) -> Array:
    return np.full(panel.market.shape, value, float)


MODELS: dict[str, Callable[[Panel, Scale], Model]] = {
    "market": market,
    "scholes_williams": scholes_williams,
    "garch": market,  # `garch.py` replaces its coefficients and its variances
    "market_adjusted": market_adjusted,
    "mean": constant_mean,
    **{name: partial(factor_model, factors) for name, factors in FACTORS.items()},
}
