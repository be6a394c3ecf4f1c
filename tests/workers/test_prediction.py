"""Next-day prediction, and its backtest."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from nia.workers.prediction import backtest, verdict
from nia.workers.prediction.linear import contextual, signals, tfidf
from nia.workers.prediction.lstm import lstm
from nia.workers.prediction.walk import walk_forward

FILLER = "board plant store market office staff union website product region".split()
FIRST = date(2021, 1, 1)


def samples(seed=0, days=520, firms=3):
    """A share rises four times in five after “soars”, and falls as often after “slumps”."""
    chance, sessions = np.random.default_rng(seed), pd.bdate_range("2020-01-01", periods=days + 1)
    is_good = chance.random(size := days * firms) < 0.5
    tone = np.where(is_good, 0.6, -0.6) + chance.normal(0, 0.2, size)
    return pd.DataFrame(
        {
            "date": sessions[:-1].repeat(firms),
            "known": sessions[1:].repeat(firms),
            "ticker": [f"F{at}" for at in range(firms)] * days,
            "next_return": np.where(is_good == (chance.random(size) < 0.8), 0.01, -0.01),
            "titles": np.where(is_good, "Profit soars", "Profit slumps"),
            "openings": [" ".join(chance.choice(FILLER, 6)) for _ in range(size)],
            "topics": chance.choice(list("123"), size),
        }
    ).assign(tone=tone, worst=tone, best=tone, articles=1, novelty=100.0, relevance=90.0)


def area(found):
    return roc_auc_score(found["next_return"] > 0, found["probability"])


@pytest.mark.parametrize("model", [tfidf, lstm, contextual, signals])
def test_a_planted_signal_is_found(model):
    days = samples()
    assert area(walk_forward(days, model(days), FIRST, "year")) > 0.75


@pytest.mark.parametrize("model", [tfidf, signals])
def test_shuffled_labels_give_chance(model):
    days, chance = samples(), np.random.default_rng(1)
    fit = model(days)
    shuffles = (days.assign(next_return=chance.permutation(days["next_return"])) for _ in range(20))
    assert 0.48 < np.mean([area(walk_forward(s, fit, FIRST, "year")) for s in shuffles]) < 0.52


@pytest.mark.parametrize(
    ("model", "examples"), [(tfidf, 5), (signals, 8), (lstm, 2), (contextual, 2)]
)
def test_changing_later_news_or_prices_changes_no_earlier_prediction(model, examples):
    days = samples(days=100, firms=2)
    before = walk_forward(days, model(days), date(2020, 4, 1), "month")

    @settings(max_examples=examples)
    @given(st.sampled_from(sorted(set(before["date"]))[::-1][5:]), st.integers(1, 99))
    def holds(today, seed):
        other = samples(seed, days=100, firms=2)
        later = other[other["date"] > today].assign(titles="Words never seen").iloc[seed % 3 :]
        changed = pd.concat([days[days["date"] <= today], later], ignore_index=True)
        changed.loc[changed["known"] > today, "next_return"] *= -1
        after = walk_forward(changed, model(changed), date(2020, 4, 1), "month")
        wanted, found = (f.loc[f["date"] <= today, "probability"].tolist() for f in (before, after))
        assert found == pytest.approx(wanted, abs=1e-6)

    holds()


def test_the_backtest_by_hand():
    """Half in each of two, which drift to 55 and 45; then all in the first; then cash."""
    returns = pd.DataFrame({"A": [0.1, -0.2, 0.5], "B": [-0.1, 0.3, 0.5]})
    days = backtest.daily(
        pd.DataFrame({"A": [True, True, False], "B": [True, False, False]}), returns, 100
    )
    assert days["turnover"].tolist() == pytest.approx([1, 0.9, 1])
    found = backtest.performance(days)
    assert found["value_before_costs"] == pytest.approx(800)
    assert found["value"] == pytest.approx(800 * 0.99 * 0.991 * 0.99)
    assert found["drawdown"] == pytest.approx(found["value"] / 1000 - 1)
    net = np.array([-0.01, 0.8 * 0.991 - 1, -0.01])
    assert found["sharpe"] == pytest.approx(net.mean() / net.std(ddof=1) * 252**0.5)


def test_the_aucs_interval_holds_where_shares_move_together_and_fits_follow_the_past():
    chance, days, missed = np.random.default_rng(0), pd.bdate_range("2020-01-06", periods=500), 0
    ended = pd.DataFrame({"date": days.repeat(5), "fitted": np.arange(25).repeat(100)})
    for _ in range(200):
        guess, move = (
            chance.normal(size=500).repeat(5) + chance.normal(0, 0.5, 2500) for _ in "ab"
        )
        so_far = (
            pd.Series(move).expanding().mean().shift(fill_value=0)[::100].to_numpy().repeat(100)
        )
        found = verdict.auc(ended.assign(probability=so_far + guess / 1000, next_return=move))
        missed += not found["auc_low"] < 0.5 < found["auc_high"]
    assert 3 <= missed <= 19
    whole = ended.assign(probability=guess.round(1), next_return=move, fitted=0)
    assert verdict.auc(whole)["auc"] == pytest.approx(area(whole))
