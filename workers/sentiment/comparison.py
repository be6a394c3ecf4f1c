"""Several models on the same held-out texts: what to run, and what to make of the results."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nia.contracts.requests import CompareRequest, Scorer
from nia.contracts.sentiment import Recipe
from nia.infra.artefacts import Artefacts
from nia.infra.store import records
from nia.infra.views import render
from nia.infra.views.charts import Scale
from nia.workers.sentiment import measures
from nia.workers.sentiment.labelled import wording
from nia.workers.sentiment.models.base import Chances
from nia.workers.sentiment.passages import LABELS
from nia.workers.sentiment.training import check, examples_in

Candidate = Recipe | Scorer


class Result(NamedTuple):
    chances: Chances
    """For each text that is tested, in order."""
    seconds: float
    training_seconds: float


def members(model: Candidate) -> list[Candidate]:
    """A vote is the mean of its learners, so each is trained once for all of its votes."""
    if isinstance(model, Scorer) or model.base:
        return [model]
    return [model.model_copy(update={"learners": (learner,)}) for learner in model.learners]


def singles(request: CompareRequest) -> list[Candidate]:
    return list(dict.fromkeys(member for model in request.models for member in members(model)))


def name_of(model: Candidate) -> str:
    return model.name if isinstance(model, Scorer) else str(model)


def folded(request: CompareRequest, artefacts: Artefacts) -> pd.DataFrame:
    """`text, target, label, fold`. A text that is only trained on has the fold -1."""
    examples = examples_in(request.labelled, request.reading, artefacts)
    trains = any(isinstance(model, Recipe) for model in request.models)
    if request.tests:
        tests = examples_in(request.tests, request.reading, artefacts)
        tested = {wording(example.text) for example in tests}
        examples = [example for example in examples if wording(example.text) not in tested]
        return pd.DataFrame([*examples, *tests]).assign(
            fold=[-1] * len(examples) + [0] * len(tests)
        )
    texts = pd.DataFrame(examples).assign(fold=0)
    if trains or request.once:
        from nia.workers.sentiment.learning import folds_of

        check(examples)
        folds = folds_of(
            texts["label"].tolist(), texts["text"].map(wording).tolist(), request.folds
        )
        texts["fold"] = np.where(request.once & (folds > 0), -1, folds)
    return texts


def outputs(
    texts: pd.DataFrame, results: Mapping[str, Result]
) -> tuple[dict[str, pd.DataFrame], dict[str, str]]:
    """The tables and the pages."""
    tested = texts[texts["fold"] >= 0]
    truth = np.array(list(map(LABELS.index, tested["label"])))
    table, cells = _measured(truth, tested["text"].map(wording).tolist(), results), []
    for name in table["model"]:
        counts = measures.confusion(truth, results[name].chances, np.ones((1, len(truth))))[0]
        cells += [(name, LABELS[a], LABELS[b], int(n)) for (a, b), n in np.ndenumerate(counts)]
    matrices = pd.DataFrame(cells, columns=["model", "label", "predicted", "texts"])
    guesses = {name: np.array(LABELS)[results[name].chances.argmax(1)] for name in table["model"]}
    ends = [*table["mcc_low"], *table["mcc_high"]]
    figure = render("models.svg", rows=records(table), x=Scale.around(ends, 330, 780))
    page = render(
        "models.html",
        rows=records(table),
        figure=figure,
        matrices={
            name: own["texts"].to_numpy().reshape(3, 3) for name, own in matrices.groupby("model")
        },
        labels=LABELS,
        tested=len(tested),
        folds=tested["fold"].nunique(),
    )
    predictions = pd.concat([tested.reset_index(drop=True), pd.DataFrame(guesses)], axis=1)
    tables = {"comparison": table, "confusion": matrices, "predictions": predictions}
    return tables, {"report.html": page, "mcc.svg": figure}


def _measured(truth: Any, groups: Sequence[str], results: Mapping[str, Result]) -> pd.DataFrame:
    """Best first. All models get the same resamples, so their differences are paired."""
    parts: dict[str, list[pd.DataFrame]] = {name: [] for name in results}
    for weights in measures.resamples(groups):
        for name, result in results.items():
            parts[name].append(pd.DataFrame(measures.measures(truth, result.chances, weights)))
    drawn = {name: pd.concat(found, ignore_index=True) for name, found in parts.items()}
    order, rows = sorted(drawn, key=lambda name: -drawn[name]["mcc"][0]), []
    for name in order:
        row: dict[str, Any] = {"model": name, "texts": len(truth)}
        for measure, values in drawn[name].items():
            low, high = values[1:].quantile([0.025, 0.975])
            row |= {str(measure): values[0], f"{measure}_low": low, f"{measure}_high": high}
        behind = (drawn[order[0]]["mcc"] - drawn[name]["mcc"])[1:].quantile(0.025) > 0
        speed = {"texts_a_second": len(truth) / results[name].seconds}
        rows.append(
            row
            | {
                "behind_the_best": behind,
                **speed,
                "training_seconds": results[name].training_seconds,
            }
        )
    return pd.DataFrame(rows)
