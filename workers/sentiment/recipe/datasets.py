"""The public sentiment sets, and their frozen splits."""

import zlib
from pathlib import Path

from nia.contracts.sentiment import Reading
from nia.workers.sentiment.labelled import Example, read_labelled, wording

Splits = dict[str, list[Example]]


def public_sets(folder: Path) -> dict[str, Splits]:
    """SEntFiN 1.0 and Twitter Financial News (both MIT), and FinEntity (ODC-BY)."""
    numbered = Reading(labels=("negative", "positive", "neutral"))
    posts = _split(read(folder / "twitter_financial_news/sent_train.csv", numbered))
    posts["train"] += posts["test"]  # its published validation set is our test split
    posts["test"] = read(folder / "twitter_financial_news/sent_valid.csv", numbered)
    return {
        "SEntFiN": _split(read(folder / "sentfin.csv")),
        "Twitter": posts,
        "FinEntity": _split(read(folder / "finentity.json")),
    }


def read(path: Path, reading: Reading | None = None) -> list[Example]:
    return read_labelled(path.name, path.read_bytes(), reading or Reading())


def _split(examples: list[Example]) -> Splits:
    """80/10/10, by a hash of the letters."""
    splits: Splits = {"test": [], "validation": [], "train": []}
    for example in examples:
        bucket = zlib.crc32(wording(example.text).encode()) % 10
        splits[list(splits)[min(bucket, 2)]].append(example)
    return splits
