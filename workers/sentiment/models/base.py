"""What every sentiment model is."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from nia.workers.sentiment.passages import LABELS, Passage

Chances = NDArray[np.float64]
"""A row for each text, and a column for each of `LABELS`."""


class Model(Protocol):
    reads_whole: bool = False
    """A long text with no target is one passage, and is not read as an article is."""

    def __call__(self, passages: Sequence[Passage]) -> Chances: ...


class Tone(NamedTuple):
    label: str
    score: float
    """The probability of positive, less that of negative."""


def chances_of(model: Model, groups: Sequence[Sequence[Passage]]) -> Chances:
    """For each group, the weighted mean of its passages'. One with none is neutral."""
    distinct = list({p[:2]: p for group in groups for p in group}.values())
    found = dict(zip((p[:2] for p in distinct), model(distinct) if distinct else (), strict=True))
    means = [
        sum(p.weight * found[p[:2]] for p in group) / sum(p.weight for p in group)
        if group
        else (0, 1, 0)
        for group in groups
    ]
    return np.array(means, float).reshape(-1, len(LABELS))


def tones(model: Model, groups: Sequence[Sequence[Passage]]) -> list[Tone]:
    return [
        Tone(LABELS[row.argmax()], round(float(row[2] - row[0]), 4))
        for row in chances_of(model, groups)
    ]


def softmax(logits: NDArray[np.floating]) -> Chances:
    odds = np.exp(logits.astype(float) - logits.max(1, keepdims=True))
    return np.asarray(odds / odds.sum(1, keepdims=True))


def certain(labels: Sequence[str]) -> Chances:
    return np.asarray(np.array(labels)[:, None] == np.array(LABELS), float)
