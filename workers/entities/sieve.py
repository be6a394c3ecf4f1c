"""The few places in a text where a name may start, found without a loop over its words."""

import re
import string
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

TEXTS_AT_ONCE = 24
LETTERS = 8
"""Of a name, that are compared: one machine word."""
_WORDS = np.arange(4)[:, None]  # "J.P. Morgan" takes three to show that many letters
_SPREAD = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing
_LOWER = np.uint64(0x2020202020202020)  # digits have this bit already
_MASKS = np.array([(1 << 8 * count) - 1 for count in range(LETTERS + 1)], np.uint64)
_AND = np.uint64(int.from_bytes(b"and", "little"))
_IS_CAPITAL = np.array([chr(byte) in string.ascii_uppercase + string.digits for byte in range(256)])
_IS_LETTER = bytes(bytes([byte]).isalnum() for byte in range(256))
_MARKS = dict(zip("’‘“”–—‐‑ø Øł Łß", "''\"\"----o Ol Ls", strict=True))
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


def plain(text: str) -> str:
    """In ASCII, with each character in its place: "Estée" is "Estee"."""
    return text if text.isascii() else _NOT_ASCII.sub(lambda found: _nearest(found[0]), text)


@lru_cache(maxsize=4096)
def _nearest(character: str) -> str:
    base = _MARKS.get(character) or unicodedata.normalize("NFKD", character)[0]
    return base if base.isascii() and character not in "™℠" else "?"


def key_of(form: str) -> int:
    return int.from_bytes(re.sub(r"[\W_]", "", form).lower().encode()[:LETTERS], "little")


class Sifted(NamedTuple):
    likely: list[int]
    """Where one of the sieve's forms may start."""
    starts: NDArray[np.intp]
    """Of every word with a capital."""
    keys: NDArray[np.uint64]


class Sieve:
    """It lets through each start of one of its forms, and now and then another word."""

    def __init__(self, forms: Collection[str]) -> None:
        bits = min(len(forms).bit_length() + 8, 22)  # larger spills out of the CPU's cache
        self.known, self.shift = np.zeros(1 << bits, bool), np.uint64(64 - bits)
        self.known[np.array(list(map(key_of, forms)), np.uint64) * _SPREAD >> self.shift] = True

    def __call__(self, texts: Sequence[str]) -> Iterator[Sifted]:
        """Of `plain` texts. A few at once share numpy's overhead, and still fit the CPU's cache."""
        for first in range(0, len(texts), TEXTS_AT_ONCE):
            some = texts[first : first + TEXTS_AT_ONCE]
            is_likely, starts, keys = self._sifted(" ".join(some))
            offsets = [0, *accumulate(len(text) + 1 for text in some)]
            for offset, (a, b) in zip(
                offsets, pairwise(starts.searchsorted(offsets).tolist()), strict=False
            ):
                own = starts[a:b] - offset
                yield Sifted(own[is_likely[a:b]].tolist(), own, keys[a:b])

    def _sifted(self, text: str) -> tuple[NDArray[Any], ...]:
        padded = f" {text}{' z' * LETTERS} ".encode()
        is_letter = np.frombuffer(padded.translate(_IS_LETTER), bool)
        edges = (is_letter[1:] != is_letter[:-1]).nonzero()[0]
        starts, codes = edges[::2], np.frombuffer(padded, np.uint8, offset=1)
        is_capital = _IS_CAPITAL.take(codes.take(starts)) | _IS_CAPITAL.take(codes[1:].take(starts))
        # A column for each capitalised word, or "eBay": it and the words that follow.
        words = (is_capital.nonzero()[0] + _WORDS) * 2
        starts = edges.take(words)
        lengths = edges[1:].take(words) - starts
        ahead = np.ndarray(len(padded) - LETTERS, "<u8", padded, offset=1, strides=1)
        keys = (ahead[starts] | _LOWER) & _MASKS.take(lengths, mode="clip")
        kept = keys != _AND
        bits = (lengths * kept * 8).view(np.uint64)
        keys *= kept
        for at in range(1, len(keys)):
            keys[at] = keys[at - 1] | keys[at] << bits[at - 1]
            bits[at] += bits[at - 1]
        is_known = self.known.take((keys * _SPREAD >> self.shift).view(np.intp)).any(0)
        return np.asarray(is_known), starts[0], keys[0]
