"""What a sentiment model reads. Training and serving prepare text through these functions."""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from nia.workers.entities.names import SUFFIX
from nia.workers.text.sentences import Span, sentences

LABELS = ("negative", "neutral", "positive")
TARGET = "[MASK]"
OTHERS = ("Orion", "Atlas", "Vega")
"""What the other companies of a passage are called, in their order. Each is one token."""
WEIGHTS = (3.0, 2.0, 1.0)
"""News leads with what matters. A later sentence costs as much, and is more often background."""
SHORT = 400
"""Characters. Up to here the model reads a text whole; a longer one is read as an article is."""
_CONTEXT = 250  # characters before the name, so that the model reads as far as the name
_CODE = re.compile(r" ?[(<] ?(?:\w+\.[A-Z]{1,2}|[A-Za-z]{3,8}: ?[A-Z.]+) ?[)>]")
_LINK = re.compile(r"https?://\S+")
_CASHTAG = re.compile(r"\$([A-Z]{1,6}(?:\.[A-Z]{1,2})?)\b")

Named = Mapping[str, Sequence[Sequence[int]]]
"""Where a text names each company."""
Place = tuple[int, int, str]


class Passage(NamedTuple):
    text: str
    """As it was written."""
    hidden: str
    """Without the companies' names, so that a tone cannot depend on who they are."""
    weight: float = 1.0
    span: Span = (0, 0)


def passages(
    title: str, body: str, named: Named, target: str = "", weights: Sequence[float] = WEIGHTS
) -> list[Passage]:
    """The first sentences that name the target. With none, the title and the lead."""
    text, places = f"{title}\n{body}", _places(named, target)
    own = [start for start, _, company in places if company == target]
    found: list[Passage] = []
    for start, end in sentences(title, body):
        if own and start > own[-1]:
            break
        first = own[bisect_left(own, start)] if own else start
        if first < end:
            span = max(start, first - _CONTEXT), end
            found.append(_passage(text, span, places, target, weights[len(found)]))
        if len(found) == (len(weights) if own else 2):
            break
    return found or (passages(title, body, named) if own else [])


def text_passages(
    text: str, target: str = "", named: Named | None = None, whole: bool = False
) -> list[Passage]:
    """The passages of a free text. Its target is a name in it, or a ticker of `named`."""
    found = {ticker: list(spans) for ticker, spans in (named or {}).items()}
    for tag in _CASHTAG.finditer(text):
        found.setdefault(tag[1], []).append(tag.span())
    if target:
        written = _spans_of(target, text)
        # A longer name that holds the target's is the target, as "Apple Inc" is for "Apple".
        same = [t for t, spans in found.items() if t == target.upper() or _meet(spans, written)]
        found[target] = [*written, *(span for ticker in same for span in found.pop(ticker))]
    if len(text) <= SHORT or (whole and not found.get(target)):
        return [_passage(text, (0, len(text)), _places(found, target), target, 1.0)]
    shifted = {name: [(a + 1, b + 1) for a, b in spans] for name, spans in found.items()}
    return passages("", text, shifted, target)


def _spans_of(target: str, text: str) -> list[Span]:
    """As it is written, so that Target is no sales target; else in any case, or cut short."""
    name, short = re.escape(target), re.escape(target.rpartition(" ")[0].rstrip(","))
    for form in (name, f"(?i:{name})" * (len(target) > 2), short * (len(short) > 3)):
        found = re.finditer(rf"(?<![\w$])\$?{form}(?!\w)(?:{SUFFIX})?", text) if form else ()
        if spans := [match.span() for match in found]:
            return spans
    return []


def _meet(some: Sequence[Sequence[int]], others: Sequence[Span]) -> bool:
    return any(a < d and c < b for a, b in some[:50] for c, d in others[:50])


def _places(named: Named, target: str) -> list[Place]:
    """In order. Of two at one place, such as share classes, the target's or the longer stays."""
    given = [(start, end, company) for company, spans in named.items() for start, end in spans]
    places: list[Place] = []
    for place in sorted(given, key=lambda p: (p[0], p[2] != target, -p[1], p[2])):
        if not places or place[0] >= places[-1][1]:
            places.append(place)
    return places


def _passage(text: str, span: Span, places: list[Place], target: str, weight: float) -> Passage:
    parts, others, (reached, end) = [], dict[str, str](), span
    for start, stop, company in places:
        if reached <= start < end:
            other = OTHERS[len(others) % len(OTHERS)]
            parts.append(text[reached:start])
            parts.append(TARGET if company == target else others.setdefault(company, other))
            reached = stop
    hidden = _LINK.sub("http", _CODE.sub("", "".join([*parts, text[reached:end]])))
    return Passage(text[span[0] : end].strip(), hidden.strip(), weight, span)
