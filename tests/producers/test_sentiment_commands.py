import random

import pandas as pd
import pytest
from transformers import pipeline

from nia.contracts.errors import InputError
from nia.contracts.requests import CompareRequest, Upload
from nia.contracts.sentiment import Reading, Recipe
from nia.producers import sentiment
from nia.producers.exporting import export
from nia.producers.importing import import_files
from nia.workers.sentiment.recipe.patterns import coined, written
from nia.workers.sentiment.tasks import trials


@pytest.fixture
def labelled(workers, tmp_path):
    pd.DataFrame(written("events", 5, random.Random(0))).to_csv(
        tmp_path / "labels.csv", index=False
    )
    return tmp_path / "labels.csv"


def test_a_trained_model_scores_a_file_a_study_and_a_collection(labelled, study, tmp_path):
    swapped = pd.read_csv(labelled).replace(
        {"label": {"negative": "positive", "positive": "negative"}}
    )
    swapped.to_csv(labelled, index=False)
    assert (
        sentiment.train([labelled], tmp_path / "mine") == swapped["label"].value_counts().to_dict()
    )
    news = pd.DataFrame({"published": ["2020-01-02"], "title": "Caterpillar Inc fined over fraud"})
    news.to_csv(tmp_path / "one.csv", index=False)
    sentiment.score_file(tmp_path / "one.csv", tmp_path / "out.csv", str(tmp_path / "mine"))
    assert pd.read_csv(tmp_path / "out.csv")["label"].tolist() == ["positive"]

    usual, own = (study(f'sentiment.model = "{name}"') for name in ("Built-in", "mine"))
    recalls = usual.mentions["sentiment"] < -0.8
    assert (own.mentions["label"][recalls] == "positive").mean() > 0.8
    assert own.summary.versions["sentiment model"].startswith("classical-")

    (tmp_path / "profile.toml").write_text('sentiment.model = "mine"')
    import_files([tmp_path / "one.csv"], "own-model", tmp_path / "profile.toml")
    export("own-model", tmp_path / "all.jsonl", None, None)
    assert pd.read_json(tmp_path / "all.jsonl", lines=True)["label"].tolist() == ["positive"]
    found = sentiment.compare([labelled], tmp_path / "unfair", [str(tmp_path / "mine"), "lexicon"])
    assert found["seen"].tolist() == [0, 1] and found["mcc"][1] > 0.9
    with pytest.raises(InputError, match="is not empty"):
        sentiment.train([labelled], tmp_path / "mine")


def test_a_fine_tuned_transformer_is_a_hugging_face_folder(labelled, tmp_path):
    texts = pd.read_csv(labelled).drop(columns="target")
    texts.to_csv(labelled, index=False)
    sentiment.train([labelled], folder := tmp_path / "tuned", "transformer", epochs=4)
    sentiment.score_file(labelled, tmp_path / "out.csv", str(folder))
    ours = pd.read_csv(tmp_path / "out.csv")["label"]
    theirs = [
        found["label"]
        for found in pipeline("text-classification", str(folder))(texts["text"][::5].tolist())
    ]
    assert (ours == texts["label"]).mean() > 0.75 and (ours[::5] == theirs).mean() > 0.95


def test_a_wrong_model_is_refused_with_its_cause(study, tmp_path):
    (tmp_path / "pickled").mkdir()
    (tmp_path / "pickled/pytorch_model.bin").write_bytes(b"\x80")
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken/classical.json").write_text("{}")
    for name, cause in (
        ("pickled", "never loaded"),
        ("./gone", "no sentiment model at"),
        ("broken", "Cannot load"),
    ):
        with pytest.raises(InputError, match=cause):
            study(f'sentiment.model = "{name}"')


def test_a_comparison_finds_a_signal_and_invents_none(labelled, tmp_path):
    models = ["lexicon", "svm", "counts+smote+ridge+logistic"]
    found = sentiment.compare([labelled], tmp_path / "real", models, folds=3).set_index("model")
    assert found["behind_the_best"]["lexicon"] and found["mcc"]["tfidf+svm"] > 0.6
    assert (found["mcc_low"] <= found["mcc"]).all() and (found["mcc"] <= found["mcc_high"]).all()
    matrices = pd.read_csv(tmp_path / "real/confusion.csv")
    assert (matrices.groupby("model")["texts"].sum() == found["texts"].iloc[0]).all()
    # Each text comes three times with a random label, so a leak of any kind would score well.
    chance = random.Random(0)
    noise = [
        (f"{coined(chance)} {coined(chance)} news", chance.choice(["neg", "pos", "pos"]))
        for _ in range(300)
    ]
    pd.DataFrame(
        [(t + end, label) for t, label in noise for end in ".!?"], columns=["text", "label"]
    ).to_csv(labelled)
    found = sentiment.compare([labelled], tmp_path / "noise", ["smote+logistic"], folds=3)
    assert abs(found["mcc"][0]) < 0.15


@pytest.mark.parametrize("with_file", [False, True])
def test_training_sees_no_text_that_it_is_tested_on(bench, monkeypatch, with_file):
    texts = pd.DataFrame(written("events", 3, random.Random(0)))
    files = [
        Upload(name="a.csv", key=bench.store.artefacts.put(t.to_csv().encode()))
        for t in (texts, texts[::9])
    ]
    seen, real = [], trials.train
    monkeypatch.setattr(
        trials, "train", lambda recipe, given: seen.extend(given) or real(recipe, given)
    )
    given = {"tests": files[1:]} if with_file else {"once": True}
    pins = bench.run(
        CompareRequest(
            labelled=files[:1], reading=Reading(), models=[Recipe.parse("ridge")], **given
        )
    )
    tested = set(bench.table(pins, "predictions.csv")["text"])
    assert seen and tested and tested.isdisjoint(example.text for example in seen)
