"""Counts or TF-IDF into a soft vote of classical learners. A model is kept as arrays and JSON."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from nia.contracts.errors import InputError
from nia.contracts.sentiment import CLASSICAL, Recipe
from nia.infra.extras import extra
from nia.workers.sentiment.models.base import Chances, Model, softmax
from nia.workers.sentiment.passages import LABELS, Passage

FORMAT = 1
BOOSTERS = {"xgboost": ("XGBClassifier", "ubj"), "catboost": ("CatBoostClassifier", "cbm")}
BOOSTED_TERMS = 3000
"""The commonest. Trees gain nothing from rarer ones, and slow down with each."""


def counter(**settings: Any) -> Any:
    return CountVectorizer(
        ngram_range=(1, 2), token_pattern=r"\w\w+|%", dtype=np.float32, **settings
    )


def booster(name: str, **settings: Any) -> Any:
    return getattr(extra(name), BOOSTERS[name][0])(**settings)


@dataclass
class Classical(Model):
    recipe: Recipe
    terms: list[str]
    """The commonest first."""
    weights: NDArray[np.float32]
    """Each term's inverse document frequency."""
    classes: list[str]
    members: dict[str, Any]
    """A booster; or a linear learner's matrix, with its intercepts as the last row."""

    def __post_init__(self) -> None:
        self.counter = counter(vocabulary=self.terms)

    def features(self, passages: Sequence[Passage]) -> Any:
        counts = self.counter.transform([passage.hidden for passage in passages])
        if self.recipe.features == "counts":
            return counts
        counts.data = (1 + np.log(counts.data)) * self.weights[counts.indices]
        return sparse.csr_matrix(normalize(counts))

    def __call__(self, passages: Sequence[Passage]) -> Chances:
        features, chances = self.features(passages), np.zeros((len(passages), len(LABELS)))
        for name, member in self.members.items():
            if name in BOOSTERS:
                own = member.predict_proba(features[:, :BOOSTED_TERMS])
            else:
                own = softmax(features @ member[:-1] + member[-1])
            chances[:, list(map(LABELS.index, self.classes))] += own
        return chances / len(self.members)

    def save(self, folder: Path) -> None:
        described = {"format": FORMAT, "recipe": self.recipe.model_dump(), "classes": self.classes}
        (folder / CLASSICAL).write_text(json.dumps(described | {"terms": self.terms}))
        linear = {name: member for name, member in self.members.items() if name not in BOOSTERS}
        np.savez_compressed(
            folder / "arrays.npz", allow_pickle=False, weights=self.weights, **linear
        )
        for name in self.members.keys() & BOOSTERS:
            self.members[name].save_model(str(_file(folder, name)))

    @classmethod
    def load(cls, folder: Path) -> Self:
        described = json.loads((folder / CLASSICAL).read_bytes())
        if described["format"] != FORMAT:
            raise InputError("it was trained by a later version of nia")
        recipe = Recipe.model_validate(described["recipe"])
        arrays = dict(np.load(folder / "arrays.npz", allow_pickle=False))
        members = {
            name: booster(name) if name in BOOSTERS else arrays[name] for name in recipe.learners
        }
        for name in members.keys() & BOOSTERS:
            members[name].load_model(str(_file(folder, name)))
        return cls(
            recipe,
            described["terms"],
            arrays["weights"],
            described["classes"],
            dict(members.items()),
        )


def _file(folder: Path, name: str) -> Path:
    return folder / f"{name}.{BOOSTERS[name][1]}"
