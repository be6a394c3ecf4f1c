"""The `fast` method: density clusters of sparse vectors. Nothing in it is random."""

import numpy as np
from numpy.typing import NDArray

from nia.contracts.topics import Method
from nia.workers.text.terms import Matrix
from nia.workers.topics.methods.base import Corpus, Found, centroids_of
from nia.workers.topics.vectors import nearest, strongest, top_products, unit_rows

NEIGHBOURS = 10
TERMS_FOR_NEIGHBOURS = 32
"""The search grows with the square of this, and more finds no better topics."""
RECIPES = {"stories": (8, 60, 6), "kinds": (5, 200, 15)}
"""The smallest topic, the terms of a centroid, and the rounds that refine it."""
ONE_KIND = 0.5
"""The cosine from which two topics are one kind. Lower gives a scan fewer and broader rows."""
MOST_CLUSTERED = 50_000
"""The neighbour search grows faster than the corpus, so a larger one is sampled evenly in time."""


def fit(corpus: Corpus, method: Method) -> Found:
    return Found(clusters(corpus.vectors, method))


def clusters(vectors: Matrix, method: Method) -> Matrix:
    """Their centroids."""
    usual, terms, rounds = RECIPES[method.view]
    vectors = vectors[:: max(-(-vectors.shape[0] // MOST_CLUSTERED), 1)]
    smallest = method.min_size or int(np.clip(vectors.shape[0] // 10, 2, usual))
    topics = _dense_regions(unit_rows(strongest(vectors, TERMS_FOR_NEIGHBOURS)), smallest)
    for _ in range(rounds - 1):
        topics = nearest(vectors, centroids_of(vectors, topics, terms))
    centroids = centroids_of(vectors, topics, terms)
    if method.view == "kinds" and centroids.shape[0] > 1:  # one kind is put in many ways
        topics = np.append(_alike(centroids), -1)[topics]
        centroids = centroids_of(
            vectors, nearest(vectors, centroids_of(vectors, topics, terms)), terms
        )
    return centroids


def _alike(centroids: Matrix) -> NDArray[np.int64]:
    from scipy.cluster import hierarchy

    distances = 1 - (centroids @ centroids.T).toarray()[np.triu_indices(centroids.shape[0], 1)]
    tree = hierarchy.linkage(distances.clip(0), "average")
    return np.asarray(hierarchy.fcluster(tree, 1 - ONE_KIND, "distance") - 1)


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
    roots = np.array([root(node) for node in range(count)], int)
    grown = np.array(size)[roots] >= smallest
    regions = np.full(count, -1)
    regions[grown] = np.unique(roots[grown], return_inverse=True)[1]
    return regions
