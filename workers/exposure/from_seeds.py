"""Dictionaries that grow from a few terms. Each theme keeps its seeds."""

from collections.abc import Sequence

import numpy as np
from scipy.special import betaln

from nia.contracts.errors import InputError
from nia.contracts.exposure import Building
from nia.infra.extras import extra
from nia.workers.exposure.counting import TermCounter
from nia.workers.exposure.dictionary import Dictionary, Themes
from nia.workers.exposure.grams import grams_of, is_content
from nia.workers.text.words import Text, Words

FEWEST_SENTENCES, FEWEST_USES = 10, 5
OTHERS_EACH = 200
"""Sentences with no seed that the classifier learns from, for each that has one."""
LIKE_EACH = 2
"""Those that are then taken to be of the theme. More finds more terms, and drifts further."""


def discovery(seeds: Dictionary, corpus: Sequence[Text], how: Building) -> Themes:
    """King, Lam and Roberts (2017): learn what sentences with a seed are like, find the like of
    them that have none, and rank terms by how well they set those apart from the rest."""
    from sklearn.linear_model import LogisticRegression

    grams, chance, found = grams_of(corpus, None), np.random.default_rng(0), {}
    columns = np.flatnonzero(
        np.bincount(grams.counts.indices, minlength=len(grams.keys)) >= FEWEST_USES
    )
    grams = grams._replace(keys=grams.keys[columns], counts=(grams.counts[:, columns] > 0) * 1.0)
    is_wanted = 1 + (grams.keys >> 32 > 0) == how.length
    for theme, own in seeds.themes.items():
        first, *_ = TermCounter(list(own)).matches(grams.words)
        has_seed = np.bincount(grams.words.sentence[first], minlength=grams.counts.shape[0]) > 0
        if not FEWEST_SENTENCES <= has_seed.sum() <= len(has_seed) - FEWEST_SENTENCES:
            raise InputError(
                f"The seeds of {theme or seeds.name} are in {has_seed.sum():,} of the corpus's "
                f"{len(has_seed):,} sentences. {FEWEST_SENTENCES} must have one, and as many none."
            )
        others = np.flatnonzero(~has_seed)
        rows = np.append(
            np.flatnonzero(has_seed), chance.permutation(others)[: OTHERS_EACH * has_seed.sum()]
        )
        # A seed would tell the classifier the answer, and no other sentence has one.
        features = grams.counts[:, np.flatnonzero(~has_seed @ grams.counts)]
        if not features.shape[1]:
            raise InputError("The corpus is too small: no other term is in it five times.")
        model = LogisticRegression(C=0.1, max_iter=300).fit(features[rows], has_seed[rows])
        likeliest = np.argsort(-model.decision_function(features[others]), kind="stable")
        is_like = np.zeros(len(has_seed), bool)
        is_like[others[likeliest[: min(LIKE_EACH * has_seed.sum(), len(others) // 4)]]] = True
        inside, outside = is_like @ grams.counts, (~is_like & ~has_seed) @ grams.counts
        like, unlike = is_like.sum(), len(others) - is_like.sum()
        # The likelihood that the two sets use the term at different rates, less that of one rate.
        scores = betaln(inside + 1, like - inside + 1) + betaln(outside + 1, unlike - outside + 1)
        scores -= betaln(inside + outside + 1, len(others) - inside - outside + 1)
        is_telling = is_wanted & (inside >= FEWEST_USES) & (inside * unlike > outside * like)
        is_telling &= has_seed @ grams.counts > 0
        found[theme] = dict.fromkeys([*own, *grams.best(scores * is_telling, how.top)], 1)
    return found


def neighbours(seeds: Dictionary, corpus: Sequence[Text], how: Building) -> Themes:
    """The terms nearest to the mean of the seeds, by word2vec (Mikolov et al., 2013)."""
    sentences, found = _sentences(Words(corpus), seeds.terms), {}
    # With one thread, it repeats.
    model = extra("gensim").models.Word2Vec(sg=1, min_count=FEWEST_USES, workers=1, seed=0)
    model.build_vocab(sentences)
    for theme, own in seeds.themes.items():
        if not any(term in model.wv for term in own):
            raise InputError(
                f"No seed of {theme or seeds.name} is in the corpus {FEWEST_USES} times."
            )
    epochs = int(np.clip(1e7 // model.corpus_total_words, 3, 50))
    model.train(sentences, total_examples=model.corpus_count, epochs=epochs)
    for theme, own in seeds.themes.items():
        near = model.wv.most_similar([term for term in own if term in model.wv], topn=len(model.wv))
        terms = [term for term, _ in near if how.length in (None, term.count(" ") + 1)]
        found[theme] = dict.fromkeys([*own, *terms[: how.top]], 1)
    return found


def _sentences(words: Words, seeds: list[str]) -> list[list[str]]:
    """Without stop words, and with each seed and each common bigram as one token."""
    first, last, term = TermCounter(seeds).matches(words)
    vocabulary, ids = words.encoded
    tokens = np.array([word * is_content(word) for word in vocabulary], object)[ids]
    for start, end, seed in zip(first, last, term, strict=True):  # the longest come last
        tokens[start : end + 1] = [seeds[seed], *[""] * (end - start)]
    split = [
        part.tolist() for part in np.split(tokens, np.flatnonzero(np.diff(words.sentence)) + 1)
    ]
    phrases = (
        extra("gensim")
        .models.Phrases(split, min_count=FEWEST_USES, threshold=0.4, scoring="npmi", delimiter=" ")
        .freeze()
    )
    kept = {"", *seeds}
    phrases.phrasegrams = {
        pair: score
        for pair, score in phrases.phrasegrams.items()
        if len(parts := pair.split(" ")) == 2 and kept.isdisjoint(parts)
    }
    return [list(filter(None, phrases[sentence])) for sentence in split]
