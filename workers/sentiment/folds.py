"""Splitting labelled texts, so that nothing like a tested text is trained on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from nia.contracts.errors import InputError
from nia.contracts.requests import CompareRequest
from nia.contracts.sentiment import Recipe
from nia.infra.artefacts import Artefacts
from nia.workers.sentiment.labelled import check, examples_in, wording
from nia.workers.sentiment.passages import Passage
from nia.workers.sentiment.texts import read_texts

Numbers = NDArray[np.intp]


def folded(request: CompareRequest, artefacts: Artefacts) -> pd.DataFrame:
    """`text, target, label, group, fold`. A text that is only trained on has the fold -1."""
    known, tests = (
        examples_in(f, request.reading, artefacts) for f in (request.labelled, request.tests)
    )
    texts = pd.DataFrame([*known, *tests]).assign(
        group=groups_of(read_texts([*known, *tests])), fold=0
    )
    trains = any(isinstance(model, Recipe) for model in request.models)
    if tests:
        training, tested = texts[: len(known)], texts[len(known) :]
        training = training[~training["group"].isin(tested["group"])].assign(fold=-1)
        if trains and training.empty:
            raise InputError("Every text to train on is in the --test file too. Leave out --test.")
        return pd.concat([training, tested], ignore_index=True)
    if trains or request.once:
        check(known)
        folds = folds_of(texts["label"].tolist(), texts["group"].to_numpy(), request.folds)
        texts["fold"] = np.where(request.once & (folds > 0), -1, folds)
    return texts


def groups_of(texts: Sequence[Sequence[Passage]]) -> Numbers:
    """Texts are of one group if they have the same letters, as written or with names hidden."""
    forms = [
        wording(" ".join(str(passage[side]) for passage in text))
        for side in (0, 1)
        for text in texts
    ]
    written, hidden = pd.factorize(pd.Series(forms))[0].reshape(2, -1)
    same = sparse.csr_array((np.ones(len(texts)), (written, hidden)), (len(forms), len(forms)))
    return np.asarray(sparse.csgraph.connected_components(same, directed=False)[1][written])


def folds_of(labels: Sequence[Any], groups: Numbers, count: int) -> Numbers:
    """Each text's fold. A group stays together, and each fold has its share of each label."""
    from sklearn.model_selection import StratifiedGroupKFold

    kinds = pd.Series(groups).groupby(np.array(labels)).nunique()
    if kinds.min() < 3 or len(set(groups)) < count:
        raise InputError("The texts are too alike to split: they differ only in names and numbers.")
    folds, splitter = (
        np.empty(len(labels), np.intp),
        StratifiedGroupKFold(count, shuffle=True, random_state=0),
    )
    for fold, (_, rows) in enumerate(splitter.split(labels, labels, groups)):
        folds[rows] = fold
    return folds
