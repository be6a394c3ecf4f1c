"""Texts in, counts of terms out."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from typing import Any, Self, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from nia.workers.text.stop_words import STOP_WORDS

Matrix: TypeAlias = sparse.csr_array  # noqa: UP040 (it is called too)
LEAD_WORDS = 60
_CLITIC = re.compile(r"['’]\w{1,2}\b")
_TERM = re.compile(r"[^\W\d_]\w*(?:[&.]\w+)*")  # keeps "s&p", "at&t" and "u.s" whole


def terms_of(word: str) -> list[str]:
    """The terms in a run of characters with no space, in the case in which they are written."""
    found = [word] if word.isalpha() else _TERM.findall(_CLITIC.sub("", word))
    return [term for term in found if 1 < len(term) <= 30 and term.lower() not in STOP_WORDS]


def stem(term: str) -> str:
    """Enough to join "filing", "filed" and "files"; not always a word."""
    for ending in ("ings", "ing", "ies", "ied", "es", "ed", "s", "e", "y"):
        if term.endswith(ending) and len(term) - len(ending) >= 3 and not term.endswith("ss"):
            return term.removesuffix(ending)
    return term


@dataclass(frozen=True)
class Counts:
    """One row an article, one column a term. The columns are in alphabetical order."""

    spellings: list[str]
    """Each term in the case that bodies most often give it, so a name has its capital."""
    title: Matrix
    lead: Matrix
    body: Matrix

    @cached_property
    def terms(self) -> list[str]:
        return [spelling.lower() for spelling in self.spellings]

    def to_arrays(self) -> dict[str, Any]:
        arrays = {"spellings": pack_terms(self.spellings)}
        for name in ("title", "lead", "body"):
            arrays |= pack_matrix(name, getattr(self, name))
        return arrays

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray[Any]]) -> Self:
        matrices = (unpack_matrix(name, arrays) for name in ("title", "lead", "body"))
        return cls(unpack_terms(arrays["spellings"]), *matrices)


def count_terms(batches: Iterable[tuple[list[str], list[str]]]) -> Counts:
    """Count batches of titles and bodies. Arrow splits them, and Python sees each word once."""
    ids: dict[str, int] = {}

    @cache
    def ids_in(word: str) -> list[int]:
        return [ids.setdefault(spelling, len(ids)) for spelling in terms_of(word)]

    parts: list[list[Matrix]] = []
    for titles, bodies in batches:
        split = pc.utf8_split_whitespace(pa.array([*titles, *bodies], pa.large_string()))
        encoded = split.flatten().dictionary_encode()
        found = list(map(ids_in, encoded.dictionary.to_pylist()))
        to_spellings = _rows(np.fromiter(chain(*found), np.int32), list(map(len, found)), len(ids))
        by_word = _rows(encoded.indices.to_numpy(), np.diff(split.offsets.to_numpy()), len(found))
        title, body = by_word[: len(titles)], by_word[len(titles) :]
        lengths = np.minimum(np.diff(body.indptr), LEAD_WORDS)
        shift = np.repeat(body.indptr[:-1] - (np.cumsum(lengths) - lengths), lengths)
        lead = _rows(body.indices[shift + np.arange(len(shift))], lengths, len(found))
        parts.append([Matrix(part @ to_spellings) for part in (title, lead, body)])
    for matrix in chain(*parts):
        matrix.resize(matrix.shape[0], len(ids))
    title, lead, body = (sparse.vstack(field, format="csr") for field in zip(*parts, strict=True))
    uses = body.sum(0) + title.sum(0) / 100  # headlines capitalise more than names
    usual = {
        spelling.lower(): spelling for _, spelling in sorted(zip(uses.tolist(), ids, strict=True))
    }
    column = {term: at for at, term in enumerate(sorted(usual))}
    fold = _rows(np.array([column[s.lower()] for s in ids], np.int32), [1] * len(ids), len(column))
    # Through CSC and back, which sorts each row's columns in linear time.
    folded = (Matrix((part @ fold).tocsc()) for part in (title, lead, body))
    return Counts([usual[term] for term in column], *folded)


def _rows(columns: NDArray[Any], lengths: Any, width: int) -> Matrix:
    starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    return Matrix((np.ones(len(columns), np.float32), columns, starts), (len(starts) - 1, width))


def pack_terms(terms: list[str]) -> NDArray[np.uint8]:
    return np.frombuffer(" ".join(terms).encode(), np.uint8)


def unpack_terms(packed: NDArray[np.uint8]) -> list[str]:
    return packed.tobytes().decode().split()


def pack_matrix(name: str, matrix: Matrix) -> dict[str, Any]:
    return {
        f"{name}.{part}": getattr(matrix, part) for part in ("data", "indices", "indptr", "shape")
    }


def unpack_matrix(name: str, arrays: dict[str, NDArray[Any]]) -> Matrix:
    parts = tuple(arrays[f"{name}.{part}"] for part in ("data", "indices", "indptr"))
    return Matrix(parts, tuple(arrays[f"{name}.shape"]))
