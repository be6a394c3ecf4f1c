"""Stored articles, as the topic models and `about` see them."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nia.infra.store import Store
from nia.workers.text.encoder import encoder
from nia.workers.text.sentences import story
from nia.workers.text.terms import Counts, count_terms
from nia.workers.topics.about import HEADLINE_TOKENS, Matcher, Scores


def counted(batches: Iterable[Sequence[Any]]) -> tuple[Counts, list[str]]:
    """The terms and the headline of each row, which has a `title` and a `body`."""
    headlines: list[str] = []

    def split(batch: Sequence[Any]) -> tuple[list[str], list[str]]:
        headlines.extend(row.title or row.body[:300] for row in batch)
        return [row.title for row in batch], [story(row.body) for row in batch]

    return count_terms(map(split, batches)), headlines


def encode_headlines(headlines: Sequence[str]) -> NDArray[np.float32]:
    return encoder()(headlines, HEADLINE_TOKENS)


def later_scores(store: Store, key: str, phrase: str, batches: Iterable[Sequence[Any]]) -> Scores:
    """Judge articles by what the phrase came to mean on other ones."""
    return _matcher(store, key).scores(phrase, *counted(batches), encode_headlines)


@lru_cache(maxsize=16)
def _matcher(store: Store, key: str) -> Matcher:
    return Matcher(**store.artefacts.get_arrays(store.product(key)))
