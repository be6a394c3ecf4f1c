"""How topics lie to each other: their tree, their communities, and a map."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.sparse import safely_cast_index_arrays
from scipy.spatial.distance import squareform

from nia.workers.text.terms import Matrix


class Layout(NamedTuple):
    tree: NDArray[np.float64]
    """As scipy's `linkage` gives it."""
    communities: NDArray[np.intp]
    """Numbered from 0, by their number of topics."""
    places: NDArray[np.float64]


def lay_out(words: Matrix) -> Layout:
    """Average linkage on the L1 distance between the topics' distributions over words."""
    from sklearn.manifold import TSNE
    from sklearn.metrics.pairwise import manhattan_distances
    from sklearn.preprocessing import normalize

    if (count := words.shape[0]) < 2:
        return Layout(np.empty((0, 4)), np.zeros(count, np.intp), np.zeros((count, 2)))
    shares = normalize(words.astype(float), "l1")
    shares.indices, shares.indptr = safely_cast_index_arrays(shares)  # it takes only int32
    distances = manhattan_distances(shares)
    tree = hierarchy.linkage(squareform(distances, checks=False), "average")
    # One height would give a giant and many strays, so each branch is cut where it is small enough.
    cut = (
        hierarchy.fcluster(
            tree, max(1.5 * np.sqrt(count), 2), "monocrit", monocrit=tree[:, 3].copy()
        )
        - 1
    )
    by_size = np.argsort(np.argsort(-np.bincount(cut), kind="stable"))
    neighbours = min(10, (count - 1) / 3)
    places = TSNE(perplexity=neighbours, metric="precomputed", init="random", random_state=0)
    return Layout(tree, by_size[cut], places.fit_transform(distances).astype(float))
