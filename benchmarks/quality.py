"""Topics, `about` and sentiment, scored through the commands that users run.

`python quality.py [topics|sentiment]`. The peer's topics take long, so they are kept in `build/`.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from reuters import BUILD, DATA, kinds, news, study_file
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.preprocessing import normalize

from nia.infra.deployment import attached
from nia.producers import run
from nia.producers.client import score_file
from nia.workers.sentiment.datasets import SETS

YEAR = 2012


def npmi(counts, topics):
    """Mean NPMI of each topic's ten best c-TF-IDF words, by their presence in whole articles."""
    rows = np.flatnonzero(topics >= 0)
    shape = topics.max() + 1, len(topics)
    by_topic = sparse.csr_array((np.ones(len(rows)), (topics[rows], rows)), shape) @ counts
    rarity = np.log1p(by_topic.sum(1).mean() / np.maximum(by_topic.sum(0), 1))
    weights = sparse.csr_array(normalize(by_topic, "l1").multiply(rarity))
    present = sparse.csc_array(counts > 0).astype(float)
    means = []
    for topic in np.unique(topics[rows]):
        words = present[:, np.argsort(-weights[[topic]].toarray()[0])[:10]]
        joint = (words.T @ words).toarray() / len(topics) + 1e-12
        scores = np.log(joint / np.outer(joint.diagonal(), joint.diagonal())) / -np.log(joint)
        means.append(scores[np.triu_indices(10, 1)].mean())
    return np.mean(means)


def recall(articles, scores, slugs):
    """The share of the editors' marked articles among the best four times as many."""
    marked = articles["slug"].isin(slugs).to_numpy()
    return (
        marked[np.argsort(-scores.to_numpy(), kind="stable")[: 4 * marked.sum()]].sum()
        / marked.sum()
    )


def topics(folder):
    articles = news(YEAR)
    articles[["id", "published", "title", "body"]].to_parquet(folder / "news.parquet")
    ours = pd.DataFrame(index=articles["id"])
    for name, kind in kinds().items():
        found = run(study_file(folder, ["news.parquet"], kind["about"])).articles.set_index("id")
        # An article that nia dropped as a repeat counts against it.
        found = found.reindex(ours.index).fillna({"topic": -1, "score": 0})
        ours["topic"], ours[name] = found["topic"].astype(int), found["score"]
    if not (kept := BUILD / f"stock_{YEAR}.parquet").exists():
        subprocess.run(
            [sys.executable, Path(__file__).with_name("peers.py"), "stock_quality", str(YEAR)],
            check=True,
        )
    counts = CountVectorizer(stop_words="english").fit_transform(
        articles["title"] + " " + articles["body"]
    )
    company = articles["gold_rics"].map(lambda codes: codes[0] if len(codes) else None).dropna()
    table = {}
    for name, found in {"nia": ours, "stock": pd.read_parquet(kept)}.items():
        assigned = found["topic"].to_numpy()
        recalls = {
            kind: recall(articles, found[kind], marks["slugs"]) for kind, marks in kinds().items()
        }
        table[name] = {
            "topics": assigned.max() + 1,
            "outliers": (assigned < 0).mean(),
            "NPMI": npmi(counts, assigned),
            "purity": adjusted_mutual_info_score(company, assigned[company.index]),
            "mean recall": np.mean(list(recalls.values())),
            **recalls,
        }
    print(pd.DataFrame(table).round(3))


def sentiment(folder):
    tests = [
        (name, *e)
        for name, read in SETS.items()
        for e in read(DATA / "sentiment")
        if e.split == "test"
    ]
    pd.DataFrame(tests, columns=["set", "text", "target", "truth", "split"]).to_parquet(
        folder / "texts.parquet"
    )
    score_file(folder / "texts.parquet", folder / "scored.parquet")
    scored = pd.read_parquet(folder / "scored.parquet")
    print(
        (scored["label"] == scored["truth"]).groupby(scored["set"]).agg(["size", "mean"]).round(3)
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NIA_HOME"] = f"{scratch}/home"
        with attached():
            for part in sys.argv[1:] or ["topics", "sentiment"]:
                globals()[part](Path(scratch))
