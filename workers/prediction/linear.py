"""The three models that end in a logistic regression.

Each first turns a sample into numbers by itself, so that no later sample can bear on them.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import StandardScaler

from nia.workers.prediction.walk import Fit, Rows

STRENGTHS = (0.001, 0.01, 0.1, 1, 10)
"""The inverse of the penalty. The last fifth of the training days chooses one."""
TOKENS = 128


def tfidf(samples: pd.DataFrame) -> Fit:
    hashing = HashingVectorizer(ngram_range=(1, 2), alternate_sign=False, norm=None)
    counts = hashing.transform(samples["titles"] + "\n" + samples["openings"])
    return _logistic(counts, lambda: TfidfTransformer(sublinear_tf=True), STRENGTHS[2:])


def contextual(samples: pd.DataFrame) -> Fit:
    from nia.workers.text.encoder import encoder

    texts = (samples["titles"] + "\n" + samples["openings"]).tolist()
    vectors = encoder(in_int8=True)(texts, TOKENS)
    return _logistic(vectors.astype(float), StandardScaler, (0.0001, *STRENGTHS[:3]))


def signals(samples: pd.DataFrame) -> Fit:
    """Tone, novelty and relevance; and each topic, alone and times the tone."""
    tone, novelty = samples["tone"], samples["novelty"] / 100
    numbers = [tone, samples["worst"], samples["best"], novelty, tone * novelty]
    numbers += [samples["relevance"] / 100, np.log(samples["articles"])]
    topics = FeatureHasher(1 << 16, input_type="string", alternate_sign=False).transform(
        samples["topics"].str.split()
    )
    topics = sparse.diags(1 / samples["articles"].to_numpy()) @ topics
    toned = sparse.diags(np.nan_to_num(tone.to_numpy(float))) @ topics
    dense = np.nan_to_num(np.column_stack(numbers).astype(float))
    return _logistic(sparse.hstack([dense, topics, toned], "csr"), None, STRENGTHS)


def _logistic(features: Any, scaler: Any, strengths: tuple[float, ...]) -> Fit:
    def chances(known: Rows, went_up: NDArray[np.bool], asked: Rows, tried: Any) -> list[Any]:
        seen, unseen = features[known], features[asked]
        if sparse.issparse(seen):
            used = np.flatnonzero(np.bincount(seen.indices, minlength=seen.shape[1]) > 1)
            seen, unseen = seen[:, used], unseen[:, used]
        if went_up.all() or not went_up.any() or not seen.shape[1]:
            return [np.full(len(asked), (went_up.sum() + 1) / (len(went_up) + 2))] * len(tried)
        if scaler:
            fitted = scaler().fit(seen)
            seen, unseen = fitted.transform(seen), fitted.transform(unseen)
        models = (LogisticRegression(C=c, max_iter=500).fit(seen, went_up) for c in tried)
        return [model.predict_proba(unseen)[:, 1] for model in models]

    def fit(known: Rows, went_up: NDArray[np.bool], asked: Rows) -> NDArray[Any]:
        cut = len(known) * 4 // 5
        trials = chances(known[:cut], went_up[:cut], known[cut:], strengths)
        losses = [log_loss(went_up[cut:], trial, labels=[False, True]) for trial in trials]
        return np.asarray(chances(known, went_up, asked, [strengths[np.argmin(losses)]])[0])

    return fit
