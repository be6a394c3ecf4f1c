"""Exposure, on the Reuters years. `python exposure.py [speed] [themes]`"""

import re
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import pandas as pd
from reuters import DATA, news
from rig.site import Site
from sklearn.feature_extraction.text import CountVectorizer

from nia.infra.dictionaries import BUILT_IN
from nia.workers.exposure.counting import TermCounter
from nia.workers.exposure.dictionary import read_dictionary
from nia.workers.exposure.tasks.counts import CHARACTERS_A_PART
from nia.workers.text.words import batched

SEEDS = "climate change,global warming,greenhouse gas,carbon emissions,renewable energy".split(",")
ON_CLIMATE = re.compile(
    "climate|warming|greenhouse|carbon|dioxide|renewable|clean|efficiency|alternative"
)
"""A model's review of the terms that discovery finds."""


def count(counter, texts):
    parts = batched(list(map(len, texts)), CHARACTERS_A_PART)
    return sum(counter([("", text) for text in texts[part]]).hits["count"].sum() for part in parts)


def best_of_three(work):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        found = work()
        times.append(time.perf_counter() - start)
    return min(times), found


def speed(folder):
    texts = news(2012)["body"].tolist()
    climate = read_dictionary("climate", BUILT_IN["climate"].read_bytes()).terms
    common = CountVectorizer(ngram_range=(2, 2), max_features=20_000).fit(texts[::10])
    for name, terms in {
        "single words": [term for term in climate if " " not in term],
        "climate": climate,
        "20,000 bigrams": common.get_feature_names_out().tolist(),
    }.items():
        sizes = [term.count(" ") + 1 for term in terms]
        peer = CountVectorizer(vocabulary=terms, ngram_range=(min(sizes), max(sizes)))
        theirs, expected = best_of_three(lambda peer=peer: peer.transform(texts).sum())
        ours, found = best_of_three(lambda terms=terms: count(TermCounter(terms), texts))
        print(
            f"{name:<15}{ours:.2f} s against {theirs:.2f}: {theirs / ours:.1f} times; "
            f"{found:,} and {expected:,} matches"
        )
    for years in ([2012], range(2008, 2013)):
        texts = [body for year in years for body in news(year)["body"]]
        tracemalloc.start()
        count(TermCounter(climate), texts)
        print(f"{len(texts):,} articles: {tracemalloc.get_traced_memory()[1] >> 20} MB at most")
        tracemalloc.stop()


def themes(folder):
    with Site(folder) as site:
        (folder / "seeds.txt").write_text("\n".join(SEEDS))
        given = "--seeds", "seeds.txt", "--corpus", DATA / "news/reuters_2009.parquet"
        site.nia("exposure", "build", "discovery", *given, "--out", "found.txt")
        found = (folder / "found.txt").read_text().splitlines()
        (folder / "reviewed.txt").write_text("\n".join(filter(ON_CLIMATE.search, found)))
        for name in ("credit-crisis", "climate", "found.txt", "reviewed.txt"):
            (folder / "study.toml").write_text(f"""
                news.files = "{DATA}/news/*.parquet"
                entities.companies = "{DATA}/companies/sp500_2013.csv"
                exposure.dictionary = "{name}"
            """)
            start = time.monotonic()
            print(site.nia("exposure", "news", "study.toml", "--out", "out"), end="")
            print(f"{time.monotonic() - start:.1f} s")
            sectors = pd.read_csv(folder / "out" / "sectors.csv", index_col="sector")["exposure"]
            series = pd.read_csv(folder / "out" / "series.csv", index_col=["sector", "period"])
            for ranked in (sectors, series["exposure"]):
                print((ranked.nlargest(4) * 10_000).round(1).to_dict())


if __name__ == "__main__":
    for part in sys.argv[1:] or ("speed", "themes"):
        with tempfile.TemporaryDirectory() as folder:
            globals()[part](Path(folder))
