"""Texts as one array of words. They are cut as bytes, so that Python never sees one."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nia.workers.text.sentences import sentences

Text = tuple[str, str]
"""A title, which may be empty, and a body."""
Ints = NDArray[Any]
CHARACTERS_AT_ONCE = 2_000_000
"""Small batches stay in the processor's cache."""
_SPACE, _MARGIN = 32, "   "
_PLAIN = bytes(
    ord(chr(byte).lower())
    if byte < 128 and (chr(byte).isalnum() or chr(byte) in "&'.,")
    else _SPACE
    for byte in range(128)
) + bytes(range(128, 256))
_FOREIGN = re.compile(r"[^\x00-\x7f]")


class Words:
    """In lower case. A hyphen parts words. S&P, U.S. and 1,000.5 are one each; bank's is bank."""

    def __init__(self, texts: Sequence[Text]) -> None:
        self.texts = [(_normal(title), _normal(body)) for title, body in texts]
        wholes = [f"{title}\n{body}" for title, body in self.texts]
        plain = (t if t.isascii() else _FOREIGN.sub(lambda c: _plain(c[0]), t) for t in wholes)
        content = bytearray(_MARGIN.join(["", *plain, ""]), "utf-8").translate(_PLAIN)
        _part_at_marks(codes := np.frombuffer(content, np.uint8))
        is_word = codes > _SPACE
        starts, ends = (np.flatnonzero(is_word[1:] != is_word[:-1]) + 1).reshape(-1, 2).T
        offsets = np.append(0, np.cumsum(ends - starts))
        buffers = pa.py_buffer(offsets), pa.py_buffer(content.translate(None, b" "))
        self.array = pa.LargeStringArray.from_buffers(len(starts), *buffers)
        if not content.isascii():  # from bytes to characters
            starts = starts - np.searchsorted(np.flatnonzero(codes >> 6 == 2), starts)
        self.starts: Ints = np.ascontiguousarray(starts)
        self.origins = np.cumsum([0, *map(len, wholes)]) + len(_MARGIN) * np.arange(
            1, len(texts) + 2
        )
        self.bounds = np.searchsorted(self.starts, self.origins)
        """Each text's first word, and then the number of words."""

    def document(self, places: Ints) -> Ints:
        return np.searchsorted(self.bounds, places, "right") - 1

    @cached_property
    def sentence(self) -> Ints:
        """A number for each word's. It rises by one, through all the texts."""
        starts = [
            origin + start
            for origin, text in zip(self.origins.tolist(), self.texts, strict=False)
            for start, _ in sentences(*text)
        ]
        is_first = np.zeros(len(self.array) + 1, np.int32)
        is_first[np.searchsorted(self.starts, starts)] = 1
        return np.cumsum(is_first[:-1], dtype=np.int32) - 1

    @cached_property
    def encoded(self) -> tuple[list[str], Ints]:
        """The vocabulary, and each word's place in it."""
        found = self.array.dictionary_encode()
        return found.dictionary.to_pylist(), found.indices.to_numpy()

    def looked_up(self, value: Callable[[str], int], kind: type) -> Ints:
        """For each word. `value` is asked once for each distinct one."""
        vocabulary, ids = self.encoded
        return np.fromiter(map(value, vocabulary), kind, len(vocabulary))[ids]

    def among(self, known: Any) -> Ints:
        """Each word's place in that Arrow array, or -1."""
        return np.asarray(pc.index_in(self.array, known).fill_null(-1).to_numpy())


def words_of(texts: Sequence[str]) -> list[list[str]]:
    words = Words([("", text) for text in texts])
    found: list[list[str]] = pa.LargeListArray.from_arrays(words.bounds, words.array).to_pylist()
    return found


def _normal(text: str) -> str:
    """Without the ligatures, soft hyphens and loose accents of text from a PDF."""
    return unicodedata.normalize("NFKC", text.replace("\xad", "").replace("™", " "))


@cache
def _plain(character: str) -> str:
    return "'" if character == "’" else character.lower()[0] if character.isalnum() else " "


def _part_at_marks(codes: Ints) -> None:
    """Blank each & ' . and , that is not inside a word, and each possessive.

    In "u.s. bank's 1,5 a,b" those are the second dot, the 's and the last comma. Marks and spaces
    come before the digits in ASCII, and letters after them.
    """
    at = np.flatnonzero(codes - np.uint8(ord("&")) <= ord(".") - ord("&"))
    earlier, before, mark, after, later = (codes[at + step] for step in range(-2, 3))
    zero, nine = ord("0"), ord("9")
    is_inside = (before >= zero) & (after >= zero)
    is_number = is_inside & (before <= nine) & (after <= nine)
    is_initial = (mark == ord(".")) & (earlier < zero) & (later < zero)
    is_possessive = is_inside & (mark == ord("'")) & (after == ord("s")) & (later < zero)
    joins = is_inside & ((mark <= ord("'")) | is_number | is_initial) & ~is_possessive
    codes[at[~joins]] = codes[at[is_possessive] + 1] = _SPACE


def batched(lengths: Sequence[int], most: int = CHARACTERS_AT_ONCE) -> Iterator[slice]:
    """Runs of texts of these lengths, each of about `most` characters."""
    start = size = 0
    for at, length in enumerate(lengths, 1):
        if (size := size + length) >= most or at == len(lengths):
            yield slice(start, at)
            start, size = at, 0
