"""Select single articles by meaning.

Words and a neural encoder fail on different kinds of news, so both are used. Words shortlist the
headlines that the encoder reads. The best of those teach a classifier, which reads every article
and so finds the stories that put it in other words.
"""

import re
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from nia.workers.text.terms import Counts, Matrix, stem, terms_of
from nia.workers.topics.vectors import inverse_frequency, scale_columns, unit_rows

Scores = NDArray[np.float64]
Encode = Callable[[Sequence[str]], NDArray[np.float32]]

CUT_OFF = 0.5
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


def match(phrase: str, counts: Counts, headlines: Sequence[str], encode: Encode) -> Scores:
    """A score from 0 to 1 for each article. Those from `CUT_OFF` are about the phrase."""
    vectors, query = _vectors(phrase, counts)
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
        evidence = np.nan_to_num(by_meaning, nan=np.nanquantile(by_meaning, 0.25)) + 0.4 * by_words
        bar = np.clip(BAR * evidence[_best(evidence, 5)].mean(), LOWEST_BAR, HIGHEST_BAR)
        margin = evidence / bar - 1
        learnt = _learn(vectors, margin, by_words)
        ranking = learnt if learnt.any() else ranking
    return np.asarray(expit((learnt + 2.6 * margin) / 2))


def _vectors(phrase: str, counts: Counts) -> tuple[Matrix, Scores]:
    """The articles and the phrase, as TF-IDF over stems."""
    stems, column = np.unique([stem(term) for term in counts.terms], return_inverse=True)
    rows = np.arange(len(column), dtype=np.int32)
    fold = Matrix(
        (np.ones(len(column), np.float32), (rows, column.astype(np.int32))), (len(rows), len(stems))
    )
    weighted = Matrix((3 * counts.title + counts.lead + 0.3 * counts.body) @ fold)
    weighted.data = np.log1p(weighted.data)
    wanted = np.isin(
        stems, [stem(term.lower()) for word in phrase.split() for term in terms_of(word)]
    )
    uses = counts.body.sum(0) + 1
    is_name = np.array([not spelling.islower() for spelling in counts.spellings], bool)
    names = (np.where(is_name, NAME_WEIGHT, 1) * uses) @ fold / (uses @ fold)
    weights = inverse_frequency(weighted, fewest=np.where(wanted, 1, 2))
    return unit_rows(scale_columns(weighted, weights * np.where(wanted, 1, names))), _unit(
        weights * wanted
    )


def _meaning_of(phrase: str, encode: Encode) -> Callable[[Sequence[str]], Scores]:
    """How alike headlines are to the phrase, and to the nearest of the things that it lists."""
    parts = [part for part in re.split(r",|;| and | or ", phrase) if part.strip()]
    queries = _unit(encode([phrase, *(parts or [phrase])]))

    def similarity(texts: Sequence[str]) -> Scores:
        alike = _unit(encode(texts)) @ queries.T
        return np.asarray((alike[:, 0] + alike[:, 1:].max(1)) / 2)

    return similarity


def _learn(vectors: Matrix, margin: Scores, by_words: Scores) -> Scores:
    """Log odds from a logistic regression on the clear cases, or zeros if one side has none."""
    from sklearn.linear_model import LogisticRegression

    examples = np.flatnonzero(margin > 0)
    others = np.flatnonzero((margin < -0.2) & (by_words <= DOUBT * by_words.max()))
    if not (len(examples) and len(others) and vectors.nnz):
        return np.zeros(len(margin))
    others = others[:: -(-len(others) // MOST_COUNTEREXAMPLES)]
    trust = margin[examples] + 0.08
    weights = np.concatenate([trust * len(others) / trust.sum(), np.ones(len(others))])
    rows = np.concatenate([examples, others])
    classifier = LogisticRegression(solver="liblinear", random_state=0)
    return np.asarray(
        classifier.fit(vectors[rows], margin[rows] > 0, weights).decision_function(vectors)
    )


def _best(scores: Scores, count: int) -> NDArray[np.intp]:
    return np.argsort(-scores, kind="stable")[:count]


def _unit(vectors: NDArray[np.floating]) -> Scores:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12), float)
