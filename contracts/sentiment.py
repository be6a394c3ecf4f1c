"""Which model scores tone, and how users train and compare their own."""

import re
from typing import Annotated, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from nia.contracts.base import Contract
from nia.contracts.errors import InputError
from nia.contracts.fields import AnyCase, Text
from nia.contracts.stream import Label

BUILT_IN, LEXICON = "built-in", "lexicon"
TRAINED_ON = "trained_on.txt"
"""In a model's folder: a hash of each text that it learnt from."""
CLASSICAL = "classical.json"
"""The file that marks a classical model's folder."""
SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
Learner = Literal["logistic", "svm", "ridge", "xgboost", "catboost"]
_SPELLINGS = {
    "negative": "neg(ative)?|bearish|bad|down",
    "neutral": "neu(tral)?|mixed",
    "positive": "pos(itive)?|bullish|good|up",
}
_DEGREE = r"(?:(?:very|strong(?:ly)?|mild(?:ly)?|moderate(?:ly)?|slightly|somewhat)[ _-])?"


def label_of(word: object) -> str | None:
    """Ours, for a model's or a file's own word."""
    word = str(word).strip().lower()
    return next(
        (ours for ours, s in _SPELLINGS.items() if re.fullmatch(f"{_DEGREE}({s})", word)), None
    )


def _labels(given: object) -> object:
    words = re.split(r"[,;\s]+", given.strip()) if isinstance(given, str) else given
    return [label_of(word) or word for word in words] if isinstance(words, list | tuple) else words


Labels = Annotated[tuple[Label, ...], BeforeValidator(_labels)]
"""What a model's outputs, or a file's numbers, mean: the first is for 0."""


class Reading(Contract):
    """How a file's numbers become labels."""

    labels: Labels = ()
    cutoffs: tuple[float, float] | None = None
    """A score under the first is negative, and one over the second positive."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.cutoffs and not self.cutoffs[0] <= self.cutoffs[1]:
            raise ValueError("give the lower cut-off first")
        return self


class Recipe(Contract):
    """A model to train: a transformer, or else a soft vote of learners."""

    learners: tuple[Learner, ...] = ()
    features: Annotated[Literal["tfidf", "counts"], AnyCase] = "tfidf"
    smote: bool = False
    base: Text | None = None
    epochs: int | None = Field(default=None, ge=1, le=100)

    @classmethod
    def parse(cls, words: str) -> Self | None:
        """From `counts+smote+svm+ridge` or `transformer:NAME`. None for a model's own name."""
        kind, _, base = words.strip().partition(":")
        if kind.lower() == "transformer":
            return cls(base=base.strip() or SMALL_ENCODER)
        parts = [part.replace("-", "") for part in re.split(r"\s*[+,]\s*", words.strip().lower())]
        known = (*get_args(Learner), "tfidf", "counts", "smote")
        if set(parts).isdisjoint(known):
            return None
        if unknown := [part for part in parts if part not in known]:
            raise InputError(f"{words}: {unknown[0]!r} is none of {', '.join(known)}.")
        if {"tfidf", "counts"} <= set(parts):
            raise InputError(f"{words}: choose one of tfidf and counts.")
        learners = [name for name in get_args(Learner) if name in parts] or ["logistic"]
        features = "counts" if "counts" in parts else "tfidf"
        return cls.model_validate(
            {"learners": learners, "features": features, "smote": "smote" in parts}
        )

    @property
    def is_neural(self) -> bool:
        return bool(self.base)

    def __str__(self) -> str:
        if self.base:
            return f"transformer:{self.base}"
        return "+".join([self.features, *["smote"] * self.smote, *self.learners])
