"""Latent Dirichlet allocation."""

import numpy as np
from numpy.typing import NDArray

from nia.contracts.topics import Method
from nia.workers.text.terms import Matrix
from nia.workers.topics.methods.base import Corpus, Found, mixture
from nia.workers.topics.vectors import columns_by_row, strongest

TERMS_AN_ARTICLE = 64
"""Each counts once. Every word of every article takes ten times as long, for worse topics."""
PRIOR = 0.1
PASSES = {"tomotopy": 50, "sklearn": 10}
"""Twice tomotopy's take twice as long, for .03 more c_v."""


def fit(corpus: Corpus, method: Method) -> Found:
    (count,), passes = method.counts, method.passes or PASSES[method.engine]
    corpus.need(2 * count, f"{count} topics by lda")
    engine = _sampled if method.engine == "tomotopy" else _variational
    return mixture(engine(corpus, count, passes), PRIOR, corpus)


def _sampled(corpus: Corpus, count: int, passes: int) -> NDArray[np.floating]:
    """Collapsed Gibbs sampling, on one thread so that it can be repeated."""
    import tomotopy

    model, bags = (
        tomotopy.LDAModel(k=count, alpha=PRIOR, seed=0),
        strongest(corpus.vectors, TERMS_AN_ARTICLE),
    )
    for columns in filter(len, columns_by_row(bags)):
        model.add_doc(list(map(str, columns)))
    for _ in range(passes):  # it holds the interpreter, and between passes the job renews its lease
        model.train(1, workers=1)
    weights = np.empty((count, bags.shape[1]), np.float32)
    for topic, row in enumerate(weights):
        own = model.get_topic_word_dist(topic)
        row[:], row[list(map(int, model.used_vocabs))] = own.min(), own
    return weights


def _variational(corpus: Corpus, count: int, passes: int) -> NDArray[np.floating]:
    """scikit-learn's, on plain counts of every word, as in the NIA paper."""
    from sklearn.decomposition import LatentDirichletAllocation

    counts = corpus.space.folded(corpus.counts, Matrix(corpus.counts.title + corpus.counts.body))
    model = LatentDirichletAllocation(count, max_iter=passes, random_state=0)
    return np.asarray(model.fit(counts.multiply(corpus.space.weights > 0).tocsr()).components_)
