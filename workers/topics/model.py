"""A fitted topic model: plain arrays, whatever method found it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nia.workers.text.terms import (
    Counts,
    Matrix,
    pack_matrix,
    pack_terms,
    unpack_matrix,
    unpack_terms,
)
from nia.workers.topics.vectors import article_vectors, top_products, weighted_counts

LEAST_SIMILARITY = 0.1
"""An article less like every topic has none. Higher gives purer topics and more outliers."""


@dataclass(frozen=True)
class TopicModel:
    terms: list[str]
    weights: NDArray[np.float32]
    centroids: Matrix

    def assign(self, counts: Counts) -> NDArray[np.int64]:
        """Each article's topic, or -1. It depends on nothing but that article."""
        known = self._columns
        columns = np.array([known.get(term, -1) for term in counts.terms], np.int32)
        weighted = weighted_counts(counts)[:, columns >= 0]
        columns = columns[columns >= 0]
        ours = Matrix(
            (weighted.data, columns[weighted.indices], weighted.indptr),
            (weighted.shape[0], len(known)),
        )
        return nearest(article_vectors(ours, self.weights), self.centroids)

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.terms)}

    def to_arrays(self) -> dict[str, Any]:
        return {"terms": pack_terms(self.terms), "weights": self.weights} | pack_matrix(
            "centroids", self.centroids
        )

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray[Any]]) -> Self:
        return cls(
            unpack_terms(arrays["terms"]), arrays["weights"], unpack_matrix("centroids", arrays)
        )


def nearest(vectors: Matrix, centroids: Matrix) -> NDArray[np.int64]:
    best = top_products(vectors, Matrix(centroids.T), 1, above=LEAST_SIMILARITY)
    topics = np.full(vectors.shape[0], -1)
    topics[np.diff(best.indptr) > 0] = best.indices
    return topics
