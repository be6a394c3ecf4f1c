"""BERTopic, on embeddings that are already made."""

from typing import Any

import numpy as np

from nia.contracts.topics import Method
from nia.workers.topics.methods.base import (
    FEWEST_TO_EMBED,
    TERMS_A_CLUSTER,
    UMAP_SETTINGS,
    Corpus,
    Found,
    centroids_of,
)


def fit(corpus: Corpus, method: Method) -> Found:
    size = method.min_size or 10
    corpus.need(max(FEWEST_TO_EMBED, 2 * size), "bertopic")
    from bertopic import BERTopic
    from bertopic.backend import BaseEmbedder
    from bertopic.representation import MaximalMarginalRelevance
    from hdbscan import HDBSCAN
    from sklearn.feature_extraction.text import CountVectorizer
    from umap import UMAP

    class Ours(BaseEmbedder):  # type: ignore[misc]
        def embed(self, documents: list[str], verbose: bool = False) -> Any:
            return corpus.encode(list(documents))

    # Its own defaults, but with a seed, and with no processes: a worker's child cannot start any.
    model = BERTopic(
        embedding_model=Ours(),
        umap_model=UMAP(min_dist=0, **UMAP_SETTINGS),
        hdbscan_model=HDBSCAN(size, core_dist_n_jobs=1),
        vectorizer_model=CountVectorizer(analyzer=str.split),
        representation_model=MaximalMarginalRelevance(method.diversity)
        if method.diversity
        else None,
        top_n_words=30,
    )
    topics = np.array(model.fit_transform(corpus.bags(), corpus.embeddings())[0])
    chosen = map(model.get_topic, range(topics.max() + 1)) if method.diversity else ()
    words = [[word for word, _ in scored if word][:10] for scored in chosen]
    return Found(centroids_of(corpus.vectors, topics, TERMS_A_CLUSTER), words=words)
