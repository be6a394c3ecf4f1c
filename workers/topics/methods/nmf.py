"""Non-negative matrix factorisation of the articles' vectors."""

import warnings

import numpy as np

from nia.contracts.topics import Method
from nia.workers.topics.methods.base import Corpus, Found, mixture

PASSES = 40
"""The top words have settled by then, though the optimiser has not."""


def fit(corpus: Corpus, method: Method) -> Found:
    from sklearn.decomposition import NMF
    from sklearn.exceptions import ConvergenceWarning

    (count,), used = method.counts, np.unique(corpus.vectors.indices)
    corpus.need(2 * count, f"{count} topics by nmf")
    model = NMF(
        min(count, len(used)), init="nndsvd", max_iter=method.passes or PASSES, random_state=0
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(corpus.vectors[:, used])
    weights = np.zeros((len(model.components_), corpus.vectors.shape[1]), np.float32)
    weights[:, used] = model.components_
    return mixture(weights, 0.01, corpus)
