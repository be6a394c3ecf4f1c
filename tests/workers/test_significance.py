"""The published tests, against estudy2, scipy, the papers' formulas, and planted effects."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rig.markets import lined_up, simulated
from scipy import stats

from nia.contracts.study import Impact
from nia.workers.impact.fit import fit_events
from nia.workers.impact.ranks import centred_ranks
from nia.workers.impact.significance import TESTS, skewness_adjusted
from nia.workers.impact.windows import summarise_windows
from nia.workers.integration.events import located
from nia.workers.integration.panel import Events

IMPACT = Impact(windows=[(-1, 1), (0, 0), (-5, 5)], estimation=(-120, -6))


@pytest.fixture(scope="module")
def covid(data):
    """Our fit and our statistics, and those that estudy2 publishes."""
    folder = data / "event_studies/covid_2020"
    prices = pd.read_csv(folder / "prices.csv", parse_dates=["date"])
    prices = prices.melt("date", var_name="ticker", value_name="price").dropna().assign(volume=0)
    events = pd.read_csv(folder / "events.csv").rename(columns={"date": "published"})
    impact = {"returns": "log", "estimation": (-240, -1), "windows": [(d, d) for d in range(5)]}
    (events, panel, *_), impact = lined_up(events, prices, impact=impact)
    fit = fit_events(panel, located(events), impact)
    expected = pd.read_csv(folder / "expected_abnormal_returns.csv")[events["ticker"]]
    np.testing.assert_allclose(fit.abnormal.T, expected, rtol=0, atol=1e-9)
    ours = summarise_windows(fit).rename(columns={"mcar": "mean_abnormal_return"})
    return fit, ours, pd.read_csv(folder / "expected_tests.csv")


@pytest.mark.parametrize(
    "name",
    "mean_abnormal_return brown_warner_1980 brown_warner_1985 cross_sectional_t sign "
    "wilcoxon_w".split(),
)
def test_a_statistic_equals_estudy2s(covid, name):
    _, ours, theirs = covid
    np.testing.assert_allclose(ours[name], theirs[name], rtol=2e-6)


def test_the_generalized_sign_differs_from_estudy2s_in_how_firms_are_averaged(covid):
    """Cowan (1992) averages each firm's share of positive residuals; estudy2 pools their days."""
    fit, ours, theirs = covid
    positive, count = (fit.residuals > 0).sum(1), (fit.abnormal > 0).sum(0)
    shares = np.mean(positive / fit.count), positive.sum() / fit.count.sum()
    for share, table in zip(shares, (ours, theirs), strict=True):
        z = (count - 7 * share) / np.sqrt(7 * share * (1 - share))
        np.testing.assert_allclose(z, table["generalized_sign"], rtol=1e-6)


def test_patell_and_bmp_differ_from_estudy2s_in_the_forecast_error(covid):
    """Patell (1976) divides the squared residuals by their count less two, and takes the market's
    moments from the days that the firm traded. estudy2 uses the count less one, and every day."""
    fit, ours, theirs = covid
    market = np.log1p(fit.panel.market[0, fit.events.day0[0] - 240 :][:245])
    for lost, days, table in ((2, fit.observed, ours), (1, np.ones((7, 240), bool), theirs)):
        seen = np.where(days, market[:240], np.nan)
        away = (market[240:, None] - np.nanmean(seen, 1)) ** 2 / (np.nanvar(seen, 1) * days.sum(1))
        variance = (fit.residuals**2).sum(1) / (fit.count - lost) * (1 + 1 / fit.count + away)
        scaled = fit.abnormal.T / np.sqrt(variance)
        patell = scaled.sum(1) / np.sqrt(((fit.count - 2) / (fit.count - 4)).sum())
        np.testing.assert_allclose(patell, table["patell"], rtol=1e-5)
        np.testing.assert_allclose(stats.ttest_1samp(scaled, 0, 1)[0], table["bmp"], rtol=1e-5)


def test_the_rank_test_differs_from_estudy2s_where_histories_differ_in_length(covid):
    """Corrado and Zivney (1992) scale each firm's ranks by their count, and a day's sum by the root
    of its firms. estudy2 keeps plain ranks, scales a day up by the firms that it lacks, and divides
    by the firms' mean number of days. With no missing returns, both are Corrado's (1989) test."""
    fit, ours, theirs = covid
    ranks = pd.DataFrame(
        np.hstack([np.where(fit.observed, fit.residuals, np.nan), fit.abnormal]).T
    ).rank()
    firms = ranks.count(axis=1)
    scaled = (ranks / (ranks.count() + 1) - 0.5).sum(axis=1) / firms**0.5
    plain = (ranks - ranks.mean()).mean(axis=1) * 7 / firms
    for means, days, table in ((scaled, 245, ours), (plain, ranks.count().mean(), theirs)):
        z = means[-5:] / ((means**2).sum() / days) ** 0.5
        np.testing.assert_allclose(z, table["corrado_rank"], rtol=1e-5)


def scattered(seed, count, effect=0.0):
    panel, chance = simulated(seed, count, 1500), np.random.default_rng(seed)
    events = Events(np.arange(count), chance.integers(130, 1490, count))
    panel.stock[events] += effect
    return panel, events


@pytest.mark.parametrize("count", [15, 80])
def test_wilcoxon_equals_scipys(count):
    fit = fit_events(*scattered(0, count, 0.003), IMPACT)
    row, cars = summarise_windows(fit).iloc[0], fit.cars((-1, 1))
    assert row["wilcoxon_w"] == stats.wilcoxon(cars, alternative="greater").statistic
    assert row["p_wilcoxon_w"] == pytest.approx(stats.wilcoxon(cars).pvalue)


def test_grank_follows_its_paper_when_returns_are_missing():
    panel, events = scattered(1, 12, 0.01)
    panel.stock[0, events.day0[0] - 60 : events.day0[0] - 40] = panel.stock[
        1, events.day0[1] + 4
    ] = np.nan
    fit = fit_events(panel, events, IMPACT)
    standardised = pd.Series(fit.cars((-5, 5)) / fit.forecast_errors((-5, 5))).dropna()
    days = pd.DataFrame(np.where(fit.observed, fit.residuals, np.nan).T / fit.sigma)[
        standardised.index
    ]
    days.loc[len(days)] = standardised / standardised.std()
    ranks = days.rank() / (days.count() + 1) - 0.5
    means, shares = ranks.mean(axis=1), ranks.count(axis=1) / 11
    z = means.iloc[-1] / (shares * means**2).mean() ** 0.5
    expected = z * ((len(days) - 2) / (len(days) - 1 - z**2)) ** 0.5
    assert summarise_windows(fit)["grank"][2] == pytest.approx(expected, rel=1e-4)


def test_every_test_finds_a_planted_effect_and_holds_its_size_without_one():
    columns = [f"p_{test.__name__}" for test in TESTS]
    planted = summarise_windows(fit_events(*scattered(0, 100, -0.012), IMPACT))
    assert (planted.loc[:1, columns] < 0.001).all(axis=None)
    assert (planted.loc[0, [column[2:] for column in columns[:-1]]] < 0).all()
    rows = [summarise_windows(fit_events(*scattered(s, 40), IMPACT)) for s in range(200)]
    assert (pd.concat(rows)[columns] < 0.05).mean().between(0.025, 0.08).all()


def test_on_one_date_only_the_adjusted_tests_hold_their_size():
    events = Events(np.arange(30), np.full(30, 125))
    rows = [
        summarise_windows(fit_events(simulated(s, 30, 135, 0.2), events, IMPACT))
        for s in range(150)
    ]
    fired = (pd.concat(rows).filter(like="p_") < 0.05).mean()
    assert fired[["p_patell", "p_bmp", "p_cross_sectional_t"]].min() > 0.35
    adjusted = ["adjusted_patell", "kolari_pynnonen", "brown_warner_1985", "grank", "corrado_rank"]
    assert fired[[f"p_{name}" for name in adjusted]].max() < 0.09


def test_the_skewness_adjustment_evens_out_the_tails():
    samples = np.random.default_rng(0).exponential(1, (3000, 60)) - 1
    plain, adjusted = (
        stats.ttest_1samp(samples, 0, 1)[0],
        [skewness_adjusted(s)[0] for s in samples],
    )
    assert np.mean(plain < -2) > 0.045 and np.mean(plain > 2) < 0.015
    assert [np.mean(np.less(adjusted, -2)), np.mean(np.greater(adjusted, 2))] == pytest.approx(
        [0.025] * 2, abs=0.011
    )


@given(st.lists(st.sampled_from([np.nan, -1.5, 0, 0.25, 3]), min_size=1, max_size=12))
def test_ties_share_a_rank_and_what_is_missing_has_none(values):
    row = np.array([values], float)
    ranks = pd.Series(values, dtype=float).rank()
    assert (
        centred_ranks(row, ~np.isnan(row))[0].tolist() == (ranks - ranks.mean()).fillna(0).tolist()
    )
