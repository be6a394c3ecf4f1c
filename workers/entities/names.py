"""The forms in which news writes a company's name, derived from the name by rule."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cache
from pathlib import Path

from nia.workers.entities.companies import Company
from nia.workers.entities.sieve import plain

WORDS = Path(__file__).parent / "data/words.txt"
LEGAL = frozenset(
    """
    inc incorporated corp corporation co cos company companies ltd limited plc llc lp nv sa ag se
    """.split()
)
SUFFIX = rf"(?:,? (?:& |and )?(?=[A-Z])(?i:{'|'.join(sorted(LEGAL))})\b)+"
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
_ABBREVIATED = dict(
    pair.split("=")
    for pair in """
    intl=international natl=national svc=services svcs=services serv=service gp=group grp=group
    mgmt=management hldgs=holdings hldg=holding bus=business finl=financial mfg=manufacturing
    ins=insurance inds=industries sys=systems pharm=pharmaceuticals labs=laboratories
    """.split()
)
"""As lists shorten their names."""
_INVERTED = re.compile(
    r"(\w[\w ]*?) \(((?:[A-Z]\. ?){1,3}|(?!The|New|Old|Del)[A-Z][a-z]+)\)|(\w+) (\w&\w)$"
)
"""A list may sort "J.C. Penney" as "Penney (J.C.)"."""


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
    name = re.sub(r"\([^)]*\)|\s[/\\].*|/\w+/|'|(?<=\b\w)\.(?=\w\b)", "", plain(name).lower())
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


def forms_of(companies: Sequence[Company]) -> Iterator[list[tuple[str, Strength]]]:
    """Each company's. What a short form can mean depends on the others in the list."""
    given = [list(_given_forms(company)) for company in companies]
    taken = {form for forms in given for form, _ in forms}
    # "Coca-Cola" is not short for Coca-Cola Enterprises where it is another's whole name.
    short = [[f for f in _short_forms(company) if f[0] not in taken] for company in companies]
    owners = defaultdict(set)
    for company, forms in zip(companies, short, strict=True):
        for form, _ in forms:
            owners[form].add("".join(core_words(company)))
    for company, own, derived in zip(companies, given, short, strict=True):
        shared = {
            form for form, strength in derived if strength < Strength.NAME and len(owners[form]) > 1
        }
        yield [
            (form, Strength.HINT if form in shared or form.lower() in MARKETS else strength)
            for form, strength in (*own, *derived, *_acronyms(company))
        ]


def _given_forms(company: Company) -> Iterator[tuple[str, Strength]]:
    """Each form has no case, spacing or punctuation, so that "J.P. Morgan" is "JPMorgan"."""
    for words in filter(None, map(words_of, company.aliases)):
        is_word = len(words) == 1 and _is_known(words[0])
        yield "".join(words), Strength.WORD if is_word else Strength.NAME
    if words := core_words(company):
        is_word = len(words) == 1 and _is_known(words[0])
        yield "".join(words), Strength.WORD if is_word else Strength.NAME
        if words[1:] == ["com"]:
            yield words[0], Strength.WORD
        elif words[:2] == ["united", "states"]:
            yield "".join(["us", *words[2:]]), Strength.NAME
        elif words[-1].endswith("s") and len(words) > 1:
            yield "".join(words)[:-1], Strength.WORD  # "Delta Air Line"
    if inverted := _INVERTED.match(company.name):
        last, first = filter(None, inverted.groups())
        yield "".join(words_of(f"{first} {last}")), Strength.NAME
    if len(in_full := words_of(company.name)) > 1:
        yield "".join(in_full), Strength.NAME


def _short_forms(company: Company) -> Iterator[tuple[str, Strength]]:
    words = core_words(company)
    short = list(words)
    while len(short) > 1 and short[-1] in _GENERIC | LEGAL:
        short.pop()
        if len(short) > 1 and "".join(short) in known_words():  # "Health Care"
            yield "".join(short), Strength.HINT
        elif not all(map(_is_known, short)) or _has_proper(short):
            yield "".join(short), Strength.NAME
        else:  # "Capital One" may stand alone, but "Principal" may not
            yield "".join(short), Strength.WORD if len(short) > 1 else Strength.HINT
    for count in range(1, len(short)):
        if short[count - 1] not in ("of", "the") and len(lead := "".join(short[:count])) > 2:
            is_coined = count == 1 and len(lead) > 4 and not _is_known(lead)
            is_distinct = count > 1 and not all(map(_is_known, short[:count]))  # "Exxon Mobil"
            yield (
                lead,
                Strength.WORD if (is_coined or is_distinct) and len(words) < 6 else Strength.HINT,
            )
    if len(short) > 1 and short[-1] not in known_words():
        yield short[-1], Strength.HINT  # "Schwab"
    if len(words) == 1 and len(words[0]) > 7 and words[0][:4] not in known_words():
        yield words[0][:4], Strength.HINT  # "Citi"
    if len(words) == 3 and words[1] == "of":
        yield f"{words[0][0]}of{words[2][0]}", Strength.HINT  # "BofA"


def _acronyms(company: Company) -> Iterator[tuple[str, Strength]]:
    """Its initials and its ticker. One that is both, as "AIG" is, may stand for it alone."""
    words = [word for word in words_of(company.name) if word not in LEGAL | {"of", "the"}]
    letters = "".join(word[0] for word in words).upper()
    initials = {letters[:count] for count in range(2, len(letters) + 1)}
    yield from ((acronym, Strength.HINT) for acronym in sorted(initials))
    if len(code := company.ticker.partition(".")[0]) > 2 and code.isalpha():
        is_own = code in initials and code.lower() not in known_words()
        yield code, Strength.WORD if is_own else Strength.HINT


def _is_known(word: str) -> bool:
    return len(word) < 3 or not known_words().isdisjoint(
        (word, word.title(), word.upper(), word.removesuffix("s"), word.removesuffix("ing"))
    )


def is_everyday(word: str) -> bool:
    return word in known_words() or word == "american"


def _has_proper(words: list[str]) -> bool:
    """Two words, of which one is no everyday word, make a name: "Goldman Sachs"."""
    return len(words) > 1 and not all(map(is_everyday, words))
