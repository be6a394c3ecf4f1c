"""Select single articles by meaning.

Words and a neural encoder fail on different kinds of news, so both are used. Words shortlist the
headlines that the encoder reads. The best of those teach a classifier, which reads every article
and so finds the stories that put it in other words.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from nia.workers.text.terms import Counts, Matrix, stem, terms_of
from nia.workers.topics.vectors import inverse_frequency, scale_columns, unit_rows

Scores = NDArray[np.float64]
Encode = Callable[[Sequence[str]], NDArray[np.float32]]

CUT_OFF = 0.5
HEADLINE_TOKENS = 32
ROUNDS = 2
"""In each round the encoder reads the best unread headlines, as the last round ranked them."""
NAME_WEIGHT = 0.3
"""Names say who, not what happened. At 1, "recalls" comes to mean "Toyota"."""
BAR, LOWEST_BAR, HIGHEST_BAR = 0.65, 0.38, 0.5
"""An example has this share of the best matches' evidence, within limits. The lower limit is what
lets a phrase that fits nothing select nothing."""
DOUBT = 0.25
"""A story whose words match this well, against the best, is never taught as a counterexample."""
MOST_COUNTEREXAMPLES = 4000


@dataclass(frozen=True)
class Matcher:
    """What a phrase came to mean on one corpus, kept to judge later articles by."""

    stems: NDArray[np.str_]
    weights: Scores
    query: Scores
    learnt: Scores
    """The classifier's weight for each stem, and then its intercept."""
    bar: Scores

    def scores(
        self, phrase: str, counts: Counts, headlines: Sequence[str], encode: Encode
    ) -> Scores:
        weighted, _ = _by_stem(counts, self.stems)
        vectors = unit_rows(scale_columns(weighted, self.weights))
        evidence = _evidence(_meaning_of(phrase, encode)(headlines), vectors @ self.query)
        return _scores(_odds(vectors, self.learnt), evidence / self.bar - 1)


def match(
    phrase: str, counts: Counts, headlines: Sequence[str], encode: Encode
) -> tuple[Scores, Matcher]:
    """A score from 0 to 1 for each article. Those from `CUT_OFF` are about the phrase."""
    stems = np.unique(np.array([stem(term) for term in counts.terms], str))
    vectors, weights, query = _vectors(phrase, counts, stems)
    by_words = vectors @ query
    feedback = np.asarray(vectors[_best(by_words, 50)].sum(0))
    ranking = by_words + vectors @ _unit(feedback)
    meaning = _meaning_of(phrase, encode)
    by_meaning = np.full(len(headlines), np.nan)
    budget = int(np.clip(len(headlines) / 15, 1000, 4000)) // ROUNDS
    for _ in range(ROUNDS):
        unread = np.flatnonzero(np.isnan(by_meaning))
        shortlist = unread[_best(ranking[unread], budget)]
        by_meaning[shortlist] = meaning([headlines[at] for at in shortlist])
        filled = np.nan_to_num(by_meaning, nan=np.nanquantile(by_meaning, 0.25))
        evidence = _evidence(filled, by_words)
        bar = np.array(np.clip(BAR * evidence[_best(evidence, 5)].mean(), LOWEST_BAR, HIGHEST_BAR))
        margin = evidence / bar - 1
        learnt = _learn(vectors, margin, by_words)
        ranking = _odds(vectors, learnt) if learnt.any() else ranking
    return _scores(_odds(vectors, learnt), margin), Matcher(stems, weights, query, learnt, bar)


def _evidence(by_meaning: Scores, by_words: Scores) -> Scores:
    return by_meaning + 0.4 * by_words


def _odds(vectors: Matrix, learnt: Scores) -> Scores:
    return np.asarray(vectors @ learnt[:-1] + learnt[-1])


def _scores(odds: Scores, margin: Scores) -> Scores:
    return np.asarray(expit((odds + 2.6 * margin) / 2)).round(6)


def _by_stem(counts: Counts, stems: NDArray[np.str_]) -> tuple[Matrix, Matrix]:
    """The articles' damped counts of these stems, and the matrix from terms to stems."""
    own = np.array([stem(term) for term in counts.terms], str)
    column = np.searchsorted(stems, own).astype(np.int32)
    rows = np.flatnonzero(column < len(stems)).astype(np.int32)
    rows = rows[stems[column[rows]] == own[rows]]
    fold = Matrix((np.ones(len(rows), np.float32), (rows, column[rows])), (len(own), len(stems)))
    weighted = Matrix((3 * counts.title + counts.lead + 0.3 * counts.body) @ fold)
    weighted.data = np.log1p(weighted.data)
    return weighted, fold


def _vectors(phrase: str, counts: Counts, stems: NDArray[np.str_]) -> tuple[Matrix, Scores, Scores]:
    """The articles as TF-IDF over stems, each stem's weight in that, and the phrase."""
    weighted, fold = _by_stem(counts, stems)
    wanted = np.isin(
        stems, [stem(term.lower()) for word in phrase.split() for term in terms_of(word)]
    )
    uses = counts.body.sum(0) + 1
    is_name = np.array([not spelling.islower() for spelling in counts.spellings], bool)
    names = (np.where(is_name, NAME_WEIGHT, 1) * uses) @ fold / (uses @ fold)
    rarity = inverse_frequency(weighted, fewest=np.where(wanted, 1, 2))
    weights = np.asarray(rarity * np.where(wanted, 1, names), float)
    return unit_rows(scale_columns(weighted, weights)), weights, _unit(rarity * wanted)


def _meaning_of(phrase: str, encode: Encode) -> Callable[[Sequence[str]], Scores]:
    """How alike headlines are to the phrase, and to the nearest of the things that it lists."""
    parts = [part for part in re.split(r",|;| and | or ", phrase) if part.strip()]
    queries = _unit(encode([phrase, *(parts or [phrase])]))

    def similarity(texts: Sequence[str]) -> Scores:
        alike = _unit(encode(texts)) @ queries.T
        return np.asarray((alike[:, 0] + alike[:, 1:].max(1)) / 2)

    return similarity


def _learn(vectors: Matrix, margin: Scores, by_words: Scores) -> Scores:
    """A logistic regression on the clear cases, or zeros if one side has none."""
    from sklearn.linear_model import LogisticRegression

    examples = np.flatnonzero(margin > 0)
    others = np.flatnonzero((margin < -0.2) & (by_words <= DOUBT * by_words.max()))
    if not (len(examples) and len(others) and vectors.nnz):
        return np.zeros(vectors.shape[1] + 1)
    others = others[:: -(-len(others) // MOST_COUNTEREXAMPLES)]
    trust = margin[examples] + 0.08
    weights = np.concatenate([trust * len(others) / trust.sum(), np.ones(len(others))])
    rows = np.concatenate([examples, others])
    classifier = LogisticRegression(solver="liblinear", random_state=0)
    classifier.fit(vectors[rows], margin[rows] > 0, weights)
    return np.append(classifier.coef_, classifier.intercept_)


def _best(scores: Scores, count: int) -> NDArray[np.intp]:
    return np.argsort(-scores, kind="stable")[:count]


def _unit(vectors: NDArray[np.floating]) -> Scores:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12), float)
