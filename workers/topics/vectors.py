"""Operations on sparse vectors, one row an article or a topic."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn

from nia.workers.text.terms import Matrix

Labels = NDArray[np.int64]
LEAST_SIMILARITY = 0.1
"""An article less like every topic has none. Higher gives purer topics and more outliers."""


def inverse_frequency(weighted: Matrix, fewest: ArrayLike = 2) -> NDArray[np.float32]:
    """Zero for a term in under `fewest` articles: a term that only one has joins it to none."""
    frequency = np.bincount(weighted.indices, minlength=weighted.shape[1])
    weights = np.log((1 + weighted.shape[0]) / np.maximum(frequency, 1))
    return np.where(frequency >= np.asarray(fewest), weights, 0).astype(np.float32)


def scale_columns(matrix: Matrix, weights: NDArray[np.floating]) -> Matrix:
    return Matrix(
        (matrix.data * weights[matrix.indices], matrix.indices, matrix.indptr), matrix.shape
    )


def columns_by_row(matrix: Matrix) -> Iterator[list[int]]:
    """The columns of each row's entries, in their stored order."""
    return (row.tolist() for row in np.split(matrix.indices, matrix.indptr[1:-1]))


def unit_rows(matrix: Matrix) -> Matrix:
    lengths = np.sqrt(matrix.power(2).sum(1)).clip(1e-12)
    data = matrix.data / np.repeat(lengths, np.diff(matrix.indptr))
    return Matrix((data, matrix.indices, matrix.indptr), matrix.shape)


def top_products(left: Matrix, right: Matrix, count: int, above: float = 0.0) -> Matrix:
    """The largest entries in each row of a product, largest first. No row affects another."""
    operands = (sparse.csr_matrix(side, dtype=np.float32) for side in (left, right))
    return Matrix(
        sp_matmul_topn(*operands, max(min(count, right.shape[1]), 1), threshold=above, sort=True)
    )


def strongest(matrix: Matrix, count: int) -> Matrix:
    return top_products(matrix, Matrix(sparse.eye_array(matrix.shape[1])), count)


def sum_by_group(groups: NDArray[np.int64], matrix: Matrix, count: int) -> Matrix:
    """One row for each group from 0. Rows of group -1 are left out."""
    rows = np.flatnonzero(groups >= 0)
    membership = Matrix(
        (np.ones(len(rows), np.float32), (groups[rows], rows)), (count, len(groups))
    )
    return Matrix(membership @ matrix)


def nearest(vectors: Matrix, centroids: Matrix) -> Labels:
    best = top_products(vectors, Matrix(centroids.T), 1, above=LEAST_SIMILARITY)
    topics = np.full(vectors.shape[0], -1)
    topics[np.diff(best.indptr) > 0] = best.indices
    return topics
