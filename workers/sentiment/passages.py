"""What the sentiment model reads. Training and serving prepare text through these functions."""

import re
from collections.abc import Sequence
from itertools import chain

from nia.workers.text.sentences import sentences

LABELS = ("negative", "neutral", "positive")
TARGET = "[MASK]"
WEIGHTS = (3.0, 2.0, 1.0)
"""News leads with what matters. A later sentence costs as much, and is more often background."""
SHORT = 400
"""Characters. Up to here the model reads a text whole; a longer one is read as an article is."""
_CONTEXT = 250  # characters before the name, so that the model reads as far as the name
_CODE = re.compile(r" ?[(<] ?(?:\w+\.[A-Z]{1,2}|[A-Za-z]{3,8}: ?[A-Z.]+) ?[)>]")
_LINK = re.compile(r"https?://\S+")


def target_pattern(target: str) -> str:
    return rf"(?i)(?<!\w){re.escape(target)}(?!\w)"


def prepare(text: str, target: str = "") -> str:
    """Shorten links, and hide the target's name so that the tone cannot depend on who it is."""
    text = _LINK.sub("http", text)
    if target:
        text = re.sub(target_pattern(target), TARGET, text)
    return text.strip()


def passages(title: str, body: str, spans: Sequence[Sequence[int]] = ()) -> list[tuple[str, float]]:
    """The first sentences that name a company, each with its weight in the tone toward it.

    With no spans, the title and the lead, for the tone of the article as a whole.
    """
    text = f"{title}\n{body}"
    found = []
    for start, end in sentences(title, body):
        inside = [span for span in spans if start <= span[0] < end]
        if inside or (not spans and end > start):
            start = max(start, inside[0][0] - _CONTEXT) if inside else start
            edges = [start, *chain.from_iterable(inside), end]
            passage = TARGET.join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))
            found.append(prepare(_CODE.sub("", passage)))
        if len(found) == (len(WEIGHTS) if spans else 2) or (spans and end > spans[-1][0]):
            break
    return list(zip(found, WEIGHTS, strict=False)) or (passages(title, body) if spans else [])


def text_passages(text: str, target: str) -> list[tuple[str, float]]:
    """The passages of a free text, whose target is given by name."""
    if len(text) <= SHORT:
        return [(prepare(text, target), 1.0)]
    named = re.finditer(target_pattern(target), f"\n{text}") if target else ()
    return passages("", text, [name.span() for name in named])
