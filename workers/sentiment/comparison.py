"""Several models on the same held-out texts: their measures, and the report."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nia.contracts.requests import CompareRequest, Scorer
from nia.contracts.sentiment import Recipe
from nia.infra.store import records
from nia.infra.views import render
from nia.infra.views.charts import Scale
from nia.workers.sentiment import measures
from nia.workers.sentiment.models.base import Chances
from nia.workers.sentiment.passages import LABELS

MOST_SEEN = 0.02
"""Past this share, a model's figures are no test, and it is ranked last."""
Candidate = Recipe | Scorer


class Result(NamedTuple):
    chances: Chances
    """For each text that is tested, in order."""
    seconds: float
    training_seconds: float
    seen: float
    """The share of those texts that a ready model is known to have learnt from."""


def members(model: Candidate) -> list[Candidate]:
    """A vote is the mean of its learners, so each is trained once for all of its votes."""
    if isinstance(model, Scorer) or model.base:
        return [model]
    return [model.model_copy(update={"learners": (learner,)}) for learner in model.learners]


def singles(request: CompareRequest) -> list[Candidate]:
    return list(dict.fromkeys(member for model in request.models for member in members(model)))


def name_of(model: Candidate) -> str:
    return model.name if isinstance(model, Scorer) else str(model)


def outputs(
    texts: pd.DataFrame, results: Mapping[str, Result], files: Sequence[str]
) -> tuple[dict[str, pd.DataFrame], dict[str, str]]:
    """The tables and the pages."""
    tested = texts[texts["fold"] >= 0]
    truth = np.array(list(map(LABELS.index, tested["label"])))
    table, cells = _measured(truth, tested["group"].to_numpy(), results), []
    for name in table["model"]:
        counts = measures.confusion(truth, results[name].chances, np.ones((1, len(truth))))[0]
        cells += [(name, LABELS[a], LABELS[b], int(n)) for (a, b), n in np.ndenumerate(counts)]
    matrices = pd.DataFrame(cells, columns=["model", "label", "predicted", "texts"])
    guesses = {name: np.array(LABELS)[results[name].chances.argmax(1)] for name in table["model"]}
    ends = [*table["mcc_low"], *table["mcc_high"]]
    rows, x = (
        records(table.assign(is_fair=table["seen"] <= MOST_SEEN)),
        Scale.around(ends, 330, 780),
    )
    figure = render("models.svg", rows=rows, x=replace(x, high=min(x.high, 1), low=min(x.low, 0.9)))
    page = render(
        "models.html",
        rows=rows,
        files=files,
        figure=figure,
        matrices={
            name: own["texts"].to_numpy().reshape(3, 3) for name, own in matrices.groupby("model")
        },
        labels=LABELS,
        tested=tested["label"].value_counts().sort_index().to_dict(),
        folds=tested["fold"].nunique(),
    )
    predictions = pd.concat(
        [tested.drop(columns="group").reset_index(drop=True), pd.DataFrame(guesses)], axis=1
    )
    tables = {"comparison": table, "confusion": matrices, "predictions": predictions}
    return tables, {"report.html": page, "mcc.svg": figure}


def _measured(truth: Any, groups: Any, results: Mapping[str, Result]) -> pd.DataFrame:
    """Best first. All models get the same resamples, so their differences are paired."""
    parts: dict[str, list[pd.DataFrame]] = {name: [] for name in results}
    for weights in measures.resamples(groups):
        for name, result in results.items():
            parts[name].append(pd.DataFrame(measures.measures(truth, result.chances, weights)))
    drawn = {name: pd.concat(found, ignore_index=True) for name, found in parts.items()}
    order, rows = (
        sorted(drawn, key=lambda n: (results[n].seen > MOST_SEEN, -drawn[n]["mcc"][0])),
        [],
    )
    for name in order:
        row: dict[str, Any] = {"model": name, "texts": len(truth), "seen": results[name].seen}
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
