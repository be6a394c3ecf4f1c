"""RoBERTa, fine-tuned on the public sets. It is too slow to serve, but good to learn from."""

import random
from collections import defaultdict
from pathlib import Path

from nia.workers.sentiment.labelled import Example
from nia.workers.sentiment.models.base import certain
from nia.workers.sentiment.models.transformer import fine_tuned
from nia.workers.sentiment.recipe.patterns import written
from nia.workers.sentiment.texts import read_texts

BASE = "FacebookAI/roberta-large"
EPOCHS = 3


def teach(examples: list[Example], folder: Path) -> None:
    chance = random.Random(0)
    examples = [*examples, *whole_texts(examples)[::5], *patterned(6, 18, chance)]
    passages = [group[0] for group in read_texts(examples)]
    fine_tuned(BASE, passages, certain([e.label for e in examples]), EPOCHS).save(folder)


def whole_texts(examples: list[Example]) -> list[Example]:
    """Where a text is equally good for all its companies, that is also its tone as a whole."""
    labels = defaultdict(set)
    for example in examples:
        if example.target:
            labels[example.text].add(example.label)
    return [Example(text, "", min(tones)) for text, tones in labels.items() if len(tones) == 1]


def patterned(events: int, reports: int, chance: random.Random) -> list[Example]:
    """So many copies of each pattern. Some lose their target, and stand as whole texts."""
    legal, told = list(written("events", events, chance)), list(written("reports", reports, chance))
    # A story's own tone is bad whoever brings the suit, so only the bad ones stand whole.
    whole = [e._replace(target="") for e in legal[::2] if e.label == "negative"]
    return [*legal, *whole, *(e._replace(target=e.target * (chance.random() < 0.5)) for e in told)]
