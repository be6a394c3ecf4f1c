"""Finding a dictionary's terms, and what stands around each."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from nia.workers.exposure.words import Ints, Text, Words, read_words

NEAR = 10
"""Words on either side, as in Hassan et al. (2019)."""
PASSAGES, PASSAGE_CHARACTERS = 200, 600
RISK = frozenset(
    """
    risk risks risky riskier riskiest risked risking uncertain uncertainty uncertainties unsure
    unclear unknown unknowns unpredictable unpredictability unforeseen unforeseeable unresolved
    unsettled undecided undetermined doubt doubts doubtful threat threats threaten threatens
    threatened threatening danger dangers dangerous hazard hazards hazardous peril perils perilous
    jeopardy jeopardize jeopardise fear fears worry worries exposed vulnerable vulnerability
    precarious unstable instability volatile volatility variability fluctuating erratic
    chance chances possibility likelihood probability prospect pending gamble
    """.split()
)
"""Model-written synonyms of risk and uncertainty."""


class Tally(NamedTuple):
    documents: pd.DataFrame
    """Each one's `words`, and its `bigrams`: the pairs of words that adjoin in a sentence."""
    hits: pd.DataFrame
    """For each `document` and `term`: its `count`, and any sums that `_context` names."""
    passages: pd.DataFrame
    """A random sample of the matches. The lowest `draw`s of several tallies are one too."""


class Counter:
    """The terms' words are a trie, which every place in a batch walks down at once."""

    def __init__(self, terms: Sequence[str], sign: Callable[[str], int] | None = None) -> None:
        """With `sign`, which gives a word's tone, each match's context is read too."""
        self.sign, self.codes = sign, dict[str, int]()
        children, ends = dict[int, int](), {}
        for at, term in enumerate(terms):
            node = 0
            for word in term.split():
                edge = node << 32 | self.codes.setdefault(word, len(self.codes) + 1)
                node = children.setdefault(edge, len(children) + 1)
            ends[node] = at
        self.edges = pd.Index(list(children))  # an edge's place is its node, less one
        self.ending = np.array([ends.get(node, -1) for node in children.values()])

    def __call__(self, texts: Sequence[Text], seed: int = 0) -> Tally:
        words = read_words(texts)
        first, last, term = self.matches(words)
        sentence = words.sentence[first]
        hits = pd.DataFrame({"document": words.document[sentence], "term": term, "count": 1})
        if self.sign:
            hits = hits.assign(**dict(_context(words, first, last, self.sign)))
        draws = np.random.default_rng(seed).random(len(hits))
        drawn = np.argsort(draws)[:PASSAGES]
        passages = hits.iloc[drawn, :2].assign(
            draw=draws[drawn],
            passage=pd.array([_passage(words, at) for at in first[drawn]], "str"),
        )
        lengths = np.bincount(words.sentence, minlength=len(words.sentences))
        sizes = {"words": lengths, "bigrams": (lengths - 1).clip(0)}
        documents = {k: np.bincount(words.document, v, len(texts)) for k, v in sizes.items()}
        summed = hits.groupby(["document", "term"], as_index=False).sum()
        return Tally(pd.DataFrame(documents).astype(int), summed, passages)

    def matches(self, words: Words) -> tuple[Ints, Ints, Ints]:
        """Each match's first and last word, and its term. None runs past its sentence."""
        codes = words.looked_up(lambda word: self.codes.get(word, 0))
        first = np.flatnonzero(codes)
        last, node, found = first, np.zeros(len(first), np.int64), [(first[:0],) * 3]
        while len(first):
            edge = self.edges.get_indexer(pd.Index(node << 32 | codes[last]))
            first, last, edge = (part[edge >= 0] for part in (first, last, edge))
            term = self.ending[edge]
            found.append((first[term >= 0], last[term >= 0], term[term >= 0]))
            following = np.minimum(last + 1, len(codes) - 1)
            goes_on = (following > last) & (words.sentence[following] == words.sentence[last])
            first, last, node = first[goes_on], following[goes_on], edge[goes_on] + 1
        first, last, term = map(np.concatenate, zip(*found, strict=True))
        return first, last, term


def _context(
    words: Words, first: Ints, last: Ints, sign: Callable[[str], int]
) -> Iterator[tuple[str, Ints]]:
    sentence, count = words.sentence[first], len(words.sentences)
    document = words.document[sentence]
    risky = np.flatnonzero(words.looked_up(RISK.__contains__, bool))
    risky_sentence = words.sentence[risky]
    own = [np.searchsorted(words.document[risky_sentence], document, s) for s in ("left", "right")]

    def is_between(places: Ints, low: Ints, high: Ints) -> Ints:
        """Whether a risk word of the match's own document is."""
        start = np.maximum(np.searchsorted(places, low), own[0])
        return (np.minimum(np.searchsorted(places, high, "right"), own[1]) > start).astype(int)

    yield "risk_in_words", is_between(risky, first - NEAR, last + NEAR)
    yield "risk_in_sentence", is_between(risky_sentence, sentence, sentence)
    yield "risk_in_neighbours", is_between(risky_sentence, sentence - 1, sentence + 1)
    signs = words.looked_up(sign, np.int8)
    for name, side in (("positive", 1), ("negative", -1)):
        yield name, np.bincount(words.sentence[signs == side], minlength=count)[sentence]


def _passage(words: Words, at: int) -> str:
    """The word's sentence; or of a long one, the part around it."""
    sentence = words.sentence[at]
    text = " ".join(words.sentences[sentence].split())
    start, stop = np.searchsorted(words.sentence, np.array([sentence, sentence + 1], np.int32))
    middle = len(text) * int(at - start) // int(stop - start)
    begin = min(max(middle - PASSAGE_CHARACTERS // 2, 0), max(len(text) - PASSAGE_CHARACTERS, 0))
    return text[begin : begin + PASSAGE_CHARACTERS]
