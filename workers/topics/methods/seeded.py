"""Topics around the user's own words, and `fast` ones for the rest of the news."""

import numpy as np
from scipy import sparse

from nia.contracts.errors import InputError
from nia.contracts.topics import Method
from nia.workers.text.terms import Matrix, stem, terms_of
from nia.workers.topics.methods import fast
from nia.workers.topics.methods.base import Corpus, Found, centroids_of
from nia.workers.topics.vectors import nearest, unit_rows

PULL = 1.0
"""The seeds' weight against their articles'. With less, a topic drifts to its commonest company."""


def fit(corpus: Corpus, method: Method) -> Found:
    space, vectors = corpus.space, corpus.vectors
    stems = np.array([stem(term) for term in space.terms], str)
    seeds = np.zeros((len(method.seeds), len(space.weights)), np.float32)
    for row, (name, words) in zip(seeds, method.seeds.items(), strict=True):
        wanted = [stem(term.lower()) for word in " ".join(words).split() for term in terms_of(word)]
        row[space.columns[np.isin(stems, wanted)]] = 1
        if not (vectors @ row).any():
            raise InputError(
                f"[topics] seeds: the news does not use the words of {name!r}. Add others."
            )
    queries = unit_rows(Matrix(seeds * space.weights))
    seeded = nearest(vectors, queries)
    groups = np.append(seeded, len(seeds) - 1)  # a last row with nothing, so that each seed has one
    grown = centroids_of(sparse.vstack([vectors, 0 * vectors[:1]], "csr"), groups, space.most)
    rest = fast.clusters(vectors[seeded < 0], method)
    centroids = sparse.vstack([unit_rows(Matrix(grown + PULL * queries)), rest], "csr")
    return Found(centroids, names=list(method.seeds))
