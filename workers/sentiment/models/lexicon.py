"""Counting good and bad words."""

import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from nia.contracts.errors import InputError
from nia.contracts.sentiment import label_of
from nia.infra.tables.numbers import read_numbers
from nia.infra.tables.reader import Layout, read_table
from nia.workers.sentiment.models.base import Chances, Model
from nia.workers.sentiment.passages import TARGET, Passage
from nia.workers.text.terms import stem

WORDS = Path(__file__).with_name("lexicon.toml")
LAYOUT = Layout(
    {"word": ("term",), "negative": (), "positive": (), "label": ("sentiment", "tone")},
    [["word"], ["negative", "positive", "label"]],
)
REACH = 3
"""Words after a negation that it bears on, as in Loughran and McDonald (2011)."""
_NEGATIONS = frozenset("no not none neither never nobody nor without cannot hardly unable".split())
_OTHER_SENSES = frozenset("fine goods wine wines tanks".split())
"""Words that only look like a form of a listed one."""
_CLAUSE = re.compile(r"(?i);|\b(?:while|but|whereas)\b")
_WORD = re.compile(r"[a-z]+(?:['’]t\b)?|[,.:;]")


class Lexicon(Model):
    reads_whole = True

    def __init__(self, signs: Mapping[str, int], form: Callable[[str], str] = str) -> None:
        self.signs, self.form = {form(word): sign for word, sign in signs.items()}, form

    def __call__(self, passages: Sequence[Passage]) -> Chances:
        good, bad = np.array([self._count(passage.hidden) for passage in passages], float).T
        net = good - bad
        shares = np.column_stack(
            [(-net).clip(0), 0.5 + np.minimum(good, bad) / (1 + good + bad), net.clip(0)]
        )
        return np.asarray(shares / shares.sum(1, keepdims=True))

    def _count(self, text: str) -> tuple[int, int]:
        """In the target's clauses, if they have any. "Not good" is bad; "no loss" is neither."""
        own = " ; ".join(clause for clause in _CLAUSE.split(text) if TARGET in clause)
        for part in (own, text):
            signs, negated_to = [], -1
            for at, word in enumerate(_WORD.findall(part.lower())):
                if word in _NEGATIONS or word.endswith(("n't", "n’t")):
                    negated_to = at + REACH
                elif not word.isalpha() or word == "only":  # "not only"
                    negated_to = -1
                elif sign := self.signs.get(self.form(word)):
                    signs.append(sign if at > negated_to else -max(sign, 0))
            if signs:
                break
        return signs.count(1), signs.count(-1)


def own_lexicon() -> Lexicon:
    lists = tomllib.loads(WORDS.read_text())
    signs = dict.fromkeys(lists["negative"].split(), -1) | dict.fromkeys(
        lists["positive"].split(), 1
    )
    return Lexicon(signs, lambda word: word if word in _OTHER_SENSES else stem(word))


def read_lexicon(name: str, content: bytes) -> Lexicon:
    """Loughran and McDonald's master dictionary, or any table of `word` and `label`."""
    table = read_table(name, content, LAYOUT)
    words, signs = table.text("word").str.lower(), dict[str, int]()
    table.flag(~words.str.fullmatch("[a-z]+"), "word", "is not one word of the letters A to Z")
    by_number = {"-1": "negative", "0": "neutral", "1": "positive"}
    labels = table.text("label").map(lambda cell: by_number.get(cell) or label_of(cell))
    table.flag(labels.isna() & ("label" in table.frame), "label", "is not negative or positive")
    for label, sign in (("positive", 1), ("negative", -1)):
        # Their cell holds the year that a word was added; or, less than zero, removed.
        is_in = read_numbers(table, label) > 0 if label in table.frame else labels == label
        signs |= dict.fromkeys(words[is_in], sign)
    table.refuse_problems()
    if not signs:
        raise InputError(f"{name} has no positive or negative words.")
    return Lexicon(signs)
