"""Whether a story is news, or follows an earlier one about the same company.

A story has a `time` in seconds, a `title`, the `opening` of its body, and the company's `spans`.
"""

import math
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

from nia.workers.entities.names import LEGAL, known_words
from nia.workers.text.sentences import dateline_end
from nia.workers.text.terms import stem, terms_of

WINDOW = 4 * 86_400
"""It spans a long weekend."""
MOST_COMPARED = 100
"""Of the company's latest stories in that window."""
OPENING, WORDS = 600, 60
"""Characters of the body that are fetched, and words of them that are compared."""
ALIKE = 0.3
"""The cosine at which novelty is 50. Lower joins more follow-ups, and more stories that are not."""
_IDLE = LEGAL | set("monday tuesday wednesday thursday friday saturday sunday update u.s".split())
# Results have their preview's words, and are news all the same.
_PREVIEW = re.compile(
    r"(?i)\bpreview\b|\b(?:week|day|look) ahead\b|what to (?:expect|watch)|"
    r"\b(?:ahead of|before|awaits?|braces? for|eyes on)\b.{0,30}\b(?:results|earnings|report)|"
    r"\b(?:to|will|may) (?:report|post|show)\b|\b(?:results|earnings|profits?|sales|loss) "
    r"(?:seen|expected|due|likely)\b|\bseen (?:post|report)ing\b"
)


class Novelty(NamedTuple):
    novelty: int
    follows: int | None
    """The place of the most similar earlier story."""


def in_turn(stories: Sequence[Any]) -> Iterator[Novelty]:
    """Of one company's stories, which are in order."""
    times, gists = [story.time for story in stories], list(map(_gist_of, stories))
    for at, own in enumerate(gists):
        first = max(bisect_left(times, times[at] - WINDOW), at - MOST_COMPARED)
        yield _against(own, gists[first:at], first)


def against(story: Any, earlier: Sequence[Any]) -> Novelty:
    return _against(_gist_of(story), list(map(_gist_of, earlier)), 0)


class _Gist(NamedTuple):
    words: frozenset[str]
    rare: frozenset[str]
    is_preview: bool


def _against(own: _Gist, earlier: Sequence[_Gist], offset: int) -> Novelty:
    likeness = [_likeness(own, other) for other in earlier]
    if not (best := max(likeness, default=0)):
        return Novelty(100, None)
    return Novelty(int(100 * 0.5 ** ((best / ALIKE) ** 2)), offset + likeness.index(best))


def _likeness(own: _Gist, other: _Gist) -> float:
    """A cosine, in which a name or a rare word counts twice."""
    shared = len(own.words & other.words)
    if shared < 2 or (other.is_preview and not own.is_preview):
        return 0
    sizes = (len(own.words) + len(own.rare)) * (len(other.words) + len(other.rare))
    cosine = (shared + len(own.rare & other.rare)) / math.sqrt(sizes)
    # Two words are most of a headline, and "wins patent case" is not "loses patent case".
    return cosine if shared > 2 else cosine * 0.35


def _gist_of(story: Any) -> _Gist:
    text = f"{story.title}\n{story.opening}"
    for start, end in story.spans:
        if start >= len(text):
            break
        text = text[:start] + " " * (end - start) + text[end:]
    return _gist(text, len(story.title))


@lru_cache(maxsize=4096)  # a live story is compared with each that follows it
def _gist(text: str, title_end: int) -> _Gist:
    title, body = text[:title_end], text[dateline_end(text, title_end + 1) :]
    found = list(chain(*map(_stems, [*title.split()[:WORDS], *body.split()[:WORDS]])))
    rare = frozenset(word for word, is_rare in found if is_rare)
    return _Gist(frozenset(word for word, _ in found), rare, bool(_PREVIEW.search(title)))


@lru_cache(maxsize=100_000)
def _stems(word: str) -> list[tuple[str, bool]]:
    terms = [term for term in map(str.lower, terms_of(word)) if term not in _IDLE]
    return [(stem(term), known_words().isdisjoint((term, stem(term)))) for term in terms]
