"""Counts of single words and of bigrams, for building dictionaries."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from nia.contracts.errors import InputError
from nia.workers.text.stop_words import STOP_WORDS
from nia.workers.text.words import Ints, Text, Words


class Grams(NamedTuple):
    words: Words
    keys: Ints
    """Of each column: its first word's id and, in the high bits, one more than its second's."""
    counts: Any
    """Sparse, with a row a sentence."""

    def term(self, column: int) -> str:
        second, first = divmod(int(self.keys[column]), 1 << 32)
        return " ".join(self.words.encoded[0][at] for at in (first, second - 1) if at >= 0)

    def by(self, groups: Ints) -> Any:
        """A row for each group, which is given for each document."""
        rows = groups[self.words.document(np.flatnonzero(np.diff(self.words.sentence, prepend=-1)))]
        shape = (groups.max() + 1, len(rows))
        adding = sparse.csr_array(
            (np.ones(len(rows), np.int32), (rows, np.arange(len(rows)))), shape
        )
        return adding @ self.counts

    def best(self, scores: Ints, top: int) -> dict[str, float]:
        """Of those that score above zero."""
        chosen = np.flatnonzero(scores > 0)
        chosen = chosen[np.argsort(-scores[chosen], kind="stable")[:top]]
        return {self.term(column): float(scores[column]) for column in chosen.tolist()}


def is_content(word: str) -> bool:
    return len(word) > 1 and word[0].isalpha() and word not in STOP_WORDS and "'" not in word


def grams_of(texts: Sequence[Text], length: int | None) -> Grams:
    """Terms of that many words, or of one and two. None has a number or a stop word."""
    if not len((words := Words(texts)).array):
        raise InputError("The texts have no words.")
    is_kept, ids = words.looked_up(is_content, bool), words.encoded[1].astype(np.int64)
    single = np.flatnonzero(is_kept & (length != 2))
    paired = is_kept[:-1] & is_kept[1:] & (words.sentence[:-1] == words.sentence[1:])
    double = np.flatnonzero(paired & (length != 1))
    found = np.concatenate([ids[single], ids[double] | (ids[double + 1] + 1) << 32])
    keys, columns = np.unique(found, return_inverse=True)
    rows = words.sentence[np.concatenate([single, double])]
    cells = np.ones(len(rows), np.int32), (rows, columns.astype(np.int32))
    return Grams(words, keys, sparse.csr_array(cells, (words.sentence[-1] + 1, len(keys))))
