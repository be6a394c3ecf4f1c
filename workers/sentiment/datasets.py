"""The public sentiment sets, and their frozen splits."""

import csv
import json
import random
import re
import tomllib
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

Split = Literal["train", "validation", "test"]


class Example(NamedTuple):
    text: str
    target: str
    label: str
    split: Split


def _split(text: str) -> Split:
    """80/10/10 by a hash of the letters, so a text and its near copies stay on one side."""
    bucket = zlib.crc32(re.sub(r"https?://\S+|[^a-z]", "", text.lower()).encode()) % 10
    return "test" if bucket == 0 else "validation" if bucket == 1 else "train"


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def sentfin(folder: Path) -> Iterator[Example]:
    """SEntFiN 1.0 (Sinha et al.; MIT): headlines, labelled per company."""
    for row in _rows(folder / "sentfin.csv"):
        # The cell looks like a Python dict, but an apostrophe in a name is not escaped.
        for target, label in re.findall(r"[{ ]['\"](.+?)['\"]: ?['\"](\w+)['\"]", row["Decisions"]):
            yield Example(row["Title"], target, label, _split(row["Title"]))


def twitter(folder: Path) -> Iterator[Example]:
    """Twitter Financial News (MIT). Its published validation set is our test split."""
    labels = {"0": "negative", "1": "positive", "2": "neutral"}
    for row in _rows(folder / "twitter_financial_news/sent_train.csv"):
        held_out = _split(row["text"]) == "validation"
        yield Example(row["text"], "", labels[row["label"]], "validation" if held_out else "train")
    for row in _rows(folder / "twitter_financial_news/sent_valid.csv"):
        yield Example(row["text"], "", labels[row["label"]], "test")


def finentity(folder: Path) -> Iterator[Example]:
    """FinEntity (Tang et al.; ODC-BY): paragraphs, labelled per company."""
    for paragraph in json.loads((folder / "finentity.json").read_bytes()):
        text = paragraph["content"]
        for target, label in {a["value"]: a["label"] for a in paragraph["annotations"]}.items():
            yield Example(text, target, label.lower(), _split(text))


def phrasebank(folder: Path) -> Iterator[Example]:
    """Financial PhraseBank (Malo et al.; CC BY-NC-SA), at 50% agreement. For testing only."""
    for line in (folder / "phrasebank/Sentences_50Agree.txt").read_text("latin-1").split("\n"):
        if line:
            text, label = line.rsplit("@", 1)
            yield Example(text, "", label, "test")


def written_events(chance: random.Random, copies: int = 10) -> Iterator[Example]:
    """Lawsuits, recalls and the like, from our own model-labelled patterns. For training only."""
    patterns = tomllib.loads(Path(__file__).with_name("events.toml").read_text())
    slots = patterns.pop("slots")
    for label, written in patterns.items():
        for pattern in written * copies:
            filled = {slot: chance.choice(words) for slot, words in slots.items()}
            yield Example(pattern.format_map(filled), filled["X"], label, "train")


SETS = {"SEntFiN": sentfin, "Twitter": twitter, "FinEntity": finentity, "PhraseBank": phrasebank}
