"""Stored articles, as the topic models and `about` see them."""

from collections.abc import Iterable, Sequence
from typing import Any

from nia.workers.text.sentences import story
from nia.workers.text.terms import Counts, count_terms


def counted(batches: Iterable[Sequence[Any]]) -> tuple[Counts, list[str]]:
    """The terms and the headline of each row, which has a `title` and a `body`."""
    headlines: list[str] = []

    def split(batch: Sequence[Any]) -> tuple[list[str], list[str]]:
        headlines.extend(row.title or row.body[:300] for row in batch)
        return [row.title for row in batch], [story(row.body) for row in batch]

    return count_terms(map(split, batches)), headlines
