"""Finding a dictionary's terms, and what stands around each."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from nia.workers.text.words import Ints, Text, Words, batched

NEAR = 10
"""Words on either side, as in Hassan et al. (2019)."""
PASSAGES, PASSAGE_CHARACTERS = 200, 200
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
    """Each one's `words`, and its `bigrams`, which are one fewer."""
    hits: pd.DataFrame
    """For each `document` and `term`: its `count`, and any sums that `_context` names."""
    passages: pd.DataFrame
    """A random sample of the matches. The lowest `draw`s of several tallies are one too."""


class TermCounter:
    """The terms' words are a trie, which every place in a batch walks down at once."""

    def __init__(self, terms: Sequence[str], sign: Callable[[str], int] | None = None) -> None:
        """With `sign`, which gives a word's tone, each match's context is read too."""
        self.sign, self.size, codes = sign, len(terms), dict[str, int]()
        children, ends = dict[int, int](), {}
        for at, term in enumerate(terms):
            node = 0
            for word in term.split():
                edge = node << 32 | codes.setdefault(word, len(codes))
                node = children.setdefault(edge, len(children) + 1)
            ends[node] = at
        self.known = pa.array(list(codes), pa.large_string())
        self.roots = np.array([*(children.get(code, 0) for code in codes.values()), 0], np.int32)
        self.edges = pd.Index(list(children))  # an edge's place is its node, less one
        self.ending = np.array([ends.get(node, -1) for node in range(len(children) + 1)], np.int32)
        self.goes_on = np.isin(np.arange(len(children) + 1), self.edges.to_numpy() >> 32)

    def __call__(self, texts: Sequence[Text], seed: int = 0) -> Tally:
        chance, lengths, hits, drawn = np.random.default_rng(seed), [], [], list[Any]()
        for part in batched([len(title) + len(body) for title, body in texts]):
            words = Words(texts[part])
            first, last, term = self.matches(words)
            document = words.document(first)
            keys = (document + part.start) * self.size + term
            distinct, counts = np.unique(keys, return_counts=True)
            found = {
                "document": distinct // self.size,
                "term": distinct % self.size,
                "count": counts,
            }
            if self.sign:
                own = np.searchsorted(distinct, keys)
                for name, values in _context(words, first, last, self.sign):
                    found[name] = np.bincount(own, values, len(distinct)).astype(int)
            draws = chance.random(len(first))
            at = np.argpartition(draws, min(PASSAGES, len(draws) - 1))[:PASSAGES]
            place = words.starts[first[at]] - words.origins[document[at]]
            own_texts = [words.texts[row] for row in document[at]]
            drawn += zip(
                draws[at].tolist(),
                document[at] + part.start,
                term[at],
                own_texts,
                place,
                strict=True,
            )
            lengths.append(np.diff(words.bounds))
            hits.append(pd.DataFrame(found))
        rows = [(*row, _passage(text, at)) for *row, text, at in sorted(drawn)[:PASSAGES]]
        kinds = {"draw": "float", "document": "int", "term": "int", "passage": "str"}
        sizes = np.concatenate(lengths)
        return Tally(
            pd.DataFrame({"words": sizes, "bigrams": (sizes - 1).clip(0)}),
            pd.concat(hits, ignore_index=True),
            pd.DataFrame(rows, columns=list(kinds)).astype(kinds),
        )

    def matches(self, words: Words) -> tuple[Ints, Ints, Ints]:
        """Each match's first and last word, and its term, shortest first."""
        codes = words.among(self.known)
        first = np.flatnonzero((nodes := self.roots[codes]) > 0)
        node, step, found = nodes[first], 0, []
        while True:
            ended = np.flatnonzero((term := self.ending[node]) >= 0)
            found.append((first[ended], first[ended] + step, term[ended]))
            step += 1
            if not len(alive := np.flatnonzero(self.goes_on[node] & (first < len(codes) - step))):
                break
            first = first[alive]
            edges = pd.Index(node[alive].astype(np.int64) << 32 | codes[first + step])
            node = np.asarray(self.edges.get_indexer(edges) + 1, np.int32)
            alive = np.flatnonzero(
                (node > 0) & (words.sentence[first] == words.sentence[first + step])
            )
            first, node = first[alive], node[alive]
        first, last, term = map(np.concatenate, zip(*found, strict=True))
        return first, last, term


def _context(
    words: Words, first: Ints, last: Ints, sign: Callable[[str], int]
) -> Iterator[tuple[str, Ints]]:
    sentence, document = words.sentence[first], words.document(first)
    risky = np.flatnonzero(words.looked_up(RISK.__contains__, bool))
    risky_sentence = words.sentence[risky]
    own = np.searchsorted(risky, words.bounds)

    def is_between(places: Ints, low: Ints, high: Ints) -> Ints:
        """Whether a risk word of the match's own document is."""
        start = np.maximum(np.searchsorted(places, low), own[document])
        return np.asarray(
            np.minimum(np.searchsorted(places, high, "right"), own[document + 1]) > start
        )

    yield "risk_in_words", is_between(risky, first - NEAR, last + NEAR)
    yield "risk_in_sentence", is_between(risky_sentence, sentence, sentence)
    yield "risk_in_neighbours", is_between(risky_sentence, sentence - 1, sentence + 1)
    signs = words.looked_up(sign, np.int8)
    for name, side in (("positive", 1), ("negative", -1)):
        yield name, np.bincount(words.sentence[signs == side], minlength=len(signs))[sentence]


def _passage(text: Text, at: int) -> str:
    """The whole words on either side of that character."""
    whole, start = "\n".join(text), max(at - PASSAGE_CHARACTERS, 0)
    around = whole[start : at + PASSAGE_CHARACTERS]
    if start < len(text[0]) < start + len(around):  # the title ends here
        around = around.replace("\n", " — ", 1)
    found = around.split()
    if start:
        found[0] = "…"
    if at + PASSAGE_CHARACTERS < len(whole):
        found[-1] = "…"
    return " ".join(found)
