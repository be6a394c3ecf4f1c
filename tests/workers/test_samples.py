"""Samples as they really come: halts, delistings, confounders, and several exchanges."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rig.markets import calendar, lined_up

from nia.contracts.errors import InputError
from nia.workers.impact.dependence import design_effects
from nia.workers.impact.fit import fit_events
from nia.workers.integration.events import located
from nia.workers.integration.price_moves import ALSO, NEITHER, ONLY, price_moves

DAY0 = "2023-03-14"
ADJUSTED = {"model": "market_adjusted", "returns": "log", "windows": [(-1, 3), (0, 0), (-9, 9)]}


def walks(exchange, *tickers, seed=0):
    dates = pd.DatetimeIndex(calendar(exchange, 2021, 2023).dates, name="date")
    steps = np.random.default_rng(seed).normal(0, 0.01, (len(dates), len(tickers)))
    return pd.DataFrame(100 * np.exp(steps.cumsum(0)), dates, tickers)


def measured(wide, tickers="A", published=DAY0, volume=np.nan, market=None, factors=None, **impact):
    prices = wide.melt(var_name="ticker", value_name="price", ignore_index=False).reset_index()
    events = pd.DataFrame({"ticker": tickers.split(), "published": published})
    lined, impact = lined_up(
        events,
        prices.assign(volume=volume).dropna(subset="price"),
        factors,
        impact=impact,
        market=market or {},
    )
    used = located(lined.events.query("reason == ''"))
    return lined, fit_events(lined.panel, used, impact)


@given(st.sets(st.integers(-12, 12), max_size=8), st.sampled_from(["A", "^GSPC"]))
def test_a_gap_changes_no_car_and_a_window_that_ends_in_one_has_none(missing, ticker):
    wide = walks("XNYS", "A", "^GSPC")
    at, whole = wide.index.get_loc(DAY0), measured(wide, **ADJUSTED)[1]
    wide.loc[wide.index[[at + day for day in missing]], ticker] = np.nan
    lined, fit = measured(wide, **ADJUSTED)
    if missing & {-2, 3}:
        assert lined.events["reason"][0].startswith("missing returns")
        return
    for start, end in ADJUSTED["windows"]:
        expected = np.nan if missing & {start - 1, end} else whole.cars((start, end))
        np.testing.assert_allclose(fit.cars((start, end)), expected)
    assert np.nansum(fit.abnormal[0, 8:13]) == pytest.approx(fit.cars((-1, 3))[0])
    assert np.isnan(fit.abnormal[0, [day + 9 for day in missing if abs(day) < 10]]).all()


def test_a_close_that_repeats_with_no_volume_is_a_halt():
    wide = walks("XNYS", "A", "^GSPC")
    wide.loc["2023-03-14":"2023-03-15", "A"] = wide.loc["2023-03-13", "A"]
    volume = np.append(1000.0 * (wide["A"].diff() != 0), np.zeros(len(wide)))
    assert measured(wide, volume=volume)[0].events["reason"][0].startswith("missing returns")


def test_a_firm_that_is_delisted_counts_only_with_its_delisting_return():
    wide = walks("XNYS", "A", "B", "^GSPC")
    wide.loc["2023-03-16":, "A"] = np.nan
    assert measured(wide, **ADJUSTED)[0].events["reason"][0].startswith("delisted")
    firm, market = wide.loc["2023-03-15", "A"] / wide.loc["2023-03-10", "A"], wide["^GSPC"]
    expected = np.log(0.4 * firm * market["2023-03-10"] / market["2023-03-16"])
    for given_as in (-0.6, {"a": -0.6}):
        lined, fit = measured(wide, "A B", **ADJUSTED, delisting_return=given_as)
        assert fit.cars((-1, 3))[0] == pytest.approx(expected)
        assert fit.cars((-9, 9))[0] == pytest.approx(np.nansum(fit.abnormal[0]))
        assert lined.oddities[["ticker", "kind"]].values.tolist() == [["A", "delisting"]]


def test_an_excluded_date_drops_the_events_and_the_windows_that_hold_it():
    wide = walks("XNYS", "A", "B", "^GSPC")
    excluded = [{"date": "2023-03-15", "ticker": "a"}, "2023-03-25", "2022-10-03"]  # a Saturday
    lined, fit = measured(wide, "A B", **ADJUSTED, exclude_dates=excluded)
    assert lined.events["reason"].str[:10].tolist() == ["confounded", ""]
    assert np.isnan(fit.cars((-9, 9))[0]) and fit.count[0] == 229


def test_a_crash_amid_wild_days_is_no_split():
    wide = walks("XNYS", "A", "^GSPC")
    for day, factor in {"2023-03-14": 0.5, "2023-03-15": 1.2, "2023-03-16": 0.85}.items():
        wide.loc[day:, "A"] *= factor
    lined, fit = measured(wide)
    assert fit.cars((0, 0))[0] < -0.45 and lined.oddities["kind"].tolist() == ["large move"]


@pytest.mark.parametrize(
    ("factor", "times_the_volume", "kind"),
    [
        *((1 / ratio, ratio, "split or slip") for ratio in (1.5, 2, 9, 17, 35, 1 / 9)),
        (0.8, 1.25, "possible split"),
        (0.5, 12, "large move"),
        (2 / 3, 12, "large move"),
    ],
)
def test_a_jump_is_judged_by_its_ratio_and_its_volume(factor, times_the_volume, kind):
    wide = walks("XNYS", "A", "^GSPC")
    wide.loc[DAY0:, "A"] *= factor
    volume = np.tile(np.where(wide.index >= DAY0, times_the_volume, 1) * 1e6, 2)
    lined, fit = measured(wide, volume=volume)
    assert lined.oddities["kind"].tolist() == [kind] and len(fit.count) == (kind != "split or slip")


def test_a_last_close_that_is_repeated_for_ever_is_a_delisting_with_or_without_a_benchmark():
    wide = walks("XNYS", "A", "B")
    wide.loc["2023-03-15":, "A"] = wide.loc[DAY0, "A"]
    assert measured(wide, model="mean")[0].events["reason"][0].startswith("delisted")
    fit = measured(wide, model="mean", delisting_return=-1)[1]
    assert fit.cars((1, 1))[0] == pytest.approx(-1, abs=0.002)
    later = measured(
        wide, published="2023-03-20", model="mean", delisting_return=-1, windows=[-9, 9]
    )
    assert later[0].events["reason"][0].startswith("delisted")


@pytest.mark.parametrize("day0", ["2023-05-09", "2023-07-03"], ids=["London shut", "New York shut"])
def test_factors_are_compounded_over_the_holidays_of_either_calendar(day0):
    level = walks("XNYS", "level")["level"]
    factors = pd.DataFrame({"mkt_rf": level.pct_change(), "rf": 0.0})[1:]
    wide = (
        level.reindex(calendar("XLON", 2021, 2023).dates, method="ffill").rename("A.L").to_frame()
    )
    market = {"factors": "f.csv"}
    fit = measured(
        wide.rename_axis("date"),
        "A.L",
        day0,
        market=market,
        factors=factors,
        model="capm",
        windows=[-2, 2],
    )[1]
    assert fit.cars((-2, 2))[0] == pytest.approx(0, abs=1e-9)


def test_each_exchange_has_its_own_calendar_and_benchmark():
    parts = {
        "A": walks("XNYS", "A", "^GSPC"),
        "B.AX": walks("XASX", "B.AX", "^AORD", seed=1),
        "ETH-USD": walks("24/7", "ETH-USD", "BTC-USD", seed=2),
    }
    saturday, wide = "2023-04-08 12:00Z", pd.concat(parts.values(), axis=1, sort=True)
    lined, fit = measured(wide, " ".join(parts), saturday)
    assert lined.events["day0"].dt.day.tolist() == [10, 11, 8]  # Easter Monday closes Sydney
    assert lined.benchmarks == {"XNYS": "^GSPC", "XASX": "^AORD", "24/7": "BTC-USD"}
    alone = [measured(own, ticker, saturday)[1].cars((-20, 20))[0] for ticker, own in parts.items()]
    assert fit.cars((-20, 20)).tolist() == pytest.approx(alone)
    with pytest.raises(InputError, match=r"benchmark, \^AXJO"):
        measured(wide, "A B.AX", market={"benchmark": {"xasx": "^axjo"}})


def test_one_firm_on_two_exchanges_is_not_two_independent_events():
    home = walks("24/7", "A")["A"]
    wide = pd.concat(
        [walks("XNYS", "^GSPC", seed=1), walks("XLON", "^FTSE", seed=2)], axis=1, sort=True
    )
    wide = wide.assign(**{"A": home, "A.L": home})
    fit = measured(wide, "A A.L", model="mean")[1]
    # Two would be one event twice. Each exchange's holidays are its own, which costs a little.
    assert design_effects(fit, np.ones(2), 3) == pytest.approx([1.9] * 3, abs=0.1)


def test_the_benchmark_itself_needs_the_mean_model():
    wide = walks("24/7", "BTC-USD")
    assert "the benchmark's" in measured(wide, "BTC-USD")[0].events["reason"][0]
    assert np.isfinite(measured(wide, "BTC-USD", model="mean")[1].cars((-1, 1))).all()
    no_index = measured(walks("24/5", "EURUSD=X"), "EURUSD=X", model="mean")
    assert no_index[0].benchmarks == {"24/5": None} and len(no_index[1].count) == 1


@pytest.mark.parametrize(
    ("title", "kind"),
    [
        ("Bexmoor Foods shares plunge", ONLY),
        ("UPDATE 2-Bexmoor stock falls 12 percent to 5-year low", ONLY),
        ("Shares of Bexmoor Foods soar in early trading", ONLY),
        ("Bexmoor Foods Shares Jump 8%", ONLY),
        ("Bexmoor shares plunge on recall", ALSO),
        ("Bexmoor misses forecasts, shares drop", ALSO),
        ("Bexmoor Cuts Outlook And Shares Fall", ALSO),
        ("Recall sinks Bexmoor shares", ALSO),
        ("Bexmoor plunges 20 percent", ONLY),
        ("Fraud Probe Pushes Bexmoor Shares Down", ALSO),
        ("REGULATOR SUES BEXMOOR - SHARES FALL", ALSO),
        ("Wall Street rises as Bexmoor soars", ALSO),
        ("Bexmoor lifts Nasdaq", ALSO),
        ("Bexmoor Sales Plunge", NEITHER),
        ("Bexmoor beats Wall Street forecasts", NEITHER),
        ("Bexmoor to buy back shares", NEITHER),
        ("Bexmoor profit falls", NEITHER),
        ("", NEITHER),
    ],
)
def test_a_headline_that_only_reports_a_move_is_told_from_news(title, kind):
    assert price_moves(pd.Series([title], dtype="str"))[0] == kind
