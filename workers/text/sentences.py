"""The parts of a news story."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

_SIGN_OFF = re.compile(r"\(\s*(?:Additional r|R)eporting by|\(\s*(?:Editing|Writing|Compiled) by")
_DATELINE = re.compile(r"(?:[A-Z]{2}[^\n(]{0,60})?\([A-Z][A-Za-z ]{1,24}\) +[-–—]+ +")
_BREAK = re.compile(r"[\n.!?](?:(?<=\n)\s*\n\s*|(?<!\n)[\"”’']?\s+(?=[\"“]?[A-Z]))")
"""It starts with a set of marks, which is several times as quick to seek as a look behind."""
_ABBREVIATION = re.compile(
    r"(?:\b[A-Z]|\b(?:Mrs?|Ms|Dr|St|Jr|Inc|Corp|Co|Ltd|No|vs?|Sen|Rep|Gov))\.$"
)


def story(body: str) -> str:
    """The body without the closing credits, whose names are not news."""
    found = _SIGN_OFF.search(body, max(len(body) - 600, 0))
    return body[: found.start()] if found else body


def dateline_end(text: str, start: int = 0) -> int:
    """Where the story starts, after any "NEW YORK (Reuters) - "."""
    dateline = _DATELINE.match(text, start)
    return dateline.end() if dateline else start


def sentences(title: str, body: str) -> Iterator[Span]:
    """Offsets into the title, a newline and the body. The title comes first, even if empty."""
    yield 0, len(title)
    shift = len(title) + 1
    start = dateline_end(body)
    for gap in _BREAK.finditer(body, start):
        end = gap.start() + (gap[0][0] != "\n")
        if gap[0].count("\n") > 1 or not _ABBREVIATION.search(body, max(end - 6, 0), end):
            if end > start:
                yield shift + start, shift + end
            start = gap.end()
    if start < len(body):
        yield shift + start, shift + len(body)


def lead(title: str, body: str) -> Span:
    """The body's first sentence; or the title, if there is no body."""
    spans = sentences(title, body)
    heading = next(spans)
    return next(spans, heading)
