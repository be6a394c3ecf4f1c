"""Make the built-in model: `python -m nia.workers.sentiment.recipe DATA WORK WEIGHTS`.

It learns from the training splits, and is calibrated on the validation splits. The teacher is kept
in the folder `WORK`, and is not trained again while it is there.
"""

import sys
from pathlib import Path

from nia.contracts.sentiment import TRAINED_ON
from nia.workers.sentiment.labelled import fingerprints
from nia.workers.sentiment.recipe.datasets import public_sets
from nia.workers.sentiment.recipe.student import lessons, study, taught
from nia.workers.sentiment.recipe.teacher import teach


def make(data: Path, work: Path, weights: Path) -> None:
    sets = public_sets(data).values()
    training, validation = (
        [e for s in sets for e in s[split]] for split in ("train", "validation")
    )
    if not (teacher := work / "teacher").exists():
        teach(training, teacher)
    texts = lessons(training)
    study(texts, taught(texts["text"].tolist(), teacher), validation, weights)
    known = sorted(set(fingerprints(example.text for example in training)))
    weights.with_name(TRAINED_ON).write_text(" ".join(known))


if __name__ == "__main__":
    make(*map(Path, sys.argv[1:]))
