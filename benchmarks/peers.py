"""What nia is measured against. Each runs in a process of its own: `python peers.py NAME ARG`."""

import sys

import pandas as pd
from reuters import BUILD, kinds, news

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def texts_of(articles):
    return (articles["title"] + "\n" + articles["body"]).tolist()


def stock_quality(year):
    """BERTopic's topics, and whole-article MiniLM's match to each kind of news."""
    from bertopic import BERTopic
    from sentence_transformers import SentenceTransformer

    articles = news(year)
    encoder = SentenceTransformer(MINILM)
    vectors = encoder.encode(texts_of(articles))
    topics, _ = BERTopic().fit_transform(texts_of(articles), vectors)
    scores = {name: vectors @ encoder.encode(kind["about"]) for name, kind in kinds().items()}
    BUILD.mkdir(parents=True, exist_ok=True)
    found = pd.DataFrame({"id": articles["id"], "topic": topics, **scores})
    found.to_parquet(BUILD / f"stock_{year}.parquet")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
