"""From a method's findings to a model, its articles' topics, and the table that describes them."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from nia.contracts.topics import Method
from nia.workers.text.terms import Counts
from nia.workers.topics import space
from nia.workers.topics.methods import bertopic, fast, lda, nmf, seeded, top2vec
from nia.workers.topics.methods.base import Corpus, Embeddings, Found
from nia.workers.topics.model import TopicModel
from nia.workers.topics.vectors import Labels, nearest
from nia.workers.topics.words import describe

METHODS: dict[str, Callable[[Corpus, Method], Found]] = {
    "fast": fast.fit,
    "bertopic": bertopic.fit,
    "top2vec": top2vec.fit,
    "lda": lda.fit,
    "nmf": nmf.fit,
    "seeded": seeded.fit,
}


def fit_model(
    counts: Counts,
    method: Method,
    embeddings: Callable[[], Embeddings],
    encode: Callable[[Sequence[str]], Embeddings],
) -> tuple[TopicModel, Labels, pd.DataFrame]:
    """Topics are numbered by size, after any that have a name. One with no article is left out."""
    view = space.stories(counts)
    if method.view == "kinds":
        vectors = view.vectors(counts)
        view = space.kinds(counts, nearest(vectors, fast.clusters(vectors, Method())))
    corpus = Corpus(counts, view, embeddings, encode)
    found = METHODS[method.method](corpus, method)
    numbers = np.arange(found.centroids.shape[0])
    parts = TopicModel(view, found.centroids, numbers, found.prior).parts(corpus.vectors)
    sizes = np.bincount(parts[parts >= 0], minlength=len(numbers)).astype(float)
    sizes[: len(found.names)] = np.inf
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    model = TopicModel(view, found.centroids[order], numbers[: len(order)], found.prior)
    topics = model.topics(model.parts(corpus.vectors))
    words = [found.words[part] for part in order] if found.words else ()
    table = describe(counts, topics, len(order), view, words)
    table.loc[1 : len(found.names), "label"] = list(found.names)
    return model, topics, table
