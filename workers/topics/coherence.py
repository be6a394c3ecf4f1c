"""How well each topic's words go together, as gensim's `CoherenceModel` defines it."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nia.workers.text.terms import terms_of

Array = NDArray[np.float64]
Topics = Sequence[Sequence[str]]
EPSILON = 1e-12
WINDOW, WHOLE = 110, 1 << 30


class Texts(NamedTuple):
    """Every text's terms, end to end."""

    terms: dict[str, int]
    tokens: NDArray[np.int32]
    starts: NDArray[np.int64]
    """Of each text, and then the end of the last."""


def in_order(texts: Sequence[str]) -> Texts:
    split = pc.utf8_split_whitespace(pa.array(texts, pa.large_string()))
    words, terms = split.flatten().dictionary_encode(), dict[str, int]()
    found = [
        [terms.setdefault(t.lower(), len(terms)) for t in terms_of(w)]
        for w in words.dictionary.to_pylist()
    ]
    each = pa.array(found, pa.large_list(pa.int32())).take(words.indices)
    return Texts(
        terms, each.flatten().to_numpy(), each.offsets.to_numpy()[split.offsets.to_numpy()]
    )


def scores(topics: Topics, texts: Texts) -> dict[str, float]:
    """Means over the topics. `npmi` is over whole articles. A word in no text is passed over."""
    topics = [known for topic in topics if len(known := [w for w in topic if w in texts.terms]) > 1]
    if not topics:
        return dict.fromkeys(("c_v", "u_mass", "npmi", "diversity"), np.nan)
    whole = together(topics, texts, WHOLE)
    return {
        "c_v": c_v(topics, texts),
        "u_mass": _mean(
            [np.log((p + EPSILON) / p.diagonal())[np.tril_indices_from(p, -1)] for p in whole]
        ),
        "npmi": _mean([_npmi(p)[np.tril_indices_from(p, -1)] for p in whole]),
        "diversity": len(set().union(*topics)) / sum(map(len, topics)),
    }


def c_v(topics: Topics, texts: Texts) -> float:
    """The cosine of each word's NPMIs with the sum of its topic's (Röder et al., 2015)."""
    cosines = []
    for npmi in map(_npmi, together(topics, texts, WINDOW)):
        summed = npmi.sum(0)
        cosines.append(npmi @ summed / np.linalg.norm(npmi, axis=1) / np.linalg.norm(summed))
    return _mean(cosines)


def together(topics: Topics, texts: Texts, window: int) -> list[Array]:
    """For each topic, the share of sliding windows that have each pair of its words.

    A word is present over runs of windows, and a pair's count is the overlap of their runs. As in
    gensim, a run ends when any copy of the word leaves the window, though another be still inside.
    """
    wanted = np.zeros(len(texts.terms), bool)
    wanted[[texts.terms[word] for topic in topics for word in topic]] = True
    place = np.flatnonzero(wanted[texts.tokens])
    text = np.searchsorted(texts.starts, place, "right") - 1
    order = np.argsort(texts.tokens[place], kind="stable")
    place, text = place[order], text[order]
    word, windows = (
        texts.tokens[place].astype(np.int64),
        (np.diff(texts.starts) - window + 1).clip(1),
    )
    enters = np.maximum(place - window + 1, texts.starts[text])
    keys = word * len(texts.tokens)
    leaver = np.searchsorted(keys + place, keys + enters)
    is_new = np.diff(leaver, prepend=-1) != 0
    text, word = text[is_new], word[is_new]
    shift = (np.cumsum(windows) - windows - texts.starts[:-1])[text]
    last = texts.starts[text] + windows[text] - 1
    runs = (
        np.column_stack([enters[is_new], np.minimum(place[leaver[is_new]], last) + 1])
        + shift[:, None]
    )

    @cache
    def presence(term: str) -> tuple[Array, Array]:
        """The edges of its runs, and how many of its windows lie before each."""
        own = runs[slice(*np.searchsorted(word, [texts.terms[term], texts.terms[term] + 1]))]
        return own.ravel().astype(float), np.append(0.0, np.cumsum(np.diff(own)).repeat(2))[:-1]

    @cache
    def overlap(one: str, other: str) -> float:
        rare, common = sorted(map(presence, (one, other)), key=lambda found: len(found[0]))
        before = np.interp(rare[0], *common)
        return float(before[1::2].sum() - before[::2].sum())

    shares = []
    for topic in topics:
        counts = np.diag([presence(term)[1][-1] for term in topic])
        for (a, one), (b, other) in combinations(enumerate(topic), 2):
            counts[a, b] = counts[b, a] = overlap(min(one, other), max(one, other))
        shares.append(counts / windows.sum())
    return shares


def _npmi(shares: Array) -> Array:
    alone, joint = shares.diagonal(), shares + EPSILON
    return np.asarray(np.log(joint / np.outer(alone, alone)) / -np.log(joint))


def _mean(by_topic: list[Array]) -> float:
    return float(np.mean([values.mean() for values in by_topic]))
