"""Score texts, and train and compare sentiment models."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from nia.contracts.errors import InputError
from nia.contracts.requests import CompareRequest, Scorer, ScoreRequest, TrainRequest, Upload
from nia.contracts.sentiment import BUILT_IN, LEXICON, Reading, Recipe
from nia.infra.artefacts import Artefacts
from nia.producers.client import outputs_of, session
from nia.producers.outputs import check_table, prepare
from nia.producers.uploads import scorer, upload

if TYPE_CHECKING:
    import pandas as pd

    from nia.producers.session import Watcher

USUAL = (BUILT_IN, LEXICON, "tfidf+logistic", "tfidf+svm", "tfidf+ridge", "counts+logistic")
PAPER = (
    *map(
        "+".join,
        product(
            ("counts", "counts+smote", "tfidf", "tfidf+smote"),
            "logistic svm ridge xgboost catboost catboost+logistic+xgboost catboost+logistic+svm "
            "catboost+logistic+ridge catboost+xgboost+svm catboost+xgboost+ridge".split(),
        ),
    ),
    "transformer:google-bert/bert-base-uncased",
    "transformer:FacebookAI/roberta-base",
)
"""The models of "Financial sentiment analysis: Classic methods vs. deep learning models"."""


def reading(labels: str | None = None, cutoffs: tuple[float, float] | None = None) -> Reading:
    try:
        return Reading.model_validate(
            {"labels": labels or ()} | ({"cutoffs": cutoffs} if cutoffs else {})
        )
    except ValidationError as error:
        raise InputError(
            f"{labels}: write negative, neutral and positive, in their order, joined by commas."
            if error.errors()[0]["loc"][:1] == ("labels",)
            else "--cutoffs takes two numbers, the lower first."
        ) from error


def score_file(
    texts: Path,
    out: Path,
    model: str = BUILT_IN,
    labels: str | None = None,
    *,
    watch: Watcher | None = None,
) -> int:
    """Write `texts` to `out` with a `label` and a `score`, and return how many rows have one."""
    check_table(out)
    prepare([out], [texts])
    with session() as work:
        artefacts = work.store.artefacts
        chosen = scorer(model, reading(labels).labels, Path(), artefacts)
        request = ScoreRequest(
            texts=upload(texts, str(texts), artefacts), out=out.name, scorer=chosen
        )
        pins = work.complete(work.submit(request), watch)
        out.write_bytes(artefacts.get(pins[f"outputs.{out.name}"]))
    return int(pins["scored"])


def train(
    files: Sequence[Path],
    out: Path,
    model: str = "tfidf+logistic",
    *,
    how: Reading | None = None,
    epochs: int | None = None,
    watch: Watcher | None = None,
) -> dict[str, int]:
    """Write a model's folder, and return how many texts of each label it learnt from."""
    if not (recipe := _recipe(model, epochs)):
        raise InputError(
            f"--model {model}: join tfidf or counts, smote, and one or more of logistic, svm, "
            f"ridge, xgboost and catboost with +; or write transformer, or transformer:NAME."
        )
    prepare([out.parent / f".{out.name}"], files)
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} is not empty. Choose another --out, or remove it.")
    with session() as work:
        labelled = _uploads(files, work.store.artefacts)
        run = work.submit(TrainRequest(labelled=labelled, reading=how or Reading(), recipe=recipe))
        counts: dict[str, int] = work.complete(run, watch)["labels"]
        out.mkdir(exist_ok=True)
        outputs_of(run, work.store, out)
    return counts


def compare(
    files: Sequence[Path],
    out: Path,
    models: Sequence[str] = USUAL,
    *,
    tests: Sequence[Path] = (),
    how: Reading | None = None,
    outputs: str | None = None,
    folds: int = 5,
    once: bool = False,
    epochs: int | None = None,
    watch: Watcher | None = None,
) -> pd.DataFrame:
    """Write the report and its tables, and return `comparison.csv`."""
    from nia.infra.tables.writer import read_back

    prepare(
        [out / f"{name}.csv" for name in ("comparison", "confusion", "predictions")],
        [*files, *tests],
    )
    with session() as work:
        artefacts, labels = work.store.artefacts, reading(outputs).labels
        # A folder's name may look like a recipe's.
        chosen: list[Recipe | Scorer] = [
            (not Path(name).exists() and _recipe(name, epochs))
            or scorer(name, labels, Path(), artefacts)
            for name in models
        ]
        request = CompareRequest(
            labelled=_uploads(files, artefacts),
            tests=_uploads(tests, artefacts),
            reading=how or Reading(),
            models=tuple(dict.fromkeys(chosen)),
            folds=folds,
            once=once,
        )
        work.complete(run := work.submit(request), watch)
        return read_back(outputs_of(run, work.store, out)["comparison.csv"], dtype={"model": "str"})


def _recipe(words: str, epochs: int | None) -> Recipe | None:
    recipe = Recipe.parse(words)
    if recipe and recipe.base and (Path(recipe.base).exists() or recipe.base[0] in "./~"):
        raise InputError(f"{words}: name an encoder on the Hugging Face hub, and not a folder.")
    return recipe.model_copy(update={"epochs": epochs}) if recipe and recipe.base else recipe


def _uploads(files: Sequence[Path], artefacts: Artefacts) -> tuple[Upload, ...]:
    return tuple(upload(file, str(file), artefacts) for file in files)
