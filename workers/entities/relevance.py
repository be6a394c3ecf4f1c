"""How much a story is about a company, from 0 to 100. From 50, the company is a subject."""

import re
from collections.abc import Mapping

from nia.workers.entities.linker import Link
from nia.workers.text.sentences import lead

FEW_TAGS = 3
"""A story that its source tags with more companies is a round-up."""
# The company is the source of an opinion on others, or only someone's past employer.
_ROLE_ENDS = (" at ", " with ", " from ", " for ", " to ", " by ", " of ", "ormer ", "ex-", "Ex-")
_ROLE_BEFORE = re.compile(
    r"(?ai)(?:(?:analyst|economist|strategist|researcher|trader|(?:fund|portfolio) manager)s? "
    r"(?:at|with|from|for)|according to|(?:up|down)graded (?:at|by)|"
    r"(?:advised|polled|surveyed|compiled|tracked) by|data from|\bformer|"
    r"formerly (?:at|of|with)) $|\bex-$"
)
_RATINGS = (
    r"ratings?|price target|target price|"
    r"to \W?(?:buy|sell|hold|neutral|junk)\W?(?:$|\n| from| on|,)|"
    r"(?:over|under|equal.?|market)(?:weight|perform)|(?:negative|stable) outlook|"
    r"(?:GDP|oil|gold|S&P 500)(?: price| growth)? (?:forecast|target|view)"
)
_DESKS = (
    r"(?:senior|chief|equity|research|retail|bank(?:ing)?|autos?|tech|energy|oil|market|U\.S\.) "
)
_ROLE_AFTER = re.compile(
    rf"(?ai)(?: ?\([^)]{{1,14}}\))?(?:['’]s?)? (?:(?:{_DESKS}|securities |capital ){{0,2}}"
    r"(?:analysts?|economists?|strategists?)\b(?! (?:day|meeting|call))|(?:\w++ )?index\b|"
    r"poll\b|survey\b|I/B/E/S|(?:said|wrote) in a (?:research )?note|"
    r"downgrade[sd] (?!its |by |at |to |on |after |as |amid |from |again|over )\w|"
    r"(?:(?:may|could) cut|cuts?|(?:rais|upgrad|initiat|reinitiat)e[sd]|sets|puts|"
    r"(?:lower|affirm|start)(?:s|ed)) (?!its |by |at |to )"
    rf"(?:(?! (?:as|after|amid|but|on) )[^.;\n]){{0,50}}?(?:{_RATINGS})\b)"
)
_RATES = re.compile(r"(?ai) (?:cuts|upgrades|raises) ")


def relevance(title: str, body: str, links: Mapping[str, Link]) -> dict[str, tuple[int, str]]:
    """Each company's score, and the reason for it."""
    text, title_end = f"{title}\n{body}", len(title)
    named = {start for link in links.values() for start, _ in link.spans}
    as_subject = {}
    for ticker, (spans, *_) in links.items():
        own = [start for start, end in spans if not _is_source(text, title_end, start, end, named)]
        # The story of a company that its headline cites is that company's opinion throughout.
        is_cited = spans and spans[0][0] < title_end and not (own and own[0] < title_end)
        as_subject[ticker] = [] if is_cited else own
    total, scores = sum(map(len, as_subject.values())), {}
    in_body = any(starts and starts[0] >= title_end for starts in as_subject.values())
    lead_end = lead(title, body)[1] if in_body else 0
    for ticker, starts in as_subject.items():
        count = len(starts)
        weight = min(count, 10) / 10 * (1 + count / max(total, 1)) / 2
        is_subject = 0 < links[ticker].tags <= FEW_TAGS
        if not links[ticker].spans:
            scores[ticker] = 50 if is_subject else 10, "not in the text"
        elif not starts:
            scores[ticker] = 5, "only as a source or a past employer"
        elif starts[0] < title_end:
            scores[ticker] = 85 + round(15 * weight), "in the headline"
        elif starts[0] < lead_end:
            scores[ticker] = 55 + round(25 * weight), "in the first sentence"
        elif count >= 5 and count > total / 2 and starts[0] < lead_end + 400:
            scores[ticker] = 50 + round(5 * weight), "early, and more often than any other"
        else:
            scores[ticker] = 50 if is_subject else 10 + round(39 * weight), "later in the story"
    return scores


def _is_source(text: str, title_end: int, start: int, end: int, named: set[int]) -> bool:
    if start < title_end:
        rates = _RATES.match(text, end)  # "Morgan Stanley cuts Google"
        if (rates and rates.end() in named) or (
            end == title_end and text.endswith((": ", "- "), 0, start)  # "...: Goldman"
        ):
            return True
    return bool(
        _ROLE_AFTER.match(text, end)
        or (
            text.endswith(_ROLE_ENDS, 0, start)
            and _ROLE_BEFORE.search(text, max(start - 30, 0), start)
        )
    )
