"""Training a classical model. It sees nothing but the texts that it is given."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import matthews_corrcoef
from sklearn.svm import LinearSVC

from nia.contracts.errors import InputError
from nia.contracts.sentiment import Recipe
from nia.workers.sentiment.folds import folds_of, groups_of
from nia.workers.sentiment.models.classical import BOOSTED_TERMS, Classical, booster, counter
from nia.workers.sentiment.passages import Passage

Classes = NDArray[np.intp]
MOST_TERMS = 100_000
INNER_FOLDS = 3
# Each linear learner, and the strengths that the inner folds choose from.
LINEAR: dict[str, tuple[Callable[[float], Any], tuple[float, ...]]] = {
    "logistic": (lambda c: LogisticRegression(C=c, max_iter=300), (0.3, 1, 3, 10, 30)),
    "svm": (lambda c: LinearSVC(C=c, random_state=0), (0.01, 0.03, 0.1, 0.3, 1)),
    "ridge": (lambda c: RidgeClassifier(alpha=c), (0.3, 1, 3, 10, 30)),
}
BOOSTED: dict[str, dict[str, Any]] = {
    "xgboost": {
        "n_estimators": 300, "learning_rate": 0.15, "colsample_bytree": 0.3, "max_bin": 32,
        "n_jobs": 1,
    },
    "catboost": {
        "iterations": 300, "learning_rate": 0.3, "rsm": 0.1, "border_count": 16, "thread_count": 1,
        "verbose": False, "allow_writing_files": False,
    },
}  # fmt: skip


def learn(recipe: Recipe, passages: Sequence[Passage], labels: Sequence[str]) -> Classical:
    classes, truth = np.unique(labels, return_inverse=True)
    counting = counter(min_df=2 if len(passages) > 200 else 1)
    try:
        counts = counting.fit_transform([passage.hidden for passage in passages])
    except ValueError as error:
        raise InputError("The texts share no words to learn from.") from error
    texts = np.bincount(counts.indices)
    kept = np.argsort(-texts, kind="stable")[:MOST_TERMS]
    weights = (1 + np.log((1 + len(passages)) / (1 + texts[kept]))).astype(np.float32)
    terms = counting.get_feature_names_out()[kept].tolist()
    model = Classical(recipe, terms, weights, classes.tolist(), {})
    features, groups = model.features(passages), groups_of([[passage] for passage in passages])
    for name in recipe.learners:
        if name in BOOSTED:
            balanced = _balanced(features[:, :BOOSTED_TERMS], truth, recipe)
            model.members[name] = booster(name, **BOOSTED[name]).fit(*balanced)
        else:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                model.members[name] = _linear(name, recipe, features, truth, groups)
    return model


def _balanced(features: Any, truth: Classes, recipe: Recipe) -> tuple[Any, Classes]:
    rarest = np.unique(truth, return_counts=True)[1].min()
    if not recipe.smote or rarest < 2:
        return features, truth
    from imblearn.over_sampling import SMOTE

    features, truth = SMOTE(k_neighbors=min(5, rarest - 1), random_state=0).fit_resample(
        features, truth
    )
    return features, truth


def _linear(name: str, recipe: Recipe, features: Any, truth: Classes, groups: Classes) -> Any:
    """Margins that the inner folds held out choose the strength, and turn margins into chances."""
    make, strengths = LINEAR[name]
    folds, width = folds_of(truth.tolist(), groups, INNER_FOLDS), truth.max() + 1
    margins = np.zeros((len(strengths), len(truth), width))
    for fold in range(INNER_FOLDS):
        held = folds == fold
        inner = _balanced(features[~held], truth[~held], recipe)
        for at, strength in enumerate(strengths):
            matrix = _matrix(make(strength).fit(*inner))
            margins[at, held] = features[held] @ matrix[:-1] + matrix[-1]
    best = np.argmax([matthews_corrcoef(truth, margin.argmax(1)) for margin in margins])
    # SMOTE is meant to favour the rare labels, so its chances are those of a balanced world.
    scaling = LogisticRegression(
        C=100, max_iter=300, class_weight="balanced" if recipe.smote else None
    )
    scale = _matrix(scaling.fit(margins[best], truth))
    matrix = _matrix(make(strengths[best]).fit(*_balanced(features, truth, recipe))) @ scale[:-1]
    matrix[-1] += scale[-1]
    return matrix.astype(np.float32)


def _matrix(fitted: Any) -> NDArray[np.float64]:
    """A column for each class. scikit-learn gives two classes only one."""
    matrix = np.vstack([np.atleast_2d(fitted.coef_).T, fitted.intercept_])
    return np.hstack([-matrix / 2, matrix / 2]) if matrix.shape[1] == 1 else matrix
