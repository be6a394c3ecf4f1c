"""Dictionaries from texts whose theme is known."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from nia.contracts.errors import InputError
from nia.contracts.exposure import Building
from nia.workers.exposure.dictionary import Themes
from nia.workers.exposure.grams import Grams, grams_of
from nia.workers.text.words import Ints, Text

BOILERPLATE = 0.9
"""A term in a larger share of the corpus's documents is dropped (Andreicovici et al., 2020)."""


def tfidf(texts: Sequence[Text], classes: Sequence[str], how: Building) -> Themes:
    """A term's share of a class, times the log of the classes over those that have the term."""
    groups, names = pd.factorize(pd.Series(classes).str.lower().replace("", None))
    if len(names) < 2 or len(names) > 100:
        raise InputError(
            f"The texts have {len(names)} classes, and need 2 to 100: give a column `class`, "
            "or a file for each."
        )
    grams = grams_of(texts, how.length)
    counts = grams.by(groups + 1)[1:]
    idf = np.log(len(names) / _holders(counts).clip(1))
    return {name: grams.best(_shares(counts, at) * idf, how.top) for at, name in enumerate(names)}


def shared(libraries: Sequence[Sequence[Text]], corpus: Sequence[Text], how: Building) -> Themes:
    """The terms in the top of every library, by their share of it and their IDF in the corpus."""
    grams, counts, holders = _counted(libraries, corpus, how)
    idf = np.log(len(corpus) / holders.clip(1)) * (holders > 0)
    first, *rest = (grams.best(_shares(counts, at) * idf, how.top) for at in range(len(libraries)))
    return {"": {term: 1 for term in first if all(term in other for other in rest)}}


def difference(
    library: Sequence[Text], others: Sequence[Text], corpus: Sequence[Text], how: Building
) -> Themes:
    """The library's terms that the others lack. A weight is the term's share of the library."""
    grams, counts, holders = _counted([library, others], corpus, how)
    is_own = (_shares(counts, 1) == 0) & (holders <= BOILERPLATE * len(corpus))
    return {"": grams.best(_shares(counts, 0) * is_own, how.top)}


def _counted(
    libraries: Sequence[Sequence[Text]], corpus: Sequence[Text], how: Building
) -> tuple[Grams, Any, Ints]:
    """A row of counts for each library; and how many of the corpus's documents have each term."""
    groups = np.arange(len(libraries)).repeat(list(map(len, libraries)))
    grams = grams_of([text for texts in (*libraries, corpus) for text in texts], how.length)
    counts = grams.by(np.append(groups, len(libraries) + np.arange(len(corpus))))
    return grams, counts[: len(libraries)], _holders(counts[len(libraries) :])


def _holders(counts: Any) -> Ints:
    return np.bincount(counts.indices, minlength=counts.shape[1])


def _shares(counts: Any, row: int) -> Ints:
    own = counts[[row]].toarray()[0]
    return np.asarray(own / max(own.sum(), 1))
