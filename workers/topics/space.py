"""The two views of an article: all of its words, or only those that say what happened."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from nia.workers.text.terms import Counts, Matrix, stem
from nia.workers.topics.vectors import (
    Labels,
    inverse_frequency,
    scale_columns,
    strongest,
    sum_by_group,
    unit_rows,
)

TERMS_A_STORY, TERMS_A_KIND = 48, 100
"""How many of its terms stand for an article. A kind shows in many weak ones."""


@dataclass(frozen=True)
class Space:
    terms: list[str]
    columns: NDArray[np.int32]
    """Each term's. Forms of one word may share one."""
    weights: NDArray[np.float32]
    """Each column's."""
    most: int

    def folded(self, counts: Counts, matrix: Matrix) -> Matrix:
        """From the columns of `counts` to ours."""
        known = self._columns
        columns = np.array([known.get(term, -1) for term in counts.terms], np.int32)
        rows = np.flatnonzero(columns >= 0).astype(np.int32)
        shape = len(columns), len(self.weights)
        fold = Matrix((np.ones(len(rows), np.float32), (rows, columns[rows])), shape)
        return Matrix(matrix @ fold)

    def weighted(self, counts: Counts) -> Matrix:
        """Damped counts that lean on the headline and the lead."""
        weighted = self.folded(counts, counts.body + 5 * counts.title + 3 * counts.lead)
        weighted.sort_indices()  # so that ties fall alike, whatever else is in the batch
        weighted.data = 1 + np.log(weighted.data)
        return weighted

    def vectors(self, counts: Counts) -> Matrix:
        return unit_rows(strongest(scale_columns(self.weighted(counts), self.weights), self.most))

    def spelt(self, counts: Counts) -> list[str]:
        """Each column's commonest term."""
        uses = dict(zip(counts.terms, (counts.title + counts.body).sum(0).tolist(), strict=True))
        commonest = {self._columns[t]: t for t in sorted(self.terms, key=lambda t: uses.get(t, 0))}
        return [commonest[column] for column in range(len(self.weights))]

    @cached_property
    def _columns(self) -> dict[str, int]:
        return dict(zip(self.terms, self.columns.tolist(), strict=True))


def stories(counts: Counts) -> Space:
    columns = np.arange(len(counts.terms), dtype=np.int32)
    return Space(
        counts.terms, columns, inverse_frequency(counts.title + counts.body), TERMS_A_STORY
    )


def kinds(counts: Counts, story: Labels) -> Space:
    """No names, and little weight on the words that keep to a few stories, as "tyres" does.

    "Recall" and "profit" turn up in the stories of many companies. A word's spread is the number of
    stories that it is used in, against the number that as many articles drawn at random would be.
    """
    terms = [spelling for spelling in counts.spellings if spelling.islower()]
    stems, columns = np.unique(np.array(list(map(stem, terms)), str), return_inverse=True)
    plain = Space(terms, columns.astype(np.int32), np.ones(len(stems), np.float32), TERMS_A_KIND)
    weighted = plain.weighted(counts)
    weights = inverse_frequency(weighted, fewest=int(np.clip(len(story) // 200, 2, 5)))
    if story.max(initial=-1) > 0:
        by_story = Matrix(sum_by_group(story, weighted, int(story.max()) + 1).T)
        articles = np.bincount(weighted.indices, minlength=len(stems)).clip(1)
        by_chance = 1 / (1 / articles + 1 / _effective(Matrix([np.bincount(story[story >= 0])])))
        weights *= np.sqrt((_effective(by_story) / by_chance).clip(0, 1)).astype(np.float32)
    return Space(terms, plain.columns, weights, TERMS_A_KIND)


def _effective(matrix: Matrix) -> NDArray[np.float64]:
    """For each row, the number of equal entries that would have its entropy."""
    totals = matrix.sum(1).clip(1e-9)
    logs = Matrix((matrix.data * np.log(matrix.data), matrix.indices, matrix.indptr), matrix.shape)
    return np.asarray(totals * np.exp(-logs.sum(1) / totals))
