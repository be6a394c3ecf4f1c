"""What a method is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nia.contracts.errors import InputError
from nia.workers.text.terms import Counts, Matrix
from nia.workers.topics.space import Space
from nia.workers.topics.vectors import Labels, columns_by_row, strongest, sum_by_group, unit_rows

Embeddings = NDArray[np.float32]
UMAP_SETTINGS = {
    "n_components": 5,
    "metric": "cosine",
    "random_state": 0,
    "n_jobs": 1,
    "init": "pca",  # the spectral start differs from run to run: no seed reaches ARPACK's restarts
}
FEWEST_TO_EMBED = 50
TERMS_A_CLUSTER = 60
"""Of the centroid that stands for a cluster of embeddings."""
WORDS_A_MIXTURE = 400
"""A topic's other words are left out. More makes assigning slower, and changes little."""


@dataclass(frozen=True)
class Corpus:
    counts: Counts
    space: Space
    embeddings: Callable[[], Embeddings]
    """The articles', for a neural method."""
    encode: Callable[[Sequence[str]], Embeddings]

    @cached_property
    def vectors(self) -> Matrix:
        return self.space.vectors(self.counts)

    @cached_property
    def words(self) -> list[str]:
        """For each column of `vectors`."""
        return self.space.spelt(self.counts)

    def bags(self) -> list[str]:
        """Each article's strongest words, for a library that wants texts."""
        rows = columns_by_row(self.vectors)
        return [" ".join(self.words[column] for column in row) for row in rows]

    def need(self, articles: int, purpose: str) -> None:
        if (count := np.count_nonzero(np.diff(self.vectors.indptr))) < articles:
            raise InputError(
                f"Too little news for {purpose}: it needs {articles:,} articles that share words, "
                f"and there are {count:,}. Bring more, or use the method fast."
            )


class Found(NamedTuple):
    centroids: Matrix
    prior: float = 0
    words: Sequence[Sequence[str]] = ()
    """The method's own top words for each topic, if it has any."""
    names: Sequence[str] = ()
    """Of the first topics, which also keep their order."""


def centroids_of(vectors: Matrix, groups: Labels, terms: int) -> Matrix:
    count = int(groups.max(initial=-1)) + 1
    return unit_rows(strongest(sum_by_group(groups, vectors, count), terms))


def mixture(weights: NDArray[np.floating], prior: float, corpus: Corpus) -> Found:
    """From each topic's weight on each column."""
    chances = weights / weights.sum(1, keepdims=True).clip(1e-12)
    # What a topic has no more of than of its rarest word is only the prior.
    centroids = strongest(
        Matrix(chances * (chances > chances.min(1, keepdims=True))), WORDS_A_MIXTURE
    )
    rows = columns_by_row(centroids)
    return Found(centroids, prior, [[corpus.words[column] for column in row[:10]] for row in rows])
