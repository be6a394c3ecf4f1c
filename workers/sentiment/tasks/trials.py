import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from nia.contracts.base import fingerprint
from nia.contracts.messages import (
    CompareModels,
    Message,
    PlanTrials,
    TrainModel,
    TrainTransformer,
    TryModel,
    TryNeuralModel,
)
from nia.contracts.requests import CompareRequest, Scorer, TrainRequest
from nia.contracts.sentiment import TRAINED_ON
from nia.infra import settings
from nia.infra.ledger import Outcome
from nia.infra.outputs import output_pins
from nia.infra.store import Store
from nia.infra.tasks import handles
from nia.workers.sentiment import comparison
from nia.workers.sentiment.folds import folded
from nia.workers.sentiment.labelled import Example, examples_in, fingerprints
from nia.workers.sentiment.loading import loaded, trained_on, version_of
from nia.workers.sentiment.models.base import chances_of
from nia.workers.sentiment.texts import read_texts
from nia.workers.sentiment.training import train

VERSION = 1


@handles(TrainTransformer)
@handles(TrainModel)
def train_model(job: TrainModel, store: Store) -> Outcome:
    request = TrainRequest.model_validate_json(store.run(job.run).text)
    examples = examples_in(request.labelled, request.reading, store.artefacts)
    with TemporaryDirectory(dir=settings.cache()) as folder:
        train(request.recipe, examples).save(Path(folder))
        files = {file.name: file.read_bytes() for file in Path(folder).iterdir()}
    files[TRAINED_ON] = " ".join(sorted(set(fingerprints(e.text for e in examples)))).encode()
    counts = Counter(example.label for example in examples)
    return Outcome(pins=output_pins(store, {}, files) | {"labels": counts})


@handles(PlanTrials)
def plan_trials(job: PlanTrials, store: Store) -> Outcome:
    request = _request(job, store)
    texts = folded(request, store.artefacts)
    key, jobs = store.artefacts.put_frame(texts), list[Message]()
    # The models that are ready go first, since a mistake in one's name then shows at once.
    for at, model in sorted(
        enumerate(comparison.singles(request)), key=lambda m: not isinstance(m[1], Scorer)
    ):
        trial = TryNeuralModel if model.is_neural else TryModel
        pending = [fold for fold in _folds(texts) if not store.product(_key(key, model, fold))]
        jobs += [trial(run=job.run, model=at, fold=fold) for fold in pending]
    return Outcome(pins={"texts": key}, jobs=jobs)


@handles(TryNeuralModel)
@handles(TryModel)
def try_model(job: TryModel, store: Store) -> Outcome:
    candidate = comparison.singles(_request(job, store))[job.model]
    texts = store.artefacts.get_frame(key := store.run(job.run).pins["texts"])
    is_held, start = texts["fold"] == job.fold, time.monotonic()
    texts = texts[list(Example._fields)]
    if isinstance(candidate, Scorer):
        model, training = loaded(candidate, store.artefacts), 0.0
    else:
        model = train(candidate, list(map(Example._make, texts[~is_held].to_numpy())))
        training = time.monotonic() - start
    held = texts[is_held].to_numpy().tolist()
    chances_of(model, read_texts(held[:8]))  # a first call is slow, whatever follows
    start = time.monotonic()
    chances = chances_of(model, read_texts(held, model.reads_whole))
    seconds = [time.monotonic() - start, training]
    result = store.artefacts.put_arrays({"chances": chances, "seconds": seconds})
    return Outcome(products={_key(key, candidate, job.fold): result})


@handles(CompareModels)
def compare_models(job: CompareModels, store: Store) -> Outcome:
    texts, results = store.artefacts.get_frame(key := store.run(job.run).pins["texts"]), {}
    folds, tested = _folds(texts), texts.loc[texts["fold"] >= 0, "fold"].to_numpy()
    request, hashes = (
        _request(job, store),
        pd.Series(fingerprints(texts["text"][texts["fold"] >= 0])),
    )
    for model in request.models:
        seen = hashes.isin(trained_on(model, store.artefacts) if isinstance(model, Scorer) else ())
        members, chances, seconds = (
            comparison.members(model),
            np.zeros((len(tested), 3)),
            np.zeros(2),
        )
        for member in members:
            for fold in folds:
                found = store.artefacts.get_arrays(store.product(_key(key, member, fold)))
                chances[tested == fold] += found["chances"] / len(members)
                seconds += found["seconds"]
        results[comparison.name_of(model)] = comparison.Result(
            chances, seconds[0], seconds[1] / len(folds), seen.mean()
        )
    names = [Path(file.name).name for file in request.tests or request.labelled]
    return Outcome(pins=output_pins(store, *comparison.outputs(texts, results, names)))


def _request(job: Message, store: Store) -> CompareRequest:
    return CompareRequest.model_validate_json(store.run(job.run).text)


def _folds(texts: pd.DataFrame) -> list[int]:
    return sorted(set(texts["fold"].tolist()) - {-1})


def _key(texts: str, model: comparison.Candidate, fold: int) -> str:
    own = version_of(model) if isinstance(model, Scorer) else model
    return fingerprint("trial", VERSION, texts, own, fold)
