"""Each topic method beside its own library. Run it on an idle machine.

`python topics.py [2009] [2012] [coherence] [ids] [scale] [--lda] [--no-peers]`; `--lda` leaves
out the other methods.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from peers import texts_of
from reuters import DATA, kinds, news
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.preprocessing import normalize
from speed import command, peer

from nia.infra.deployment import attached
from nia.producers import curating, importing, topics
from nia.workers.text.terms import terms_of
from nia.workers.topics import coherence

WITH_PEERS = "--no-peers" not in sys.argv
METHODS = {
    "fast": "",
    "fast, kinds": 'view = "kinds"',
    "bertopic, 256 tokens": 'method = "bertopic"\ntokens = 256',
    "lda": 'method = "lda"\ncount = 100',
}
if "--lda" in sys.argv:
    METHODS = {"lda": METHODS["lda"]}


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


def studied(folder, articles, settings, weigh=False):
    """The topic stage's seconds in a `nia run` from an empty store, the peak GB, and its tables."""
    articles[["id", "published", "title", "body"]].to_parquet(folder / "news.parquet")
    (folder / "study.toml").write_text(
        f'news.files = "news.parquet"\nentities.tickers = "JPM"\n'
        f'market.prices = "{DATA}/prices/us.parquet"\n[topics]\n{settings}'
    )
    peak = command("run", folder / "study.toml", tempfile.mkdtemp(dir=folder), weigh)[1]
    seconds = json.loads((folder / "out/results.json").read_text())["seconds"]["topics"]
    return seconds, peak, *(pd.read_csv(folder / f"out/{n}.csv") for n in ("articles", "topics"))


def methods(folder, year):
    articles = news(year)
    counts = CountVectorizer(stop_words="english").fit_transform(texts_of(articles))
    company = articles["gold_rics"].map(lambda codes: codes[0] if len(codes) else None).dropna()
    kind = (
        articles["slug"]
        .map({s: k for k, marks in kinds().items() for s in marks["slugs"]})
        .dropna()
    )
    texts = coherence.in_order(texts_of(articles))

    def show(name, seconds, assigned=None, words=None):
        row = {"seconds": seconds}
        if words:
            row |= coherence.scores(words, texts)
        else:
            row |= {"topics": assigned.max() + 1, "outliers": (assigned < 0).mean()}
            row["npmi"] = npmi(counts, assigned)
            for measure, truth in (("purity", company), ("agreement", kind)):
                row[measure] = adjusted_mutual_info_score(truth, assigned[truth.index])
        print(
            f"{year} {name:<22}", *(f"{key} {value:.4g}" for key, value in row.items()), flush=True
        )

    for name, settings in METHODS.items():
        seconds, _, found, table = studied(folder, articles, settings)
        # An article that nia dropped as a repeat counts as an outlier.
        assigned = found.set_index("id")["topic"].reindex(articles["id"], fill_value=-1).to_numpy()
        words = table["words"].dropna().str.split(", ").tolist()
        show(name, seconds, assigned, words if name == "lda" else None)
    if WITH_PEERS and "fast" in METHODS:
        seconds, assigned = json.loads(peer("stock_topics", year)[1])
        show("stock BERTopic", seconds, np.array(assigned))
    if WITH_PEERS:
        seconds, words = json.loads(peer("stock_lda", year)[1])
        show("scikit-learn's LDA", seconds, words=words)


def c_v(folder):
    """nia's time includes cutting the texts into terms, and gensim's does not."""
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    articles = news(2009).head(4000)
    words = studied(folder, articles, "")[3]["words"].dropna().str.split(", ").tolist()
    texts = texts_of(articles)
    terms = [[t.lower() for word in text.split() for t in terms_of(word)] for text in texts]
    dictionary, start = Dictionary(terms), time.perf_counter()
    ours, middle = coherence.c_v(words, coherence.in_order(texts)), time.perf_counter()
    theirs = CoherenceModel(topics=words, texts=terms, dictionary=dictionary).get_coherence()
    seconds = middle - start, time.perf_counter() - middle
    print(f"c_v of {len(words)} topics: {ours:.9f} in {seconds[0]:.2f} s")
    print(f"gensim's: {theirs:.9f} in {seconds[1]:.1f} s")


def ids(folder):
    """A topic persists if a new one has seven of its ten words. Ids are matched by articles."""
    os.environ["NIA_HOME"] = str(folder / "home")
    (profile := folder / "profile.toml").write_text("live.sentiment = false")
    later = pd.read_parquet(DATA / "news/reuters_2010.parquet")
    later[later["published"] < "2010-04-01"].to_parquet(folder / "quarter.parquet")
    with attached():
        importing.import_files([DATA / "news/reuters_2009.parquet"], "wire", profile)
        before = pd.Series({t.topic: set(t.words.split(", ")) for t in topics.listed("wire")})
        importing.import_files([folder / "quarter.parquet"], "wire")
        (version,) = topics.changed("wire", curating.fitting({}))
        after = pd.Series({t.topic: set(t.words.split(", ")) for t in topics.listed("wire")})
    heirs = {
        old: after.index[(after.map(words.__and__).map(len) >= 7)] for old, words in before.items()
    }
    kept = [old in found for old, found in heirs.items() if len(found)]
    print(f"Of {len(before)} topics, {len(kept)} persist; {np.mean(kept):.1%} keep their id.")
    print(f"{len(version.new)} are new, and {len(version.retired)} retired.")


def scale(folder):
    articles = pd.concat(map(news, range(2008, 2013)), ignore_index=True)
    for name in [name for name in METHODS if "bertopic" not in name]:
        tenth, whole = (studied(folder, articles[::step], METHODS[name], True) for step in (10, 1))
        print(
            f"{name}: {len(articles):,} articles in {whole[0]:.1f} s and {whole[1]:.1f} GB, "
            f"{whole[0] / tenth[0]:.1f} times a tenth of them"
        )


if __name__ == "__main__":
    parts = {str(year): lambda folder, year=year: methods(folder, year) for year in (2009, 2012)}
    parts |= {"coherence": c_v, "ids": ids, "scale": scale}
    for name in [word for word in sys.argv if word in parts] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
