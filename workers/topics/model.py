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
from nia.workers.topics.space import Space
from nia.workers.topics.vectors import Labels, nearest

ROUNDS = 10
"""Of expectation and maximisation. More barely moves an article's proportions."""
ARTICLES_AT_ONCE = 1000


@dataclass(frozen=True)
class TopicModel:
    """What it says of an article depends on nothing but that article."""

    space: Space
    centroids: Matrix
    """A row for each part: its typical article or, in a mixture, its words' probabilities."""
    ids: Labels
    """Each part's topic. Topics that were merged share one."""
    prior: float = 0
    """Above zero, an article is a mixture of the parts, with this Dirichlet prior."""

    def assign(self, counts: Counts) -> Labels:
        """Each article's topic, or -1."""
        return self.topics(self.parts(self.space.vectors(counts)))

    def topics(self, parts: Labels) -> Labels:
        return np.asarray(np.append(self.ids, -1)[parts])

    def parts(self, vectors: Matrix) -> Labels:
        if not self.prior:
            return nearest(vectors, self.centroids)
        starts = range(0, vectors.shape[0], ARTICLES_AT_ONCE)
        shares = (self.shares(vectors[at : at + ARTICLES_AT_ONCE]) for at in starts)
        return np.concatenate(list(map(self.largest, shares)))

    def largest(self, shares: NDArray[np.float64]) -> Labels:
        """Each article's largest part within its largest topic."""
        is_same = self.ids[:, None] == self.ids
        topic = (shares @ is_same).argmax(1) if is_same.sum() > len(self.ids) else shares.argmax(1)
        return np.where(shares.any(1), (shares * is_same[topic]).argmax(1), -1)

    def shares(self, vectors: Matrix) -> NDArray[np.float64]:
        """How much of each article is each part's. They sum to one, or to zero if it has none."""
        count, parts = vectors.shape[0], self.centroids.shape[0]
        if not self.prior:
            return np.asarray(self.parts(vectors)[:, None] == np.arange(parts), float)
        users = self._by_column[vectors.indices]  # for each word of each article, its parts
        word = np.repeat(np.arange(users.shape[0]), np.diff(users.indptr))
        cell = np.repeat(np.arange(count), np.diff(vectors.indptr))[word] * parts + users.indices
        words = np.ones(count * parts)
        for _ in range(ROUNDS):
            chances = users.data * (words[cell] + self.prior)
            words = np.bincount(cell, chances / np.bincount(word, chances)[word], count * parts)
        shares = words.reshape(count, parts)
        return np.asarray(shares / shares.sum(1, keepdims=True).clip(1e-12))

    @cached_property
    def _by_column(self) -> Matrix:
        return Matrix(self.centroids.T)

    def to_arrays(self) -> dict[str, Any]:
        space = {name: getattr(self.space, name) for name in ("columns", "weights", "most")}
        own = {"terms": pack_terms(self.space.terms), "ids": self.ids, "prior": self.prior}
        return space | own | pack_matrix("centroids", self.centroids)

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray[Any]]) -> Self:
        terms = unpack_terms(arrays["terms"])
        space = Space(terms, arrays["columns"], arrays["weights"], int(arrays["most"]))
        return cls(space, unpack_matrix("centroids", arrays), arrays["ids"], float(arrays["prior"]))
