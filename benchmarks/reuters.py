"""The Reuters data that the benchmarks share. It lies outside the repository."""

import json
import os
import sys
from pathlib import Path

import pandas as pd

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # for its `rig`

DATA = Path(os.environ.get("NIA_DATA", Path(__file__).parents[2] / "shared/data")).resolve()
BUILD = Path(__file__).parents[1] / "build/benchmarks"
LEGAL = "lawsuits, fraud charges and fines"
CODE = r"\( ?[A-Za-z0-9_]+\.[A-Z]+ ?\)"


def news(year):
    """A year's distinct articles, less the company codes that purity is scored against."""
    found = pd.read_parquet(DATA / f"news/reuters_{year}.parquet")
    found = found.sort_values("published", kind="stable").drop_duplicates(["title", "body"])
    found["body"] = found["body"].str.replace(CODE, "", regex=True)
    found["slug"] = found["id"].str.extract(r"-([a-z]+)-id[A-Z]")[0]
    return found.reset_index(drop=True)


def replay():
    """2011 as it would have been pushed."""
    found = pd.read_parquet(DATA / "news/reuters_2011.parquet").sort_values(
        "published", kind="stable"
    )
    found["published"] = found["published"].map(pd.Timestamp.isoformat)
    return found[["id", "published", "title", "body", "url"]].to_dict("records")


def prices():
    """Every US price, as `nia` stores it."""
    found = pd.read_parquet(DATA / "prices/us.parquet").rename(columns={"adj_close": "price"})
    return found.astype({"date": "M8[us]", "ticker": "category"}).assign(volume=float("nan"))


def kinds():
    return json.loads((DATA / "news/kinds.json").read_text())


def study_file(folder, files, about=LEGAL, more="", financials=True):
    """Negative news of one kind, about the financials of the S&P 500, or all of it."""
    path = folder / "study.toml"
    path.write_text(f"""
        news.files = {json.dumps(list(map(str, files)))}
        topics.about = "{about}"
        entities.companies = "{DATA}/companies/sp500_2013.csv"
        {'entities.sector = "Financials"' * financials}
        sentiment.keep = "negative"
        market = {{ prices = "{DATA}/prices/us.parquet", benchmark = "^GSPC" }}
        {more}
    """)
    return path
