from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nia.contracts.errors import InputError
from nia.workers.integration.day0 import day0_positions, sessions_of
from nia.workers.integration.spacing import space


@pytest.mark.parametrize(
    ("exchange", "published", "day0"),
    [
        ("XNYS", "2023-03-14 15:59:59-04:00", "2023-03-14"),
        ("XNYS", "2023-03-14 16:00:00-04:00", "2023-03-15"),
        ("XNYS", "2023-03-10 15:30:00-05:00", "2023-03-10"),
        ("XNYS", "2023-11-24 13:30:00-05:00", "2023-11-27"),  # a half day
        ("XNYS", "2023-03-14", "2023-03-14"),
        ("XNYS", "2023-07-04", "2023-07-05"),
        ("XASX", "2023-03-14 23:00:00+00:00", "2023-03-15"),
        ("XASX", "2023-03-14", "2023-03-14"),
        # The same hour of UTC, on each side of a change of the clocks.
        ("XNYS", "2023-03-10 20:30:00+00:00", "2023-03-10"),
        ("XNYS", "2023-03-13 20:30:00+00:00", "2023-03-14"),
        ("XASX", "2023-03-30 05:30:00+00:00", "2023-03-31"),
        ("XASX", "2023-04-04 05:30:00+00:00", "2023-04-04"),
        ("24/7", "2023-12-24 23:59:59+00:00", "2023-12-24"),
        ("24/7", "2023-12-24 19:00:00-05:00", "2023-12-25"),
    ],
)
def test_day0(exchange, published, day0):
    sessions = sessions_of(exchange, 2023, 2023)
    event = pd.DataFrame(
        {"published": pd.to_datetime([published], utc=True), "date_only": len(published) == 10}
    )
    assert sessions.dates[day0_positions(event, sessions)[0]] == np.datetime64(day0)


@given(st.sets(st.integers(0, 200), min_size=1), st.integers(0, 30))
def test_kept_events_are_a_gap_apart_and_each_dropped_one_is_close_to_one(positions, gap):
    sessions, reasons = np.array(list(positions)), np.full(len(positions), "", object)
    space(reasons, 0 * sessions, sessions, gap)
    kept = sorted(sessions[reasons == ""])
    assert all(later - earlier >= gap for earlier, later in pairwise(kept))
    assert all(any(0 < late - k < gap for k in kept) for late in sessions[reasons != ""])


def test_a_study_whose_events_all_lack_returns_still_reports(study):
    events = "ticker,date,sector\n" + "".join(f"ALDE,2021-02-{day},x\n" for day in range(10, 27))
    result = study(
        "impact.exclude_dates = [2021-03-01]\nmarket.real_moves = 'ALDEE'", events=events
    )
    assert result.summary.headline == "No events to measure"
    assert "no event and no prices: ALDEE" in result.summary.notes[-1]


def test_each_dropped_event_says_why(study):
    rows = {
        "alde,2023-03-14,kept": "",
        "ALDE,2023-03-14 10:00,x": "merged",
        "ALDE,2023-03-20,x": "too soon",
        "GONE,2023-04-03,x": "no prices",
        "BEXM,2021-02-01,x": "short history",
        "BEXM,2024-12-31,x": "missing returns",
        "BEXM,1999-01-04,x": "no prices",
        "BEXM.ZZ,2023-05-01,x": "unknown exchange",
        "BEXM,someday,x": "bad row",
        "BEXM,2023-05-01,x,y": "bad row",
    }
    result = study(events="\n".join(["Ticker,Date,car", *rows]))
    assert sorted(result.events["reason"].fillna("").str.split(":").str[0]) == sorted(rows.values())
    assert result.cars[["ticker", "day0", "input_car"]].drop_duplicates().values.tolist() == [
        ["ALDE", "2023-03-14", "kept"]
    ]
    assert result.summary.headline == "Too few events to tell"


def test_a_zero_price_is_named_and_never_averaged_in(study, generated):
    prices = pd.read_csv(generated / "prices.csv", index_col="date")
    prices.loc["2023-03-15", "ALDE"] = 0
    result = study(events="ticker,date\nALDE,2023-03-14\nBEXM,2023-03-14", prices=prices.to_csv())
    assert result.events["status"].tolist() == ["dropped", "used"]
    assert "is not a price above zero" in result.set_aside["reason"][0]
    assert np.isfinite(result.windows["mcar"]).all()


def test_long_and_wide_prices_agree_and_conflicting_ones_are_refused(study, generated):
    events = "ticker,date\nALDE,2023-03-14"
    long = pd.read_csv(generated / "prices.csv").melt(
        "date", var_name="Symbol", value_name="Adj Close"
    )
    saved = long.assign(Close=1.0, Price=2.0).iloc[::-1].to_csv(index=False, sep=";", decimal=",")
    pd.testing.assert_frame_equal(
        study(events=events, prices=saved).cars, study(events=events).cars
    )
    with pytest.raises(InputError, match="two different prices for ALDE on 2023-03-14"):
        study(events=events, prices=saved + "2023-03-14;ALDE;5,5;1;2\n")


def test_weekend_rows_in_the_prices_change_nothing(study, generated):
    events = "ticker,date\n" + "".join(
        f"{t},2023-03-{d}\n" for t, d in [("ALDE", 10), ("BEXM", 13), ("CORV", 20)]
    )
    daily = (
        pd.read_csv(generated / "prices.csv", index_col="date", parse_dates=True)
        .asfreq("D")
        .ffill()
    )
    assert (
        study(events=events, prices=daily.to_csv()).files["windows.csv"]
        == study(events=events).files["windows.csv"]
    )


def test_an_event_that_is_dropped_blocks_no_later_one(study, generated):
    prices = pd.read_csv(generated / "prices.csv", index_col="date")
    prices.loc["2023-03-15", "ALDE"] = np.nan
    result = study(events="ticker,date\nALDE,2023-03-14\nALDE,2023-03-21", prices=prices.to_csv())
    assert result.events["status"].tolist() == ["dropped", "used"]


def test_a_split_and_a_misplaced_decimal_are_named_and_never_averaged_in(study, generated):
    prices = pd.read_csv(generated / "prices.csv", index_col="date")
    events = "ticker,date\nALDE,2023-03-14\nBEXM,2023-03-14\nCORV,2023-03-14"
    clean = study(events=events).cars.query("start == -1")
    prices.loc["2022-10-04", "ALDE"] *= 100
    prices.loc["2023-03-15":, "BEXM"] /= 2
    prices.loc["2023-03-22":, "CORV"] /= 3
    result = study(events=events, prices=prices.to_csv())
    assert result.events["status"].tolist() == ["used", "dropped", "used"]
    assert result.cars.query("start == -1")["car"].tolist() == pytest.approx(
        clean["car"].iloc[::2].tolist(), abs=1e-3
    )
    assert result.windows["n"].tolist()[:4] == [2, 2, 2, 1]
    assert result.jumps["ticker"].tolist() == ["ALDE", "ALDE", "BEXM", "CORV"]
    assert (
        "look like splits" in result.summary.notes[-1] and result.jumps["date"][2] == "2023-03-15"
    )
    vouched = study('market.real_moves = "bexm"', events=events, prices=prices.to_csv())
    assert vouched.cars.query("start == -1")["car"].iloc[1] < -0.4


def test_prices_dated_a_day_early_are_refused(study, generated):
    prices = pd.read_csv(generated / "prices.csv", index_col="date", parse_dates=True)
    with pytest.raises(InputError, match="a day before the sessions"):
        study(
            events="ticker,date\nALDE,2023-03-14",
            prices=prices.shift(-10, "h").tz_localize("UTC").to_csv(),
        )


def test_two_exchanges_need_their_time_zone_spelt_out(study):
    with pytest.raises(InputError, match="Set timezone"):
        study(events="ticker,date\nALDE,2023-03-14 10:00\nCBA.AX,2023-03-14 10:00")
