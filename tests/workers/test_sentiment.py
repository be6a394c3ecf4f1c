import sys

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from nia.producers.sentiment import score_file
from nia.workers.sentiment.models.base import tones
from nia.workers.sentiment.models.builtin import WEIGHTS, BuiltIn
from nia.workers.sentiment.passages import passages, text_passages
from nia.workers.sentiment.texts import read_texts
from nia.workers.text import conversion
from nia.workers.text.devices import best_device
from nia.workers.text.encoder import Encoder, encoder


def score(groups):
    return tones(BuiltIn(), groups)


def test_the_tone_differs_by_company():
    text = "Acme gains 5% while Borex falls 8%"
    found = score([text_passages(text, "Acme"), text_passages(text, "Borex")])
    assert [tone.label for tone in found] == ["positive", "negative"]
    assert found[0].score > 0.5 > -0.5 > found[1].score


NAMES = ["Apple Inc", "Wells Fargo", "Best Buy", "Boeing Co", "$TSLA", "Exxon Mobil Corp"]


@given(st.permutations(NAMES), st.sampled_from([None, 0, 1]))
def test_swapping_companies_does_not_change_a_score(names, target):
    texts = [
        (
            "{} wins an order from {}, and {} loses it".format(*n),
            "" if target is None else n[target],
        )
        for n in (NAMES, names)
    ]
    one, other = score(read_texts(texts))
    assert one == other


def test_the_model_reads_the_sentences_that_name_the_company():
    title, body = (
        "Markets today",
        "LONDON (Wire) - Oil rose. Mr. Li said Acme Inc. ( ACM.N ) lost. Gold fell.",
    )
    start = f"{title}\n{body}".index("Acme")
    named = {"ACM": [(start, start + 8)], "OIL": [(30, 33)]}
    assert passages(title, body, named, "ACM") == [
        (
            "Mr. Li said Acme Inc. ( ACM.N ) lost.",
            "Mr. Li said [MASK]. lost.",
            3,
            (start - 12, start + 25),
        )
    ]
    assert [found.hidden for found in passages(title, body, named)] == [title, "Orion rose."]


def test_a_target_hides_no_everyday_word():
    assert (
        text_passages("Target misses its target", "Target")[0].hidden == "[MASK] misses its target"
    )
    assert text_passages("Nokia beats", "Nokia Oyj")[0].hidden == "[MASK] beats"


def test_a_target_far_into_a_long_text_is_still_read():
    text = "The meeting is on Monday. " * 300 + "Acme shares plunged after a huge loss."
    assert score([text_passages(text, "acme")])[0].label == "negative"


DEVICES = [
    "cpu",
    *["cuda"] * torch.cuda.is_available(),
    *["mps"] * torch.backends.mps.is_available(),
]


@pytest.fixture
def in_floats(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(conversion, "_has_vnni", lambda: False)
        return Encoder(WEIGHTS)


def test_int8_gives_nearly_the_scores_of_floats(in_floats, generated):
    groups = [text_passages(text, "") for text in pd.read_csv(generated / "news.csv")["title"]]
    default = pd.DataFrame(score(groups))
    model = BuiltIn()
    model.encoder = in_floats
    exact = pd.DataFrame(tones(model, groups))
    assert (default["label"] == exact["label"]).mean() > 0.95
    assert (default["score"] - exact["score"]).abs().mean() < 0.04


@pytest.mark.parametrize("device", DEVICES)
def test_torch_and_openvino_agree(device, in_floats):
    texts = ["Profit", "Sales fell sharply in the third quarter, the company said.", ""]
    one, other = Encoder(WEIGHTS, device)(texts, 96), in_floats(texts, 96)
    assert (
        (one * other).sum(1) / np.linalg.norm(one, axis=1) / np.linalg.norm(other, axis=1) > 0.999
    ).all()


def test_a_text_has_the_same_vector_alone_as_in_any_batch():
    words = "the bank said that its profit fell sharply after a record fine".split() * 8
    texts = [" ".join(words[at % 5 : at]) for at in range(6, 90)]
    alone = np.concatenate([encoder(WEIGHTS)([text], 96) for text in texts])
    rounding = 1e-5 if best_device() == "cpu" else 5e-3  # a GPU picks its kernels by batch size
    np.testing.assert_allclose(encoder(WEIGHTS)(texts, 96), alone, atol=rounding)


def test_a_device_that_runs_out_of_memory_gets_smaller_batches():
    on_device, texts = Encoder(WEIGHTS, "cpu"), [f"Sales rose {n} percent" for n in range(40)]
    expected, large = on_device(texts, 96), on_device.model.model
    assert next(large.parameters()).dtype == torch.float16

    def small(ids, mask):
        if ids.numel() > 200:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return large(ids, mask)

    on_device.model.model = small
    np.testing.assert_allclose(on_device(texts, 96), expected, atol=0.01)
    assert on_device.model.budget == 128


def test_openvino_reports_to_nobody():
    encoder()
    assert not sys.modules.get("openvino_telemetry")


def test_the_shipped_weights_are_small():
    assert WEIGHTS.stat().st_size <= 12_000_000


def test_scoring_a_file_keeps_its_rows_and_its_own_columns(workers, tmp_path):
    rows = "Text;label\nProfit soars to a record;mine\n;blank\nShares crash on a huge loss;007\n"
    (tmp_path / "in.csv").write_text(rows)
    assert score_file(tmp_path / "in.csv", tmp_path / "out.csv") == 2
    scored = pd.read_csv(tmp_path / "out.csv", dtype=str, keep_default_na=False)
    assert scored.columns.tolist() == ["Text", "input_label", "label", "score"]
    assert scored["label"].tolist() == ["positive", "", "negative"]
    assert scored["input_label"].tolist() == ["mine", "blank", "007"]
