import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from nia.contracts.study import Impact
from nia.producers import run
from nia.workers.impact.models import market_model
from nia.workers.impact.significance import design_effects, holm
from nia.workers.impact.windows import summarise_windows
from nia.workers.integration.panel import Panel

IMPACT = Impact(windows=[(-1, 1), (0, 0), (-10, 10)])
DAYS = np.arange(-250, 11)


def simulate(seed, firms, day0, shared=0.0, day0_scale=1):
    chance = np.random.default_rng(seed)
    length = day0.max() + 11
    market, sector = chance.normal(0, 0.01, (2, length))
    own = chance.normal(0, 0.01, (length, firms.max() + 1))
    at = day0[:, None] + DAYS
    noise = shared**0.5 * sector[at] + (1 - shared) ** 0.5 * own[at, firms[:, None]]
    noise[:, DAYS == 0] *= day0_scale
    return Panel(market[at] + noise, market[at], day0)


def summarise(panel, impact=IMPACT):
    return summarise_windows(market_model(panel, impact), panel.session, impact)


def test_abnormal_returns_equal_estudy2s(workers, data, tmp_path):
    folder = data / "event_studies/covid_2020"
    (tmp_path / "study.toml").write_text(f"""
        events.file = "{folder}/events.csv"
        market.prices = "{folder}/prices.csv"
        impact = {{ returns = "log", estimation = [-240, -1], windows = [[0, 4], [0, 0]] }}
    """)
    found = run(tmp_path / "study.toml").abnormal_returns
    found = found.pivot(index="day", columns="ticker", values="abnormal_return")
    expected = pd.read_csv(folder / "expected_abnormal_returns.csv", index_col="date")
    np.testing.assert_allclose(found[expected.columns], expected, rtol=0, atol=1e-9)


def test_the_fit_equals_statsmodels_when_returns_are_missing():
    panel = simulate(0, np.arange(1), np.array([300]))
    panel.stock[0, 5:40] = panel.market[0, 100] = np.nan
    ols = sm.OLS(panel.stock[0, :230], sm.add_constant(panel.market[0, :230]), missing="drop").fit()
    fit = market_model(panel, IMPACT)
    np.testing.assert_allclose([fit.alpha[0], fit.beta[0]], ols.params)


def test_events_that_share_no_day_get_the_plain_t_test_and_bmp():
    panel = simulate(1, np.arange(12), 300 + 30 * np.arange(12))
    errors, standardised = [], []
    for stock, market in zip(panel.stock, panel.market, strict=True):
        ols = sm.OLS(stock[:230], sm.add_constant(market[:230])).fit()
        forecast = ols.get_prediction([1, market[250]])
        errors.append(stock[250] - forecast.predicted_mean[0])
        standardised.append(errors[-1] / forecast.se_obs[0])
    row, plain = summarise(panel).iloc[1], stats.ttest_1samp(errors, 0)
    assert row[["p_value", "ci_low", "ci_high"]].tolist() == pytest.approx(
        [plain.pvalue, *plain.confidence_interval()]
    )
    assert row["kolari_pynnonen"] == pytest.approx(stats.ttest_1samp(standardised, 0).statistic)


def test_on_one_date_the_design_effect_is_kolari_and_pynnonens():
    residuals = market_model(simulate(2, np.arange(6), np.full(6, 300), 0.4), IMPACT).residuals
    correlation = np.corrcoef(residuals)[np.triu_indices(6, 1)].mean()
    effects = design_effects(stats.zscore(residuals, axis=1), np.full(6, 300), 3)
    assert effects == pytest.approx(1 + 5 * correlation)


@pytest.mark.parametrize(
    ("firms", "day0", "shared", "scale"),
    [
        (np.tile(np.arange(4), 10), 300 + 40 * np.arange(10).repeat(4), 0.5, 1),
        (np.arange(40), 300 + np.arange(40), 0.3, 1),
        (np.arange(40), 300 + 25 * np.arange(40), 0, 3),
    ],
    ids=["shared dates", "overlapping windows", "variance rises"],
)
def test_false_alarms_stay_near_five_percent(firms, day0, shared, scale):
    fired = [
        summarise(simulate(seed, firms, day0, shared, scale))["p_value"] < 0.05
        for seed in range(400)
    ]
    assert np.mean(fired, 0) == pytest.approx(0.05, abs=0.03)


@given(st.integers(0, 1000), st.integers(2, 30), st.floats(-0.02, 0.02))
def test_the_interval_excludes_zero_exactly_when_p_is_small(seed, count, effect):
    panel = simulate(seed, np.arange(count), 300 + np.arange(count) // 3, 0.3)
    panel.stock[:, DAYS == 0] += effect
    windows = summarise(panel)
    assert ((windows["ci_low"] * windows["ci_high"] > 0) == (windows["p_value"] < 0.05)).all()


def test_a_missing_day_costs_only_the_windows_that_hold_it():
    panel = simulate(3, np.arange(5), 300 + 30 * np.arange(5))
    panel.stock[0, DAYS == 7] = np.nan
    windows = summarise(panel)
    assert windows["n"].tolist() == [5, 5, 4] and windows.notna().all(axis=None)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=9))
def test_holm_equals_statsmodels(p_values):
    adjusted = holm(np.array([np.nan, *p_values]))
    assert np.isnan(adjusted[0])
    assert adjusted[1:] == pytest.approx(multipletests(p_values, method="holm")[1])
