"""A dictionary, as the plain file that people review and edit."""

import csv
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from nia.contracts.errors import InputError
from nia.infra.tables.reader import Layout, read_table
from nia.infra.tables.text import decode
from nia.workers.text.words import words_of

MOST_TERMS, MOST_WORDS, MOST_THEMES = 2_000_000, 10, 100
_TABLE = Layout(
    {
        "term": ("terms", "word", "words", "keyword", "keywords", "phrase", "bigram", "bigrams"),
        "weight": ("weights", "score", "scores", "tfidf", "frequency"),
        "theme": (
            "themes",
            "class",
            "classes",
            "category",
            "categories",
            "topic",
            "topics",
            "section",
        ),
    },
    [["term"]],
)
_HEADING = re.compile(r"\[([^][]*)\]|([^:]+):")
_BULLET_OR_COMMENT = re.compile(r'^\s*(?:\d+[.)]|[-*•])\s+|(?:^"?|\s)#.*')
_WEIGHED = re.compile(r"(.+) (\d+(?:\.\d+)?)")
Themes = Mapping[str, Mapping[str, float]]
"""Each theme's terms, with their weights. Terms above any heading have the theme ""."""


@dataclass(frozen=True)
class Dictionary:
    name: str
    themes: Themes

    @cached_property
    def weights(self) -> pd.DataFrame:
        """A row a term, and a column a theme. NaN where the theme lacks the term."""
        return pd.DataFrame(
            {theme: pd.Series(own, dtype=float) for theme, own in self.themes.items()}
        )

    @property
    def terms(self) -> list[str]:
        return self.weights.index.tolist()

    def of(self, theme: str | None) -> np.ndarray:
        """Each term's weight in that theme, or with None its largest in any."""
        return (self.weights.max(axis=1) if theme is None else self.weights[theme]).to_numpy()


def read_dictionary(name: str, content: bytes) -> Dictionary:
    """A term a line, perhaps with its weight, under `[theme]` headings; or a table."""
    themes: dict[str, dict[str, float]] = {}
    theme, lines = "", _lines(name, content)
    if len(lines) > MOST_TERMS:
        raise InputError(f"{name} has over {MOST_TERMS:,} terms.")
    split = words_of([term for term, *_ in lines.values()])
    for (row, (term, weight, own_theme)), words in zip(lines.items(), split, strict=True):
        if heading := _HEADING.fullmatch(term):
            theme = heading[1] or heading[2] or ""
            continue
        try:
            key = "_".join(re.findall(r"[^\W_]+", (own_theme or theme).lower()))
            themes.setdefault(key, {})[_term(term, words)] = _weight(weight)
        except ValueError as error:
            raise InputError(f"{name}, line {row}: {error}.") from error
    if not themes or len(themes) > MOST_THEMES:
        raise InputError(f"{name} needs a term a line, in up to {MOST_THEMES} themes.")
    return Dictionary(name, themes)


def written(themes: Themes, note: str) -> str:
    lines = [f"# {note}", "# Delete the terms that do not belong. A number is the term's weight."]
    for theme, terms in themes.items():
        lines += ["", f"[{theme}]"] if theme else [""]
        lines += [
            term if weight == 1 else f"{term}\t{weight:.6g}" for term, weight in terms.items()
        ]
    return "\n".join([*lines, ""])


def _lines(name: str, content: bytes) -> dict[int, tuple[str, str, str]]:
    """Each line's term, weight and theme, as written."""
    if name.lower().endswith((".parquet", ".json", ".jsonl", ".gz", ".zip")):
        return _rows(name, content)
    found: dict[int, tuple[str, str, str]] = {}
    for row, line in enumerate(decode(content).splitlines(), 1):
        line = _BULLET_OR_COMMENT.sub("", line)
        mark = next((mark for mark in "\t;" if mark in line), ",")
        cells = [cell.strip() for cell in next(csv.reader([line], delimiter=mark), ())]
        if not (cells := list(filter(None, cells))):
            continue
        # "Terms" may be a term. It is a header beside other names, or first, or under a lone title.
        is_named = len(found) < 5 and not _TABLE.missing(cells)
        if is_named and len(cells) > 1 and not re.search(r"\d", "".join(cells)):
            return _rows(name, content)
        if is_named and len(cells) == 1 and (row == 1 or (row == 3 and list(found) == [1])):
            found = {at: line for at, line in found.items() if _HEADING.fullmatch(line[0])}
        else:
            found[row] = (cells[0], mark.join(cells[1:]), "")
    spaced = {
        at: _WEIGHED.fullmatch(t) for at, (t, *_) in found.items() if not _HEADING.fullmatch(t)
    }
    if all(spaced.values()) and len({match[1] for match in spaced.values() if match}) > 1:
        found |= {at: (match[1], match[2], "") for at, match in spaced.items() if match}
    return found


def _rows(name: str, content: bytes) -> dict[int, tuple[str, str, str]]:
    table = read_table(name, content, _TABLE)
    table.refuse_problems()
    if len(table.written_as) == 1 < len(table.frame.columns):
        raise InputError(f"{name}: beside `term`, name the columns `weight` and `theme`.")
    cells = zip(table.frame.index, *map(table.text, ("term", "weight", "theme")), strict=True)
    return {row: (term, weight, theme) for row, term, weight, theme in cells if term}


def _term(text: str, words: list[str]) -> str:
    if re.search(r"[][*|()]", text):
        raise ValueError(f"{text[:40]!r} has a wildcard or brackets. Give each form its own line")
    if not 0 < len(words) <= MOST_WORDS:
        raise ValueError(f"{text[:40]!r} is not a term of one to {MOST_WORDS} words")
    return " ".join(words)


def _weight(text: str) -> float:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise ValueError(f"the comma in {text} may mark decimals or thousands. Write 1000 or 1.5")
    try:
        weight = float(text.replace(",", ".") or 1)
    except ValueError:
        raise ValueError(
            f"{text[:40]!r} is not a weight. Give each term a line of its own"
        ) from None
    if not 0 <= weight < math.inf:
        raise ValueError(f"the weight {text[:40]} is not a number from 0 up")
    return weight
