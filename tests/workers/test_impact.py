"""The headline test: its interval, its size, and what it does with events that share days."""

from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rig.markets import simulated
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestPower

from nia.contracts.study import Impact
from nia.workers.impact.dependence import design_effects
from nia.workers.impact.fit import fit_events
from nia.workers.impact.headline import headline, mean_test
from nia.workers.impact.multiplicity import holm, q_values
from nia.workers.impact.placebo import p_placebo, shifted
from nia.workers.impact.windows import curve, summarise_windows
from nia.workers.integration.panel import Events

IMPACT = Impact(windows=[(-1, 1), (0, 0), (-10, 10)])


def sample(seed, firm, day0, shared=0.0, effect=0.0, day0_scale=1):
    panel, events = simulated(seed, firm.max() + 1, day0.max() + 12, shared), Events(firm, day0)
    market = panel.market[0, day0]
    panel.stock[events] = market + (panel.stock[events] - market) * day0_scale + effect
    return panel, events


def test_events_that_share_no_day_get_the_plain_t_test():
    fit = fit_events(*sample(1, np.arange(12), 300 + 30 * np.arange(12)), IMPACT)
    test, plain = headline(fit, (-1, 1)), stats.ttest_1samp(fit.cars((-1, 1)), 0)
    assert (test.p_value, test.ci_low, test.ci_high) == pytest.approx(
        [plain.pvalue, *plain.confidence_interval()], rel=1e-5
    )


def test_on_one_date_the_design_effect_is_kolari_and_pynnonens():
    fit = fit_events(*sample(2, np.arange(6), np.full(6, 300), 0.4), IMPACT)
    correlation = np.corrcoef(fit.residuals)[np.triu_indices(6, 1)].mean()
    assert design_effects(fit, 1 / fit.sigma, 3) == pytest.approx(1 + 5 * correlation, rel=1e-5)


def test_windows_that_overlap_in_part_count_for_the_days_that_they_share():
    """One firm twice, four days apart: ten-day windows share six, so the variance is 1.6 times."""
    fit = fit_events(*sample(3, np.zeros(2, int), np.array([300, 304])), IMPACT)
    effects = design_effects(fit, np.ones(2), 10)
    assert effects[[0, 3, 4, 9]] == pytest.approx([1, 1, 1.2, 1.6], abs=0.02)


def test_a_window_longer_than_the_estimation_window_counts_every_overlap():
    """Fifty firms on fifty days in a row, with a correlation of a half."""
    impact = Impact(windows=[0, 99], estimation=(-60, -1))
    fit = fit_events(simulated(0, 50, 220, 0.5), Events(np.arange(50), 65 + np.arange(50)), impact)
    apart = abs(np.arange(50)[:, None] - np.arange(50))
    expected = 1 + 0.5 * (1 - apart / 100)[apart > 0].sum() / 50
    assert design_effects(fit, np.ones(50), 100)[-1] == pytest.approx(expected, rel=0.12)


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
    fits = (fit_events(*sample(s, firms, day0, shared, 0, scale), IMPACT) for s in range(400))
    fired = [[headline(fit, window).p_value < 0.05 for window in IMPACT.windows] for fit in fits]
    assert np.mean(fired, 0) == pytest.approx(0.05, abs=0.03)


@given(st.integers(0, 1000), st.integers(2, 30), st.floats(-0.02, 0.02))
def test_the_interval_excludes_zero_exactly_when_p_is_small(seed, count, effect):
    fit = fit_events(
        *sample(seed, np.arange(count), 300 + np.arange(count) // 3, 0.3, effect), IMPACT
    )
    for test in (headline(fit, window) for window in IMPACT.windows):
        assert (test.ci_low * test.ci_high > 0) == (test.p_value < 0.05)


def test_the_detectable_effect_has_a_power_of_four_fifths():
    cars = np.random.default_rng(0).normal(0, 0.03, 40)
    size = mean_test(cars).detectable / cars.std(ddof=1)
    assert TTestPower().power(size, 40, 0.05) == pytest.approx(0.8, abs=0.002)


def test_a_missing_day_costs_only_the_windows_that_hold_it():
    panel, events = sample(3, np.arange(5), 300 + 30 * np.arange(5))
    panel.stock[0, 307] = np.nan
    fit = fit_events(panel, events, IMPACT)
    windows = summarise_windows(fit)
    assert windows["n"].tolist() == [5, 5, 4] and windows.notna().all(axis=None)
    assert curve(fit).iloc[-1][["n", "mcar", "ci_low"]].tolist() == pytest.approx(
        windows.iloc[2][["n", "mcar", "ci_low"]].tolist()
    )


def test_each_placebo_is_the_study_on_those_dates():
    panel, events = sample(4, np.arange(30) % 7, 300 + 17 * np.arange(30), effect=0.02)
    shifts = shifted(panel, events, IMPACT).set_index("shift")
    assert shifts.index[0] == 0 and abs(shifts.index[1:]).min() == 12
    for shift in (0, -12, -45):
        cars = fit_events(panel, Events(events.firm, events.day0 + shift), IMPACT).cars((-1, 1))
        assert shifts.loc[shift].tolist() == pytest.approx(
            [30, cars.mean(), stats.ttest_1samp(cars, 0).statistic]
        )
    assert p_placebo(shifts) == 1 / len(shifts)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=9))
def test_the_corrections_equal_statsmodels(p_values):
    for ours, method in ((holm, "holm"), (q_values, "fdr_bh")):
        adjusted = ours(np.array([np.nan, *p_values]))
        assert np.isnan(adjusted[0])
        with patch("gc.collect"):  # statsmodels calls it each time
            assert adjusted[1:] == pytest.approx(multipletests(p_values, method=method)[1])
