"""A recipe and labelled texts in, a model out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from nia.contracts.sentiment import Recipe
from nia.workers.sentiment.labelled import Example, check
from nia.workers.sentiment.models.base import Model, certain
from nia.workers.sentiment.texts import read_texts

LEAST_SEEN = 5000
"""A transformer needs about this many passages to settle, so few texts get more epochs."""


class Trained(Model, Protocol):
    def save(self, folder: Path) -> None: ...


def train(recipe: Recipe, examples: Sequence[Example]) -> Trained:
    """Each passage of a long text learns that text's label."""
    check(examples)
    groups = read_texts(examples)
    passages = [passage for group in groups for passage in group]
    labels = [e.label for e, group in zip(examples, groups, strict=True) for _ in group]
    if recipe.base:
        from nia.workers.sentiment.models.transformer import fine_tuned

        epochs = recipe.epochs or min(max(LEAST_SEEN // len(passages), 3), 30)
        return fine_tuned(recipe.base, passages, certain(labels), epochs)
    from nia.workers.sentiment.learning import learn

    return learn(recipe, passages, labels)
