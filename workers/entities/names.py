"""The forms in which news writes a company's name, derived from the name by rule."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from pathlib import Path

from nia.workers.entities.companies import Company

WORDS = Path(__file__).parent / "data/words.txt"
LEGAL = frozenset(
    """
    inc incorporated corp corporation co cos company companies ltd limited plc llc lp nv sa ag se
    """.split()
)
_GENERIC = frozenset(
    """
    group holdings holding financial services international bancorp bancorporation bancshares trust
    reit industries technologies technology systems enterprises resources communications com stores
    laboratories pharmaceuticals brands worldwide global platforms
    """.split()
)
MARKETS = frozenset(("nasdaq", "nyse", "dow", "asx", "s&p", "reuters"))
"""Alone, these name an exchange, an index or a source far more often than a company."""
JOINED_INITIALS = r"\w\w?&\w\w?\b"
"""Such as "AT&T": one word, in a list's names and in the news alike."""
_ABBREVIATED = {
    "intl": "international",
    "svc": "services",
    "svcs": "services",
    "gp": "group",
    "grp": "group",
    "mgmt": "management",
    "hldgs": "holdings",
    "natl": "national",
}


class Strength(IntEnum):
    HINT = 1
    """Counts only where something else in the article names the company: "Goldman"."""
    WORD = 2
    """An everyday word too, so it counts where it is used as a name: "Apple"."""
    NAME = 3
    """Can mean nothing else: "Wells Fargo", "Apple Inc"."""


@cache
def known_words() -> frozenset[str]:
    """Everyday words in lower case, and well-known names of people and places with a capital."""
    return frozenset(WORDS.read_text().split())


def words_of(name: str) -> list[str]:
    name = re.sub(r"\([^)]*\)|\s[/\\].*|/\w+/|['’]|(?<=\b\w)\.(?=\w\b)", "", name.casefold())
    name = re.sub(r"\b(\w\w?) & (\w)\b", r"\1&\2", name)  # "M & T" is "M&T", and not "Mt"
    return [
        _ABBREVIATED.get(word, word)
        for word in re.findall(rf"\b{JOINED_INITIALS}|[^\W_]+", name)
        if word != "and"
    ]


def core_words(company: Company) -> list[str]:
    """The name without "The", its legal form and its share class."""
    words = words_of(re.sub(r"\s+(?:(?i:class|cl\.?) )?[ABC]$", "", company.name))
    words = words[words[:1] == ["the"] and len(words) > 1 :]
    while len(words) > 1 and words[-1] in LEGAL:
        words.pop()
    return words


def given_forms(company: Company) -> Iterator[tuple[str, Strength]]:
    """Each form has no case, spacing or punctuation, so that "J.P. Morgan" is "JPMorgan"."""
    for words in filter(None, map(words_of, company.aliases)):
        yield "".join(words), Strength.NAME
    if words := core_words(company):
        is_word = len(words) == 1 and _is_known(words[0])
        yield "".join(words), Strength.WORD if is_word else Strength.NAME
    if len(in_full := words_of(company.name)) > 1:
        yield "".join(in_full), Strength.NAME


def short_forms(company: Company) -> Iterator[tuple[str, Strength]]:
    words = core_words(company)
    short = list(words)
    while len(short) > 1 and short[-1] in _GENERIC | LEGAL:
        short.pop()
        if not all(map(_is_known, short)) or _has_proper(short):
            yield "".join(short), Strength.NAME
        else:  # "Capital One" may stand alone, but "Principal" may not
            yield "".join(short), Strength.WORD if len(short) > 1 else Strength.HINT
    for count in range(1, len(short)):
        if short[count - 1] not in ("of", "the") and len(lead := "".join(short[:count])) > 2:
            is_coined = count == 1 and len(lead) > 4 and not _is_known(lead)
            yield lead, Strength.WORD if is_coined else Strength.HINT
    if len(short) > 1 and short[-1] not in known_words():
        yield short[-1], Strength.HINT  # "Schwab"
    if len(words) == 1 and len(words[0]) > 7 and words[0][:4] not in known_words():
        yield words[0][:4], Strength.HINT  # "Citi"
    if len(words) == 3 and words[1] == "of":
        yield f"{words[0][0]}of{words[2][0]}", Strength.HINT  # "BofA"


def initials(company: Company) -> set[str]:
    words = [word for word in words_of(company.name) if word not in LEGAL | {"of", "the"}]
    letters = "".join(word[0] for word in words).upper()
    return {letters[:count] for count in range(2, len(letters) + 1)}


def _is_known(word: str) -> bool:
    return len(word) < 3 or not known_words().isdisjoint(
        (word, word.title(), word.upper(), word.removesuffix("s"))
    )


def _has_proper(words: list[str]) -> bool:
    """Two words, of which one is no everyday word, make a name: "Goldman Sachs"."""
    return len(words) > 1 and any(
        word not in known_words() and word != "american" for word in words
    )
