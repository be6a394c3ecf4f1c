"""An article's text, cut where a company's name or one of its scored sentences starts or ends."""

from itertools import pairwise
from typing import NamedTuple

from nia.contracts.api import Mark, Marked


class Piece(NamedTuple):
    text: str
    is_name: bool
    is_scored: bool


class Reading(NamedTuple):
    article: Marked
    mark: Mark | None
    title: list[Piece]
    body: list[Piece]


def reading(article: Marked, ticker: str) -> Reading:
    """For that company, or with no `ticker` for the one that the article is most about."""
    mark = next((mark for mark in article.marks if ticker in (mark.ticker, "")), None)
    text = f"{article.title}\n{article.body}"
    kinds = (mark.names, mark.sentences) if mark else ([], [])
    inside = [{at for start, end in spans for at in range(start, end)} for spans in kinds]
    cuts = {at for spans in kinds for span in spans for at in span}

    def pieces(start: int, end: int) -> list[Piece]:
        ends = sorted({start, end, *(at for at in cuts if start < at < end)})
        return [Piece(text[a:b], a in inside[0], a in inside[1]) for a, b in pairwise(ends)]

    split = len(article.title)
    return Reading(article, mark, pieces(0, split), pieces(split + 1, len(text)))
