"""The Reuters data that the benchmarks share. It lies outside the repository."""

import json
import os
from pathlib import Path

import pandas as pd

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


def kinds():
    return json.loads((DATA / "news/kinds.json").read_text())
