"""Free texts, whose companies are those of the built-in directory."""

from collections.abc import Sequence
from functools import cache

from nia.infra.tables.reader import read_table
from nia.workers.entities.companies import DIRECTORY, LAYOUT, read_companies
from nia.workers.entities.linker import Linker, Text
from nia.workers.sentiment.passages import Passage, text_passages


def read_texts(texts: Sequence[Sequence[str]], whole: bool = False) -> list[list[Passage]]:
    """Each starts with a text and its target, which may be empty."""
    found = _linker().link([Text(f"{text}\n") for text, *_ in texts])
    return [
        text_passages(text, target, {ticker: link.spans for ticker, link in links.items()}, whole)
        for (text, target, *_), links in zip(texts, found, strict=True)
    ]


@cache
def _linker() -> Linker:
    return Linker(read_companies(read_table(DIRECTORY.name, DIRECTORY.read_bytes(), LAYOUT)))
