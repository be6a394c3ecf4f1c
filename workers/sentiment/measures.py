"""How well a model's chances match the labels. Each measure takes many resamples at once."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from nia.workers.sentiment.models.base import Chances

Array = NDArray[np.float64]
Classes = NDArray[np.intp]
RESAMPLES = 1000
BINS = 10


def resamples(groups: Classes) -> Iterator[Array]:
    """Rows of weights: first the texts as they are, then the bootstrap. Near copies go together."""
    distinct, codes = np.unique(groups, return_inverse=True)
    chance, count = np.random.default_rng(0), len(distinct)
    yield np.ones((1, len(codes)))
    step = max(2_000_000 // len(codes), 1)
    for start in range(0, RESAMPLES, step):
        drawn = chance.integers(count, size=(min(step, RESAMPLES - start), count))
        yield np.array([np.bincount(row, minlength=count) for row in drawn], float)[:, codes]


def confusion(truth: Classes, chances: Chances, weights: Array) -> Array:
    """For each row of weights, the labels down and the guesses across."""
    return _sums(weights, 3 * truth + chances.argmax(1), 9).reshape(-1, 3, 3)


def measures(truth: Classes, chances: Chances, weights: Array) -> dict[str, Array]:
    """Precision, recall, F1 and AUC are plain means over the labels that occur."""
    table = confusion(truth, chances, weights)
    right, real, guessed = table.diagonal(0, 1, 2), table.sum(2), table.sum(1)
    total, occurs = real.sum(1), real > 0
    by_chance, gain = (real * guessed).sum(1), right.sum(1) * total - (real * guessed).sum(1)
    spreads = (total**2 - (real**2).sum(1)) * (total**2 - (guessed**2).sum(1))
    f1 = _ratio(2 * right, real + guessed)
    areas = np.column_stack([_area(truth == at, chances[:, at], weights) for at in range(3)])
    return {
        "accuracy": right.sum(1) / total,
        "precision": _ratio(right, guessed).mean(1, where=occurs),
        "recall": _ratio(right, real).mean(1, where=occurs),
        "f1": f1.mean(1, where=occurs),
        "weighted_f1": (f1 * real).sum(1) / total,
        "mcc": _ratio(gain, np.sqrt(spreads)),
        "kappa": _ratio(gain, total**2 - by_chance),
        "auc": areas.mean(1, where=occurs),
        "ece": _calibration_error(truth, chances, weights),
    }


def _area(is_it: NDArray[np.bool_], scores: Array, weights: Array) -> Array:
    """Under the ROC curve: the chance that a text of the label outscores another, ties halved."""
    levels, ranks = np.unique(scores, return_inverse=True)
    both = _sums(weights, 2 * ranks + is_it, 2 * len(levels))
    others, own = both[:, ::2], both[:, 1::2]
    pairs = own.sum(1) * others.sum(1)
    return np.where(pairs, _ratio((own * (others.cumsum(1) - others / 2)).sum(1), pairs), 0.5)


def _calibration_error(truth: Classes, chances: Chances, weights: Array) -> Array:
    """The mean gap between confidence and accuracy, in bins of confidence (Guo et al., 2017)."""
    confidence = chances.max(1)
    bins = np.minimum((confidence * BINS).astype(np.intp), BINS - 1)
    gaps = _sums(weights * ((chances.argmax(1) == truth) - confidence), bins, BINS)
    return np.asarray(np.abs(gaps).sum(1) / weights.sum(1))


def _sums(weights: Array, cells: Classes, count: int) -> Array:
    members = sparse.csr_array(
        (np.ones(len(cells)), (np.arange(len(cells)), cells)), (len(cells), count)
    )
    return np.asarray(weights @ members)


def _ratio(top: Array, bottom: Array) -> Array:
    return np.asarray(np.divide(top, bottom, np.zeros(top.shape), where=bottom > 0))
