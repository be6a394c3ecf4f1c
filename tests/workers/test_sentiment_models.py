import json
import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from nia.contracts.errors import InputError
from nia.contracts.sentiment import Reading, Recipe
from nia.workers.sentiment import measures
from nia.workers.sentiment.folds import groups_of
from nia.workers.sentiment.labelled import Example, read_labelled
from nia.workers.sentiment.models.base import tones
from nia.workers.sentiment.models.classical import Classical
from nia.workers.sentiment.models.lexicon import own_lexicon, read_lexicon
from nia.workers.sentiment.models.transformer import Classifier, Transformer
from nia.workers.sentiment.passages import Passage, text_passages
from nia.workers.sentiment.recipe.patterns import written
from nia.workers.sentiment.texts import read_texts
from nia.workers.sentiment.training import train
from nia.workers.text.models import BASE


def labels(model, *texts):
    return [
        tone.label for tone in tones(model, [text_passages(*text.split("|")) for text in texts])
    ]


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Sales improved", "positive"),
        ("Sales did not improve", "negative"),
        ("Sales didn’t really improve", "negative"),
        ("There was no loss", "neutral"),
        ("Not only strong, but improving", "positive"),
        ("No comment. Sales improved", "positive"),
        ("It ships goods on a fine day", "neutral"),
        ("Acme gains while Borex plunges and warns|Acme", "positive"),
        ("Acme gains while Borex plunges|Borex", "negative"),
        ("Strong Gain Corp meets|Strong Gain", "neutral"),
    ],
)
def test_the_lexicon(text, label):
    assert labels(own_lexicon(), text) == [label]


def test_a_word_that_loughran_and_mcdonald_removed_does_not_count():
    words = b"Word;Negative;Positive\nLOSS;2009;0\nCLOSED;-2020;0\nABLE;0;2009\nNULL;2009;0\n"
    found = labels(
        read_lexicon("lm.csv", words), "A loss", "It closed", "It is able", "Null and void"
    )
    assert found == ["negative", "neutral", "positive", "negative"]


@pytest.mark.parametrize("row", [b"fraud,negtive", b"record profit,positive"])
def test_a_word_list_drops_no_row_silently(row):
    with pytest.raises(InputError, match="row 3"):
        read_lexicon("words.csv", b"word,label\nimprove,1\n" + row)


def test_their_file_loads_as_published(data):
    model = read_lexicon("lm.csv", (data / "sentiment/loughran_mcdonald.csv").read_bytes())
    assert labels(model, "Litigation and losses", "An excellent year") == ["negative", "positive"]


@pytest.mark.parametrize(
    ("name", "count", "negative"),
    [
        ("phrasebank/Sentences_50Agree.txt", 4846, 604),  # Malo et al. (2014)
        ("phrasebank/Sentences_AllAgree.txt", 2264, 303),
        ("fiqa2018/task1_post_ABSA_train.json", 575, None),
        ("sentfin.csv", 14_405, None),
    ],
)
def test_the_public_sets_load_as_published(data, name, count, negative):
    found = read_labelled(name, (data / "sentiment" / name).read_bytes(), Reading())
    assert len(found) == count
    assert {example.label for example in found} == {"negative", "neutral", "positive"}
    assert negative in (None, sum(example.label == "negative" for example in found))


@pytest.mark.parametrize(
    ("name", "content", "reading"),
    [
        ("a.csv", "Set\n\nSentence;Sentiment\nBad;NEGATIVE\n;\nSo-so; Neutral\nGood;bullish", {}),
        ("a.csv", "text,label\nBad,-1\nSo-so,0\nGood,1\n", {}),
        ("a.csv", "text,label\nBad,0\nSo-so,2\nGood,1\n", {"labels": "Neg, positive, neutral"}),
        ("a.csv", "text;score\nBad;-0,4\nSo-so;0,2\nGood;0,35\n", {"cutoffs": (-0.3, 0.3)}),
        ("a.csv", "text,score\nBad,1\nSo-so,3\nGood,5\n", {"cutoffs": (2.5, 3.5)}),
        ("a.csv", "text,label\nBad,1\nSo-so,2\nGood,3\n", {"labels": "neg,neu,pos"}),
        ("a.csv", "negative,Bad\nneutral,So-so\npositive,Good\n", {}),
        ("a.txt", "Bad@negative\r\n\r\nSo-so@neutral\r\nGood@positive", {}),
        ("a.json", json.dumps([{"text": "Bad", "label": "neg"}, {"text": "So-so", "label": "neu"},
                               {"text": "Good", "label": "pos"}]), {}),
    ],
)  # fmt: skip
def test_labels_as_people_save_them(name, content, reading):
    assert read_labelled(name, content.encode("utf-8-sig"), Reading(**reading)) == [
        ("Bad", "", "negative"), ("So-so", "", "neutral"), ("Good", "", "positive"),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,label\nBad,0\nGood,1\n", "do not say which is negative"),
        ("text,label\nBad,negative\nGood,postive\n", "row 3: label 'postive' is not"),
        ("text,label\nBad,negative\nGood,\n", "row 3: label is empty"),
        ("text,label\nBad,0\nGood,2\nOdd,-1\n", "run from -1 to 2"),
        ("text,label\n", "no labelled texts"),
    ],
)
def test_labels_that_cannot_be_understood_are_refused(content, message):
    with pytest.raises(InputError, match=message):
        read_labelled("a.csv", content.encode(), Reading())


def patterned(copies, seed):
    return list(written("events", copies, random.Random(seed)))


@pytest.mark.parametrize("recipe", ["counts+ridge", "tfidf+smote+svm+logistic", "xgboost+catboost"])
@pytest.mark.parametrize("left_out", ["", "neutral"])
def test_a_classical_model_learns_and_is_the_same_after_a_reload(recipe, left_out, tmp_path):
    known, fresh = ([e for e in patterned(n, n) if e.label != left_out] for n in (5, 1))
    model, passages = train(Recipe.parse(recipe), known), [g[0] for g in read_texts(fresh)]
    model.save(tmp_path)
    found = tones(Classical.load(tmp_path), [[passage] for passage in passages])
    assert found == tones(model, [[passage] for passage in passages])
    assert np.mean([tone.label == e.label for tone, e in zip(found, fresh, strict=True)]) > 0.8
    assert not any(file.read_bytes().startswith(b"\x80") for file in tmp_path.iterdir())  # a pickle


def test_too_few_texts_are_refused():
    with pytest.raises(InputError, match="have: 1 negative, 1 positive"):
        train(
            Recipe.parse("svm"), [Example("Good", "", "positive"), Example("Bad", "", "negative")]
        )


def test_texts_that_differ_only_in_names_or_numbers_share_a_group():
    texts = [("Acme gains 5% on Borex", "Acme"), ("Acme gains 5% on Borex", "Borex"),
             ("Other news",  ""), ("Zed gains 7% on Borex!", "Zed"),
             ("Wells Fargo falls", ""), ("Boeing Co falls", "")]  # fmt: skip
    assert pd.factorize(groups_of(read_texts(texts)))[0].tolist() == [0, 0, 1, 0, 2, 2]


@given(st.integers(0, 10_000))
def test_the_measures_are_scikit_learns(seed):
    chance = np.random.default_rng(seed)
    truth, weights = np.arange(60) % 3, chance.integers(1, 4, 60).astype(float)
    chances = chance.integers(1, 5, (60, 3)) + np.eye(3)[truth]  # with ties
    chances /= chances.sum(1, keepdims=True)
    pair, given = (truth, chances.argmax(1)), {"sample_weight": weights}
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        *pair, average="macro", **given
    )
    expected = {
        "accuracy": metrics.accuracy_score(*pair, **given),
        "precision": precision,
        "recall": recall,
        "f1": f1,
        "weighted_f1": metrics.f1_score(*pair, average="weighted", **given),
        "mcc": metrics.matthews_corrcoef(*pair, **given),
        "kappa": metrics.cohen_kappa_score(*pair, **given),
        "auc": metrics.roc_auc_score(truth, chances, multi_class="ovr", **given),
    }
    found = measures.measures(truth, chances, weights[None])
    assert {name: found[name][0] for name in expected} == pytest.approx(expected)


def test_calibration_error_by_hand():
    chances = np.array([[0.95, 0.05, 0]] * 2 + [[0.65, 0.35, 0]] * 2)
    found = measures.measures(np.array([0, 0, 0, 1]), chances, np.ones((1, 4)))
    assert found["ece"][0] == pytest.approx((0.05 + 0.15) / 2)


def classifier(*names):
    return Transformer("mine", BASE, id2label=dict(enumerate(names)), num_labels=len(names))


def test_a_classifiers_labels_are_read_from_its_own_table():
    passages = [Passage("Profit rose", ""), Passage("A much longer text about a loss", "")]
    plain = Classifier(classifier("negative", "neutral", "positive"))(passages)
    assert Classifier(classifier("Bullish", "BEARISH", "neutral"))(passages) == pytest.approx(
        plain[:, [1, 2, 0]]
    )
    assert (Classifier(classifier("neg", "neu", "pos"), ["positive"])(passages) == plain).all()
    numbered = classifier("LABEL_0", "LABEL_1", "LABEL_2")
    with pytest.raises(InputError, match="are LABEL_0, LABEL_1, LABEL_2"):
        Classifier(numbered)
    assert Classifier(numbered, ["positive", "neutral", "negative"])(passages) == pytest.approx(
        plain[:, ::-1]
    )


def test_an_encoder_is_not_given_a_random_head():
    with pytest.raises(InputError, match="is not a classifier"):
        Transformer(BASE, BASE)
