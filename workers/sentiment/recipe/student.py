"""MiniLM, taught by the teacher's chances as well as by the labels (Hinton et al., 2015)."""

import random
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from scipy.optimize import minimize_scalar

from nia.workers.sentiment.fine_tuning import fine_tune
from nia.workers.sentiment.labelled import Example
from nia.workers.sentiment.models.base import Chances, certain, softmax
from nia.workers.sentiment.models.builtin import MAX_TOKENS
from nia.workers.sentiment.models.transformer import Classifier, Transformer
from nia.workers.sentiment.passages import LABELS, Passage
from nia.workers.sentiment.recipe.teacher import patterned, whole_texts
from nia.workers.sentiment.recipe.variants import variants
from nia.workers.sentiment.texts import read_texts
from nia.workers.text.base_model import MeanPooled, save_delta
from nia.workers.text.devices import OnTorch, best_device
from nia.workers.text.encoder import DIMENSIONS, encoder

VARIANTS = 1_000_000
SOFTENING = 2
"""The teacher's logits are divided by it, so that its second choice shows."""
EPOCHS, RATE, BATCH = 3, 6e-4, 512
COPIES = 6
"""Of each labelled text, in an epoch."""


class Student(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.pooled, self.head = MeanPooled(), torch.nn.Linear(DIMENSIONS, len(LABELS))
        # The embeddings are half of the model. Frozen, they need not be shipped.
        self.pooled.bert.embeddings.requires_grad_(False)

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.head(self.pooled(ids, mask))
        return logits


def lessons(examples: list[Example]) -> pd.DataFrame:
    """Each `text`, and its `label` if it has one."""
    chance, labelled = random.Random(0), [*examples, *whole_texts(examples)[::2]]
    rows = dict.fromkeys(islice(variants(examples, chance), VARIANTS), "")
    rows |= zip(_hidden(labelled), (example.label for example in labelled), strict=True)
    return pd.DataFrame(rows.items(), columns=["text", "label"])


def taught(texts: Sequence[str], teacher: Path) -> Chances:
    model = Classifier(Transformer(teacher.name, teacher))
    return softmax(np.log(model([Passage(text, text) for text in texts])) / SOFTENING)


def study(texts: pd.DataFrame, chances: Chances, validation: list[Example], weights: Path) -> None:
    """A labelled text is taught half by its label. A pattern has only its label."""
    has_label = (texts["label"] != "").to_numpy()
    patterns = patterned(20 * COPIES, 100 * COPIES, random.Random(1))
    mixed = (chances + certain(texts["label"].tolist()))[has_label] / 2
    own = certain([example.label for example in patterns]) * 0.91 + 0.03
    labelled = list(texts["text"][has_label]) * COPIES
    read = _tokens([*texts["text"][~has_label], *labelled, *_hidden(patterns)])
    torch.manual_seed(0)
    student, wanted = Student(), np.vstack([chances[~has_label], *[mixed] * COPIES, own])
    fine_tune(student, read, wanted, epochs=EPOCHS, rate=RATE, batch=BATCH)
    logits = OnTorch(student, best_device(), len(LABELS))(_tokens(_hidden(validation)))
    scale = _calibrating(logits, certain([example.label for example in validation]))
    for parameter in student.cpu().head.parameters():
        parameter.data *= scale
    save_delta(student.pooled, student.head, weights)


def _calibrating(logits: np.typing.NDArray[np.float32], truth: Chances) -> float:
    """What to multiply the logits by, so that the labels are likeliest (Guo et al., 2017)."""
    best = minimize_scalar(
        lambda by: -(truth * np.log(softmax(by * logits))).sum(), bounds=(0.2, 5)
    )
    return float(best.x)


def _hidden(examples: Sequence[Example]) -> list[str]:
    return [group[0].hidden for group in read_texts(examples)]


def _tokens(texts: Sequence[str]) -> list[list[int]]:
    return encoder().tokens(texts, MAX_TOKENS)
