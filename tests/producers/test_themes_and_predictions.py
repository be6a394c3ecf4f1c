"""`nia exposure` and `nia predict`, through the workers."""

import json

import pandas as pd
import pytest
from rig import command

from nia.producers import predict

CALLS = """Symbol;Date;Text
NA;31/03/2020;Climate change is a risk. We sell paint.
NA;15/01/2020;No news today.
NA;30/06/2020;Climate-change, drought.
0700;30/06/2020;Games sell well.
0700;someday;Drought.
na;15/01/2020;No news today.
"""
STUDY = """
news.files = "news.csv"
entities.companies = "companies.csv"
market = { prices = "prices.csv", benchmark = "INDEX" }
"""


@pytest.fixture
def folder(workers, generated, tmp_path, monkeypatch):
    for name in ("news", "companies", "prices"):
        (tmp_path / f"{name}.csv").write_bytes((generated / f"{name}.csv").read_bytes())
    (tmp_path / "calls.csv").write_text(CALLS)
    (tmp_path / "terms.txt").write_text("Climate change\ndrought\n")
    (tmp_path / "faults.txt").write_text("defect\nfaulty\nhazard\n")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def nia(*arguments):
    done = command.nia(*arguments)
    assert done.returncode == 0, done.stderr


def read(path):
    return pd.read_csv(path, dtype={"ticker": "str"}, keep_default_na=False)


def test_score_writes_matches_over_words_by_firm_and_quarter(folder):
    (folder / "other.csv").write_text(
        "ticker,quarter,co2\nNA,2020 Q1,3\nNA,Q2 2020,9\n0700,2020Q2,1\n"
    )
    more = "--report", "report", "--compare", "other.csv"
    nia("exposure", "score", "calls.csv", "--dictionary", "terms.txt", "--out", "panel.csv", *more)
    panel = read("panel.csv")[["ticker", "period", "exposure"]].to_numpy().tolist()
    assert panel == [
        ["0700", "2020Q2", 0],
        ["NA", "2020Q1", pytest.approx(1 / 11)],
        ["NA", "2020Q2", pytest.approx(2 / 3)],
    ]
    assert read("report/set_aside.csv")["row"].tolist() == [6, 7]
    assert (
        "Climate change is a risk. We sell paint." in read("report/audit.csv")["passage"].tolist()
    )
    assert "ranks 1.00" in (folder / "report/report.html").read_text()
    read("report/audit.csv").assign(on_theme="yes").to_csv("report/audit.csv")
    again = "score", "calls.csv", "--dictionary", "terms.txt", "--out", "panel.csv", *more
    assert "has your marks" in command.nia("exposure", *again).stderr


def test_a_built_dictionary_classifies_what_it_has_not_seen(folder):
    news = pd.read_csv("news.csv")
    kinds = (
        news["title"]
        .str.extract("(recall|office|dividend|payout)")[0]
        .replace("payout", "dividend")
    )
    news = news.assign(label=kinds).dropna()
    news[:200].to_csv("known.csv", index=False)
    news[200:].to_csv("new.csv", index=False)
    nia("exposure", "build", "tfidf", "known.csv", "--out", "kinds.txt", "--top", "20")
    nia("exposure", "classify", "new.csv", "--dictionary", "kinds.txt", "--out", "themes.csv")
    found = read("themes.csv")
    assert found["theme"].tolist() == news["label"][200:].tolist()
    assert found["id"].tolist() == news["id"][200:].tolist()


def test_a_study_selects_articles_by_their_exposure(study, generated, tmp_path):
    (tmp_path / "faults.txt").write_text("defect\nfaulty\nhazard\n")
    result = study('exposure = { dictionary = "faults.txt", of = "article", keep = "high" }')
    events, news = result.events, pd.read_csv(generated / "news.csv", index_col="id")
    has_term = (news["title"] + news["body"]).str.contains("(?i)defect|faulty|hazard")
    assert set(events.query("exposure > 0")["article_id"]) == set(news.index[has_term])
    assert (events.query("status == 'used'")["exposure"] > 0).all()
    assert result.windows["ci_low"][0] < -0.03 < result.windows["ci_high"][0]


def test_a_study_selects_firms_by_their_exposure_in_the_period_before(study, folder):
    (folder / "panel.toml").write_text(STUDY + 'exposure.dictionary = "faults.txt"')
    nia("exposure", "news", "panel.toml", "--out", "out")
    panel = read("out/exposure.csv").set_index(["ticker", "period"])["exposure"]
    own = study('exposure = { dictionary = "faults.txt", keep = "high" }').events
    filed = study('exposure = { panel = "out/exposure.csv", keep = "high" }').events
    assert own["reason"].fillna("").tolist() == filed["reason"].fillna("").tolist()
    used = own.query("status == 'used'")
    assert len(used) > 30
    for event in used.itertuples():
        before = str(pd.Period(event.published[:10], "Q") - 1)
        assert event.exposure == pytest.approx(panel[event.ticker, before])
        assert event.exposure > panel[:, before].median()


def test_a_profile_scores_each_article(folder):
    (folder / "profile.toml").write_text(
        'exposure.dictionary = "terms.txt"\nlive.sentiment = false'
    )
    (folder / "one.csv").write_text(
        "published,title,body\n2020-01-02,Drought in Iowa,Corn fails.\n"
    )
    nia("import", "one.csv", "--collection", "exposed", "--profile", "profile.toml")
    nia("export", "exposed", "--out", "one.jsonl")
    assert json.loads((folder / "one.jsonl").read_text())["exposure"] == {"exposure": 1 / 5}


def predicted(folder, more="", out=None):
    settings = f'predict = {{ test_from = 2023-07-01, refit = "quarter"{more} }}'
    (folder / "study.toml").write_text(STUDY + settings)
    return predict(folder / "study.toml", out)


def test_news_that_comes_a_day_early_is_found_and_news_of_the_day_is_not(folder):
    """A recall moves the price on its day 0, which no prediction of day 1 can use."""
    assert (
        predicted(folder, ', models = ["tfidf", "signals"]').summary.headline
        == "No model beat chance"
    )
    prices = pd.read_csv("prices.csv", index_col="date")
    prices.shift().to_csv("prices.csv")
    result = predicted(folder, out=folder / "out")
    assert "beat chance" in result.summary.headline and (result.models["auc"][:4] > 0.53).all()
    row = result.predictions.iloc[7]
    before, after = prices.shift().loc[row["date"] :, row["ticker"]][:2]
    assert row["went_up"] == (after > before)
    assert "Did it beat chance?" in (folder / "out/report.html").read_text()


def test_a_fall_across_a_halt_reaches_the_backtest(folder):
    before = predicted(folder, ', models = "tfidf"').models["value"].iloc[-1]
    prices = pd.read_csv("prices.csv", index_col="date")
    prices.loc["2024-03-04":, "BEXM"] *= 0.1
    prices.loc["2024-03-01", "BEXM"] = None
    prices.to_csv("prices.csv")
    after = predicted(folder, ', models = "tfidf"')
    assert after.models["value"].iloc[-1] / before == pytest.approx(1 - 0.9 / 30, abs=0.005)
    assert "BEXM moves -90%" in after.summary.notes[0]


def test_later_news_and_prices_change_no_earlier_prediction(folder):
    models = ', models = ["tfidf", "signals"]'
    before = predicted(folder, models).predictions.query("date < '2024-03-01'")
    news, prices = pd.read_csv("news.csv"), pd.read_csv("prices.csv", index_col="date")
    is_later = news["published"] >= "2024-03-01"
    news.loc[is_later, "title"] += " as a strike halts work"
    news.drop(news.index[is_later][::3]).to_csv("news.csv", index=False)
    prices.loc["2024-03-01":] = prices.loc["2024-03-01":].to_numpy()[::-1]
    prices[:-40].to_csv("prices.csv")
    after = predicted(folder, models).predictions.query("date < '2024-03-01'")
    assert after["probability"].tolist() == before["probability"].tolist() and len(after) > 200
