import json

import pandas as pd
import pytest
from rig.command import nia

OUTPUTS = {
    "topics": "topic label size words selected",
    "articles": "id published title topic score selected",
    "mentions": "article_id ticker relevance sentiment",
    "events": "ticker published day0 status reason",
    "abnormal_returns": "ticker day0 day abnormal_return",
    "cars": "ticker day0 start end car alpha beta articles",
    "windows": "start end n mcar median ci_low ci_high p_value p_adjusted",
}


def test_the_demo_finds_the_planted_effect_and_not_the_other(workers, tmp_path):
    done = nia("demo", "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    planted, control = (
        json.loads((tmp_path / f / "results.json").read_text()) for f in (".", "no-effect")
    )
    assert planted["windows"][0]["ci_low"] < -0.03 < planted["windows"][0]["ci_high"]
    assert planted["windows"][0]["p_value"] < 0.001
    assert control["headline"] == "No detectable effect" and control["windows"][0]["n"] > 50
    assert "Generated" in planted["parameters"]["name"] and "[-20, -11]" in done.stdout
    for name, columns in OUTPUTS.items():
        table = pd.read_csv(tmp_path / f"{name}.csv")
        assert len(table) and table.columns[: len(columns.split())].tolist() == columns.split()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[news", "not valid TOML"),
        ("name = 'x'", "needs a [news] section"),
        ("news.file = 'a.csv'", "[news] file is not a known key. Did you mean files?"),
        ("news.files = 'a.csv'", "no file matches 'a.csv'"),
        ("news = {files = 'e.csv', timezone = 'Mars'}", "[news] timezone = Mars"),
        ("news.files = 'e.csv'\nsentiment.keep = 'bad'", "'neutral' or 'positive'"),
        ("events.file = 'e.csv'\nimpact.windows = [[1, -1]]", "ends before it starts"),
        ("events.file = 'e.csv'\nimpact.windows = [[-30, 0]]", "end it on day -31 or earlier"),
        ("events.file = 'e.csv'\nimpact.model = 'ff3'", "ff3 needs [market] factors"),
        ("events.file = 'e.csv'\nimpact.delisting_return = -30", "equal to -1"),
        ("events.file = 'e.csv'\nimpact.exclude_dates = ['1/2/20']", "a date like 2009-01-31"),
        ("events.file = 'e.csv'\nmarket.exchange = 'MOON'", "exchange 'MOON' is unknown"),
        ("events.file = 'e.csv'\nmarket.prices = 'p.csv'", "no prices for the benchmark, ^GSPC"),
        (
            "news.files = 'e.csv'\nmarket.prices = 'p.csv'",
            "e.csv needs a column named title or body",
        ),
    ],
)
def test_a_mistake_is_named_with_status_2_and_no_traceback(workers, tmp_path, text, message):
    (tmp_path / "e.csv").write_text("ticker,date\nA,2020-01-03\n")
    (tmp_path / "p.csv").write_text("date,A\n2020-01-02,1\n")
    (tmp_path / "study.toml").write_text(text, encoding="utf-8-sig")
    done = nia("run", tmp_path / "study.toml", "--out", tmp_path / "out")
    assert done.returncode == 2 and message in done.stderr and "Traceback" not in done.stderr
