"""Texts as one array of words, each in its sentence. None is left out as a stop word."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nia.workers.text.sentences import sentences

Text = tuple[str, str]
"""A title, which may be empty, and a body."""
Ints = NDArray[Any]
CHARACTERS_AT_ONCE = 8_000_000
"""Each batch looks its words up afresh, so larger ones are quicker, and take more memory."""
_POSSESSIVE = re.compile(r"'s\b")
_WORD = re.compile(r"[^\W_]+(?:(?:[&']|(?<=\d)[.,](?=\d)|(?<=\b\w)\.(?=\w\b))[^\W_]+)*")


@lru_cache(maxsize=1 << 17)
def words_of(written: str) -> list[str]:
    """A hyphen parts words. S&P, U.S., don't and 1,000.5 are one each; bank's is bank."""
    if (text := written.lower()).isalpha():
        return [text]
    return _WORD.findall(_POSSESSIVE.sub("", text.replace("’", "'")))


class Words(NamedTuple):
    vocabulary: list[str]
    ids: Ints
    """Each word in turn, by its place in the vocabulary."""
    sentence: Ints
    """Of each word."""
    document: Ints
    """Of each sentence."""
    sentences: list[str]

    def looked_up(self, value: Callable[[str], int], kind: type = np.int32) -> Ints:
        """For each word in turn. `value` is asked once for each distinct one."""
        return np.fromiter(map(value, self.vocabulary), kind, len(self.vocabulary))[self.ids]


def read_words(texts: Iterable[Text], known: dict[str, int] | None = None) -> Words:
    """With `known`, batches share one vocabulary, which grows."""
    parts, counts, known = [], [], {} if known is None else known
    for title, body in texts:
        whole = f"{title}\n{body}"
        parts += (own := [whole[start:end] for start, end in sentences(title, body) if end > start])
        counts.append(len(own))
    split = pc.utf8_split_whitespace(pa.array(parts, pa.large_string()))
    encoded = split.flatten().dictionary_encode()
    found = list(map(words_of, encoded.dictionary.to_pylist()))
    flat = np.array([known.setdefault(word, len(known)) for word in chain(*found)], np.int32)
    sizes, written = np.fromiter(map(len, found), np.int32), encoded.indices.to_numpy()
    # What stands between two spaces may be no word, or several.
    each = sizes[written]
    ends = np.cumsum(each, dtype=np.int32)
    shift = np.repeat(np.cumsum(sizes, dtype=np.int32)[written] - ends, each)
    lengths = np.diff(np.append(np.int32(0), ends)[split.offsets.to_numpy()])
    return Words(
        list(known),
        flat[shift + np.arange(len(shift), dtype=np.int32)],
        np.repeat(np.arange(len(parts), dtype=np.int32), lengths),
        np.repeat(np.arange(len(counts)), counts),
        parts,
    )


def batched(lengths: Sequence[int]) -> Iterator[slice]:
    """Runs of texts of these lengths, each of about `CHARACTERS_AT_ONCE`."""
    start = size = 0
    for at, length in enumerate(lengths, 1):
        if (size := size + length) >= CHARACTERS_AT_ONCE or at == len(lengths):
            yield slice(start, at)
            start, size = at, 0
