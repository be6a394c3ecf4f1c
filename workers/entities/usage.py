"""Whether a word that may be a company's name is being used as one."""

import re

from nia.workers.entities.names import known_words

_NAME_BEFORE = re.compile(r"(?a)\b([A-Z]\w*)(?: | & |-)$")
_PLAIN_BEFORE = re.compile("|".join(rf"(?<= [a-z]{{{n}}} )" for n in range(2, 7)) + r"|(?<=[.,] )")
"""The usual case, which is far quicker to see."""
_NAME_AFTER = re.compile(r"(?a)(?: | & |-)(?!CEO|CFO|Chief|Chairman|President|Q[1-4]\b)[A-Z]")
_STARTS_SENTENCE = re.compile(r"(?a)(?:^|\n|[.!?:\"]|\s-)\s*$")
_LOWER_CASE_WORD = re.compile(r"(?a)\b[a-z]{4}")
_ACTED_ON = re.compile(
    r"(?ai)\b(?:sues|fines|charges|probes|accuses|against|buys|downgrades|why) $"
)
_PLACE_OR_DATE = re.compile(
    r"(?a)(?:New|North|South|East|West|San|Los|Hong) [A-Z]\w+\b(?! [A-Z])|"
    r"[A-Z][a-z]{2}\.? \d|\d+ [A-Z]\."
)
_ACTS = re.compile(
    r"(?a)'s\b|,| (?i:\w+(?:s|ed)|to|will|may|could|and|in|said|"
    r"won|lost|hit|cut|fell|rose|stock|profit|ceo|cfo|chief|q[1-4])\b"
)


def title_case_end(text: str) -> int:
    """Up to here, capitals show nothing: the end of a title that has one on every word, or 0."""
    end = text.find("\n")
    return 0 if _LOWER_CASE_WORD.search(text, 0, end) else end


def starts_alone(text: str, start: int) -> bool:
    """Not the end of a longer name, as in "Barnes & Noble". "But Apple" is no longer name."""
    if _PLAIN_BEFORE.match(text, start):
        return True
    before = _NAME_BEFORE.search(text, max(start - 30, 0), start)
    return not before or (
        before[1].lower() in known_words() and _starts_sentence(text, before.start())
    )


def stands_alone(text: str, start: int, end: int) -> bool:
    """Nor its start, as in "Southern California"."""
    return not _NAME_AFTER.match(text, end) and starts_alone(text, start)


def is_a_name(text: str, start: int, end: int, in_title_case: bool) -> bool:
    """Mid-sentence, the capital says so. Where any word would have one, what follows must."""
    if _PLACE_OR_DATE.match(text, start) or (
        text.endswith(" the ", 0, start) and not text[start:end].isupper()  # "in the Amazon"
    ):
        return False
    if text[start:end].lower() not in known_words():
        return True
    if in_title_case:
        return bool(
            _ACTED_ON.search(text, max(start - 12, 0), start) if start else _ACTS.match(text, end)
        )
    if not _starts_sentence(text, start):
        return True
    in_plain_use = text.find(f" {text[start:end].lower()} ", text.find("\n"), end + 2000) >= 0
    return bool(_ACTS.match(text, end)) and not in_plain_use


def _starts_sentence(text: str, start: int) -> bool:
    return start == 0 or bool(_STARTS_SENTENCE.search(text, max(start - 6, 0), start))
