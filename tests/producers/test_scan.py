"""`nia scan`, point in time, and the studies that need more than the demo's own files."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nia.contracts.errors import InputError
from nia.producers import run, scan

RECALLS = 'topics.about = "product recalls"\n'


def test_a_scan_finds_the_planted_kind_and_each_row_has_its_study(workers, generated, tmp_path):
    home = Path(shutil.copytree(generated, tmp_path / "news [2024]"))
    found = scan(home / "offices.toml", tmp_path / "out")
    discoveries = found.scan.query("q_value < 0.05")
    recalls = found.articles[found.articles["title"].str.contains("recall")]
    assert len(discoveries) and set(discoveries["topic"]) <= set(recalls["topic"])
    assert discoveries.index[0] == 0 and (discoveries["mcar"] < -0.015).all()
    assert "confirmed" in set(discoveries["check"])
    assert found.scan.columns[:7].tolist() == "topic label tone n mcar p_value q_value".split()
    assert len(list((tmp_path / "out/studies").iterdir())) == len(found.scan)
    for row in found.scan.dropna(subset="p_value").iloc[[0, -1]].itertuples():
        alone = run(tmp_path / f"out/studies/topic-{row.topic}-{row.tone}.toml").windows.iloc[0]
        assert alone[["n", "mcar", "p_value"]].tolist() == pytest.approx(
            [row.n, row.mcar, row.p_value]
        )
    assert discoveries["label"][0][:12] in (tmp_path / "out/scan.svg").read_text()


def test_a_scan_of_little_or_nothing_says_so(study, generated, tmp_path):
    news = pd.read_csv(generated / "news.csv")
    for few, headline in (
        (news[:30], "Too few"),
        (news[:30].assign(title=news["id"], body=""), "No events"),
    ):
        study(news=few.to_csv(index=False))
        assert scan(tmp_path / "study.toml").summary.headline.startswith(headline)
    study(events="ticker,date\nALDE,2023-03-14")
    with pytest.raises(InputError, match=r"A scan needs \[news\]"):
        scan(tmp_path / "study.toml")


def test_point_in_time_later_news_changes_no_earlier_event(study, generated):
    news = pd.read_csv(generated / "news.csv")
    early = news[news["published"] < "2024"].to_csv(index=False)
    text = RECALLS + 'sentiment = { keep = "negative", threshold = "mean" }\n'
    whole, part = (study("point_in_time = true\n" + text, news=given) for given in (None, early))
    for name in ("articles", "mentions", "events"):
        known = getattr(part, name)
        pd.testing.assert_frame_equal(getattr(whole, name)[: len(known)], known)
    assert len(part.events) > 10 and whole.events["published"].min() > str(
        whole.summary.learnt_through
    )
    assert whole.events["title"].str.contains("recall").all()
    hindsight = study(text).articles["score"], study(text, news=early).articles["score"]
    assert not hindsight[0][: len(hindsight[1])].equals(hindsight[1])
    with pytest.raises(InputError, match="Set point_in_time to a date between"):
        study("point_in_time = 2030-01-01\n" + text)


def test_stories_that_only_report_a_move_are_set_apart(study):
    news = """published,title
2023-03-14 10:00,Alderquist Motors shares plunge 9 percent
2023-03-14 11:00,Alderquist Motors is fined
2023-05-02 10:00,Bexmoor Foods shares soar
2023-06-06 10:00,Corvanta Devices shares fall on a lawsuit
"""
    result = study(news=news)
    assert result.events["status"].tolist() == ["dropped", "used"] * 2
    stories = result.groups.query("by == 'story'").set_index("group")["n"].to_dict()
    assert stories == {
        "news and a price move": 1,
        "no price move": 1,
        "only a price move (set apart)": 2,
    }
    assert study('impact.price_moves = "keep"', news=news).windows["n"][0] == 3


def test_garch_and_a_file_of_confounders_through_the_workers(study, tmp_path):
    plain = study(RECALLS)
    first = plain.events.query("status == 'used'").iloc[0]
    (tmp_path / "earnings.csv").write_text(f"Symbol;Date\n{first['ticker']};{first['day0']}\n")
    result = study(RECALLS + 'impact = { model = "GARCH", exclude_dates = "earnings.csv" }')
    assert result.events["reason"].str.startswith("confounded").sum() == 1
    assert result.windows["mcar"][0] == pytest.approx(plain.windows["mcar"][0], abs=0.002)
    both = result.cars.merge(plain.cars, on=["ticker", "day0", "start", "end"])
    assert 0 < (both["beta_x"] - both["beta_y"]).abs().mean() < 0.05


def test_fama_french_on_real_prices_equals_least_squares(workers, data, tmp_path):
    prices = pd.read_parquet(data / "prices/us.parquet", filters=[("ticker", "==", "JPM")])
    prices.to_parquet(tmp_path / "prices.parquet")
    (tmp_path / "events.csv").write_text("ticker,date\nJPM,2012-05-11")
    (tmp_path / "study.toml").write_text(f"""
        events.file = "events.csv"
        market.prices = "prices.parquet"
        market.factors = "{data}/prices/fama_french_3_daily.csv.gz"
        impact.model = "ff3"
    """)
    days = (
        pd.read_csv(data / "prices/fama_french_3_daily.csv.gz", index_col=0, parse_dates=True) / 100
    )
    days["JPM"] = prices.set_index(pd.to_datetime(prices["date"]))["adj_close"].pct_change()
    days = days[:"2012-05-11"][-251:]
    terms, excess = days.assign(one=1)[["one", "Mkt-RF", "SMB", "HML"]], days["JPM"] - days["RF"]
    loadings = np.linalg.lstsq(terms[:230], excess[:230])[0]
    row = run(tmp_path / "study.toml").cars.query("start == 0 and end == 0").iloc[0]
    assert row[["car", "alpha", "beta", "smb", "hml"]].tolist() == pytest.approx(
        [(excess - terms @ loadings).iloc[-1], *loadings]
    )


def test_the_example_of_four_banks_runs_on_a_users_news(workers, data, tmp_path):
    example = (Path(__file__).parents[2] / "examples/australian-banks/study.toml").read_text()
    (tmp_path / "study.toml").write_text(example.replace('"yahoo"', f'"{data}/prices/asx.csv.gz"'))
    (tmp_path / "news").mkdir()
    (tmp_path / "news/mine.csv").write_text("""published,title
2017-08-03 17:00,Banks face heavy fines as regulator alleges misconduct in lending
2018-02-07 09:00,Big banks report record profits as lending grows strongly
2018-03-01 09:00,Iron ore miner opens a new pit
""")
    result = run(tmp_path / "study.toml")
    assert result.events[["day0", "status"]].values.tolist() == [["2017-08-04", "used"]] * 4
    assert result.summary.parameters.market.benchmark == "^AORD"
    assert result.summary.parameters.impact.estimation == (-100, -21)
    assert result.articles["published"][0] == "2017-08-03T07:00:00Z"
