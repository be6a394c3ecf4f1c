"""Each model of returns, and each regression, against statsmodels, `arch` or a planted value."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from arch import arch_model
from rig.markets import panel_of, simulated

from nia.contracts.study import Impact
from nia.workers.impact import explanation
from nia.workers.impact.activity import activity
from nia.workers.impact.cross_section import regress
from nia.workers.impact.fit import fit_events
from nia.workers.impact.garch import fit_garch
from nia.workers.impact.long_run import long_run
from nia.workers.integration.panel import FACTOR_NAMES, Events

FIRST = Events(np.array([0]), np.array([300]))
ESTIMATION, WINDOW = slice(50, 280), slice(299, 302)
REGRESSORS = {
    "market": ["market"],
    "mean": [],
    "capm": ["mkt_rf"],
    "ff3": ["mkt_rf", "smb", "hml"],
    "carhart": ["mkt_rf", "smb", "hml", "mom"],
    "ff5": ["mkt_rf", "smb5", "hml", "rmw", "cma"],
}


def with_factors(firms=1, sessions=330):
    chance = np.random.default_rng(0)
    series = pd.DataFrame(chance.normal(0, 0.01, (sessions, 9)), columns=[*FACTOR_NAMES, "market"])
    series["rf"] = series["rf"].abs() / 50
    stock = series.sum(axis=1).to_numpy() / 2 + chance.normal(0, 0.01, (firms, sessions))
    return panel_of(stock, series["market"], factors=series.to_dict("list")), series


def described(panel, events):
    return pd.DataFrame({"day0": panel.dates[0, events.day0], "firm": events.firm, "ticker": "A"})


@pytest.mark.parametrize("model", REGRESSORS)
def test_a_model_equals_statsmodels_when_returns_are_missing(model):
    panel, series = with_factors()
    panel.stock[0, 55:90] = np.nan
    stock = panel.stock[0] - series["rf"] * ("mkt_rf" in REGRESSORS[model])
    terms = sm.add_constant(series[REGRESSORS[model]])
    ols = sm.OLS(stock[ESTIMATION], terms[ESTIMATION], missing="drop").fit()
    fit, summed = fit_events(panel, FIRST, Impact(model=model)), terms[WINDOW].sum()
    np.testing.assert_allclose(fit.coefficients[:, 0], ols.params)
    np.testing.assert_allclose(fit.abnormal[0], (stock - ols.predict(terms))[280:321])
    assert fit.cars((-1, 1))[0] == pytest.approx(stock[WINDOW].sum() - summed @ ols.params)
    variance = 3 * ols.scale + summed @ ols.cov_params() @ summed
    assert fit.forecast_errors((-1, 1))[0] == pytest.approx(variance**0.5, rel=1e-5)


def test_market_adjusted_log_returns():
    panel, series = with_factors()
    fit = fit_events(panel, FIRST, Impact(model="Market-Adjusted", returns="log"))
    growth = (1 + panel.stock[0, WINDOW]).prod() / (1 + series["market"][WINDOW]).prod()
    assert fit.cars((-1, 1))[0] == pytest.approx(np.log(growth))


def test_scholes_williams_finds_the_beta_of_a_share_that_follows_a_day_late():
    chance = np.random.default_rng(0)
    market = chance.normal(0, 0.01, 2600)
    stock = 0.6 * market + 0.6 * np.roll(market, 1) + chance.normal(0, 0.005, (1, 2600))
    betas = [
        fit_events(
            panel_of(stock, market),
            FIRST._replace(day0=np.array([2550])),
            Impact(model=model, estimation=(-2500, -21)),
        ).coefficients[1, 0]
        for model in ("market", "scholes_williams")
    ]
    assert betas == pytest.approx([0.6, 1.2], abs=0.05)


def test_garch_has_the_coefficients_and_the_forecasts_of_arch():
    chance, variance, errors = np.random.default_rng(0), 1.0, []
    for shock in chance.normal(size=330):
        errors.append(shock * variance**0.5)
        variance = 0.05 + 0.25 * errors[-1] ** 2 + 0.7 * variance
    market = chance.normal(size=330)
    stock = 1.3 * market + errors
    panel, impact = panel_of(stock[None] / 100, market / 100), Impact(model="garch")
    fit = fit_events(panel, FIRST, impact, fit_garch(fit_events(panel, FIRST, impact)))
    theirs = arch_model(stock[ESTIMATION], market[ESTIMATION, None], "LS").fit(disp="off")
    forecast = theirs.forecast(horizon=41, x=np.zeros((1, 41))).residual_variance.iloc[-1]
    np.testing.assert_allclose(fit.coefficients[:, 0] * [100, 1], theirs.params[:2], atol=1e-3)
    np.testing.assert_allclose(fit.variances[0] * 1e4, forecast, rtol=5e-3)
    assert fit.forecast_errors((0, 0))[0] * 100 == pytest.approx(forecast.iloc[20] ** 0.5, rel=0.02)


def test_the_regression_equals_statsmodels_with_clustered_errors():
    chance, panel = np.random.default_rng(0), simulated(0, 200, 900)
    events = Events(np.arange(200), chance.integers(260, 870, 200))
    features = pd.DataFrame(
        {"size": chance.normal(5e9, 1e9, 200), "kind": [*"aab" * 66, "a", None]}
    )
    panel.stock[events] += 1e-11 * features["size"] - 0.02 * (features["kind"] == "b")
    fit, used = fit_events(panel, events, Impact()), described(panel, events)
    ours, caveat = regress(fit, used, features.assign(twice=2 * features["size"]))
    terms = sm.add_constant(
        features.assign(size=features["size"] / 1e9, kind=1.0 * (features["kind"] == "b"))
    )
    months = pd.factorize(used["day0"].dt.to_period("M"))[0]
    theirs = sm.OLS(fit.cars((-1, 1))[:-1], terms[:-1]).fit(
        cov_type="cluster", cov_kwds={"groups": months[:-1]}, use_t=True
    )
    assert ours["term"].tolist() == ["constant", "size", "kind: b against a"] and "twice" in caveat
    np.testing.assert_allclose(ours["coefficient"] * [1, 1e9, 1], theirs.params)
    np.testing.assert_allclose(ours[["t", "p_value"]].T, [theirs.tvalues, theirs.pvalues], 1e-6)
    assert ours["ci_low"][2] < -0.02 < ours["ci_high"][2]


def test_a_rare_value_of_a_feature_gets_no_term_of_its_own():
    panel, events = simulated(0, 60, 2100), Events(np.arange(60), 260 + 30 * np.arange(60))
    kinds = pd.DataFrame({"kind": [*"a" * 30, *"b" * 18, *"cdefghijklmn"]})
    terms = regress(fit_events(panel, events, Impact()), described(panel, events), kinds)[0]["term"]
    assert terms.tolist() == ["constant", "kind: b against a", "kind: the rest against a"]


@pytest.mark.parametrize("model", ["market", "ff3"])
def test_the_long_run_equals_a_hand_calculation_and_statsmodels(model):
    panel, series = with_factors(3, 700)
    events = Events(np.array([0, 0, 1, 2, 2]), np.array([300, 320, 350, 500, 650]))
    panel.stock[1, 380:] = np.nan  # delisted
    found = long_run(panel, events, Impact(model=model, horizons=100))["long_run"].iloc[0]
    stock, held = pd.DataFrame(panel.stock.T), np.zeros((700, 3), bool)
    bhars = []
    for firm, day0 in zip(*events, strict=True):
        days = slice(day0 + 1, day0 + 101)
        held[days, firm] = True
        bhars.append(
            (1 + stock[firm].fillna(series["market"])[days]).prod()
            - (1 + series["market"][days]).prod()
        )
    assert found[["n", "bhar"]].tolist() == pytest.approx([4, np.mean(bhars[:4])])
    portfolio = stock.where(held).mean(axis=1) - series["rf"] * (model == "ff3")
    theirs = sm.OLS(portfolio, sm.add_constant(series[REGRESSORS[model]]), missing="drop").fit(
        cov_type="HAC", cov_kwds={"maxlags": 5}, use_t=True
    )
    assert found[["days", "alpha", "alpha_t", "p_alpha"]].tolist() == pytest.approx(
        [theirs.nobs, *(part["const"] for part in (theirs.params, theirs.tvalues, theirs.pvalues))]
    )


def test_planted_volume_and_volatility_are_recovered_on_their_day_alone():
    chance = np.random.default_rng(0)
    events = Events(np.arange(600), chance.integers(260, 970, 600))
    market, own = chance.normal(0, 0.01, 1000), chance.standard_t(4, (600, 1000)) / 100
    volume = chance.lognormal(12, 0.5, own.shape)
    own[events], volume[events] = 2 * own[events], 3 * volume[events]
    panel = panel_of(market + own, market, volume)
    fit = fit_events(panel, events, Impact(windows=[(0, 0), (1, 10)]))
    found = activity(fit, described(panel, events))
    assert found["measure"].tolist() == ["volatility"] * 2 + ["volume"] * 2
    assert found["ratio"].tolist() == pytest.approx([2, 1, 3, 1], rel=0.08)
    assert (found["p_value"] < 0.001).tolist() == [True, False] * 2


def test_the_event_behind_a_result_and_the_drift_before_it_are_found():
    panel, events = simulated(0, 40, 1500), Events(np.arange(40), 260 + 30 * np.arange(40))
    panel.stock[7, events.day0[7]] -= 0.4
    for day in range(-20, -1):
        panel.stock[events.firm, events.day0 + day] += 0.002
    fit = fit_events(panel, events, Impact())
    first = explanation.drivers(fit, described(panel, events)).iloc[0]
    assert first["day0"] == panel.dates[0, events.day0[7]]
    assert first["mcar_without"] == pytest.approx(np.delete(fit.cars((-1, 1)), 7).mean())
    drift = explanation.drift(fit).iloc[0]
    assert (
        drift[["start", "end"]].tolist() == [-20, -2]
        and 0 < drift["ci_low"] < 0.038 < drift["ci_high"]
    )
