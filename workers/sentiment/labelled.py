"""Files of labelled texts: a user's own table, and the public sets as they are published."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import pandas as pd
from xxhash import xxh32_hexdigest

from nia.contracts.errors import InputError
from nia.contracts.requests import Upload
from nia.contracts.sentiment import Reading, label_of
from nia.infra.artefacts import Artefacts
from nia.infra.tables.numbers import read_numbers
from nia.infra.tables.reader import Layout, Table, table_of, unpack
from nia.infra.tables.text import decode

TEXTS = {"text": ("sentence",), "title": ("headline",), "body": ("content",), "target": ()}
ANY_TEXT = ["text", "title", "body"]
LAYOUT = Layout(
    TEXTS
    | {"label": ("sentiment", "tone", "class"), "score": ("sentiment score",), "decisions": ()},
    [ANY_TEXT, ["label", "score", "decisions"]],
)
CUTOFFS = -0.1, 0.1
FEWEST, MOST = 10, 1_000_000
"""Different texts of each label to train on, and texts in all."""
_HEADERLESS = re.compile(rb"(?i)(?:\xef\xbb\xbf)?(?:negative|neutral|positive),")
_PHRASEBANK = re.compile(r"(.*)@(\w+)\s*")
# SEntFiN's cell looks like a Python dict, but an apostrophe in a name is not escaped.
_DECISION = re.compile(r"[{ ]['\"](.+?)['\"]: ?['\"](\w+)['\"]")


class Example(NamedTuple):
    text: str
    target: str
    label: str


def examples_in(files: Sequence[Upload], reading: Reading, artefacts: Artefacts) -> list[Example]:
    """An example that several files hold, as PhraseBank's do, counts once."""
    found = (read_labelled(file.name, artefacts.get(file.key), reading) for file in files)
    examples = list(dict.fromkeys(example for some in found for example in some))
    if len(examples) > MOST:
        raise InputError(f"There are {len(examples):,} labelled texts. Take a sample of {MOST:,}.")
    return examples


def check(examples: Sequence[Example]) -> None:
    counts = Counter(label for _, label in {(wording(e.text), e.label) for e in examples})
    if len(counts) < 2 or min(counts.values()) < FEWEST:
        have = ", ".join(f"{count:,} {label}" for label, count in sorted(counts.items()))
        raise InputError(
            f"Training needs two labels or more, with {FEWEST} different texts for each. "
            f"The texts to train on have: {have or 'none'}."
        )


def read_labelled(name: str, content: bytes, reading: Reading) -> list[Example]:
    table = _table(name, *unpack(name, content))
    texts, targets = texts_of(table), table.text("target")
    table.flag(texts == "", "text", "")
    if "decisions" in table.frame:
        decided = table.text("decisions").map(_DECISION.findall)
        table.flag(
            decided.map(lambda d: not d or not all(label_of(w) for _, w in d)),
            "decisions",
            "has no labels",
        )
        rows = [(t, *one) for t, found in zip(texts, decided, strict=True) for one in found]
    else:
        rows = list(zip(texts, targets, _labels(table, reading), strict=True))
    table.refuse_problems()
    if not rows:
        raise InputError(f"{name} has no labelled texts.")
    return [Example(text, target, str(label_of(word))) for text, target, word in rows]


def texts_of(table: Table) -> pd.Series[str]:
    """A `title` goes before the text, as a paragraph."""
    body = table.text("text" if "text" in table.frame else "body")
    return (table.text("title") + "\n\n" + body).str.strip()


def fingerprints(texts: Iterable[str]) -> list[str]:
    return [xxh32_hexdigest(wording(text).encode()) for text in texts]


def wording(text: str) -> str:
    """What near copies share. They must stay on one side of any split."""
    return re.sub(r"https?://\S+|[^a-z]", "", text.lower())


def _labels(table: Table, reading: Reading) -> pd.Series[Any]:
    column = "label" if "label" in table.frame else "score"
    cells = table.text(column)
    if cells.str.contains(r"^[-+−]?[\d.,]+$").sum() <= len(cells) / 2:
        words = cells.map(label_of)
        table.flag(words.isna(), column, "is not negative, neutral or positive")
        return words
    numbers = read_numbers(table, column)
    table.flag(numbers.isna(), column, "is not a number")
    least, most = numbers.min(), numbers.max()
    are_whole = (numbers.dropna() % 1 == 0).all()
    if reading.labels and are_whole:
        first = int(least >= 1 and most == len(reading.labels))
        words = numbers.map(dict(enumerate(reading.labels, first)))
        table.flag(words.isna(), column, f"is not from 0 to {len(reading.labels) - 1}")
        return words
    # Each set orders 0, 1 and 2 its own way, and may mark a text that has no label with -1.
    if not reading.cutoffs and not (least < 0 and max(-least, most) <= 1):
        raise InputError(
            f"{table.name}: its {column}s run from {least:g} to {most:g}, and do not say which is "
            "negative. Give --labels in their order, such as negative,neutral,positive; or, for "
            "scores, --cutoffs."
        )
    low, high = reading.cutoffs or CUTOFFS
    return (
        pd.Series("neutral", numbers.index)
        .mask(numbers < low, "negative")
        .mask(numbers > high, "positive")
    )


def _table(name: str, ending: str, content: bytes) -> Table:
    if ending == ".json":
        with suppress(ValueError, KeyError, TypeError, RecursionError):  # then it is a plain table
            rows = list(_nested(json.loads(decode(content))))
            columns = ["text", "target", "label"]
            return Table(name, pd.DataFrame(rows, range(1, len(rows) + 1), columns, "str"))
    lines = re.split(r"\r\n?|\n", decode(content)) if ending == ".txt" else []
    found = {row: _PHRASEBANK.fullmatch(line) for row, line in enumerate(lines, 1) if line.strip()}
    if sum(bool(match and label_of(match[2])) for match in found.values()) > len(found) / 2:
        good = {row: match.groups() for row, match in found.items() if match}
        problems = dict.fromkeys(found.keys() - good, "it does not end in @ and a label")
        return Table(
            name, pd.DataFrame(good.values(), list(good), ["text", "label"], "str"), problems
        )
    if _HEADERLESS.match(content):  # PhraseBank, as Kaggle has it
        content = b"label,text\n" + content.removeprefix(b"\xef\xbb\xbf")
    return table_of(name, ending, content, LAYOUT)


def _nested(records: Any) -> Iterator[tuple[str, str, str]]:
    if isinstance(records, dict):  # FiQA
        for record in records.values():
            for one in record["info"]:
                yield record["sentence"], one["target"], one["sentiment_score"]
    else:  # FinEntity, which labels each mention
        for record in records:
            for target, label in {a["value"]: a["label"] for a in record["annotations"]}.items():
                yield record["content"], target, label
