"""A sample of events under one model: its residuals, abnormal returns and their variances."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nia.contracts.study import Impact
from nia.workers.impact.estimation import Regressions, solve
from nia.workers.integration.panel import Array, Days, Events, Index, Mask, Panel, Window, daily

EVENTS_AT_ONCE = 256
"""Their days fit in the processor's cache."""


class Garch(NamedTuple):
    coefficients: Array
    variances: Array
    """Each event's forecast for each day of the span; NaN if its fit did not converge."""


@dataclass(frozen=True)
class Fit:
    regressions: Regressions
    events: Events
    coefficients: Array
    moments: Array
    count: Index
    residuals: NDArray[np.float32]
    """Over the estimation window. Zero on a day that is not observed."""
    variances: Array | None

    @property
    def impact(self) -> Impact:
        return self.regressions.impact

    @property
    def panel(self) -> Panel:
        return self.regressions.panel

    def take(self, rows: Any) -> Fit:
        return Fit(
            self.regressions,
            self.events.take(rows),
            self.coefficients[:, rows],
            self.moments[..., rows],
            self.count[rows],
            self.residuals[rows],
            None if self.variances is None else self.variances[rows],
        )

    @cached_property
    def observed(self) -> Mask:
        return daily(self.regressions.observed, self.events, self.impact.estimation, False)

    @cached_property
    def squares(self) -> Array:
        """Each event's sum of squared residuals."""
        return np.asarray(np.vecdot(self.residuals, self.residuals), float)

    @cached_property
    def freedom(self) -> Index:
        return (self.count - len(self.coefficients)).clip(1)

    @cached_property
    def sigma(self) -> Array:
        return np.asarray(np.sqrt(self.squares / self.freedom).clip(1e-12))

    def cars(self, window: Window) -> Array:
        cars = self.regressions.cars(self.events, self.coefficients, window)
        return np.where(self.count > 0, cars, np.nan)

    def forecast_errors(self, window: Window) -> Array:
        """The standard error of each CAR, which includes that of the coefficients."""
        sums = self.regressions.sums(self.events, window)
        leverage = (sums * solve(np.concatenate([self.moments, sums[:, None]], 1))).sum(0)
        first, last = self.panel.bounds(self.events, window)
        noise = self.sigma**2 * (last - first + 1).clip(1)
        if self.variances is not None:
            start = window[0] - self.impact.span[0]
            forecast = self.variances[:, start : start + window[1] - window[0] + 1].sum(1)
            noise = np.where(np.isnan(forecast), noise, forecast)
        return np.asarray(np.sqrt(noise + self.sigma**2 * leverage.clip(0)))

    @cached_property
    def abnormal(self) -> Array:
        """For each day of the span. A halt's days are NaN, and its move falls on the next one."""
        (first, last), events, panel = self.impact.span, self.events, self.panel
        abnormal = _errors(self.regressions, events, self.coefficients, (first, last), np.float64)
        abnormal[~daily(self.regressions.known, events, (first, last), False)] = np.nan
        stale = daily(panel.stale, events, (first - 1, last), False)
        halted = np.flatnonzero(stale.any(1))
        carried = np.where(stale[halted, 0], np.nan, 0)
        for day, is_stale in enumerate(stale[halted, 1:].T):
            so_far = carried + abnormal[halted, day]
            abnormal[halted, day] = np.where(is_stale, np.nan, so_far)
            carried = np.where(is_stale, so_far, 0)
        return abnormal


def fit_events(panel: Panel, events: Events, impact: Impact, garch: Garch | None = None) -> Fit:
    regressions = Regressions(panel, impact)
    coefficients, moments, count = regressions.estimate(events)
    if garch:
        coefficients = np.where(np.isnan(garch.coefficients), coefficients, garch.coefficients)
    residuals = _errors(
        regressions, events, np.nan_to_num(coefficients), impact.estimation, np.float32
    )
    residuals *= daily(regressions.observed, events, impact.estimation, False)
    variances = garch.variances if garch else None
    return Fit(regressions, events, coefficients, moments, count, residuals, variances)


def blocks(count: int) -> Iterator[slice]:
    return (slice(at, at + EVENTS_AT_ONCE) for at in range(0, count, EVENTS_AT_ONCE))


def _errors(
    regressions: Regressions,
    events: Events,
    coefficients: Array,
    window: Window,
    kind: type[np.floating],
) -> NDArray[Any]:
    """Each day's return, less what the model expects."""
    excess, *regressors = (
        Days(series.astype(kind, copy=False), events.day0, window, 0)
        for series in (regressions.excess, *regressions.regressors[1:])
    )
    errors, loadings = excess.of(*events), coefficients[..., None].astype(kind)
    exchange = regressions.panel.exchange[events.firm]
    for rows in blocks(len(errors)):
        errors[rows] -= loadings[:1, rows].sum(0)  # the constant, if there is one
        for loading, regressor in zip(loadings[1:], regressors, strict=True):
            errors[rows] -= loading[rows] * regressor.of(exchange[rows], events.day0[rows])
    return errors
