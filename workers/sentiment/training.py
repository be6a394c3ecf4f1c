"""A recipe and labelled texts in, a model out."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from nia.contracts.errors import InputError
from nia.contracts.requests import Upload
from nia.contracts.sentiment import Reading, Recipe
from nia.infra.artefacts import Artefacts
from nia.workers.sentiment.labelled import Example, read_labelled, wording
from nia.workers.sentiment.models.base import Model, certain
from nia.workers.sentiment.texts import read_texts

FEWEST, MOST = 10, 1_000_000
"""Different texts of each label, and texts in all."""
LEAST_SEEN = 5000
"""A transformer needs about this many passages to settle, so few texts get more epochs."""


class Trained(Model, Protocol):
    def save(self, folder: Path) -> None: ...


def examples_in(files: Sequence[Upload], reading: Reading, artefacts: Artefacts) -> list[Example]:
    """An example that several files hold, as PhraseBank's do, counts once."""
    found = (read_labelled(file.name, artefacts.get(file.key), reading) for file in files)
    examples = list(dict.fromkeys(example for some in found for example in some))
    if len(examples) > MOST:
        raise InputError(f"There are {len(examples):,} labelled texts. Take a sample of {MOST:,}.")
    return examples


def check(examples: Sequence[Example]) -> None:
    counts = Counter(label for _, label in {(wording(e.text), e.label) for e in examples})
    if len(counts) < 2 or min(counts.values()) < FEWEST:
        have = ", ".join(f"{count:,} {label}" for label, count in sorted(counts.items()))
        raise InputError(
            f"Training needs two labels or more, with {FEWEST} different texts for each. "
            f"The texts to train on have: {have or 'none'}."
        )


def train(recipe: Recipe, examples: Sequence[Example]) -> Trained:
    """Each passage of a long text learns that text's label."""
    check(examples)
    groups = read_texts(examples)
    passages = [passage for group in groups for passage in group]
    labels = [e.label for e, group in zip(examples, groups, strict=True) for _ in group]
    if recipe.base:
        from nia.workers.sentiment.models.transformer import fine_tuned

        epochs = recipe.epochs or min(max(LEAST_SEEN // len(passages), 3), 10)
        return fine_tuned(recipe.base, passages, certain(labels), epochs)
    from nia.workers.sentiment.learning import learn

    return learn(recipe, passages, labels)
