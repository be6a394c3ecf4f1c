"""The published tests of a window. Each gives its statistic and its two-sided p."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from nia.workers.impact.dependence import design_effects
from nia.workers.impact.fit import Fit, blocks
from nia.workers.impact.headline import mean_test, two_sided
from nia.workers.impact.ranks import Ranks, centred_ranks, estimation_ranks, rank_days
from nia.workers.integration.panel import Array, Window

Result = tuple[float, float]
EXACT_UP_TO = 50


class Shared:
    """What the tests of every window need."""

    def __init__(self, fit: Fit) -> None:
        self.fit = fit
        self.positive = np.count_nonzero(fit.residuals > 0, 1) / fit.count
        self.observed, self.residuals = fit.observed.sum(0), fit.residuals.sum(0, float)

    @cached_property
    def ranks(self) -> Ranks:
        return rank_days(self.fit)

    @cached_property
    def estimation_ranks(self) -> Array:
        return estimation_ranks(self.fit, 1 / (self.fit.count + 2))


class Sample:
    """The events that have a window."""

    def __init__(self, shared: Shared, window: Window, cars: Array) -> None:
        self.shared, self.fit, self.window = shared, shared.fit, window
        self.has = ~np.isnan(cars)
        self.cars, self.n, self.days = cars[self.has], self.has.sum(), window[1] - window[0] + 1
        self.standardised = self.cars / self.fit.forecast_errors(window)[self.has]
        self.observed = shared.observed - self.fit.observed[~self.has].sum(0)
        """On each day of the estimation window, how many of them have a residual."""

    @cached_property
    def design_effect(self) -> float:
        """Of the standardised returns: 1 + (n - 1) times their mean correlation."""
        return float(design_effects(self.fit, self.has / self.fit.sigma, self.days)[-1])


def cross_sectional_t(sample: Sample) -> Result:
    return _t(sample.cars)


def brown_warner_1980(sample: Sample) -> Result:
    """Variances from the estimation window, as if the events were independent."""
    variances = (sample.fit.squares / (sample.fit.count - 1))[sample.has]
    return _z(sample.cars.sum() / np.sqrt(sample.days * variances.sum()))


def brown_warner_1985(sample: Sample) -> Result:
    """The crude dependence adjustment: the variance of the mean residual, day by day."""
    seen = sample.observed > 0
    sums = sample.shared.residuals - sample.fit.residuals[~sample.has].sum(0, float)
    means = sums[seen] / sample.observed[seen]
    statistic = sample.cars.mean() / np.sqrt(sample.days * means.var(ddof=1))
    return statistic, two_sided(statistic, len(means) - 1)


def patell(sample: Sample) -> Result:
    """Patell (1976). A standardised return is t-distributed, so its variance is above one."""
    freedom = sample.fit.freedom[sample.has].clip(3)
    return _z(sample.standardised.sum() / np.sqrt((freedom / (freedom - 2)).sum()))


def adjusted_patell(sample: Sample) -> Result:
    """Kolari and Pynnönen (2010)."""
    return _z(patell(sample)[0] / np.sqrt(sample.design_effect))


def bmp(sample: Sample) -> Result:
    """Boehmer, Musumeci and Poulsen (1991)."""
    return _t(sample.standardised)


def kolari_pynnonen(sample: Sample) -> Result:
    """Their adjusted BMP (2010)."""
    return _t(sample.standardised, sample.design_effect)


def skewness_adjusted_t(sample: Sample) -> Result:
    return skewness_adjusted(sample.cars)


def skewness_adjusted(values: Array) -> Result:
    """Hall's (1992) transformation, which grows with the mean however skewed the values are."""
    n, t = len(values), mean_test(values).t
    if np.isnan(t):
        return t, t
    scaled = (values - values.mean()) / values.std(ddof=1)
    ratio, skew = t / np.sqrt(n), (scaled**2 @ scaled) / n
    adjusted = ratio + skew * ratio**2 / 3 + skew**2 * ratio**3 / 27 + skew / (6 * n)
    return np.sqrt(n) * adjusted, two_sided(np.sqrt(n) * adjusted, n - 1)


def sign(sample: Sample) -> Result:
    return _share_positive(sample, 0.5)


def generalized_sign(sample: Sample) -> Result:
    """Cowan (1992): against the share of positive residuals."""
    return _share_positive(sample, sample.shared.positive[sample.has].mean())


def corrado_rank(sample: Sample) -> Result:
    """Corrado (1989), summed over the window's days as in Campbell and Wasley (1993)."""
    ranks, start = sample.shared.ranks, sample.window[0] - sample.fit.impact.span[0]
    summed = (sample.has.astype(np.float32) @ ranks.span[:, start : start + sample.days]).sum()
    return _z(summed / np.sqrt(sample.n * sample.days) / ranks.deviation)


def grank(sample: Sample) -> Result:
    """Kolari and Pynnönen (2011): the window is one day, ranked among the estimation window's."""
    fit, has = sample.fit, sample.has
    bar = np.zeros(len(has), np.float32)
    bar[has] = sample.standardised / sample.standardised.std(ddof=1) * fit.sigma[has]
    weights = (has / (fit.count + 2)).astype(np.float32)
    # A day's rank rises by one if it is above the window's.
    sums = sample.shared.estimation_ranks - estimation_ranks(fit, ~has / (fit.count + 2))
    for rows in blocks(len(has)):
        is_above = (fit.residuals[rows] > bar[rows, None]) & fit.observed[rows]
        sums += weights[rows] @ is_above.astype(np.float32)
    seen = sample.observed > 0
    means = np.append(sums[seen], -sums.sum()) / (
        counts := np.append(sample.observed[seen], sample.n)
    )
    z, days = means[-1] / np.sqrt(np.mean(counts / sample.n * means**2)), len(means)
    statistic = z * np.sqrt((days - 2) / max(days - 1 - z**2, 1e-9))
    return statistic, two_sided(statistic, days - 2)


def wilcoxon_w(sample: Sample) -> Result:
    """The sum of the positive CARs' ranks by size. Its p is exact for a small sample."""
    cars = sample.cars[sample.cars != 0]
    n = len(cars)
    ranks = centred_ranks(abs(cars)[None], np.ones((1, n), bool))[0].astype(float) + (n + 1) / 2
    statistic = ranks[cars > 0].sum()
    if n > EXACT_UP_TO:
        return statistic, two_sided((2 * statistic - ranks.sum()) / np.sqrt(ranks @ ranks))
    chances = np.ones(1)
    for doubled in (2 * ranks).astype(int):
        chances = (np.pad(chances, (0, doubled)) + np.pad(chances, (doubled, 0))) / 2
    return statistic, min(
        2 * chances[: int(2 * min(statistic, ranks.sum() - statistic)) + 1].sum(), 1
    )


def _share_positive(sample: Sample, expected: float) -> Result:
    excess = (sample.cars > 0).sum() - sample.n * expected
    return _z(excess / np.sqrt(sample.n * expected * (1 - expected)))


def _t(values: Array, design_effect: float = 1) -> Result:
    test = mean_test(values, design_effect)
    return test.t, test.p_value


def _z(statistic: float) -> Result:
    return statistic, two_sided(statistic)


TESTS: dict[Callable[[Sample], Result], str] = {
    cross_sectional_t: "Cross-sectional t",
    skewness_adjusted_t: "Skewness-adjusted t",
    brown_warner_1980: "Time-series z",
    brown_warner_1985: "Crude dependence t",
    patell: "Patell",
    adjusted_patell: "Patell, Kolari-Pynnönen adjusted",
    bmp: "BMP",
    kolari_pynnonen: "BMP, Kolari-Pynnönen adjusted",
    sign: "Sign",
    generalized_sign: "Generalized sign",
    corrado_rank: "Corrado rank",
    grank: "GRANK",
    wilcoxon_w: "Wilcoxon signed rank",
}
"""Each with its name in a report. Its column is named as the function is."""
