"""How much a story is about a company, from 0 to 100. From 50, the company is a subject."""

import re
from itertools import islice

from nia.workers.text.sentences import Span, sentences

# The company is the source of an opinion on others, or only someone's past employer.
_ROLE_BEFORE = re.compile(
    r"(?:(?:analysts?|economists?|strategists?|researchers?) (?:at|with|from|for)|according to|"
    r"(?:up|down)graded (?:at|by)|advised by|\bformer|formerly (?:at|of|with)) $|\bex-$",
    re.IGNORECASE,
)
_ROLE_AFTER = re.compile(
    r"(?: ?\([^)]{1,14}\))?(?:['’]s?)? (?:\w+ )?(?:analysts?|economists?|strategists?|index|"
    r"downgrade[sd]|upgrade[sd] .{1,40} to \W?(?:buy|hold|neutral|overweight|outperform)|"
    r"(?:said|wrote) in a (?:research )?note)\b",
    re.IGNORECASE,
)


def relevance(title: str, body: str, found: dict[str, list[Span]]) -> dict[str, int]:
    text = f"{title}\n{body}"
    as_subject = {
        ticker: [start for start, end in spans if not _is_bystander(text, len(title), start, end)]
        for ticker, spans in found.items()
    }
    opening = [end for _, end in islice(sentences(title, body), 2)] if found else []
    total = sum(map(len, as_subject.values()))
    scores = {}
    for ticker, starts in as_subject.items():
        if not starts:
            scores[ticker] = 5
            continue
        weight = min(len(starts), 10) / 10 * (1 + len(starts) / total) / 2
        if starts[0] < len(title):
            scores[ticker] = 85 + round(15 * weight)
        elif starts[0] < opening[-1]:
            scores[ticker] = 55 + round(25 * weight)
        else:
            scores[ticker] = 10 + round(39 * weight)
    return scores


def _is_bystander(text: str, title_end: int, start: int, end: int) -> bool:
    credited = end == title_end and text[max(start - 2, 0) : start] in (
        ": ",
        "- ",
    )  # "...: Goldman"
    return credited or bool(
        _ROLE_BEFORE.search(text, max(start - 30, 0), start) or _ROLE_AFTER.match(text, end)
    )
