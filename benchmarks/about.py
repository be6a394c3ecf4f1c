"""`about`, scored through `nia run`: `python about.py`.

The peer's scores take long, so they are kept in `build/`.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from reuters import BUILD, kinds, news, study_file

from nia.infra.deployment import attached
from nia.producers import run

YEAR = 2012


def recall(articles, scores, slugs):
    """The share of the editors' marked articles among the best four times as many."""
    marked = articles["slug"].isin(slugs).to_numpy()
    return (
        marked[np.argsort(-scores.to_numpy(), kind="stable")[: 4 * marked.sum()]].sum()
        / marked.sum()
    )


def about(folder):
    articles = news(YEAR)
    articles[["id", "published", "title", "body"]].to_parquet(folder / "news.parquet")
    ours = pd.DataFrame(index=articles["id"])
    for name, kind in kinds().items():
        found = run(study_file(folder, ["news.parquet"], kind["about"])).articles.set_index("id")
        # An article that nia dropped as a repeat counts against it.
        ours[name] = found["score"].reindex(ours.index, fill_value=0)
    if not (kept := BUILD / f"stock_{YEAR}.parquet").exists():
        subprocess.run(
            [sys.executable, Path(__file__).with_name("peers.py"), "whole_articles", str(YEAR)],
            check=True,
        )
    table = {}
    for name, found in {"nia": ours, "stock": pd.read_parquet(kept)}.items():
        recalls = {
            kind: recall(articles, found[kind], marks["slugs"]) for kind, marks in kinds().items()
        }
        table[name] = {"mean recall": np.mean(list(recalls.values())), **recalls}
    print(pd.DataFrame(table).round(3))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NIA_HOME"] = f"{scratch}/home"
        with attached():
            about(Path(scratch))
