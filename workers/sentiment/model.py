"""The built-in model: a tone for each group of weighted passages."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import safe_open

from nia.workers.sentiment.passages import LABELS
from nia.workers.text.encoder import encoder
from nia.workers.text.models import digest

WEIGHTS = Path(__file__).parent / "weights.safetensors"
MAX_TOKENS = 96


class Tone(NamedTuple):
    label: str
    score: float
    """The probability of positive, less that of negative."""


def model_version() -> str:
    return f"minilm-{digest(WEIGHTS)}"


def score(groups: Sequence[Sequence[tuple[str, float]]]) -> list[Tone]:
    texts = list(dict.fromkeys(text for group in groups for text, _ in group))
    head, bias = _head()
    odds = np.exp(encoder(WEIGHTS)(texts, MAX_TOKENS).astype(float) @ head.T + bias)
    probabilities = dict(zip(texts, odds / odds.sum(1, keepdims=True), strict=True))
    tones = []
    for group in groups:
        mean = np.dot(weights := [w for _, w in group], [probabilities[text] for text, _ in group])
        mean /= sum(weights)
        tones.append(Tone(LABELS[mean.argmax()], round(float(mean[2] - mean[0]), 4)))
    return tones


@cache
def _head() -> tuple[Any, Any]:
    with safe_open(WEIGHTS, "np") as weights:
        return weights.get_tensor("head.weight"), weights.get_tensor("head.bias")
