"""The `fast` method: density clusters of sparse vectors. Nothing in it is random."""

import numpy as np
from numpy.typing import NDArray

from nia.workers.text.terms import Counts, Matrix
from nia.workers.topics.model import TopicModel, nearest
from nia.workers.topics.vectors import (
    article_vectors,
    inverse_frequency,
    strongest,
    sum_by_group,
    top_products,
    unit_rows,
    weighted_counts,
)

NEIGHBOURS = 10
TERMS_FOR_NEIGHBOURS = 32
"""The search grows with the square of this, and more finds no better topics."""
SMALLEST_TOPIC = 8
TERMS_A_TOPIC = 60
REFINEMENTS = 6
MOST_FITTED = 50_000
"""The neighbour search grows faster than the corpus, so a larger one is sampled evenly in time."""


def fit(counts: Counts) -> TopicModel:
    weighted = weighted_counts(counts)
    weights = inverse_frequency(weighted)
    vectors = article_vectors(weighted[:: -(-weighted.shape[0] // MOST_FITTED)], weights)
    smallest = int(np.clip(vectors.shape[0] // 10, 2, SMALLEST_TOPIC))
    topics = _dense_regions(unit_rows(strongest(vectors, TERMS_FOR_NEIGHBOURS)), smallest)
    for _ in range(REFINEMENTS):
        centroids = unit_rows(
            strongest(sum_by_group(topics, vectors, topics.max() + 1), TERMS_A_TOPIC)
        )
        topics = nearest(vectors, centroids)
    sizes = np.bincount(topics[topics >= 0])
    largest_first = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    return TopicModel(counts.terms, weights, centroids[largest_first])


def _dense_regions(vectors: Matrix, smallest: int) -> NDArray[np.int64]:
    """Single linkage on mutual reachability, as in HDBSCAN, which never joins two grown clusters.

    It runs on the graph of nearest neighbours, so the vectors need no reduction first.
    """
    count = vectors.shape[0]
    graph = top_products(vectors, Matrix(vectors.T), NEIGHBOURS + 1, above=0.05).tocoo()
    others = graph.row != graph.col
    left, right, similarity = graph.row[others], graph.col[others], graph.data[others]
    density = np.bincount(left, similarity, count) / NEIGHBOURS
    reach = np.minimum(similarity, np.minimum(density[left], density[right]))
    order = np.lexsort((-similarity, -reach))
    parent, size = list(range(count)), [1] * count

    def root(node: int) -> int:
        while parent[node] != node:
            parent[node] = parent[parent[node]]
            node = parent[node]
        return node

    for a, b in zip(map(root, left[order].tolist()), map(root, right[order].tolist()), strict=True):
        if a != b and min(size[a], size[b]) < smallest:
            parent[a] = b
            size[b] += size[a]
    roots = np.array([root(node) for node in range(count)])
    grown = np.array(size)[roots] >= smallest
    regions = np.full(count, -1)
    regions[grown] = np.unique(roots[grown], return_inverse=True)[1]
    return regions
