"""A model's regressions and forecasts, for any number of events at once."""

from functools import cached_property

import numpy as np

from nia.contracts.study import Impact
from nia.workers.impact.models import MODELS, Scale
from nia.workers.integration.panel import Array, Events, Index, Panel, Running, Window, total


class Regressions:
    """Arrays have the events last, so that each step is one pass over them."""

    def __init__(self, panel: Panel, impact: Impact) -> None:
        scale: Scale = np.log1p if impact.returns == "log" else np.asarray
        self.panel, self.impact = panel, impact
        model = MODELS[impact.model](panel, scale)
        self.names = list(model.regressors)
        self.regressors = [np.nan_to_num(series) for series in model.regressors.values()]
        self.instruments = model.instruments or self.regressors
        # Zero times a regressor is NaN where it is missing.
        less = sum((0 * series for series in model.regressors.values()), model.less)
        self.excess = scale(panel.stock) - panel.by_firm(less)
        self.known = ~np.isnan(self.excess)
        self.excess[~self.known] = 0
        self.observed = panel.one_day(self.known)

    def estimate(self, events: Events) -> tuple[Array, Array, Index]:
        """Coefficients, the regressors' moments, and the days behind them. NaN if under half."""
        window, size = self.impact.estimation, len(self.names)
        observed, excess = self.observed, self.excess * self.observed
        count = total(observed, events, window)
        moments = np.empty((size, size + 1, len(count)))
        for row, instrument in enumerate(self.instruments):
            moments[row, size] = total(self.panel.by_firm(instrument) * excess, events, window)
            for column, regressor in enumerate(self.regressors):
                if row == column == 0:  # a model that has regressors starts with the constant
                    moments[0, 0] = count
                elif column < row and self.instruments is self.regressors:
                    moments[row, column] = moments[column, row]
                else:
                    product = self.panel.by_firm(instrument * regressor) * observed
                    moments[row, column] = total(product, events, window)
        count = np.where(count >= self.impact.fewest_days, count, 0)
        coefficients = np.where(count > 0, solve(moments), np.nan)
        return coefficients, moments[:, :size], count

    def cars(self, events: Events, coefficients: Array, window: Window) -> Array:
        """NaN where the window is not complete."""
        excess, known, *_ = self._running
        cars = excess.over(events.firm, *self.panel.bounds(events, window))
        cars -= (coefficients * self.sums(events, window)).sum(0)
        return np.where(self.panel.is_complete(known, events, window), cars, np.nan)

    def sums(self, events: Events, window: Window) -> Array:
        """Of each regressor over the window."""
        where = self.panel.exchange[events.firm], *self.panel.bounds(events, window)
        sums = [running.over(*where) for running in self._running[2:]]
        return np.reshape(sums, (len(sums), len(events.firm)))

    @cached_property
    def _running(self) -> list[Running]:
        return list(map(Running, (self.excess, self.known, *self.regressors)))


def solve(augmented: Array) -> Array:
    """Many small systems [A | b], by Gauss-Jordan elimination. A singular one gives NaN."""
    rows = list(augmented)
    with np.errstate(divide="ignore", invalid="ignore"):
        for at in range(len(rows)):
            pivot = rows[at][at]
            rows[at] = rows[at] / np.where(
                abs(pivot) > 1e-9 * abs(augmented[at, at]), pivot, np.nan
            )
            for other in set(range(len(rows))) - {at}:
                rows[other] = rows[other] - rows[other][at] * rows[at]
    return np.array([row[-1] for row in rows]).reshape(len(rows), augmented.shape[-1])
