"""The sentiment models: `python sentiment.py [sets] [names] [articles] [hub] [market] [--tune]`.

`--tune` takes the validation splits and 2009, in place of the test splits and 2012.
"""

import os
import random
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from linking import companies
from peers import texts_of
from reuters import DATA, news

from nia.infra.deployment import attached
from nia.producers import run, sentiment
from nia.workers.entities.linker import Linker
from nia.workers.entities.mentions import mentions_in
from nia.workers.integration.price_moves import NEITHER, price_moves
from nia.workers.sentiment.models.base import tones
from nia.workers.sentiment.models.builtin import BuiltIn
from nia.workers.sentiment.passages import WEIGHTS, passages
from nia.workers.sentiment.recipe.datasets import public_sets, read
from nia.workers.sentiment.recipe.patterns import coined
from nia.workers.text.devices import best_device
from nia.workers.text.sentences import lead

SPLIT, YEAR = ("validation", 2009) if "--tune" in sys.argv else ("test", 2012)
LABELS = DATA / "sentiment"
PHRASEBANK = LABELS / "phrasebank/Sentences_50Agree.txt"
MOVES = r"(?i)\b(?:shares|stock|share price)\b[^.]{0,80}\d (?:percent|cents)"
SCALE = 1 if best_device() == "cpu" else 5
SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def scored(folder, frame, model="built-in"):
    frame.to_parquet(folder / "in.parquet")
    sentiment.score_file(folder / "in.parquet", folder / "out.parquet", model)
    return pd.read_parquet(folder / "out.parquet")


def sets(folder):
    found = {name: pd.DataFrame(s[SPLIT]) for name, s in public_sets(LABELS).items()}
    sides = (
        found["SEntFiN"]
        .groupby("text")["label"]
        .transform(lambda own: {"negative", "positive"} <= set(own))
    )
    found["SEntFiN, good and bad"] = found["SEntFiN"][sides.astype(bool)]
    found["FiQA headlines"] = pd.DataFrame(read(LABELS / "fiqa2018/task1_headline_ABSA_train.json"))
    if SPLIT == "test":
        found["PhraseBank, 50%"] = pd.DataFrame(read(PHRASEBANK))
        found["PhraseBank, all agree"] = pd.DataFrame(
            read(PHRASEBANK.with_stem("Sentences_AllAgree"))
        )
    for name, texts in found.items():
        texts.to_csv(folder / "set.csv")
        row = sentiment.compare([folder / "set.csv"], folder / "out", ["built-in"]).iloc[0]
        shown = "accuracy", "accuracy_low", "accuracy_high", "weighted_f1", "mcc", "ece"
        print(f"{name:<24}{row['texts']:6,}", *(f"{key} {row[key]:.3f}" for key in shown))


def names(folder):
    """A name that no list has is not hidden, unless it is the target."""
    texts, chance = pd.DataFrame(public_sets(LABELS)["SEntFiN"][SPLIT]), random.Random(0)
    texts = texts.drop_duplicates("text", keep=False)
    one, other = (
        scored(
            folder,
            pd.DataFrame(
                {"text": [t.replace(name, coined(chance)) for t, name, _ in texts.to_numpy()]}
            ),
        )
        for _ in range(2)
    )
    change, same = (
        (one["score"] - other["score"]).abs().mean(),
        (one["label"] == other["label"]).mean(),
    )
    print(f"{len(texts)} swaps: the score moves {change:.3f}, and {same:.1%} keep their label")


def articles(_):
    """From whole articles to each one's tone and its subjects', linking included."""
    from transformers import pipeline

    rows = list(news(YEAR).assign(tickers="").sample(4000, random_state=0).itertuples())
    linker, model = Linker(companies("sp500_2013.csv")), BuiltIn()

    def toned(rows, weights):
        groups = {
            (a.Index, target): passages(
                a.title, a.body, {f.ticker: f.spans for f in own}, target, weights
            )
            for a, own in zip(rows, mentions_in(linker, rows), strict=True)
            for target in ("", *(found.ticker for found in own if found.relevance >= 50))
        }
        return {
            key: tone.label
            for key, tone in zip(groups, tones(model, list(groups.values())), strict=True)
            if key[1]
        }

    toned(rows[:200], WEIGHTS)
    start, ours = time.perf_counter(), toned(rows, WEIGHTS)
    pace, every = len(rows) / (time.perf_counter() - start), toned(rows, (*WEIGHTS, *[1] * 1000))
    same = np.mean([ours[key] == label for key, label in every.items()])
    print(f"nia: {pace:.0f} a second. Of {len(ours):,} labels, {same:.1%} as by every sentence")
    peer = pipeline("text-classification", "FacebookAI/roberta-base")
    texts = texts_of(pd.DataFrame(rows[: 96 * SCALE]))
    for size in (1, 16):
        peer(texts[:16], truncation=True, batch_size=size)
        start, _ = time.perf_counter(), peer(texts, truncation=True, batch_size=size)
        theirs = len(texts) / (time.perf_counter() - start)
        print(f"roberta-base, batches of {size}: {theirs:.1f} a second; {pace / theirs:.0f} times")


def hub(folder):
    """`nia sentiment score` with its workers up, against the model's own pipeline, once warm."""
    from transformers import pipeline

    sample = news(YEAR).sample(2000 * SCALE, random_state=0)
    peer = pipeline("text-classification", SST2)
    for kind, texts in (
        ("articles", texts_of(sample[: 300 * SCALE])),
        ("headlines", sample["title"].tolist()),
    ):
        scored(folder, pd.DataFrame({"text": texts[:20]}), SST2), peer(texts[:20], truncation=True)
        start, ours = time.perf_counter(), scored(folder, pd.DataFrame({"text": texts}), SST2)
        seconds = time.perf_counter() - start
        for size in (1, 16):
            start, theirs = time.perf_counter(), peer(texts, truncation=True, batch_size=size)
            ratio, same = (
                (time.perf_counter() - start) / seconds,
                ours["label"] == [t["label"].lower() for t in theirs],
            )
            print(
                f"{len(texts):,} {kind} in {seconds:.1f} s:",
                f"{ratio:.1f} times batches of {size}, {same.mean():.2%} the same",
            )


def market(folder):
    """The S&P 500, less the stories whose headline or lead reports a move; or whose text does."""
    found = news(YEAR)[["id", "published", "title", "body"]]
    leads = [
        f"{t}\n{b}"[slice(*lead(t, b))] for t, b in zip(found["title"], found["body"], strict=True)
    ]
    for name, text in (("lead", pd.Series(leads, dtype="str")), ("text", found["body"])):
        is_calm = (
            (price_moves(found["title"]) == NEITHER)
            & (price_moves(text) == NEITHER)
            & ~text.str.contains(MOVES)
        )
        found[is_calm].to_parquet(folder / f"{name}.parquet")
    for recipe in ("tfidf+logistic", "transformer"):
        sentiment.train([PHRASEBANK], folder / recipe, recipe)
    for model in (
        "built-in",
        "lexicon",
        LABELS / "loughran_mcdonald.csv",
        "tfidf+logistic",
        "transformer",
        SST2,
    ):
        for name in ("lead", "text"):
            good, bad = (_window(folder, name, model, keep) for keep in ("positive", "negative"))
            gap, margin = (
                good["mcar"] - bad["mcar"],
                np.hypot(*(w["ci_high"] - w["mcar"] for w in (good, bad))),
            )
            sides = (f"{w['mcar']:+.2%} ({w['n']})" for w in (good, bad))
            print(
                f"{Path(model).name:<26} no move in the {name}:",
                *sides,
                f"{gap:+.2%} ± {margin:.2%}",
                flush=True,
            )


def _window(folder, name, model, keep):
    (folder / "study.toml").write_text(f"""
        news.files = "{name}.parquet"
        entities.companies = "{DATA}/companies/sp500_2013.csv"
        sentiment = {{ keep = "{keep}", model = "{model}" }}
        market = {{ prices = "{DATA}/prices/us.parquet", benchmark = "^GSPC" }}
        impact = {{ windows = [-1, 1], min_gap = 3 }}
    """)
    return run(folder / "study.toml").summary.windows[0]


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sets, names, articles, hub, market)}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NIA_HOME"] = f"{scratch}/home"
        with attached():
            for part in [word for word in sys.argv if word in parts] or parts:
                parts[part](Path(scratch))
