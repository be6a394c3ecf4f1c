"""Files of labelled texts: a user's own table, and the public sets as they are published."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import pandas as pd

from nia.contracts.errors import InputError
from nia.contracts.sentiment import Reading, label_of
from nia.infra.tables.numbers import read_numbers
from nia.infra.tables.reader import Layout, Table, table_of, unpack
from nia.infra.tables.text import decode

TEXTS = {"text": ("sentence", "headline", "title", "body", "content"), "target": ()}
LAYOUT = Layout(
    TEXTS
    | {"label": ("sentiment", "tone", "class"), "score": ("sentiment score",), "decisions": ()},
    [["text"], ["label", "score", "decisions"]],
)
_PHRASEBANK = re.compile(r"(.*)@(\w+)\s*")
# SEntFiN's cell looks like a Python dict, but an apostrophe in a name is not escaped.
_DECISION = re.compile(r"[{ ]['\"](.+?)['\"]: ?['\"](\w+)['\"]")


class Example(NamedTuple):
    text: str
    target: str
    label: str


def read_labelled(name: str, content: bytes, reading: Reading) -> list[Example]:
    table = _table(name, *unpack(name, content))
    table.flag(table.text("text") == "", "text", "")
    texts, targets = table.text("text"), table.text("target")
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


def wording(text: str) -> str:
    """What near copies share. They must stay on one side of any split."""
    return re.sub(r"https?://\S+|[^a-z]", "", text.lower())


def _labels(table: Table, reading: Reading) -> "pd.Series[Any]":
    column = "label" if "label" in table.frame else "score"
    cells = table.text(column)
    if cells.str.contains(r"^[-+−]?[\d.,]+$").mean() < 0.5:
        words = cells.map(label_of)
        table.flag(words.isna(), column, "is not negative, neutral or positive")
        return words
    numbers = read_numbers(table, column)
    table.flag(numbers.isna(), column, "is not a number")
    if reading.labels:
        words = numbers.map(dict(enumerate(reading.labels)))
        table.flag(words.isna(), column, f"is not from 0 to {len(reading.labels) - 1}")
        return words
    low, high = reading.cutoffs
    if numbers.min() >= low and low < 0:  # such as 0, 1 and 2, which each set orders its own way
        raise InputError(
            f"{table.name}: its {column}s run from {numbers.min():g} to {numbers.max():g}, and "
            "do not say which is negative. Give --labels in order from 0, such as "
            "negative,neutral,positive; or, for scores, --cutoffs."
        )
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
